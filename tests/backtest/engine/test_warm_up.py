"""Plugins that need many calls of their own are asked in time for a stated start."""

import pandas as pd
import pytest

import backtest
from backtest import Allocation, RollingVariance, Signal, Strategy, Timing, Variance
from signals import HistoricalMean
from strategies import MeanVariance
from tests.support.markets import simulated

DATA, START = simulated(60), "2003-01"


class Waits:
    def __init__(self, calls):
        self.calls, self.asked = calls, 0

    def answer(self, value):
        self.asked += 1
        return value if self.asked >= self.calls else None


class SlowSignal(Waits, Signal):
    def forecast(self, history):
        return self.answer(history["x1"][-1] / 100)


class SlowRule(Waits, Allocation):
    def weights(self, forecast, history):
        return self.answer(MeanVariance().weights(forecast, history))


class SlowVariance(Waits, Variance):
    def estimate(self, history):
        return self.answer(RollingVariance().estimate(history))


class SlowStrategy(Waits, Strategy):
    def weights(self, history):
        return self.answer(len(history) / 100)


PLAIN = Timing(SlowSignal(0), MeanVariance())
ROLES = {
    "signal": lambda calls: (Timing(SlowSignal(calls), MeanVariance()), {}),
    "rule": lambda calls: (Timing(HistoricalMean(window=6), SlowRule(calls)), {}),
    "signal and rule": lambda calls: (Timing(SlowSignal(calls / 2), SlowRule(calls / 2)), {}),
    "variance": lambda calls: (Timing(SlowSignal(0), MeanVariance(), SlowVariance(calls)), {}),
    "strategy": lambda calls: (SlowStrategy(calls), {}),
    "benchmark": lambda calls: (PLAIN, {"benchmark": SlowStrategy(calls)}),
    "rival": lambda calls: (PLAIN, {"against": SlowSignal(calls)}),
}
ROUTES = {
    "run": lambda one, **terms: backtest.run(one, DATA, **terms).summary().rename(0),
    "compare": lambda one, **terms: backtest.compare({"a": one}, DATA, **terms).summary().iloc[0],
    "sweep": lambda one, **terms: backtest.sweep(one, DATA, {"cost": [0.01]}, **terms).iloc[0],
    "bootstrap": lambda one, **terms: backtest.bootstrap(one, DATA, draws=20, **terms).draws,
}


@pytest.mark.parametrize("route", ROUTES)
@pytest.mark.parametrize("role", ROLES)
def test_it_scores_as_one_that_is_ready_at_once(role, route):
    slow, ready = (
        pd.DataFrame(ROUTES[route](strategy, start=START, **terms))
        for strategy, terms in map(ROLES[role], (30, 0))
    )
    pd.testing.assert_frame_equal(slow, ready)


@pytest.mark.parametrize("role", ["signal", "rule", "variance", "strategy"])
def test_it_is_audited_from_that_start(role):
    slow, ready = (backtest.audit(ROLES[role](calls)[0], DATA, start=START) for calls in (30, 0))
    assert slow.cuts == ready.cuts > 0


def test_the_first_possible_month_that_is_named_is_possible():
    with pytest.raises(backtest.DataError, match="first possible month is 2002-07"):
        backtest.run(SlowStrategy(30), DATA, start="2001-01")
    assert str(backtest.run(SlowStrategy(30), DATA, start="2002-07").index[0]) == "2002-07"
