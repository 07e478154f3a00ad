"""Choosing among signals in real time."""

import numpy as np
import pandas as pd
import pytest

import backtest
from backtest import SettingsError, Signal, Timing
from signals import Best, Regression
from strategies import MeanVariance
from tests.support.markets import simulated


def run(signal, data, **settings):
    return backtest.run(Timing(signal, MeanVariance()), data, **settings)


@pytest.mark.parametrize(("assets", "horizon", "window"), [(1, 1, None), (1, 3, 24), (2, 1, 6)])
def test_it_follows_the_least_completed_errors(assets, horizon, window):
    data = simulated(240, assets)
    members = [Regression(name, horizon=horizon) for name in ("x1", "x2", "x3")]
    runs, best = [run(member, data) for member in members], run(Best(members, window=window), data)
    for asset in data.assets:
        made = pd.concat(
            [one.forecasts[asset] if assets > 1 else one.forecasts for one in runs], axis=1
        )
        outcomes = runs[0].outcomes[asset] if assets > 1 else runs[0].outcomes
        errors = made.sub(outcomes, axis=0) ** 2
        loss = errors.rolling(window or 999, min(window or 12, 12)).sum().shift(horizon).dropna()
        chosen = loss.to_numpy().argmin(axis=1)
        assert best.index.equals(loss.index)
        assert len(set(chosen)) > 1
        assert (best.details[f"{asset}: chosen" if assets > 1 else "chosen"] == chosen + 1).all()
        expected = made.loc[loss.index].to_numpy()[np.arange(len(chosen)), chosen]
        assert np.allclose(best.forecasts[asset] if assets > 1 else best.forecasts, expected)
    backtest.check_plugin(Best(members, window=window), data, cuts=2)


class Mine(Signal):
    def forecast(self, history):
        return float(history.excess[-12:].mean())


@pytest.mark.parametrize("other", [Regression("x2"), Mine()])
def test_the_choice_does_not_depend_on_when_the_run_starts(other):
    data, best = simulated(240), Best([Regression("x1"), other])
    late = run(best, data, start="2015-01").forecasts
    assert str(late.index[0]) == "2015-01"
    assert np.allclose(late, run(best, data).forecasts[late.index])


def test_the_signals_must_forecast_the_same_thing():
    with pytest.raises(SettingsError, match="one target and one horizon"):
        Best([Regression("x1"), Regression("x1", horizon=3)])
