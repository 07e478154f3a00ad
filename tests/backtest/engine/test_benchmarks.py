import numpy as np
import pandas as pd
import pytest

import backtest
from backtest import DataError, Dataset, SettingsError, Timing, run
from signals import HistoricalMean
from strategies import ConstantWeights, MeanVariance
from tests.support.command import command
from tests.support.days import daily_prices, read_days

PRICES = daily_prices()
MIX = ConstantWeights([0.5, 0.3, 0.0])


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    return read_days(tmp_path_factory.mktemp("days"), PRICES)


@pytest.mark.parametrize(
    ("stated", "name"),
    [("B", "B"), ([0, 1, 0], "B"), (pd.Series({"A": 0.6, "B": 0.4, "C": 0}), "60% A + 40% B")],
)
def test_a_benchmark_has_a_name(data, stated, name):
    assert run(MIX, data, benchmark=stated).benchmark_summary().name == name


@pytest.mark.parametrize("daily", [False, True])
def test_a_series_scores_as_the_asset_that_it_follows(data, tmp_path, daily):
    series = (PRICES.pct_change() if daily else data.returns)["C"].rename("Index")
    result = run(MIX, data, benchmark=series, cost=0.01, fee=0.01)
    held = run(MIX, data, benchmark="C", cost=0.01, fee=0.01)
    np.testing.assert_allclose(result.summary(), held.summary(), 1e-9, 1e-13)
    loaded = backtest.load(result.save(tmp_path / "saved.parquet"))
    np.testing.assert_allclose(
        loaded.benchmark_daily_wealth, held.benchmark_daily_wealth if daily else np.nan
    )
    assert loaded.benchmark_summary()[["mean_weight", "switches"]].isna().all()
    text = loaded.to_report().text()
    assert "Benchmark: Index." in text and "nan" not in text.split() and "nan%" not in text


@pytest.mark.parametrize("days_early", [0, 7])
def test_a_watched_asset_can_be_the_benchmark(data, tmp_path, days_early):
    watching = read_days(tmp_path, PRICES, ["A", "B"], watch=["C"]).closing(days_early=days_early)
    result = run(ConstantWeights([0.5, 0.3]), watching, benchmark="C")
    held = run(MIX, data.closing(days_early=days_early), benchmark="C")
    assert result.benchmark_summary().name == "C"
    np.testing.assert_allclose(result.summary(), held.summary(), 1e-9, 1e-13)


def test_the_command_takes_a_watched_benchmark(tmp_path):
    PRICES.to_csv(tmp_path / "days.csv")
    flags = [
        "--kind=prices",
        "--daily",
        "--returns=A,B",
        "--watch=C",
        "--risk-free=0",
        "--benchmark=c",
    ]
    outcome = command("run", "TrendFollowing", "--data", str(tmp_path / "days.csv"), *flags)
    assert "Benchmark: C." in " ".join(outcome.out.split())


def test_a_run_waits_for_its_series_and_never_outlasts_it(data):
    series = data.returns["C"]
    assert str(run(MIX, data, benchmark=series["2003":]).index[0]) == "2003-01"
    both = backtest.compare({"a": MIX, "b": ConstantWeights()}, data, benchmark=series["2003":])
    assert str(both.returns.index[0]) == "2003-01"
    with pytest.raises(DataError, match="C, has no return for 2004-01"):
        run(MIX, data, benchmark=series[:"2003"])


def test_what_is_no_series_of_returns_is_refused(data):
    weekly = PRICES["C"].iloc[::5].pct_change()
    for series in (PRICES["C"], 100 * data.returns["C"], weekly):
        with pytest.raises(DataError, match="benchmark"):
            run(MIX, data, benchmark=series)
    with pytest.raises(SettingsError, match="'D'"):
        run(MIX, data, benchmark="D")
    with pytest.raises(SettingsError, match="cannot redraw"):
        backtest.bootstrap(MIX, data, benchmark=data.returns["C"])


def test_a_batch_takes_a_series(data):
    one, series = Dataset(data.returns["A"], 0.002), data.returns["B"]
    strategy, costs = Timing(HistoricalMean(window=3), MeanVariance()), [0, 0.001, 0.002, 0.003]
    table = backtest.sweep(strategy, one, {"cost": costs}, benchmark=series)
    scores = run(strategy, one, cost=costs[-1], benchmark=series).summary()
    np.testing.assert_allclose(table[scores.index].iloc[-1], scores, 1e-9, 1e-13)
