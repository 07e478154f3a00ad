"""Scores of returns, with periods on the last axis. ``per_year`` is the periods in a year."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from backtest.arrays import Flags, Floats, lean_kernel

Values = Any
"""A number for one series, or an array with one for each row of a block."""
# Below this a variance is rounding error, and a ratio to it means nothing.
NO_VARIANCE = 1e-28
_NO_POSITION = 1e-12
_VAST = 2.0**300


def each_row(formula: Callable[..., Any], *arrays: Values) -> Values:
    """A formula of single series, applied to one or to each row of a block.

    If it gives several numbers, they are on the first axis of the result.
    """
    if arrays[0].ndim == 1:
        return formula(*arrays)
    return np.array([formula(*row) for row in zip(*arrays, strict=True)]).T


def only_where(condition: Values, values: Values) -> Values:
    """``values``, and NaN where the condition fails."""
    if isinstance(condition, np.ndarray):
        return np.where(condition, values, np.nan)
    return values if condition else math.nan


def mean_and_variance(values: Floats) -> tuple[Values, Values]:
    """The mean and the variance with divisor n - 1; NaN where there are too few values."""
    count = values.shape[-1]
    mean = np.add.reduce(values, -1) / (count or math.nan)
    centred = values - (mean if values.ndim == 1 else mean[..., None])
    return mean, np.vecdot(centred, centred) / (count - 1 if count > 1 else math.nan)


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


@lean_kernel
def compounded(net: Floats, years: float) -> tuple[float, float, float]:
    """Final wealth, its growth a year, and the deepest drawdown. The last two never overflow.

    Returns are NaN after ruin, where it stops.
    """
    if math.isnan(net[0]):
        return 0.0, math.nan, math.nan
    final, powers, of_peak, lowest = 1.0, 0, 1.0, 1.0
    for earned in net:
        if math.isnan(earned):
            break
        final *= 1.0 + earned
        if final > _VAST:
            final, powers = final / _VAST, powers + 1
        of_peak = min(of_peak * (1.0 + earned), 1.0)
        lowest = min(lowest, of_peak)
    growth = final ** (1 / years) * _VAST ** (powers / years) - 1
    return final * _VAST ** float(powers) if final else 0.0, growth, lowest - 1


def drawdown(wealth: Floats) -> Floats:
    """The fall from the highest wealth so far. Starting wealth counts as a peak."""
    return np.asarray(wealth / np.maximum(np.maximum.accumulate(wealth), 1.0) - 1)


def switches(weights: Floats) -> Flags:
    """For each period, whether any asset's position has changed among out, long and short."""
    changed = np.zeros(weights.shape[:-1], bool)
    rows = weights.reshape(-1, *weights.shape[-2:])
    _mark_switches(np.ascontiguousarray(rows), changed.reshape(rows.shape[:2]))
    return changed


@lean_kernel
def _mark_switches(weights: Floats, changed: Flags) -> None:
    for run in range(len(weights)):
        for row in range(1, weights.shape[1]):
            for asset in range(weights.shape[2]):
                before, now = weights[run, row - 1, asset], weights[run, row, asset]
                changed[run, row] |= ((before > _NO_POSITION) != (now > _NO_POSITION)) | (
                    (before < -_NO_POSITION) != (now < -_NO_POSITION)
                )
