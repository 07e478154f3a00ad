import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from statsmodels.tsa.regime_switching.markov_regression import MarkovRegression

from backtest import datasets
from backtest.errors import DataError, SettingsError
from signals import fit_markov
from signals.regimes.markov_fit import filter_markov


def switching(length=240, seed=0):
    random = np.random.default_rng(seed)
    high = np.cumsum(random.random(length) < 0.05) % 2
    return 1.5 * high + random.normal(0, 0.7, length), high


def as_statsmodels(fit, switching_variance):
    variances = fit.variances[: 1 + switching_variance]
    return np.array([fit.staying[0], 1 - fit.staying[1], *fit.coefficients.T.ravel(), *variances])


def test_filtered_probabilities_use_no_later_value():
    model = filter_markov([1, 0, -3], means=[-1, 1], variances=1, staying=0.9)
    np.testing.assert_allclose(model.filtered[:, 1], [0.880797, 0.804638, 0.007142], atol=5e-7)
    assert model.smoothed[1, 1] < 0.5


def test_a_far_outlier_does_not_underflow():
    model = filter_markov([-0.30], means=[0, 0], variances=[0.005**2, 0.006**2], staying=0.5)
    assert model.log_likelihood == pytest.approx(-1246.496090, abs=5e-7)


@pytest.mark.parametrize("regression", [False, True])
def test_the_fit_is_a_maximum_of_statsmodels_likelihood(regression):
    values, high = switching()
    x = np.random.default_rng(1).normal(3, 2, len(values)) if regression else None
    values = values * (1 + high) + (high - 0.3) * x if regression else values
    fit = fit_markov(values, x, switching_variance=regression)
    model = MarkovRegression(values, 2, exog=x, switching_variance=regression)
    parameters = as_statsmodels(fit, regression)
    theirs = model.smooth(parameters, cov_type="none")
    assert fit.log_likelihood == pytest.approx(theirs.llf, rel=1e-12)
    np.testing.assert_allclose(fit.filtered, theirs.filtered_marginal_probabilities, atol=1e-10)
    np.testing.assert_allclose(fit.smoothed, theirs.smoothed_marginal_probabilities, atol=1e-10)
    np.testing.assert_allclose(model.score(parameters), 0, atol=1e-3)


def test_swapped_starts_give_the_same_states():
    values, high = switching()
    one, other = fit_markov(values, starts=high), fit_markov(values, starts=1 - high)
    assert one.means[0] < one.means[1]
    np.testing.assert_allclose(one.means, other.means, rtol=1e-6)
    np.testing.assert_array_equal(one.filtered >= 0.5, other.filtered >= 0.5)


def test_the_best_of_two_optima_is_found():
    levels = np.repeat([0.0, 2.0, 0.0, -2.0, 0.0], [60, 30, 60, 45, 60])
    values = levels + np.random.default_rng(0).normal(0, 0.3, len(levels))
    worse, better = (fit_markov(values, starts=guess) for guess in (levels > 0, levels < 0))
    assert worse.log_likelihood < better.log_likelihood - 5
    assert fit_markov(values).log_likelihood == pytest.approx(better.log_likelihood)


@pytest.mark.parametrize("seed", range(4))
def test_a_flat_likelihood_is_climbed_to_its_top(seed):
    values, x = np.random.default_rng(seed).normal(size=(2, 300))
    fit = fit_markov(values, x, switching_variance=True, least_size=10)
    model = MarkovRegression(values, 2, exog=x, switching_variance=True)
    parameters = as_statsmodels(fit, True)
    assert fit.log_likelihood == pytest.approx(model.loglike(parameters), rel=1e-11)
    # The chances and the variances may be at their limits, but the coefficients have none.
    np.testing.assert_allclose(model.score(parameters)[2:6], 0, atol=1e-4)


