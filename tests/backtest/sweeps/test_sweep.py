import itertools

import numpy as np
import pandas as pd
import pytest

import backtest
from backtest import DataError, PluginError, RollingVariance, SettingsError, Timing, run, sweep
from backtest.scores.table import SCORES
from signals import HistoricalMean, Regression
from strategies import BuyAndHold, MeanVariance, MertonTiming
from tests.support.markets import simulated
from tests.support.sweeps import Drift, Trend, assert_row_is

DATA = simulated()
TIMED = Timing(Regression("x1"), MeanVariance())


def test_each_row_is_the_single_run_and_the_last_key_changes_fastest():
    grid = {
        "cost": [0.0, 0.005],
        "allocation.risk_aversion": [2, 5],
        "signal.window": [None, 40],
        "variance.months": [12, 60],
        "borrowing_spread": [0.0, 0.02],
    }
    table = sweep(TIMED, DATA, grid, start="2006-01", end="2012-06")
    assert list(table) == [*grid, "risk_aversion", *SCORES, "error"]
    combinations = list(itertools.product(*grid.values()))
    assert list(table[list(grid)].itertuples(index=False, name=None)) == combinations
    for (_, row), (cost, aversion, window, months, spread) in zip(
        table.iterrows(), combinations, strict=True
    ):
        strategy = Timing(
            Regression("x1", window=window),
            MeanVariance(risk_aversion=aversion),
            RollingVariance(months=months),
        )
        single = run(
            strategy, DATA, start="2006-01", end="2012-06", cost=cost, borrowing_spread=spread,
        )  # fmt: skip
        assert_row_is(row, single)


@pytest.mark.parametrize("months", [1, 3, 24])
def test_variants_start_when_the_slowest_is_ready(months):
    data = simulated(1200).resample(months)
    table = sweep(Trend(), data, {"months": [3, 41, 20]})
    slowest = run(Trend(41), data)
    assert table.attrs["start"] == str(slowest.index[0])
    assert_row_is(table.iloc[1], slowest)
    assert_row_is(table.iloc[0], run(Trend(3), data, start=slowest.index[0]))


def test_the_benchmark_and_the_rival_count_towards_the_common_months():
    for settings in ({"benchmark": Trend(90)}, {"against": Regression("x2", min_periods=90)}):
        table = sweep(TIMED, DATA, {"cost": [0.0, 0.01]}, **settings)
        assert_row_is(table.iloc[1], run(TIMED, DATA, cost=0.01, **settings))


def test_a_plugin_that_gathers_its_own_history_is_scored_on_the_common_months():
    class Gatherer(backtest.Strategy):
        def __init__(self, months):
            self.months, self.seen = months, []

        def weights(self, history):
            self.seen.append(history.excess[-1])
            ready = len(self.seen) >= self.months
            return float(np.mean(self.seen[-self.months :]) > 0) if ready else None

    table = sweep(Gatherer(3), DATA, {"months": [3, 24]}, cost=0.002)
    for row, months in enumerate([3, 24]):
        assert_row_is(table.iloc[row], run(Trend(months), DATA, start="2002-01", cost=0.002))


@pytest.mark.filterwarnings("ignore:.*variants failed")
@pytest.mark.parametrize(
    ("aversions", "stated", "scoring"),
    [([5], None, 5), ([-1, 5], None, 5), ([2, 5], 7, 7), ([1, 2, 3, 4, 5], 7, 7)],
)
def test_attrs_hold_a_risk_aversion_that_scored_every_variant(aversions, stated, scoring):
    table = sweep(TIMED, DATA, {"allocation.risk_aversion": aversions}, risk_aversion=stated)
    strategy = Timing(Regression("x1"), MeanVariance(risk_aversion=5))
    assert table.attrs["risk_aversion"] == scoring and "risk_aversion" not in table
    assert_row_is(table.iloc[-1], run(strategy, DATA, risk_aversion=scoring))


@pytest.mark.parametrize("aversions", [[1, 5], [1, 2, 3, 5, 10]], ids=["one by one", "batched"])
def test_each_investor_is_scored_with_their_own_risk_aversion(aversions):
    table = sweep(TIMED, DATA, {"allocation.risk_aversion": aversions})
    assert table["risk_aversion"].tolist() == aversions and "risk_aversion" not in table.attrs
    for row, aversion in enumerate(aversions):
        strategy = Timing(Regression("x1"), MeanVariance(risk_aversion=aversion))
        assert_row_is(table.iloc[row], run(strategy, DATA))


def test_every_setting_of_the_run_can_be_a_key():
    grid = {
        "start": [None, "2008-01"],
        "end": ["2011-12", None],
        "risk_aversion": [1, 8],
        "benchmark": [0.6, BuyAndHold()],
        "against": [HistoricalMean(window=24), Regression("x3", min_periods=70)],
    }
    table = sweep(TIMED, DATA, grid)
    for row, values in enumerate(itertools.product(*grid.values())):
        assert_row_is(table.iloc[row], run(TIMED, DATA, **dict(zip(grid, values, strict=True))))


