"""What a plugin learns in one pass reaches no other, wherever on its classes it keeps it."""

import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import backtest
from backtest import PluginError, Signal, Timing
from signals import Combination, HistoricalMean, Regression
from strategies import MeanVariance
from tests.support.markets import simulated

DATA = simulated(140)


def mean_seen(seen, history):
    seen[len(history)] = history.excess[-1]
    return float(np.mean(list(seen.values())))


class OnTheInstance(Signal):
    def __init__(self):
        self.seen = {}

    def forecast(self, history):
        return mean_seen(self.seen, history)


class OnTheClass(Signal):
    seen = {}  # noqa: RUF012
    lock = threading.Lock()

    def forecast(self, history):
        with self.lock:
            return mean_seen(self.seen, history)


class Inherited(OnTheClass):
    pass


class ByTheClassName(Signal):
    def forecast(self, history):
        ByTheClassName.seen = getattr(ByTheClassName, "seen", {}).copy()
        return mean_seen(ByTheClassName.seen, history)


class InADefault(Signal):
    def forecast(self, history, seen={}):  # noqa: B006
        return mean_seen(seen, history)


class Notebook:
    pages = {}  # noqa: RUF012


class InAHelperClass(Signal):
    def forecast(self, history):
        return mean_seen(Notebook.pages, history)


class MadeInTheMethod(Signal):
    def forecast(self, history):
        return OnTheClass().forecast(history)


KINDS = [OnTheClass, Inherited, ByTheClassName, InADefault, InAHelperClass, MadeInTheMethod]


def every_call(signal):
    strategy, later = Timing(signal, MeanVariance()), Timing(Regression("x1"), MeanVariance())
    nested = Timing(Combination([signal, HistoricalMean()]), MeanVariance())
    grid = {"allocation.risk_aversion": [2, 5], "start": ["2001-01", "2003-01"]}
    backtest.audit(strategy, DATA, cuts=2)
    return [
        backtest.run(strategy, DATA).forecasts,
        backtest.run(strategy, DATA).forecasts,
        backtest.run(nested, DATA).forecasts,
        backtest.compare({"own": strategy, "later": later}, DATA)["own"].forecasts,
        backtest.run(later, DATA, against=signal).summary(),
        backtest.run(strategy, DATA, against=Regression("x1")).summary(),
        backtest.sweep(strategy, DATA, grid, metrics="cer")["cer"],
        backtest.bootstrap(strategy, DATA, draws=2).draws,
    ]


@pytest.mark.parametrize("kind", KINDS)
def test_state_on_a_class_is_as_fresh_as_state_on_the_instance(kind):
    for found, expected in zip(every_call(kind()), every_call(OnTheInstance()), strict=True):
        np.testing.assert_array_equal(found, expected)
    assert OnTheClass.seen == Notebook.pages == InADefault.forecast.__defaults__[0] == {}
    assert not hasattr(ByTheClassName, "seen")


def test_the_class_is_restored_after_a_failure():
    class Fails(OnTheClass):
        def forecast(self, history):
            return super().forecast(history) / (50 - len(history))

    with pytest.raises(PluginError, match="ZeroDivisionError"):
        backtest.run(Timing(Fails(), MeanVariance()), DATA)
    assert OnTheClass.seen == {}


def test_threads_do_not_share_it():
    def forecasts(signal):
        return backtest.run(Timing(signal, MeanVariance()), DATA).forecasts

    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(forecasts, [OnTheClass()] * 12))
    assert all(one.equals(forecasts(OnTheInstance())) for one in found)
