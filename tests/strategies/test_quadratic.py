import numpy as np
import pytest
from scipy.optimize import linprog

from backtest import DataError
from strategies.quadratic import Limits, solve_path


def solved(gain, risk, lowest, highest, floor=-np.inf, cap=np.inf, gross=False):
    lowest, highest = (np.full(len(gain), bound, dtype=float) for bound in (lowest, highest))
    limits = Limits(lowest, highest, float(floor), float(cap), gross)
    return solve_path(np.array([gain], float), np.array([risk], float), limits, "abcdefghijklmn")[0]


def best_linear_gain(slope, lowest, highest, floor, cap, gross):
    ones = np.ones(len(slope))
    if gross:
        low, high = (
            np.append(a.clip(0), (-b).clip(0)) for a, b in ((lowest, highest), (highest, lowest))
        )
        return -linprog(
            np.append(-slope, slope), [[*ones, *ones]], [cap], bounds=np.c_[low, high]
        ).fun
    return -linprog(-slope, [ones, -ones], [cap, -floor], bounds=np.c_[lowest, highest]).fun


def test_no_feasible_direction_improves_on_it_even_when_risk_is_singular():
    # A concave objective is at its maximum if its tangent plane is, which is a linear programme.
    random = np.random.default_rng(0)
    for trial in range(300):
        count, periods = random.integers(1, 14), random.integers(1, 25)
        returns = random.normal(0, 0.02, (periods, count)) + random.normal(0, 0.04, (periods, 1))
        returns *= random.choice([1, 1, 1, 0.01, 0, 3], count)
        gain = random.normal(0.002, 0.003, count) * (trial % 5 > 0)
        if trial % 3 == 0:
            returns[:, -1], gain[-1] = returns[:, 0], gain[0] + random.choice([0, 0.001])
        risk, gross = returns.T @ returns / periods, trial % 2 == 0
        lowest = random.choice([-1, -0.3, 0, 0, 0.05], count)
        highest = np.maximum(lowest, random.choice([0, 0.25, 0.5, 1.5], count))
        least = lowest.clip(0).sum() if gross else np.clip(1, lowest.sum(), highest.sum())
        limits = (
            lowest,
            highest,
            -np.inf if gross else least,
            least + random.choice([0, 0.5, 5]),
            gross,
        )
        weights = solved(gain, risk, *limits)
        total = np.abs(weights).sum() if gross else weights.sum()
        assert ((lowest <= weights) & (weights <= highest)).all()
        assert limits[2] - 1e-10 <= total <= limits[3] + 1e-10
        slope = 1000 * (gain - risk @ weights)
        assert best_linear_gain(slope, *limits) <= slope @ weights + 1e-8


def test_without_limits_it_is_the_inverse_covariance_times_the_gain():
    risk = np.cov(np.random.default_rng(1).normal(size=(6, 30)))
    gain = np.linspace(-1, 1, 6)
    np.testing.assert_allclose(solved(gain, risk, -np.inf, np.inf), np.linalg.solve(risk, gain))


def test_an_asset_that_is_not_ready_gets_nothing_whatever_its_bounds():
    risk = np.diag([1.0, np.nan, 1.0])
    np.testing.assert_array_equal(solved([0.5, 0.5, np.nan], risk, 0.1, 1), [0.5, 0, 0])
    assert np.isnan(solved([np.nan] * 3, risk, 0, 1)).all()


def test_an_arbitrage_without_bounds_names_its_assets():
    risk = [[1, 0, 1], [0, 1, 0], [1, 0, 1]]
    with pytest.raises(DataError, match="riskless mix of a, c has a premium"):
        solved([0.1, 0.3, 0.2], risk, -np.inf, np.inf)


@pytest.mark.parametrize("covariance", [-2.0, np.nan])
def test_a_matrix_that_is_no_covariance_is_refused(covariance):
    with pytest.raises(DataError, match="covariance matrix of a, b"):
        solved([0.1, 0.1], [[1, covariance], [covariance, 1]], -1, 1)
