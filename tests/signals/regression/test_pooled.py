"""A regression with an intercept for each asset and slopes in common."""

import numpy as np
import pytest

import backtest
from backtest import Dataset, SettingsError, Timing
from signals import PooledRegression, Regression
from strategies import MeanVariance
from tests.support.markets import simulated

WHOLE = simulated(200, 3)
RETURNS = WHOLE.returns.copy()
RETURNS.loc[:"2003-12", "c"] = np.nan
DATA = Dataset(RETURNS, WHOLE.risk_free, WHOLE.predictors)
OWN = {"a": "x1", "b": "x2", "c": "x3"}


def run(signal, data=DATA):
    return backtest.run(Timing(signal, MeanVariance()), data)


@pytest.mark.parametrize("window", [None, 70])
def test_it_is_least_squares_with_a_dummy_for_each_asset(window):
    signal = PooledRegression(["x4", OWN, "{asset}"], window=window)
    result, excess = run(signal), RETURNS.sub(WHOLE.risk_free, axis=0).to_numpy()
    frame = WHOLE.predictors
    x = np.stack(
        [
            np.column_stack([np.tile(dummies, (200, 1)), frame.x4, frame[OWN[a]], RETURNS[a]])
            for a, dummies in zip("abc", np.eye(3), strict=True)
        ],
        axis=1,
    )
    for origin in (130, 199):
        first = 1 if window is None else origin - window
        rows, y = x[first - 1 : origin - 1].reshape(-1, 6), excess[first:origin].ravel()
        known = np.isfinite(rows.sum(axis=1) + y)
        fit = np.linalg.lstsq(rows[known], y[known])[0]
        month = RETURNS.index[origin]
        assert np.allclose(result.forecasts.loc[month], x[origin - 1] @ fit)
        assert np.allclose(result.details.loc[month], fit[3:])
    assert str(result.forecasts["c"].first_valid_index()) == "2009-02"
    backtest.check_plugin(signal, DATA, cuts=2)


def test_on_one_asset_it_is_the_plain_regression():
    data, settings = simulated(), {"horizon": 3, "target": "log"}
    pooled, plain = (
        run(kind(["x1", "x2"], **settings), data) for kind in (PooledRegression, Regression)
    )
    assert np.allclose(pooled.forecasts, plain.forecasts)


def test_missing_and_repeated_predictors_are_listed():
    holed = WHOLE.predictors.copy()
    holed.loc["2012-05", "x2"] = np.nan
    result = run(PooledRegression(OWN), Dataset(WHOLE.returns, WHOLE.risk_free, holed))
    assert dict(result.fallbacks.rename(str)) == {
        "2012-06": "b: a predictor has no value, so its mean stands in"
    }
    twice = run(PooledRegression(["x1", "x1"]), WHOLE)
    assert np.allclose(twice.forecasts, run(PooledRegression("x1"), WHOLE).forecasts)
    assert twice.fallbacks.str.contains("repeats others").all()


def test_a_dict_must_name_every_asset_and_no_other():
    with pytest.raises(SettingsError, match="none for 'c'"):
        run(PooledRegression({"a": "x1", "b": "x2"}))
    with pytest.raises(SettingsError, match="asset"):
        run(PooledRegression(OWN | {"z": "x1"}))
