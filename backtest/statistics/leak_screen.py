"""Does a series say more about the next return than an honest predictor ever has?"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from backtest.arrays import Flags, Floats, Ints

FEWEST_PERIODS = 36
_HIGHEST_HONEST_LIMIT = 0.15
_STANDARD_ERRORS = 3
# The excess return of a cash-like asset is honestly predictable when the bill is given as 0.
_LEAST_YEARLY_VOLATILITY = 0.02
_ROUNDING = 1e-18


class Screened(NamedTuple):
    """For each pair: the rank ``correlation``, its lower confidence ``limit``, and the periods.

    The first two are NaN where the pair cannot be screened.
    """

    correlation: Floats
    limit: Floats
    periods: Ints


def threshold(months: int) -> float:
    """The limit above which a series is suspect, for periods of so many months."""
    return _HIGHEST_HONEST_LIMIT * math.sqrt(months)


def screen_pairs(known: Floats, excess: Floats, months: int) -> Screened:
    """Both are pairs by periods: a value ``known`` at each close, and the return up to that close.

    The next return is fitted on the last two values, given a constant and its own last value.
    """
    series = np.array([excess[:, 2:], excess[:, 1:-1], known[:, 1:-1], known[:, :-2]])
    usable = np.isfinite(series).all(axis=0)
    periods = usable.sum(axis=-1)
    series[:, ~usable] = 0.0
    noise = _ROUNDING * np.vecdot(series, series)
    series -= series.sum(axis=-1, keepdims=True) / np.maximum(periods, 1)[:, None]
    series *= usable
    outcome, last_return, value, earlier = series
    volatile = np.vecdot(outcome, outcome) * 12 / months > periods * _LEAST_YEARLY_VOLATILITY**2
    series[[0, 2, 3]] -= _projection(series[[0, 2, 3]], last_return, noise[1])
    earlier -= _projection(earlier, value, noise[2])
    fit = _projection(outcome, value, noise[2]) + _projection(outcome, earlier, noise[3])
    screened = volatile & (periods >= FEWEST_PERIODS) & (np.vecdot(outcome, outcome) > noise[0])
    with np.errstate(invalid="ignore", divide="ignore"):
        one, other = _centred_ranks(fit, usable), _centred_ranks(outcome, usable)
        correlation = np.vecdot(one, other) / np.sqrt(np.vecdot(one, one) * np.vecdot(other, other))
        correlation = np.where(screened, correlation.clip(-1, 1), np.nan)
        limit = np.tanh(np.arctanh(correlation) - _STANDARD_ERRORS / np.sqrt(periods - 3))
    return Screened(correlation, limit, periods)


def _projection(values: Floats, on: Floats, noise: Floats) -> Floats:
    """The part of ``values`` along ``on``; nothing if ``on`` is only rounding error."""
    size = np.vecdot(on, on)
    slope = np.vecdot(values, on) / np.where(size > noise, size, np.inf)
    return np.asarray(slope[..., None] * on)


def _centred_ranks(values: Floats, usable: Flags) -> Floats:
    """Twice each row's ranks about their mean, with ties averaged and 0 where not ``usable``."""
    values = np.where(usable, values, np.inf)
    order, places = values.argsort(axis=-1), np.arange(values.shape[-1])
    ordered = np.take_along_axis(values, order, -1)
    doubled = np.broadcast_to(2.0 * places, values.shape)
    tied = (ordered[:, 1:] == ordered[:, :-1]) & np.isfinite(ordered[:, 1:])
    if tied.any():
        doubled = doubled.copy()
        for row in np.flatnonzero(tied.any(axis=1)):
            sides = (ordered[row].searchsorted(ordered[row], side) for side in ("left", "right"))
            doubled[row] = sum(sides) - 1
    ranks = np.empty(values.shape)
    np.put_along_axis(ranks, order, doubled, -1)
    return np.asarray((ranks - (usable.sum(axis=-1, keepdims=True) - 1)) * usable)
