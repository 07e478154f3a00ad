import numpy as np
import pytest

import backtest
from backtest import Timing, datasets
from signals import MPP
from strategies import ConstantWeights, MertonTiming
from strategies.suites.predictable_portfolio import suite, two_assets
from strategies.suites.predictable_portfolio.groups import MONTHLY, chapter_groups
from tests.support.suites import run_keeping_results, suspects_in

# From an independent implementation: maximal R² in percent, z, p1 + p2, passive and active wealth,
# switches, and the break-even cost per switch in percent.
REFERENCE = {
    ("SBU", "free"): (12.2618, 2.267, 1.1735, 10.9086, 24.6072, 115, 0.7049),
    ("SBU", "long-only"): (9.8722, 2.324, 1.1071, 9.0233, 19.7396, 97, 0.8038),
    ("SIZE", "free"): (13.7175, None, None, 0, 0, None, None),
    ("SIZE", "long-only"): (7.7877, 3.418, 1.0826, 25.7157, 71.7544, 101, 1.0108),
    ("SECTOR", "free"): (9.3189, -3.118, 1.0750, 189.0479, 79.5861, 90, -0.9659),
    ("SECTOR", "long-only"): (7.5646, 2.528, 1.0966, 38.7934, 49.8392, 92, 0.2720),
}


@pytest.fixture(scope="module")
def outcome(published_files):
    return run_keeping_results(
        suite, draws=100, entries={"mine": ConstantWeights({"S&P 500": 0.6})}
    )


@pytest.fixture(scope="module")
def report(outcome):
    return outcome[0]


@pytest.mark.parametrize(("group", "kind"), REFERENCE)
def test_matches_the_reference(report, group, kind):
    name = "most predictable" if kind == "free" else kind
    r2 = report.table("The maximal R² against luck").frame.loc[(group, "monthly", name), "R²"]
    regression, calls, profit = (
        table.frame.loc["monthly:monthly", group, kind]
        for table in report.tables
        if table.title.startswith(("Table 9.9", "Table 9.10", "Table 9.11"))
    )
    found = (
        round(100 * r2, 4),
        round(regression["Slope z"], 3),
        round(calls["p1 + p2"], 4),
        *profit[["Passive wealth", "Active wealth", "Switches"]].round(4),
        round(100 * profit["Cost per switch"], 4),
    )
    for ours, expected in zip(found, REFERENCE[group, kind], strict=True):
        assert expected is None or ours == expected


def test_says_what_contradicts_the_chapter_and_has_every_table(report):
    answer = " ".join(report.answer)
    assert "contradict the published conclusion" in answer
    assert "SIZE is ruined in 1983-08; timing SECTOR ends with 80 against 189" in answer
    numbered = {table.title.split(":")[0] for table in report.tables}
    assert numbered >= {f"Table 9.{number}" for number in range(1, 12)}
    assert any("mine" in table.frame.index for table in report.tables)
    assert "Wealth from 1994" in report.html()


def test_budget_weights_ruin_the_size_deciles_and_the_default_does_not(published_files):
    size = chapter_groups(None)["SIZE"]
    budget, default = (
        backtest.run(Timing(signal, MertonTiming()), size, start="1967-01")
        for signal in (MPP(MONTHLY, normalize="budget"), MPP(MONTHLY))
    )
    assert (budget.summary()["ruined"], default.summary()["ruined"]) == (1, 0)
    assert str(budget.benchmark_returns.idxmin()) == "1972-10"
    assert budget.details.filter(like="weight").abs().sum(axis=1).max() > 300_000
    assert "normalize='budget', long and short" in " ".join(budget.to_report().cautions)
    assert default.benchmark_summary()["ruined"] == 0


def test_the_two_asset_example_reproduces_the_panel_it_was_not_fitted_to():
    (table,) = two_assets.section().parts
    second = table.frame.loc[7.5]
    np.testing.assert_allclose(second["ours"], second["published"], atol=0.05)


def test_the_dividend_yield_waits_for_dividends_in_real_time(report):
    filed = datasets.goyal_welch("goyal-welch-2018").predictors
    seen = chapter_groups(None, "published")["SBU"].published().loc["1980-07", "DY"]
    assert seen == filed.loc["1980-04", "d12"] / filed.loc["1980-07", "price"]
    z = report.table("As filed and in real time").frame.loc["SBU", "free"].xs("Slope z", level=1)
    assert round(z["as filed"], 3) == 2.267 != round(z["real time"], 3)


def test_the_line_up_has_no_suspect(outcome):
    assert suspects_in(outcome[1]) == []
