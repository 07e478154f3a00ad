"""A signal that passes on a forecast of another horizon or target."""

import numpy as np
import pytest

import backtest
from backtest import Forecast, PluginError, Signal, Timing
from backtest.extending import ForecastPath, PathSignal, forecasts_of
from signals import Combination, PerAsset, Regression
from strategies import MeanVariance
from tests.support.markets import simulated

DATA = simulated(120)


class Relay(Signal):
    def __init__(self, inner, change=lambda made: made):
        self.inner, self.change = inner, change

    def forecast(self, history):
        made = self.inner.forecast(history)
        return None if made is None else self.change(made)


class PathRelay(PathSignal):
    def __init__(self, inner, ask):
        self.inner, self.ask = inner, ask

    def forecast_path(self, history, first):
        path = self.ask(self.inner, history, first)
        return ForecastPath(path.first, path.mean)


RELAYS = [
    Relay,
    lambda inner: Relay(inner, lambda made: made.mean),
    lambda inner: Relay(inner, lambda made: Forecast(max(made.mean, 0.0))),
    lambda inner: PathRelay(inner, forecasts_of),
    lambda inner: PathRelay(inner, lambda one, *asked: one.forecast_path(*asked)),
]


def forecasts(signal):
    return backtest.run(Timing(signal, MeanVariance()), DATA).forecasts


@pytest.mark.parametrize("aim", [{"horizon": 12}, {"target": "log"}])
@pytest.mark.parametrize("relay", RELAYS)
@pytest.mark.parametrize(
    "hold", [lambda one: one, lambda one: Combination([one]), lambda one: PerAsset({"a": one})]
)
def test_it_is_refused_until_it_says_what_it_forecasts(hold, relay, aim):
    inner = Regression("x1", positive=True, **aim)
    signal = relay(inner)
    with pytest.raises(PluginError, match=r"passes on a forecast of Regression\('x1'"):
        forecasts(hold(signal))
    vars(signal).update(aim)
    np.testing.assert_allclose(forecasts(hold(signal)), forecasts(inner))


def test_a_converted_forecast_is_the_signals_own():
    yearly = Regression("x1", horizon=12, positive=True)
    monthly = Relay(yearly, lambda made: made.mean / 12)
    np.testing.assert_allclose(forecasts(monthly), forecasts(yearly) / 12)
