import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import backtest
from backtest.statistics.downside import Course, expected_shortfall
from strategies import BuyAndHold
from tests.support.markets import simulated, typed
from tests.support.scripted import Holds

NAMES = ["sortino", "expected_shortfall", "time_under_water"]


def scores(data, strategy=None):
    return backtest.run(strategy or BuyAndHold(), data).summary()[NAMES].tolist()


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.integers(20, 400), st.integers(0, 1000))
def test_a_block_agrees_with_the_definitions(periods, seed):
    random = np.random.default_rng(seed)
    block, bill = random.normal(0.005, 0.04, (3, periods)).round(3), random.random(periods) / 300
    course = Course.of(block, bill)
    scored = course.sortino, expected_shortfall(block), course.periods_under_water
    for net, found in zip(block, np.transpose(scored), strict=True):
        sortino = (net - bill).mean() / np.sqrt((np.minimum(net - bill, 0) ** 2).mean())
        # With each period taken twenty times, 5% is a whole number of them.
        shortfall = np.sort(np.repeat(net, 20))[:periods].mean()
        wealth = np.append(1, np.cumprod(1 + net))
        peaks = np.flatnonzero(wealth == np.maximum.accumulate(wealth))
        gaps = np.diff(peaks)
        longest = max([periods - peaks[-1], *gaps[gaps > 1]])
        assert found == pytest.approx([sortino, shortfall, longest], rel=1e-10)


def test_a_worked_example():
    returns = [0.0, -0.2, 0.25, -0.1, 0.05, 0.05, 0.05] + [0.01] * 24
    expected = [12**0.5 * (0.34 / 30) / (0.05 / 30) ** 0.5, (-0.2 - 0.1 / 2) / 1.5, 4]
    assert scores(typed(returns)) == pytest.approx(expected)


def test_a_short_run_that_never_lost_has_no_ratio_and_no_tail():
    assert scores(typed([0.01] * 10)) == pytest.approx([np.nan, np.nan, 0], nan_ok=True)


def test_ruin_is_under_water_to_the_end():
    found = scores(typed([0.01] * 20 + [-0.6] + [0.01] * 5), Holds(2.0))
    assert found == pytest.approx([np.nan, -1, 6], nan_ok=True)


def test_time_under_water_is_in_months_at_any_frequency():
    result = backtest.run(BuyAndHold(), simulated(300).resample(3))
    assert result.summary()["time_under_water"] == result.worst_episodes(99)["months"].max() > 3
