import numpy as np
import pytest
import statsmodels.api as sm
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.optimize import lsq_linear

import backtest
from backtest import SettingsError, Timing
from signals import Combination, HistoricalMean, Regression
from strategies import MertonTiming
from tests.support.markets import simulated, typed

X = ["x1", "x2", "x3"]


def run(signal, data, **settings):
    return backtest.run(Timing(signal, MertonTiming()), data, **settings)


def pairs_before(data, row, window=None):
    x, y = data.predictors[X].to_numpy(), (data.returns - data.risk_free).to_numpy()
    kept = slice(-window if window else None, None)
    return x[: row - 1][kept], y[1:row][kept], x[row - 1]


def test_coefficients_have_not_seen_the_target():
    data = typed([0.0, 0.01, 0.02, 0.03, 0.10], x=[1, 2, 3, 4, 5])
    assert run(Regression("x", window=3), data).forecasts.tolist() == [pytest.approx(0.04)]


@pytest.mark.parametrize("window", [None, 70])
@pytest.mark.parametrize("row", [61, 100, 159])
def test_equals_statsmodels(window, row):
    data = simulated()
    x, y, today = pairs_before(data, row, window)
    fit = sm.OLS(y, sm.add_constant(x)).fit()
    result = run(Regression(X, window=window), data)
    month = data.returns.index[row]
    assert result.forecasts[month] == pytest.approx(fit.params @ [1, *today], rel=1e-10)
    assert_allclose(result.details.loc[month, ["intercept", *X]], fit.params, rtol=1e-9)
    assert result.details.loc[month, "sample_mean"] == pytest.approx(y.mean())


@given(st.integers(0, 2**16), st.lists(st.sampled_from([-1, 0, 1]), min_size=3, max_size=3))
def test_sign_restrictions_give_the_restricted_optimum(seed, signs):
    data = simulated(90, seed=seed)
    x, y, today = pairs_before(data, 89)
    lowest = [-np.inf] + [0 if sign > 0 else -np.inf for sign in signs]
    highest = [np.inf] + [0 if sign < 0 else np.inf for sign in signs]
    best = lsq_linear(sm.add_constant(x), y, (lowest, highest), method="bvls").x
    forecast = run(Regression(X, signs=signs), data).forecasts.iloc[-1]
    assert forecast == pytest.approx(best @ [1, *today], abs=1e-11)


def test_a_negative_forecast_can_be_set_to_zero():
    free = run(Regression("x1"), simulated()).forecasts
    assert free.min() < 0
    assert_allclose(run(Regression("x1", positive=True), simulated()).forecasts, free.clip(lower=0))


def test_shifting_a_predictor_by_a_million_changes_nothing():
    data = simulated().derive(far=lambda frame: frame.x1 + 1e6)
    near, far = (run(Regression(name, window=60), data).forecasts for name in ("x1", "far"))
    assert_allclose(far, near, atol=1e-10)


def test_a_duplicate_column_gives_the_same_forecast_and_is_recorded():
    data = simulated().derive(twin=lambda frame: 3 * frame.x1 - 1)
    twice = run(Regression(["x1", "twin"]), data)
    assert_allclose(twice.forecasts, run(Regression("x1"), data).forecasts)
    assert twice.fallbacks.str.contains("repeats others").sum() == len(twice.index)


def test_a_column_named_twice_keeps_its_slope():
    twice, once = (run(Regression(names), simulated()) for names in (["x1", "x1"], "x1"))
    assert_allclose(twice.details["x1"], once.details["x1"])


@pytest.mark.parametrize("name", ["intercept", "sample_mean"])
def test_a_column_may_share_its_name_with_a_detail(name):
    data = simulated().derive(**{name: lambda frame: frame.x1})
    named, plain = run(Regression(name), data), run(Regression("x1"), data)
    assert_allclose(named.details, plain.details)


@pytest.mark.parametrize("value", [np.nan, 0.3])
def test_a_gap_or_a_peg_falls_back_on_the_mean(value):
    gap = simulated().calendar.index[80:-1]
    data = simulated().derive(x=lambda f: f.x1.mask(f.index.isin(gap), value))
    result = run(Regression("x", window=40), data)
    mean = run(HistoricalMean(window=40), data).forecasts
    assert len(result.fallbacks) >= 39
    assert result.fallbacks.str.contains("historical mean").all()
    assert_allclose(result.forecasts[result.fallbacks.index], mean[result.fallbacks.index])


def test_a_late_predictor_is_scored_against_both_means():
    data = simulated().derive(late=lambda f: f.x1.where(np.arange(len(f)) >= 50))
    result = run(Regression("late"), data)
    y = data.returns - data.risk_free
    for score, first in (("r2_oos", 0), ("r2_oos_own_sample", 51)):
        mean = y.iloc[first:].expanding().mean().shift()[result.index]
        r2 = 1 - ((y - result.forecasts) ** 2).sum() / ((y - mean) ** 2).sum()
        assert result.summary()[score] == pytest.approx(r2)


def test_a_combination_is_the_mean_of_its_members():
    data, members = simulated(), [Regression(name) for name in X]
    expected = np.mean([run(member, data).forecasts for member in members], axis=0)
    assert_allclose(run(Combination(members), data).forecasts, expected)


@pytest.mark.parametrize(
    "settings",
    [
        {"window": 30},
        {"horizon": 6, "target": "log"},
        {"regime": "state", "min_periods": 20},
        {"signs": 1},
    ],
)
@pytest.mark.parametrize("assets", [1, 2])
def test_keeps_the_contract(settings, assets):
    backtest.check_plugin(Regression(X, **settings), simulated(assets=assets))


@pytest.mark.parametrize(
    "settings",
    [{"window": 1}, {"window": 10, "min_periods": 20}, {"target": "raw"}, {"horizon": 0.5}],
)
def test_bad_settings_are_refused(settings):
    with pytest.raises(SettingsError, match=next(iter(settings))):
        Regression("x1", **settings)
