"""A built-in that a user's plugin asks at every close answers as if asked one close at a time."""

from dataclasses import replace

import numpy as np
import pytest

import backtest
from backtest import DataError, PluginError, Signal, Timing, Variance
from backtest.engine.decisions import Engine
from backtest.plugins.variance import RollingVariance
from signals import MPP, Combination, HistoricalMean, Regression
from strategies import MeanVariance
from tests.support.built_ins import built_ins, example, with_usual_columns
from tests.support.markets import simulated
from tests.support.scripted import Calls, Predicts

EXAMPLES = {cls.__name__: example(cls) for cls in built_ins()}
ASKED = {name: one for name, one in EXAMPLES.items() if isinstance(one, Signal | Variance)}
ASKED["discounted"] = Combination(ASKED["Combination"].signals, method="discounted", holdout=5)


def answers(plugin, data, *, paths, first=70, skipped=range(120, 131)):
    """What it says at each close, with a pause, and what the engine saw it do."""
    heard = []

    def ask(history):
        if len(history) not in skipped:
            one = (plugin.forecast if isinstance(plugin, Signal) else plugin.estimate)(history)
            parts = (one.mean, one.portfolio) if isinstance(one, backtest.Forecast) else (one,)
            heard.append(np.hstack([np.ravel(np.nan if p is None else p) for p in parts]))
        return np.zeros(len(history.assets))

    trace = Engine(data.panel, paths=paths).decide(Calls(ask), first).trace
    return np.concatenate(heard), trace


@pytest.mark.parametrize("name", ASKED)
def test_every_built_in_gives_what_it_gives_close_by_close(name):
    plugin = ASKED[name]
    data = with_usual_columns(simulated(200, 3) if isinstance(plugin, MPP) else simulated(160))
    (ahead, trace), (plain, expected) = (answers(plugin, data, paths=p) for p in (True, False))
    assert np.isfinite(plain).any()
    np.testing.assert_allclose(ahead, plain, rtol=1e-7, atol=1e-10)
    assert trace == expected


@pytest.fixture
def rows_asked(monkeypatch):
    """The number of rows in each call of the historical mean."""
    counts, moments = [], HistoricalMean.moments

    def counted(self, history, first, asset):
        counts.append(len(history) + 1 - first)
        return moments(self, history, first, asset)

    monkeypatch.setattr(HistoricalMean, "moments", counted)
    return counts


def test_one_asked_at_every_close_is_called_a_few_times(rows_asked):
    answers(HistoricalMean(), simulated(400), paths=True, first=1, skipped=())
    assert sum(rows_asked) == 400
    assert len(rows_asked) < 16


def test_one_asked_now_and_then_works_out_no_other_rows(rows_asked):
    answers(HistoricalMean(), simulated(100), paths=True, first=1, skipped=range(0, 101, 4))
    assert set(rows_asked) == {1}


def test_a_fault_at_a_close_that_is_never_asked_about_stops_nothing(monkeypatch):
    moments = HistoricalMean.moments

    def failing_late(self, history, first, asset):
        if len(history) > 60:
            raise DataError("too late")
        return moments(self, history, first, asset)

    monkeypatch.setattr(HistoricalMean, "moments", failing_late)
    data = simulated(100)
    heard, _ = answers(HistoricalMean(), data, paths=True, first=1, skipped=range(61, 101))
    excess = (data.returns - data.risk_free).expanding().mean()
    np.testing.assert_allclose(heard[::2], excess[:60])


def test_an_answer_leads_to_no_other():
    kept = []

    def ask(history):
        kept.append(RollingVariance().estimate(history))
        return np.zeros(3)

    backtest.run(Calls(ask), simulated(80, 3), start="2001-01")
    assert all((one if one.base is None else one.base).size == 9 for one in kept)


def test_a_forecast_of_another_horizon_is_still_caught_late_in_a_run():
    yearly = Regression("x1", horizon=12, min_periods=20)

    def passes_on(history):
        forecast = yearly.forecast(history)
        return replace(forecast) if len(history) == 100 else 0.0

    with pytest.raises(PluginError, match=r"close of 2008-04.*passes on a forecast"):
        backtest.run(Timing(Predicts(passes_on), MeanVariance()), simulated(160))
