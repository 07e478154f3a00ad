"""The circular block bootstrap of means, studentised in every draw."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from backtest.arrays import Flags, Floats
from backtest.errors import require_count

FEWEST_PERIODS = 24
_FEWEST_BLOCKS = 6
# A series that varies less than this, in a year's units, differs from zero by rounding alone.
_ROUNDING = 1e-11


def block_length(periods: int, horizon: int, stated: int | None) -> int:
    """The cube root of the sample, or twice the horizon where outcomes overlap."""
    if stated is not None:
        require_count("block", stated)
        return stated
    return max(math.ceil(periods ** (1 / 3)), 2 * horizon, 1)


def long_enough(periods: int, block: int) -> bool:
    return periods >= max(FEWEST_PERIODS, _FEWEST_BLOCKS * block)


def varies(values: Floats) -> Flags:
    """Which columns are complete and not constant."""
    return np.asarray(np.ptp(values, axis=0) > _ROUNDING)


@dataclass(frozen=True, eq=False)
class Resampled:
    """Each column's mean and standard error, and its t-ratio about that mean in each draw."""

    means: Floats
    errors: Floats
    t_ratios: Floats

    @classmethod
    def of(cls, values: Floats, block: int, draws: int, seed: int) -> Resampled:
        """All columns are drawn in the same blocks, so their correlation is kept."""
        periods, means = len(values), values.mean(axis=0)
        totals = np.vstack([0 * means, values - means, values[: block - 1] - means]).cumsum(axis=0)
        blocks = (totals[block:] - totals[:-block]) / block
        count, spread = math.ceil(periods / block), (blocks**2).mean(axis=0)
        first, second = np.zeros((2, draws, len(means)))
        random = np.random.default_rng(seed)
        for _ in range(count):
            drawn = blocks[random.integers(periods, size=draws)]
            first += drawn
            second += drawn * drawn
        first /= count
        variances = second / count - first**2
        # A draw may miss every period in which two strategies differ.
        variances = np.where(variances > 1e-9 * spread, variances, spread)
        with np.errstate(invalid="ignore", divide="ignore"):
            t_ratios = first * np.sqrt(count / variances)
        return cls(means, np.sqrt(spread * block / periods), t_ratios)
