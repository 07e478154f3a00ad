"""What was held and what it earned. Weights are periods by assets, or a block of such."""

import math
from typing import NamedTuple

import numpy as np

from backtest.arrays import Floats, lean_kernel
from backtest.statistics.rows import Values, by_row, plus, row_of

_NO_POSITION = 1e-12


class Positions(NamedTuple):
    """``invested`` is the mean of the weights' sum, and ``mean`` each asset's weight over the
    periods in which it exists. By period, ``earned`` is the return of the weights, ``constant``
    that of the mean weights, and ``switched`` 1 if a position changed among out, long and short.
    """

    invested: Values
    switches: Values
    mean: Values
    earned: Floats
    constant: Floats
    switched: Floats

    @classmethod
    def of(cls, weights: Floats, excess: Floats, risk_free: Floats) -> "Positions":
        shape = weights.shape[:-1]
        earned, constant, switched = np.empty(shape), np.empty(shape), np.empty(shape)
        invested, switches, *mean = by_row(
            _hold, 2 + weights.shape[-1], earned, constant.ravel(), switched.ravel(),
            weights.mT.ravel(), excess.mT.ravel(), risk_free.ravel(),
        )  # fmt: skip
        return cls(invested, switches, mean, earned, constant, switched)


@lean_kernel
def _hold(
    all_earned: Floats,
    periods: int,
    all_constant: Floats,
    all_switched: Floats,
    weights: Floats,
    excess: Floats,
    risk_free: Floats,
    found: Floats,
) -> None:
    assets = len(found) - 2
    for run in range(found.shape[1]):
        own = slice(run * periods, (run + 1) * periods)
        earned, constant, switched = all_earned[own], all_constant[own], all_switched[own]
        invested = switches = switched[0] = 0.0
        for asset in range(assets):
            held = row_of(weights, run * assets + asset, periods)
            returns = row_of(excess, run * assets + asset, periods)
            total = lives = switches = 0.0
            for row in range(periods):
                total, lives = plus(total, held[row]), plus(lives, 1.0 - math.isnan(returns[row]))
            mean = found[2 + asset, run] = total / max(lives, 1.0)
            invested += total / periods
            for row in range(periods):
                made = 0.0 if math.isnan(returns[row]) else returns[row]
                earned[row] = (earned[row] if asset else risk_free[row]) + held[row] * made
                constant[row] = (constant[row] if asset else risk_free[row]) + mean * made
            for row in range(periods - 1):
                before, now = held[row], held[row + 1]
                changed = ((before > _NO_POSITION) != (now > _NO_POSITION)) | (
                    (before < -_NO_POSITION) != (now < -_NO_POSITION)
                )
                switched[row + 1] = 1.0 if changed else switched[row + 1] if asset else 0.0
                switches = plus(switches, switched[row + 1])
        found[0, run], found[1, run] = invested, switches
