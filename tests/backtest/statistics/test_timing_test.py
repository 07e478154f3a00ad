import numpy as np
import pandas as pd
import pytest
from scipy import stats

from backtest.statistics.step_down import step_down
from backtest.statistics.timing_test import TimingTest


def timed(weights, excess):
    return TimingTest.of(
        *(np.reshape(one, (len(one), -1)).astype(float) for one in (weights, excess))
    )


def earnings_by_hand(weights, excess):
    weights, excess = pd.Series(weights)[~np.isnan(excess)], pd.Series(excess).dropna()
    departures = weights - weights.expanding().mean()
    bets = departures - (departures / np.arange(len(weights), 0, -1)).cumsum()
    assert bets.sum() == pytest.approx(0, abs=1e-12)
    return bets * (excess - excess.mean())


def test_the_reference_figure():
    assert timed([1, 0, 1, 1, 0], [0.02, -0.01, 0.03, 0, -0.02]).t == pytest.approx(
        1.518512, abs=5e-7
    )


def test_each_asset_counts_in_the_periods_in_which_it_exists():
    random = np.random.default_rng(0)
    weights, excess = random.random((400, 3)), random.normal(0.01, 0.04, (400, 3))
    excess[:90, 1] = excess[250:, 2] = np.nan
    earned = pd.concat(map(earnings_by_hand, weights.T, excess.T), axis=1).sum(axis=1)
    found = timed(np.where(np.isnan(excess), 0, weights), excess)
    np.testing.assert_allclose(found.earned, earned, atol=1e-15)
    assert found.p == pytest.approx(stats.norm.sf(earned.sum() / np.linalg.norm(earned)))
    assert found.edge_found == pytest.approx(2.5 * np.linalg.norm(earned) / 400)


def test_the_mean_return_and_the_mean_weight_do_not_matter():
    random = np.random.default_rng(1)
    weights, excess = random.random(200), random.normal(0, 0.04, 200)
    assert timed(3 * weights + 5, excess + 0.3).t == pytest.approx(timed(weights, excess).t)


def test_what_cannot_be_tested_has_no_p():
    excess = np.random.default_rng(2).normal(0, 0.04, 100)
    assert np.isnan(timed(0.5 + 1e-12 * excess, excess)[1:]).all()
    assert np.isnan(timed(excess, np.full(100, 0.25)).p)
    assert np.isnan(timed(excess[:11], excess[:11]).p)


@pytest.mark.parametrize("skew", [-1, 1])
def test_a_few_bets_on_skewed_returns_hold_the_size(skew):
    random = np.random.default_rng(3)
    tests = [
        timed(random.random(480) < 0.025, 0.04 * skew * random.exponential(size=480))
        for _ in range(1500)
    ]
    assert np.mean([test.p < 0.05 for test in tests]) < 0.06
    assert (np.mean([test.t > 1.645 for test in tests]) > 0.1) == (skew < 0)


def test_the_step_down_is_exact_for_independent_tests_and_free_for_copies():
    t_ratios = np.array([1.0, 2.5, np.nan, 2.0])
    alone = stats.norm.sf(t_ratios)
    expected = 1 - (1 - alone) ** [1, 3, 1, 2]
    np.testing.assert_allclose(step_down(np.eye(4), t_ratios, 200_000, 0), expected, atol=0.002)
    np.testing.assert_allclose(step_down(np.ones((4, 9)), t_ratios, 200_000, 0), alone, atol=0.002)
