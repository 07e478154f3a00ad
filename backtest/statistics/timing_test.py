"""The timing test: do positions anticipate excess returns?

Each position is turned into a bet that is known in advance and sums to zero over the sample. Under
any constant expected return the bets' earnings are then a martingale, so the test needs no model of
the strategy, of its persistence or of volatility.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from backtest.arrays import Floats, lean_kernel
from backtest.statistics.significance import upper_tail

_LEAST_VARIATION = 1e-9
_FEWEST_PERIODS = 12
# With bets as concentrated as this many equal ones, skewed returns would bias the t-ratio.
_FEWEST_EQUAL_BETS = 64
# An edge of this many standard errors is found four times in five at the 5% level.
_FOUND_AT = 2.5


class TimingTest(NamedTuple):
    """``earned`` is what the bets made in each period, and ``t`` the t-ratio of its sum.

    The p-value comes from ``guarded_t``, which is smaller than ``t`` if a few bets carry the test
    and happened to meet calm returns. Both are NaN if no position varies.
    """

    earned: Floats
    t: float
    guarded_t: float

    @classmethod
    def of(cls, positions: Floats, excess: Floats) -> TimingTest:
        """Both are periods by assets. An asset counts in the periods in which neither is NaN."""
        bets, surprises = np.zeros((2, *positions.shape))
        earned = np.empty(len(positions))
        total, squares, equal_bets = _bet(
            np.ascontiguousarray(positions), np.ascontiguousarray(excess), bets, surprises, earned
        )
        if not squares > 0:
            return cls(earned, math.nan, math.nan)
        t = guarded_t = total / math.sqrt(squares)
        if len(earned) < _FEWEST_PERIODS:
            guarded_t = math.nan
        elif equal_bets < _FEWEST_EQUAL_BETS:
            counts = np.maximum(np.isfinite(positions + excess).sum(axis=0), 1)
            scaled = surprises / np.sqrt(counts)
            usual = float(((bets.T @ bets) * (scaled.T @ scaled)).sum())
            guarded_t = total / math.sqrt(max(squares, usual))
        return cls(earned, t, guarded_t)

    @property
    def p(self) -> float:
        return float(upper_tail(self.guarded_t))

    @property
    def edge_found(self) -> float:
        """The edge a period that this sample would reveal four times in five."""
        error = math.sqrt(self.earned.dot(self.earned)) / len(self.earned)
        return _FOUND_AT * error * (self.t / self.guarded_t if self.guarded_t else 1.0)


@lean_kernel
def _bet(
    positions: Floats, excess: Floats, bets: Floats, surprises: Floats, earned: Floats
) -> tuple[float, float, float]:
    """Fill the last three. Gives the sums of ``earned`` and of its squares, and how many equal
    bets would be as concentrated as these."""
    periods, assets = positions.shape
    for asset in range(assets):
        count, returns, lowest, highest = 0, 0.0, math.inf, -math.inf
        for row in range(periods):
            if math.isfinite(positions[row, asset] + excess[row, asset]):
                count += 1
                returns += excess[row, asset]
                lowest = min(lowest, positions[row, asset])
                highest = max(highest, positions[row, asset])
        if not highest - lowest > _LEAST_VARIATION:
            continue
        seen, held, unwound, mean = 0, 0.0, 0.0, returns / count
        for row in range(periods):
            if math.isfinite(positions[row, asset] + excess[row, asset]):
                seen += 1
                held += positions[row, asset]
                departure = positions[row, asset] - held / seen
                # Each departure is offset evenly over the periods that remain, its own included.
                unwound += departure / (count - seen + 1)
                bets[row, asset] = departure - unwound
                surprises[row, asset] = excess[row, asset] - mean
    total = squares = sizes = cubes = 0.0
    for row in range(periods):
        made = size = 0.0
        for asset in range(assets):
            made += bets[row, asset] * surprises[row, asset]
            size += bets[row, asset] ** 2
        earned[row] = made
        total += made
        squares += made * made
        sizes += size
        cubes += size * math.sqrt(size)
    return total, squares, sizes**3 / cubes**2
