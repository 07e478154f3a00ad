"""How bad the bad periods were, and how long they lasted."""

import math
from typing import NamedTuple

import numpy as np

from backtest.arrays import Floats, Ints, lean_kernel
from backtest.statistics.performance import NO_VARIANCE, Values

# Expected shortfall is the mean of the worst period in this many.
ONE_IN = 20
# Wealth this close to its peak has regained it: the rest is rounding.
_AT_PEAK = 1 - 1e-12


class Downside(NamedTuple):
    """The Sortino ratio of one period, expected shortfall, and the longest spell under water."""

    sortino: Values
    shortfall: Values
    periods_under_water: Values

    @classmethod
    def of(cls, net: Floats, risk_free: Floats) -> "Downside":
        """``net`` has periods on its last axis, and is NaN after ruin."""
        rows = np.ascontiguousarray(net).reshape(-1, len(risk_free))
        found, worst = np.empty((3, len(rows))), np.empty(len(risk_free) // ONE_IN + 1)
        _downside(rows, np.ascontiguousarray(risk_free), worst, found)
        return cls(*(found if net.ndim > 1 else found[:, 0].tolist()))


@lean_kernel
def _downside(net: Floats, risk_free: Floats, worst: Floats, found: Floats) -> None:
    """Fill a column of ``found`` for each row of ``net``. ``worst`` is room for a heap."""
    periods = net.shape[1]
    for row in range(net.shape[0]):
        count = periods
        while count and math.isnan(net[row, count - 1]):
            count -= 1
        kept = count // ONE_IN + 1
        for i in range(kept):
            worst[i] = math.inf
        total = squares = 0.0
        of_peak, spell, longest = 1.0, 0, 0
        for period in range(count):
            earned = net[row, period]
            excess = earned - risk_free[period]
            total += excess
            squares += min(excess, 0.0) ** 2
            if earned < worst[0]:
                _replace_largest(worst, kept, earned)
            of_peak = min(of_peak * (1.0 + earned), 1.0)
            # The period in which the peak is regained belongs to the spell.
            longest = max(longest, spell + ((spell > 0) | (of_peak < _AT_PEAK)))
            spell = spell + 1 if of_peak < _AT_PEAK else 0
        # The tail seldom holds a whole number of periods, so its mildest counts in part.
        tail = worst[0] * (count % ONE_IN) / ONE_IN
        for i in range(1, kept):
            tail += worst[i]
        alive = count == periods and net[row, periods - 1] > -1.0
        has_losses = squares > NO_VARIANCE * periods
        found[0, row] = total / math.sqrt(squares * periods) if alive and has_losses else math.nan
        found[1, row] = tail * ONE_IN / count if count >= ONE_IN else math.nan
        found[2, row] = max(longest, spell + periods - count) if count else math.nan


@lean_kernel
def _replace_largest(heap: Floats, size: int, value: float) -> None:
    parent, child = 0, 1
    while child < size:
        child += heap[min(child + 1, size - 1)] > heap[child]
        if heap[child] <= value:
            break
        heap[parent] = heap[child]
        parent, child = child, 2 * child + 1
    heap[parent] = value


def spells_under_water(drawdown: Floats) -> Ints:
    """A row for each spell: its first period below the peak, and the first that is no longer."""
    below = 1 + drawdown < _AT_PEAK
    return np.flatnonzero(np.diff(below, prepend=False, append=False)).reshape(-1, 2)
