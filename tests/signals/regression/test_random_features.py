"""Ridge regression on random features."""

import numpy as np
import pandas as pd
import pytest

import backtest
from backtest import Dataset, SettingsError, Timing
from signals import RandomFeatures
from signals.regression import random_features
from strategies import MeanVariance
from tests.support.markets import simulated

NAMES = ["x1", "x2", "x3"]


def run(signal, data):
    return backtest.run(Timing(signal, MeanVariance()), data)


@pytest.mark.parametrize(("count", "window"), [(2, 2), (6, 13), (500, 12), (40, 31)])
def test_it_is_ridge_in_the_primal_form(count, window, monkeypatch):
    monkeypatch.setattr(random_features, "_MOST_CELLS", 5_000)
    data = simulated(130, 2)
    # Far from zero, the predictors' waves wrap round many times.
    frame = data.predictors[NAMES] + [0.0, 30.0, -500.0]
    data = Dataset(data.returns, data.risk_free, frame)
    made = run(RandomFeatures(NAMES, count=count, window=window, penalty=3.0, seed=5), data)
    excess = data.returns.sub(data.risk_free, axis=0)
    scale = (excess**2).rolling(12).mean().shift().to_numpy() ** 0.5
    weights = np.random.default_rng(5).standard_normal((count // 2, 3))
    angles = 2 * (frame / frame.expanding(36).std()).shift().to_numpy() @ weights.T
    waves, y = np.hstack([np.sin(angles), np.cos(angles)]), excess.to_numpy() / scale
    for origin in (70, 101, 129):
        past = slice(origin - window, origin)
        scaled = waves / waves[past].std(axis=0)
        moments = scaled[past].T @ scaled[past] / window + 3.0 * np.eye(count)
        slopes = np.linalg.solve(moments, scaled[past].T @ y[past] / window)
        expected = scaled[origin] @ slopes * scale[origin]
        assert np.allclose(made.forecasts.loc[frame.index[origin]], expected, rtol=1e-7, atol=0)


def test_a_missing_value_takes_the_mean_while_it_is_in_the_window():
    data = simulated()
    holed = data.predictors.copy()
    holed.loc["2009-12", "x1"] = np.nan
    data, signal = Dataset(data.returns, data.risk_free, holed), RandomFeatures(NAMES, count=20)
    result = run(signal, data)
    months = pd.period_range("2010-01", "2011-01", freq="M")
    assert result.fallbacks.index.equals(months)
    assert np.allclose(result.forecasts[months], result.rival_forecasts[months])
    backtest.check_plugin(signal, data, cuts=2)


def test_a_predictor_that_stands_still_in_the_window_gives_no_forecast_but_zero():
    data = simulated()
    still = Dataset(data.returns, data.risk_free, data.predictors.assign(x1=0.0))
    assert (run(RandomFeatures("x1", count=20), still).forecasts == 0).all()


@pytest.mark.parametrize("setting", [{"count": 3}, {"count": 10**9}, {"window": 1}, {"penalty": 0}])
def test_bad_settings_are_refused(setting):
    with pytest.raises(SettingsError, match=next(iter(setting))):
        RandomFeatures(NAMES, **setting)
