"""Could it be luck? Tests on the mean of a series, and on calling the market's direction."""

import math

import numpy as np

from backtest.arrays import Flags, Floats, lean_kernel
from backtest.statistics.performance import NO_VARIANCE, Values, mean_and_variance, only_where

_VAST = 2.0**300


def overlap_lags(horizon: int) -> int:
    """Newey-West lags for overlapping targets: twice the overlap, as the weights taper."""
    return 2 * (horizon - 1)


def t_ratio(values: Floats, lags: int = 0) -> Values:
    """The mean over its standard error: plain (divisor n - 1), or Newey-West with ``lags``."""
    mean, variance = mean_and_variance(values)
    count, variance = values.shape[-1], only_where(variance > NO_VARIANCE, variance)
    if lags:
        centred = values - mean[..., None]
        for lag in range(1, min(lags, count - 1) + 1):
            covariance = np.vecdot(centred[..., lag:], centred[..., :-lag]) / (count - 1)
            variance = variance + 2 * (1 - lag / (lags + 1)) * covariance
    return mean * (count / only_where(variance > 0, variance)) ** 0.5


def upper_tail(z: Values) -> Values:
    """The one-sided p-value of a standard normal statistic, or of each in an array."""
    if isinstance(z, np.ndarray):
        return np.reshape([upper_tail(one) for one in z.ravel().tolist()], z.shape)
    return math.erfc(z / math.sqrt(2)) / 2


def utilities(net: Floats, mean: Values, risk_aversion: Values) -> Floats:
    """Each period's contribution to the certainty-equivalent return, for its standard error."""
    # Transposed, so that a value for each row broadcasts.
    found = np.square(net.T - mean)
    found *= -risk_aversion / 2
    found += net.T
    return np.asarray(found.T)


def henriksson_merton(called_up: Flags, went_up: Flags) -> tuple[float, float, float]:
    """The shares of up and of down periods called rightly, and the exact p-value of their sum."""
    count, both = len(went_up), called_up & went_up
    ups, calls, hits = (int(np.count_nonzero(flags)) for flags in (went_up, called_up, both))
    if ups in (0, count):
        return math.nan, math.nan, math.nan
    downs = count - ups
    return hits / ups, (downs - calls + hits) / downs, _hypergeometric_tail(hits, count, ups, calls)


@lean_kernel
def _hypergeometric_tail(hits: int, count: int, ups: int, calls: int) -> float:
    """By the ratio of neighbouring terms: scipy.stats takes longer to import than a run takes."""
    fewest = max(0, calls + ups - count)
    term, total, tail = 1.0, 0.0, 0.0
    for k in range(fewest, min(ups, calls) + 1):
        total += term
        tail += term if k >= hits else 0.0
        term *= (ups - k) * (calls - k) / ((k + 1) * (count - ups - calls + k + 1))
        if term > _VAST:
            term, total, tail = term / _VAST, total / _VAST, tail / _VAST
    return tail / total
