"""Scores of returns, with periods on the last axis. ``per_year`` is the periods in a year."""

import math

import numpy as np

from backtest.arrays import Floats, lean_kernel
from backtest.statistics.rows import Values, by_row, only_where, plus, row_of

# Below this a variance is rounding error, and a ratio to it means nothing.
NO_VARIANCE = 1e-28


def mean_and_variance(
    values: Floats, less: Floats | None = None, *, until_ruin: bool = False
) -> tuple[Values, Values]:
    """The mean and the variance with divisor n - 1; NaN where there are too few values.

    ``less`` is first taken from the values. ``until_ruin`` leaves out the NaNs at their end.
    """
    other, share = (values, 0.0) if less is None else (less, 1.0)
    found: tuple[Values, Values] = by_row(_moments, 2, values, other.ravel(), share, until_ruin)
    return found


@lean_kernel
def _moments(
    values: Floats, periods: int, less: Floats, share: float, until_ruin: bool, found: Floats
) -> None:
    for row in range(found.shape[1]):
        own, other, count = row_of(values, row, periods), row_of(less, row, periods), periods
        while until_ruin and count and math.isnan(own[count - 1]):
            count -= 1
        # Measured from the first value, the squares lose few digits, and none if nothing varies.
        first = own[0] - share * other[0] if count else math.nan
        total = squares = 0.0
        for period in range(count):
            value = own[period] - share * other[period] - first
            total, squares = plus(total, value), plus(squares, value * value)
        found[0, row] = first + total / count if count else math.nan
        found[1, row] = (
            abs(squares - total * total / count) / (count - 1) if count > 1 else math.nan
        )


def annual_ratio(mean: Values, variance: Values, per_year: float) -> Values:
    """The Sharpe ratio of excess returns, or the information ratio of active ones."""
    return mean * (per_year / only_where(variance > NO_VARIANCE, variance)) ** 0.5


def certainty_equivalent(
    mean: Values, variance: Values, risk_aversion: Values, per_year: float
) -> Values:
    return per_year * (mean - risk_aversion / 2 * variance)


def wealth(net: Floats) -> Floats:
    """The growth of one unit. It stays at zero after ruin, where returns are NaN.

    It is infinite past the largest float, which a simulation of some thousand years can reach.
    """
    with np.errstate(over="ignore", invalid="ignore"):
        return np.asarray(np.fmax(np.multiply.accumulate(1 + net), 0.0))


def drawdown(wealth: Floats) -> Floats:
    """The fall from the highest wealth so far. Starting wealth counts as a peak."""
    return np.asarray(wealth / np.maximum(np.maximum.accumulate(wealth), 1.0) - 1)
