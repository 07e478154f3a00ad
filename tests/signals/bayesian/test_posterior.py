"""One forecast at a time, against independent calculations."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from scipy.integrate import quad
from scipy.special import logsumexp, owens_t
from scipy.stats import norm

from signals import BayesianRegression, Prior
from signals.bayesian import sampler
from signals.bayesian.normal import above_zero, quadrant
from tests.support.posteriors import gibbs, made_up, next_forecast, on_a_grid

STEEP = Prior([0.05, 0.015], 500)


def forecast_of(case, **settings):
    signal = BayesianRegression(
        case.names, prior=case.prior, scale=case.scale, dof=case.dof, min_periods=3, **settings
    )
    return next_forecast(signal, case.dataset())


def coefficients(forecast, case, pattern="{}"):
    return np.array([forecast.details[pattern.format(n)] for n in ["intercept", *case.names]])


@given(h=st.floats(-6, 6), k=st.floats(-6, 6), rho=st.floats(-0.99999, 0.99999))
def test_quadrant_mass_is_owens(h, k, rho):
    h, k, sine = h or 1e-30, k or 1e-30, np.sqrt(1 - rho**2)
    with np.errstate(over="ignore", divide="ignore"):
        angles = owens_t(h, (k - rho * h) / sine / h) + owens_t(k, (h - rho * k) / sine / k)
    expected = (norm.cdf(h) + norm.cdf(k)) / 2 - angles - 0.5 * ((h < 0) != (k < 0))
    log_scale, mass, *_ = quadrant(h, k, rho, sine)
    assert np.exp(log_scale) * mass == approx(expected, abs=1e-14)


@given(h=st.floats(-60, 5), k=st.floats(-60, 5))
def test_far_quadrants_of_independent_normals_keep_their_digits(h, k):
    log_scale, mass, *_ = quadrant(h, k, 0.0, 1.0)
    assert log_scale + np.log(mass) == approx(norm.logcdf(h) + norm.logcdf(k), abs=1e-10)


def test_quadrant_mass_at_the_origin_is_sheppards():
    assert quadrant(0.0, 0.0, 0.6, 0.8)[:2] == approx((0, 0.25 + np.arcsin(0.6) / (2 * np.pi)))


@given(
    pairs=st.sampled_from([8, 30, 189, 190, 900]),
    mean=st.sampled_from([-0.004, 0.0, 0.006, 0.02]),
    scale=st.sampled_from([0.05, 1.0, 100.0]),
    dof=st.sampled_from([2.5, 10.0, 40.0]),
    prior=st.sampled_from([None, STEEP]),
    seed=st.integers(0, 99),
)
def test_one_predictor_is_exact(pairs, mean, scale, dof, prior, seed):
    case = made_up(pairs, mean=mean, seed=seed, prior=prior, scale=scale, dof=dof)
    forecast = forecast_of(case)
    case = case._replace(prior=None) if forecast.fallback else case
    expected = on_a_grid(case)
    assert (forecast.mean, forecast.variance) == approx(expected[:2], rel=1e-8)
    assert coefficients(forecast, case) == approx(expected[2], rel=1e-7, abs=1e-10)
    assert coefficients(forecast, case, "sd({})") == approx(expected[3], rel=1e-7)


@pytest.mark.parametrize(
    ("case", "positive"),
    [
        (made_up(40), True),
        (made_up(40, prior=STEEP, scale=0.5, dof=20), True),
        (made_up(40, 3, prior=Prior([0.05, 0.015, 0, 0], 500)), False),
        (made_up(60, 2, mean=0.012), True),
        (made_up(60, 3, mean=0.02, prior=Prior([0.06, 0.015, 0, 0], 500)), True),
        (made_up(30, 5, mean=0.03), True),
    ],
)
def test_agrees_with_a_gibbs_sampler(case, positive):
    forecast = forecast_of(case, positive=positive)
    beta, noise = gibbs(case, positive, chains=2000)
    premium, spread = beta @ np.append(1, case.today), beta.std(axis=(0, 1))
    # Four standard errors of 48,000 nearly independent draws.
    error = 4 / np.sqrt(premium.size)
    assert forecast.fallback is None
    assert forecast.mean == approx(premium.mean(), abs=error * premium.std())
    assert forecast.variance == approx(noise.mean() + premium.var(), abs=error * noise.std())
    assert (abs(coefficients(forecast, case) - beta.mean(axis=(0, 1))) < error * spread).all()
    assert coefficients(forecast, case, "sd({})") == approx(spread, rel=error)


@pytest.mark.parametrize(("predictors", "mean"), [(1, 0.006), (1, -0.004), (2, 0.006)])
def test_positive_probability_is_the_share_of_free_draws_that_pass(predictors, mean):
    case = made_up(50, predictors, mean=mean)
    beta, _ = gibbs(case, positive=False, chains=2000)
    passing = (beta @ case.restricted.T).min(axis=-1) >= 0
    error = 4 * passing.std() / np.sqrt(passing.size)
    assert forecast_of(case).details["positive_probability"] == approx(passing.mean(), abs=error)


def chained(case, monkeypatch, **settings):
    """The forecast as if the weighted draws had been too uneven."""
    with monkeypatch.context() as patch:
        weigh = sampler._weigh_draws
        patch.setattr(sampler, "_weigh_draws", lambda *given: weigh(*given) and False)
        return forecast_of(case, **settings)


@pytest.mark.parametrize("chain", [False, True])
def test_both_samplers_agree_with_a_gibbs_sampler_where_few_draws_pass(chain, monkeypatch):
    case = made_up(40, 2, mean=-0.001)
    forecast = chained(case, monkeypatch, draws=2**17) if chain else forecast_of(case)
    beta, noise = gibbs(case, positive=True, chains=500)
    premium, spread = beta @ np.append(1, case.today), beta.std(axis=(0, 1))
    assert forecast.details["positive_probability"] < 0.05
    assert forecast.mean == approx(premium.mean(), abs=0.05 * premium.std())
    assert forecast.variance == approx(noise.mean() + premium.var(), rel=0.01)
    assert (abs(coefficients(forecast, case) - beta.mean(axis=(0, 1))) < 0.05 * spread).all()


@pytest.mark.parametrize("slope", [0.004, 0.05])
@pytest.mark.parametrize(("pairs", "mean"), [(300, -0.008), (300, -0.03), (20, -0.4), (2000, -0.4)])
def test_a_restriction_with_almost_no_mass_is_still_exact(pairs, mean, slope):
    case = made_up(pairs, mean=mean, slope=slope)
    forecast, expected = forecast_of(case), on_a_grid(case)
    assert 0 <= forecast.details["positive_probability"] < 1e-4
    assert (forecast.mean, forecast.variance) == approx(expected[:2], rel=1e-7)
    assert coefficients(forecast, case, "sd({})") == approx(expected[3], rel=1e-5)


@pytest.mark.parametrize("z", [-1e5, -40.0, -12.1, -11.9, -1.0, 0.0, 3.0])
def test_the_part_of_a_normal_above_zero(z):
    reach = 40 / max(-z, 1)
    mass, first, second = (
        quad(lambda t, k=k: t**k * np.exp(z * t - t * t / 2), 0, reach, epsabs=0)[0]
        for k in range(3)
    )
    expected = norm.logcdf(z), first / mass, second / mass - (first / mass) ** 2
    assert above_zero(z) == approx(expected, rel=1e-8, abs=0)


@pytest.mark.parametrize(
    "case",
    [
        made_up(300, 8),
        made_up(300, 3, mean=-0.03),
        made_up(300, 3, mean=-0.1),
        made_up(200, 4, slope=0.1),
        made_up(12, 2, dof=4.0),
        made_up(200, 3, scale=1e12),
        made_up(200, 3, mean=-0.005, scale=1e-6),
        made_up(200, 2, level=1e6),
        made_up(30, 2, level=0.0, prior=Prior([0.42, 0, 0], 625), dof=2.0),
    ],
    ids=["wide", "far", "farther", "steep", "short", "loose", "tight", "high", "two modes"],
)
def test_weighted_draws_agree_with_a_long_chain(case, monkeypatch):
    expected = chained(case, monkeypatch, draws=2**18)
    monkeypatch.delattr(sampler, "chain")
    forecast, spread = forecast_of(case, draws=2**14), coefficients(expected, case, "sd({})")
    assert (forecast.mean, forecast.variance) == approx(
        (expected.mean, expected.variance), rel=0.02
    )
    assert (abs(coefficients(forecast, case) - coefficients(expected, case)) < 0.06 * spread).all()
    assert coefficients(forecast, case, "sd({})") == approx(spread, rel=0.06)


def test_the_chain_takes_over_from_draws_that_cannot_fit(monkeypatch):
    case = made_up(300, 30)
    assert forecast_of(case).mean == chained(case, monkeypatch).mean > 0


def test_several_predictors_with_almost_no_mass_give_a_positive_forecast():
    forecast = forecast_of(made_up(300, 3, mean=-0.4))
    assert 0 < forecast.mean < 0.02
    assert forecast.variance == approx(0.4**2, rel=0.1)


@pytest.mark.parametrize(("distance", "pairs"), [(0.35, 30), (0.42, 30), (0.5, 30), (1.2, 400)])
def test_a_prior_at_odds_with_the_data_is_integrated_over_both_modes(distance, pairs):
    case = made_up(pairs, level=0.0, prior=Prior([distance, 0], 625), dof=2.0)
    mean, variances, noise = case.belief()
    precision = np.exp(np.linspace(-3, 8, 300))
    values, vectors = np.linalg.eigh(case.design * variances @ case.design.T)
    gaps = vectors.T @ (case.y - case.design @ mean)
    total = values + 1 / precision[:, None]
    log = norm.logpdf(gaps, scale=np.sqrt(total)).sum(axis=1)
    log += case.dof / 2 * (np.log(precision) - noise * precision)
    means = mean + (gaps / total) @ vectors.T @ case.design * variances
    expected = np.exp(log - logsumexp(log)) @ means
    assert coefficients(forecast_of(case, positive=False), case) == approx(expected, rel=1e-7)


def test_a_loose_prior_gives_least_squares_and_a_tight_one_itself():
    case = made_up(80, 3, prior=Prior([0.05, 0.015, 0.0, -0.01], 500))
    loose = forecast_of(case._replace(scale=1e12), positive=False)
    tight = forecast_of(case._replace(scale=1e-12), positive=False)
    assert coefficients(loose, case) == approx(np.linalg.lstsq(case.design, case.y)[0], rel=1e-8)
    assert coefficients(tight, case) == approx(case.prior.coefficients, abs=1e-9)


def test_a_predictor_near_a_million_keeps_its_digits():
    # So far from zero, the intercept's prior pins the slope and leaves the level free.
    case = made_up(200, level=1e6)
    forecast = forecast_of(case, positive=False)
    assert forecast.mean == approx(case.y.mean(), rel=1e-6)
    assert forecast.details["sd(intercept)"] == approx(case.y.std(ddof=1), rel=1e-6)
    assert 0 < forecast_of(case).mean < 0.01


@pytest.mark.parametrize("predictors", [1, 2])
def test_units_of_a_predictor_do_not_matter(predictors):
    case = made_up(100, predictors, mean=0.012)
    rescaled = case._replace(x=case.x * 1e-7, today=case.today * 1e-7)
    assert forecast_of(rescaled).mean == approx(forecast_of(case).mean, rel=1e-9)


def test_the_seed_fixes_the_draws_and_matters_little():
    case = made_up(100, 2, mean=0.012)
    first, again, other = (forecast_of(case, seed=seed).mean for seed in (0, 0, 1))
    assert first == again != other
    assert other == approx(first, rel=2e-3)
