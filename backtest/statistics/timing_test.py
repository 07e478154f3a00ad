"""The timing test: do positions anticipate excess returns?

Each position is turned into a bet that is known in advance and sums to zero over the sample. Under
any constant expected return the bets' earnings are then a martingale, so the test needs no model of
the strategy, of its persistence or of volatility.
"""

from __future__ import annotations

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from backtest.arrays import Floats, lean_kernel
from backtest.statistics.rows import Values, by_row, plus, row_of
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
    t: Values
    guarded_t: Values

    @classmethod
    def of(cls, positions: Floats, excess: Floats) -> TimingTest:
        """Both are periods by assets. An asset counts in the periods in which neither is NaN.

        For a block of runs, the positions and each field have a leading axis.
        """
        earned, (periods, assets) = np.empty(positions.shape[:-1]), positions.shape[-2:]
        t, guarded_t = by_row(
            _test_each, 2, earned, positions.mT.ravel(), excess.mT.ravel(),
            np.empty((2 * assets + 1, periods)), _shares(periods),
        )  # fmt: skip
        return cls(earned, t, guarded_t)

    @property
    def p(self) -> float:
        return float(upper_tail(self.guarded_t))

    @property
    def edge_found(self) -> float:
        """The edge a period that this sample would reveal four times in five."""
        error = math.sqrt(self.earned.dot(self.earned)) / len(self.earned)
        return _FOUND_AT * error * (self.t / self.guarded_t if self.guarded_t else 1.0)


@lru_cache(maxsize=8)
def _shares(periods: int) -> Floats:
    """1, 1/2, 1/3, ...: multiplying is much faster than dividing."""
    return 1 / np.arange(1.0, periods + 1)


@lean_kernel
def _test_each(
    earned: Floats,
    periods: int,
    positions: Floats,
    excess: Floats,
    room: Floats,
    shares: Floats,
    found: Floats,
) -> None:
    """Fill ``earned`` too. The two inputs have a row of periods for each asset of each run."""
    assets = len(room) // 2
    sizes, bets, surprises = room[0], room[1:], room[1 + assets :]
    for run in range(found.shape[1]):
        made = row_of(earned, run, periods)
        for asset in range(assets):
            own, bet, surprise = run * assets + asset, bets[asset], surprises[asset]
            returns = row_of(excess, own, periods)
            mean, count = _bet(row_of(positions, own, periods), returns, shares, bet)
            scale = 1 / math.sqrt(max(count, 1))
            for row in range(periods):
                unexpected = returns[row] - mean if math.isfinite(bet[row]) else 0.0
                bet[row] = bet[row] if math.isfinite(bet[row]) else 0.0
                surprise[row] = unexpected * scale
                made[row] = (made[row] if asset else 0.0) + bet[row] * unexpected
                sizes[row] = (sizes[row] if asset else 0.0) + bet[row] * bet[row]
        total = squares = size = cubes = usual = 0.0
        for row in range(periods):
            total, squares = plus(total, made[row]), plus(squares, made[row] * made[row])
            size, cubes = plus(size, sizes[row]), plus(cubes, sizes[row] * math.sqrt(sizes[row]))
        # On the left is how many equal bets would be as concentrated as these.
        for i in range(assets if size * size * size / (cubes * cubes) < _FEWEST_EQUAL_BETS else 0):
            for j in range(i + 1):
                together = risk = 0.0
                for row in range(periods):
                    together = plus(together, bets[i, row] * bets[j, row])
                    risk = plus(risk, surprises[i, row] * surprises[j, row])
                usual += together * risk * (1 + (j < i))
        found[0, run] = total / math.sqrt(squares) if squares > 0 else math.nan
        has_p = squares > 0 and periods >= _FEWEST_PERIODS
        found[1, run] = total / math.sqrt(max(squares, usual)) if has_p else math.nan


@lean_kernel
def _bet(positions: Floats, excess: Floats, shares: Floats, bets: Floats) -> tuple[float, int]:
    """Fill one asset's ``bets``, with NaN where it makes none. Gives its mean and its periods."""
    count, returns = 0, 0.0
    for row in range(len(bets)):
        counts = math.isfinite(positions[row] + excess[row])
        count += counts
        returns = plus(returns, excess[row] if counts else 0.0)
    # Unsigned, so that indexing need not allow for counting from the end.
    seen, left, one = np.uint64(0), np.uint64(count), np.uint64(1)
    held, unwound, lowest, highest = 0.0, 0.0, math.inf, -math.inf
    for row in range(len(bets)):
        position, bet = positions[row], math.nan
        if count == len(bets) or math.isfinite(position + excess[row]):
            lowest = lowest if lowest < position else position
            highest = highest if highest > position else position
            held += position
            departure = position - held * shares[seen]
            seen, left = seen + one, left - one
            # Each departure is offset evenly over the periods that remain, its own included.
            unwound += departure * shares[left]
            bet = departure - unwound
        bets[row] = bet
    if not highest - lowest > _LEAST_VARIATION:
        for row in range(len(bets)):
            bets[row] = math.nan
    return returns / count, count
