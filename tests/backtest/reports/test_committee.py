import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot

import backtest
from backtest import Dataset
from tests.support.markets import months, simulated
from tests.support.scripted import Holds

MARK = "Benchmark: buy-and-hold"


@pytest.fixture(scope="module")
def comparison():
    return backtest.compare({f"s{i}": Holds(i / 10) for i in range(12)}, simulated(60))


def test_a_comparison_sets_the_benchmark_beside_the_strategies(comparison):
    report, theirs = comparison.to_report(), comparison["s5"].benchmark_summary()
    assert report.table("Scores").frame.loc[MARK, "sharpe"] == theirs["sharpe"]
    assert list(report.table("Scores").for_programs.index) == list(comparison)
    assert report.table("Growth and risk").frame.loc[MARK, "growth"] == theirs["growth"]
    falls = report.table("Worst episode of each").frame["Depth"]
    assert falls[MARK] == pytest.approx(theirs["max_drawdown"])
    assert falls["s5"] == pytest.approx(comparison["s5"].summary()["max_drawdown"])
    assert "s0" not in falls
    assert "Growth" not in str(comparison)


def test_each_strategy_has_its_years_and_its_position(comparison):
    report = comparison.to_report()
    years = report.table("Calendar years, 8 to 13").frame
    assert list(years) == ["s6", "s7", "s8", "s9", "s10", "s11"]
    assert report.table("Calendar years").frame.columns[0] == MARK
    assert list(years.index) == [2004, 2003, 2002, 2001, "2000 (11 months)"]
    assert years.loc[2003, "s11"] == pytest.approx(
        (1 + comparison["s11"].returns["2003"]).prod() - 1
    )
    assert report.table("Next positions").frame.loc["s3"].tolist() == pytest.approx([0.3, 0.7])


def test_a_strategy_with_no_position_is_named_and_many_assets_are_rows():
    data = simulated(20, assets=12)
    line_up = {"stops": Holds(script=[[0.05] * 12] * 20), "one": Holds({"b": 0.6})}
    report = backtest.compare(line_up, data).to_report()
    assert report.table("Next positions").frame.to_dict() == {"one": {"b": 0.6, "Bills": 0.4}}
    assert '"stops" has no position' in report.text()


def test_rolling_returns_are_summed_up(comparison):
    result = comparison["s5"]
    found, windows = result.to_report().table("Rolling returns").frame, result.rolling_returns(36)
    assert found.index.unique("window").tolist() == ["1 year", "3 years"]
    assert found.loc[("3 years", "benchmark"), "Worst"] == windows["benchmark"].min()
    ahead = (windows["strategy"] > windows["benchmark"]).mean()
    assert found.loc[("3 years", "strategy"), "Ahead"] == ahead


@pytest.mark.parametrize(("assets", "rows"), [(30, 30), (80, 50)])
def test_many_holdings_are_a_heat_map_with_a_name_on_each_row(assets, rows):
    returns = pd.DataFrame(0.01, months(20), [f"fund {i}" for i in range(assets)])
    weights = np.linspace(0.02, 0, assets)
    result = backtest.run(Holds(weights), Dataset(returns, 0.0))
    axes = result.plot().axes[2]
    pyplot.close("all")
    assert axes.images[0].get_array()[:30, 0].tolist() == pytest.approx(weights[:30])
    assert [label.get_text() for label in axes.get_yticklabels()][:30] == list(returns)[:30]
    assert len(axes.get_yticklabels()) == rows
    position = result.to_report().table("Next position")
    assert (len(position.frame), len(position.for_programs)) == (assets - 1, assets)
