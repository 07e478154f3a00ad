import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from backtest.errors import DataError, SettingsError
from signals.beliefs import constant_gain, convert_gain, decreasing_gain, learn

with_gaps = st.lists(st.floats(-1, 1) | st.just(np.nan), min_size=1, max_size=40).map(np.array)


@given(with_gaps)
def test_a_flat_prior_gives_the_sample_mean(growth):
    beliefs, so_far = decreasing_gain(growth), pd.Series(growth).expanding(1)
    assert_allclose(beliefs.mean, so_far.mean(), atol=1e-12)
    assert_allclose(beliefs.gain, 1 / so_far.count().replace(0, np.nan))


@given(with_gaps, st.floats(0.001, 1))
def test_constant_gain_is_an_exponential_average(growth, gain):
    expected = pd.Series(growth).ewm(alpha=gain, adjust=True, ignore_na=True).mean()
    assert_allclose(constant_gain(growth, gain).mean, expected, atol=1e-12)


def test_the_conjugate_posterior_agrees_with_bayes_rule_on_a_grid():
    growth, volatility = np.array([0.03, -0.01, 0.05]), 0.04
    mu = np.linspace(-0.3, 0.3, 6001)
    squares = (mu - 0.01) ** 2 / 0.25 + ((growth[:, None] - mu) ** 2).sum(axis=0)
    density = np.exp(-squares / (2 * volatility**2))
    mean = np.average(mu, weights=density)
    variance = np.average((mu - mean) ** 2, weights=density)
    beliefs = decreasing_gain(growth, prior_mean=0.01, prior_gain=0.25)
    assert beliefs.mean[-1] == pytest.approx(mean)
    assert beliefs.posterior_variance(volatility)[-1] == pytest.approx(variance)
    assert beliefs.predictive_variance(volatility)[-1] == pytest.approx(variance + volatility**2)


def test_a_stated_belief_holds_until_the_first_observation():
    assert_allclose(constant_gain([np.nan, 3], 0.5, prior_mean=1).mean, [1, 2])


@given(with_gaps, st.integers(0, 40), st.booleans())
def test_learning_can_resume(growth, cut, fading):
    whole = constant_gain(growth, 0.1, prior_mean=0.0) if fading else decreasing_gain(growth)
    means, gains = np.empty((2, len(growth)))
    state = (0.0, 0.1) if fading else (np.nan, np.inf)
    for part in (slice(cut), slice(cut, None)):
        state = learn(growth[part], *state, fading, means[part], gains[part])
    assert_array_equal([means, gains], [whole.mean, whole.gain])


def test_a_converted_gain_forgets_as_fast():
    assert convert_gain(0.018, from_months=3, to_months=1) == pytest.approx(0.006036, abs=5e-7)
    assert convert_gain(0.018, from_months=3, to_months=12) == pytest.approx(0.07008, abs=5e-6)
    assert convert_gain(1, from_months=3, to_months=1) == 1


@pytest.mark.parametrize("gain", [0, -0.1, 1.01, np.nan, "0.1", None])
def test_a_gain_outside_the_unit_interval_is_refused(gain):
    with pytest.raises(SettingsError, match=r"\(0, 1\]"):
        constant_gain([0.01], gain)
    with pytest.raises(SettingsError, match=r"\(0, 1\]"):
        convert_gain(gain, from_months=3, to_months=1)


@pytest.mark.parametrize("growth", [[[0.1, 0.2]], [0.1, np.inf]])
def test_growth_must_be_one_finite_series(growth):
    with pytest.raises(DataError, match="one series"):
        decreasing_gain(growth)
