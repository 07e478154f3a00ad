"""What returns compounded to, how bad the bad periods were, and how long they lasted.

Returns have periods on their last axis, and are NaN after ruin.
"""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from backtest.arrays import Floats, Ints, lean_kernel
from backtest.statistics.performance import NO_VARIANCE
from backtest.statistics.rows import Values, by_row, row_of

# Expected shortfall is the mean of the worst period in this many.
ONE_IN = 20
# Wealth this close to its peak has regained it: the rest is rounding.
_AT_PEAK = 1 - 1e-12
_VAST = 2.0**300


class Course(NamedTuple):
    """Final wealth, what 1 grew to in a period, the deepest drawdown, the longest spell under
    water, and the Sortino ratio of one period. Only wealth can overflow."""

    wealth: Values
    growth: Values
    drawdown: Values
    periods_under_water: Values
    sortino: Values

    @classmethod
    def of(cls, net: Floats, risk_free: Floats) -> "Course":
        return cls(*by_row(_follow, 5, net, risk_free.ravel()))


@lean_kernel
def _follow(returns: Floats, periods: int, risk_free: Floats, found: Floats) -> None:
    for row in range(found.shape[1]):
        net, count = row_of(returns, row, periods), periods
        while count and math.isnan(net[count - 1]):
            count -= 1
        final, powers, of_peak, lowest = 1.0, 0.0, 1.0, 1.0
        total = squares = 0.0
        spell = longest = 0
        for period in range(count):
            excess = net[period] - risk_free[period]
            total += excess
            squares += excess * excess if excess < 0.0 else 0.0
            final *= 1.0 + net[period]
            if final > _VAST:
                final, powers = final / _VAST, powers + 1.0
            of_peak *= 1.0 + net[period]
            of_peak = of_peak if of_peak < 1.0 else 1.0
            lowest = of_peak if of_peak < lowest else lowest
            longest = spell if spell > longest else longest
            spell = (spell + 1) * (of_peak < _AT_PEAK)
        # The period in which the peak is regained belongs to the spell.
        longest = max(longest + (longest > 0), spell + periods - count)
        alive = count == periods and final > 0.0 and squares > NO_VARIANCE * periods
        found[0, row] = final * _VAST**powers if count and final else 0.0
        found[1, row] = final ** (1 / periods) * _VAST ** (powers / periods) if count else math.nan
        found[2, row] = lowest - 1.0 if count else math.nan
        found[3, row] = longest if count else math.nan
        found[4, row] = total / math.sqrt(squares * periods) if alive else math.nan


def expected_shortfall(net: Floats) -> Values:
    """The mean of the worst periods, up to ruin."""
    whole = net.shape[-1] // ONE_IN
    if not whole:
        return net.T[0] * math.nan
    if net.ndim == 1 and math.isnan(net[-1]):
        return expected_shortfall(net[~np.isnan(net)]) if net[0] == net[0] else math.nan
    worst = net.copy()
    worst.partition(whole)
    if net.ndim == 1:
        return worst[: whole + 1].dot(_tail_shares(len(net)))
    found = np.vecdot(worst[:, : whole + 1], _tail_shares(net.shape[1]))
    for row in np.flatnonzero(np.isnan(net[:, -1])):
        found[row] = expected_shortfall(net[row])
    return found


@lru_cache
def _tail_shares(periods: int) -> Floats:
    """The tail seldom holds a whole number of periods, so its mildest counts in part."""
    whole, part = divmod(periods, ONE_IN)
    return np.array([ONE_IN / periods] * whole + [part / periods])


def spells_under_water(drawdown: Floats) -> Ints:
    """A row for each spell: its first period below the peak, and the first that is no longer."""
    below = 1 + drawdown < _AT_PEAK
    return np.flatnonzero(np.diff(below, prepend=False, append=False)).reshape(-1, 2)