def test_whole_plugins_are_values_and_a_dict_names_them():
    signals = {"mine": Drift(6), "x2": Regression("x2")}
    table = sweep(TIMED, DATA, {"signal": signals, "allocation": [MertonTiming(), MeanVariance()]})
    assert table["signal"].tolist() == ["mine", "mine", "x2", "x2"]
    assert table["allocation"].tolist()[:2] == ["MertonTiming()", "MeanVariance()"]
    start = table.attrs["start"]
    assert_row_is(table.iloc[0], run(Timing(Drift(6), MertonTiming()), DATA, start=start))


def test_several_assets_with_a_cost_for_each():
    data, costs = simulated(assets=2), [{"a": 0.001, "b": 0.01}, 0.002]
    table = sweep(TIMED, data, {"cost": costs, "allocation.risk_aversion": [3, 4]}, metrics="cer")
    strategy = Timing(Regression("x1"), MeanVariance(risk_aversion=4))
    assert_row_is(table.iloc[1], run(strategy, data, cost=costs[0]), ["cer"])


def test_a_forecast_is_made_once_whatever_the_order_of_the_keys():
    made = []
    grid = {
        "allocation": [MertonTiming(), MeanVariance()],
        "cost": [0, 0.01],
        "variance.months": range(2, 80),
        "signal.months": [6, 9],
    }
    strategy = Timing(Drift(log=lambda months: made.append(months)), MeanVariance())
    sweep(strategy, DATA, grid, metrics="sharpe")
    assert made == [6, 9]


def test_a_failing_variant_is_reported_and_loses_no_others():
    with pytest.warns(UserWarning, match="6 of 8 variants failed"):
        table = sweep(Trend(), DATA, {"months": [12, 13, 500, 6], "cost": [0.0, 50]})
    assert "at the close of 2005-10 for 2005-11, raised ZeroDivisionError" in table["error"][2]
    assert "never ready" in table["error"][4]
    assert "50 basis points is 0.005" in table["error"][1]
    assert table.loc[table["error"].notna(), list(SCORES)].isna().all(axis=None)
    assert_row_is(table.iloc[6], run(Trend(6), DATA, start=table.attrs["start"]))


def test_a_variant_that_cannot_make_the_stated_start_fails_alone():
    with pytest.warns(UserWarning, match="first possible month is 2005-01"):
        table = sweep(Trend(), DATA, {"months": [6, 60]}, start="2002-01")
    assert_row_is(table.iloc[0], run(Trend(6), DATA, start="2002-01"))


def test_when_every_variant_fails_the_first_error_is_raised_whole():
    with pytest.raises(PluginError) as caught:
        sweep(Trend(13), DATA, {"cost": [0.0, 0.01]})
    assert isinstance(caught.value.__cause__, ZeroDivisionError)
    with pytest.raises(DataError, match="Did you mean 'x1'"):
        sweep(Timing(Regression("X1"), MeanVariance()), DATA, {"signal.window": [60, 70]})


def test_a_metric_can_be_a_function_of_the_result():
    metrics = {"sharpe": "sharpe", "invested": lambda result: result.weights.mean()}
    table = sweep(Trend(), DATA, {"months": [12]}, metrics=metrics)
    assert list(table) == ["months", "sharpe", "invested", "error"]
    assert table["invested"][0] == run(Trend(), DATA).weights.mean()


@pytest.mark.parametrize(
    "values", [range(2, 4), np.array([2, 3]), pd.Series([2, 3], [7, 5]), iter([2, 3]), (2, 3)]
)
def test_values_come_in_any_ordered_collection(values):
    table = sweep(Trend(), DATA, {"months": values}, metrics="periods")
    assert table["months"].tolist() == [2, 3]


@pytest.mark.parametrize(
    ("grid", "settings", "message"),
    [
        ({"allocation.risk_averson": [2]}, {}, "Did you mean 'allocation.risk_aversion'"),
        ({"window": [2]}, {}, "Did you mean 'signal.window'"),
        ({"costs": [0]}, {}, "Did you mean 'cost'"),
        ({"allocation": [MertonTiming()], "allocation.bounds": [(0, 1)]}, {}, "no setting"),
        ({"cost": [0], "run.cost": [0]}, {}, "the same setting"),
        ({"cost": 0.01}, {}, "takes a list"),
        ({"signal.target": "log"}, {}, "takes a list"),
        ({"cost": []}, {}, "no values"),
        ({}, {}, "takes a dict"),
        ({"cost": [0]}, {"metrics": ["sharp"]}, "Did you mean 'sharpe'"),
        ({"cost": [0]}, {"metrics": [len]}, "Name a function"),
        ({"cost": [0]}, {"metrics": {"cost": len}}, "has that column"),
        ({"cost": [0]}, {"n_jobs": 0}, "number of workers"),
        ({"cost": [0]}, {"client": "cluster"}, "distributed.Client"),
        ({"cost": [0]}, {"report": "sweep.pdf"}, "ends in one of"),
        ({"signal.window": [60]}, {"cost": 50}, "basis points"),
        ({"cost": range(10**15)}, {}, "limit is 10,000,000"),
        ({"cost": np.zeros(4000), "borrowing_spread": np.zeros(4000)}, {}, "16,000,000 variants"),
    ],
)
def test_bad_input_is_refused_with_its_cause(grid, settings, message):
    with pytest.raises(SettingsError, match=message):
        sweep(TIMED, DATA, grid, **settings)
