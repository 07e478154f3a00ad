"""What a user's own plugin costs, beside the plugin that it is closest to."""

import numpy as np
import pandas as pd

import backtest
from backtest import Signal, Timing
from backtest.extending import ForecastPath, PathSignal, from_closes
from benchmarks.harness import assert_close, market, race
from signals import Combination, HistoricalMean, Regression
from strategies import MeanVariance

DATA = market()


class Mine(Regression):
    pass


class OneLine(Signal):
    def forecast(self, history):
        return history.excess.mean() if len(history) > 60 else None


class Halfway(Signal):
    """Between two built-ins that it keeps."""

    def __init__(self):
        self.fitted, self.mean = Regression("x1"), HistoricalMean()

    def forecast(self, history):
        fitted = self.fitted.forecast(history)
        return fitted and (fitted.mean + self.mean.forecast(history).mean) / 2


class HalfwayAfresh(Signal):
    """The same, making both anew at every close."""

    def forecast(self, history):
        fitted = Regression("x1").forecast(history)
        return fitted and (fitted.mean + HistoricalMean().forecast(history).mean) / 2


def smoothed(history):
    return pd.Series(history.excess).ewm(halflife=24, min_periods=60).mean()


class ByClose(Signal):
    def forecast(self, history):
        latest = smoothed(history).iloc[-1]
        return None if np.isnan(latest) else latest


class AtOnce(PathSignal):
    def forecast_path(self, history, first):
        return ForecastPath(first, from_closes(smoothed(history), first))


def scores(signal):
    return lambda: backtest.run(Timing(signal, MeanVariance()), DATA).summary()[["cer", "r2_oos"]]


def rows():
    name = "A subclass of a built-in that overrides no method"
    yield race(name, scores(Mine("x1")), "The built-in", scores(Regression("x1")), target=1 / 1.5)

    def agree(own, _):
        assert_close(own, scores(Combination([Regression("x1"), HistoricalMean()]))())

    for name, signal in (
        ("A user's signal that calls two built-ins each month", Halfway()),
        ("The same, making both each month", HalfwayAfresh()),
    ):
        peer = "A user's one-line signal", scores(OneLine())
        yield race(name, scores(signal), *peer, target=1 / 3, agree=agree)
    name = "A user's whole-path signal in pandas, with its check"
    yield race(name, scores(AtOnce()), "The same in the event loop", scores(ByClose()), target=5)