def test_states_that_never_last_are_fitted():
    values = np.arange(100) % 2 + np.random.default_rng(0).normal(0, 0.1, 100)
    fit = fit_markov(values)
    np.testing.assert_allclose(fit.staying, 0, atol=1e-8)
    np.testing.assert_allclose(fit.means, [values[::2].mean(), values[1::2].mean()], atol=1e-7)


def test_one_variance_stays_within_a_hundred_times_the_other():
    _, high = switching()
    values = np.random.default_rng(0).normal(0, np.where(high, 1, 0.01))
    variances = fit_markov(values, switching_variance=True).variances
    assert variances.max() / variances.min() == pytest.approx(100, rel=1e-5)


def test_predictors_that_repeat_or_do_not_vary_change_nothing():
    values, high = switching()
    x = np.random.default_rng(1).normal(size=len(values))
    values = values + high * x
    plain, padded = fit_markov(values, x), fit_markov(values, np.c_[x, 2 * x, np.full(240, 0.1)])
    np.testing.assert_allclose(padded.smoothed, plain.smoothed, atol=1e-6)
    np.testing.assert_allclose(
        padded.coefficients @ [1, 1, 2, 0.1], plain.coefficients.sum(axis=1), atol=1e-6
    )


def test_a_long_series_does_not_underflow():
    values = np.random.default_rng(0).normal(0, 3, 5_000)
    fit = filter_markov(values, means=[-1, 1], variances=[0.5, 2], staying=[0.999, 0.99])
    theirs = MarkovRegression(values, 2, switching_variance=True).smooth(
        as_statsmodels(fit, True), cov_type="none"
    )
    assert fit.log_likelihood == pytest.approx(theirs.llf, rel=1e-12)
    np.testing.assert_allclose(fit.smoothed, theirs.smoothed_marginal_probabilities, atol=1e-9)


@given(seed=st.integers(0, 2**16), scale=st.sampled_from([1e-6, -1.0, 1e4]))
def test_units_do_not_matter(seed, scale):
    values, _ = switching(seed=seed)
    plain, moved = fit_markov(values), fit_markov(scale * (values + 1e6))
    expected = plain.smoothed if scale > 0 else plain.smoothed[:, ::-1]
    np.testing.assert_allclose(moved.smoothed, expected, atol=1e-4)


def test_a_missing_value_only_moves_the_chain_on():
    settings = {"means": [-1, 1], "variances": 1, "staying": [0.9, 0.7]}
    before, after = filter_markov([2], **settings), filter_markov([np.nan, 2, np.nan], **settings)
    np.testing.assert_allclose(after.filtered[-1], before.ahead)
    assert after.log_likelihood == pytest.approx(before.log_likelihood)


def test_a_series_of_two_values_is_fitted():
    values = np.repeat([0.0, 1.0, 0.0], 20)
    np.testing.assert_allclose(fit_markov(values).filtered[:, 1], values, atol=1e-9)


def test_bad_input_is_named():
    for values, message in (
        ([0.1] * 50, "do not vary"),
        ([1, np.nan], "at least 4"),
        (np.eye(5), "one series"),
    ):
        with pytest.raises(DataError, match=message):
            fit_markov(values)
    with pytest.raises(SettingsError, match="row of 5 guesses"):
        fit_markov(range(5), starts=[0, 1])
    with pytest.raises(SettingsError, match="strictly between"):
        filter_markov([1], means=[0, 1], variances=1, staying=1)


def test_the_six_proxy_sentiment_index(published_files):
    fit = fit_markov(datasets.sentiment("neely-results").frame["sentiment_orth"].dropna())
    assert fit.log_likelihood == pytest.approx(-577.44106, abs=5e-6)
    found = [*fit.means, fit.variances[0], *fit.staying]
    np.testing.assert_allclose(found, [-0.3982, 1.3783, 0.4493, 0.9933, 0.9736], atol=5e-5)
    assert ((fit.smoothed[:, 1] >= 0.5).sum(), (fit.filtered[:, 1] >= 0.5).sum()) == (123, 120)
