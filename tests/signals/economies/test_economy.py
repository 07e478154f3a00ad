"""The interface that all economies share."""

import pickle

import numpy as np
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal

import backtest
from backtest.errors import SettingsError
from signals import Regression
from signals.economies import (
    AnticipatedUtility,
    ConstantPremium,
    FadingMemory,
    Habit,
    LongRunRisk,
    PricedUncertainty,
    ProspectTheory,
)
from signals.economies.outlook import outlook
from signals.prior import PriorSource
from strategies import MeanVariance

ECONOMIES = [
    Habit(),
    Habit.alternative(),
    LongRunRisk(),
    ProspectTheory(),
    ConstantPremium(),
    ConstantPremium(fading=False),
    AnticipatedUtility(),
    PricedUncertainty(),
    FadingMemory(),
]


@pytest.mark.parametrize("economy", ECONOMIES, ids=repr)
def test_a_dataset_is_seeded_and_continues_a_shorter_one(economy):
    data = economy.simulate(30, seed=3)
    assert len(data) == 360
    assert_frame_equal(data.published()[:120], economy.simulate(10, seed=3).published())
    assert data.fingerprint != economy.simulate(30, seed=4).fingerprint
    assert np.isfinite(data.predictors.to_numpy()).all()
    assert data.hindsight == ("expected_excess", "excess_variance")
    assert isinstance(economy, PriorSource)
    assert pickle.loads(pickle.dumps(economy)).solve() is economy.solve()


@pytest.mark.parametrize("economy", ECONOMIES, ids=repr)
@pytest.mark.parametrize("months", [1, 6])
def test_the_true_mean_and_variance_are_those_of_many_futures(economy, months):
    solution, random, count = economy.solve(months), np.random.default_rng(1), 50_000
    shocks, periods = len(solution.rules), months // solution.months
    past = solution.run(solution.start(random)[:, None], random.standard_normal((shocks, 1, 50)))
    state, half = past.states[:, :, -1], random.standard_normal((shocks, count, periods))
    paths = solution.run(np.repeat(state, 2 * count, axis=1), np.hstack([half, -half]))
    excess = np.exp(paths.log_return.sum(axis=1)) - np.exp(paths.log_bill.sum(axis=1))
    mean, variance = outlook(solution, state, periods)
    error = excess.reshape(2, count).mean(axis=0).std() / np.sqrt(count)
    assert mean[0] == pytest.approx(excess.mean(), abs=4 * error + 1e-5)
    assert variance[0] == pytest.approx(excess.var(), rel=0.03)


@pytest.mark.parametrize("months", [1, 12])
def test_the_truth_in_a_row_is_about_the_next_row(months):
    data = Habit().simulate(20_000, months=months)
    truth, excess = data.predictors[:-1], (data.returns - data.risk_free).to_numpy()[1:]
    surprise = (excess - truth.expected_excess) / np.sqrt(truth.excess_variance)
    limit = 4 / np.sqrt(len(excess))
    assert abs(surprise.mean()) < limit
    assert abs(surprise.corr(truth.expected_excess)) < limit
    assert surprise.var() == pytest.approx(1, abs=0.05)


@pytest.mark.parametrize("months", [3, 12, 24, 36])
def test_coarser_data_are_the_monthly_data_resampled(months):
    direct = LongRunRisk().simulate(36, months=months).published()
    assert_frame_equal(direct, LongRunRisk().simulate(36).resample(months).published(), atol=1e-12)


def test_dp_is_a_year_of_dividends_over_the_price():
    data = Habit.alternative().simulate(10)
    dividends = np.exp(data.predictors.payout_growth.cumsum())
    prices = dividends.rolling(12).sum() / np.exp(data.predictors.dp)
    assert_allclose(((prices + dividends) / prices.shift() - 1)[12:], data.returns[12:], atol=1e-12)


@pytest.mark.parametrize(("target", "column"), [("log", "log_excess"), ("simple", "excess")])
def test_one_run_of_the_regression_is_least_squares_on_the_dataset(target, column):
    names = ["real_bill_rate", "dp", "consumption_growth"]
    frame = LongRunRisk().simulate(400, months=24).published()
    fit = sm.OLS(frame[column].to_numpy()[1:], sm.add_constant(frame[names].to_numpy()[:-1])).fit()
    ours = LongRunRisk().regression(names, months=24, target=target, years=400, runs=1)
    assert_allclose(ours.prior.coefficients, fit.params, rtol=1e-8)
    assert_allclose([ours.prior.precision, ours.r2], [1 / fit.scale, fit.rsquared])
    assert ours.negative_share == np.mean(fit.fittedvalues < 0)
    assert ours.prior.prior(names, months=24, target=target).calibrated_through == "1998-12"


@pytest.mark.parametrize("economy", [Habit(), ProspectTheory()])
def test_a_constant_bill_rate_has_a_slope_of_zero(economy):
    both = economy.prior(["dp", "real_bill_rate"], months=36, runs=2)
    assert_allclose(both.coefficients, [*economy.prior(months=36, runs=2).coefficients, 0])


def test_the_repr_names_what_differs_from_the_defaults():
    assert repr(ProspectTheory.alternative()) == "ProspectTheory(loss_sensitivity=3.0)"


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda: Habit().prior("tms"), "no simulated predictor 'tms'. Available: dp, consumption"),
        (lambda: Habit().prior("expected_excess"), "no simulated predictor"),
        (lambda: Habit().prior(["dp", "dp"]), "lockstep"),
        (lambda: ConstantPremium().prior(["dp", "belief"]), "lockstep"),
        (lambda: Habit().prior([]), "at least one predictor"),
        (lambda: Habit().prior(target="level"), "target must be one of"),
        (lambda: Habit().prior(runs=10**6), "limit"),
        (lambda: Habit().prior(months=12, years=3), "too short"),
        (lambda: Habit().simulate(10**6), "at most 100,000"),
        (lambda: Habit().simulate(5, months=36), "fewer than three"),
        (lambda: Habit().simulate(months=0), "months"),
        (lambda: Habit().simulate(months=2), "1 or a multiple of 3"),
        (lambda: Habit().simulate(seed=-1), "seed"),
        (lambda: Habit(persistence=1), "Habit: persistence must be a number above 0 and below 1"),
        (lambda: Habit(growth=float("nan")), "growth must be a number that is finite"),
        (lambda: Habit(growth="2%"), "growth must be a number"),
        (lambda: Habit(claim="bonds"), "claim must be one of"),
        (lambda: LongRunRisk(substitution=1), "other than 1"),
    ],
)
def test_bad_requests_get_a_clear_error(attempt, message):
    with pytest.raises(SettingsError, match=message):
        attempt()


def test_a_months_expectation_is_not_resampled_into_a_years():
    monthly = Habit().simulate(years=20).release("expected_excess")
    yearly = monthly.resample(12)
    assert set(monthly.lags) - set(yearly.lags) == {"expected_excess", "excess_variance"}
    strategy = backtest.Timing(Regression("expected_excess", min_periods=5), MeanVariance())
    with pytest.raises(backtest.DataError, match=r"left out.*now one of 12 months"):
        backtest.run(strategy, yearly)
