"""Could it be luck? Tests on the mean of a series, and on calling the market's direction."""

import math

import numpy as np

from backtest.arrays import Floats, lean_kernel
from backtest.statistics.performance import NO_VARIANCE, mean_and_variance
from backtest.statistics.rows import Values, flat, only_where, row_of

_VAST = 2.0**300


def overlap_lags(horizon: int) -> int:
    """Newey-West lags for overlapping targets: twice the overlap, as the weights taper."""
    return 2 * (horizon - 1)


def t_ratio(values: Floats, lags: int = 0) -> Values:
    """The mean over its standard error: plain (divisor n - 1), or Newey-West with ``lags``."""
    mean, variance = mean_and_variance(values)
    count, variance = values.shape[-1], only_where(variance > NO_VARIANCE, variance)
    if lags:
        centred = (values.T - mean).T
        for lag in range(1, min(lags, count - 1) + 1):
            covariance = np.vecdot(centred[..., lag:], centred[..., :-lag]) / (count - 1)
            variance = variance + 2 * (1 - lag / (lags + 1)) * covariance
        variance = only_where(variance > 0, variance)
    return mean * (count / variance) ** 0.5


def upper_tail(z: Values) -> Values:
    """The one-sided p-value of a standard normal statistic, or of each in an array."""
    if isinstance(z, np.ndarray):
        tails = map(math.erfc, (z.ravel() / math.sqrt(2)).tolist())
        return np.fromiter(tails, float, z.size).reshape(z.shape) / 2
    return math.erfc(z / math.sqrt(2)) / 2


def utility_lead(
    net: Floats, mean: Values, other: Floats, other_mean: Values, risk_aversion: Values
) -> Floats:
    """Each period's contribution to a lead in CER over the ``other``, for its standard error."""
    lead = np.empty(net.shape)
    _utility_lead(
        net.ravel(), flat(mean), other.ravel(), flat(other_mean), flat(risk_aversion),
        lead.reshape(-1, net.shape[-1]),
    )  # fmt: skip
    return lead


@lean_kernel
def _utility_lead(
    nets: Floats, means: Floats, others: Floats, other_means: Floats, aversion: Floats, lead: Floats
) -> None:
    rows, periods = lead.shape
    for row in range(rows):
        net, other = row_of(nets, row, periods), row_of(others, row, periods)
        mean, other_mean = means[row], other_means[row % len(other_means)]
        weight = aversion[row % len(aversion)] / 2
        for period in range(periods):
            own, theirs = net[period] - mean, other[period] - other_mean
            lead[row, period] = net[period] - other[period] - weight * (own * own - theirs * theirs)


@lean_kernel
def henriksson_merton(called: Floats, actual: Floats) -> tuple[float, float, float]:
    """The shares of up and of down periods called rightly, and the exact p-value of their sum.

    Up is above zero, and a period with a NaN is left out.
    """
    count = ups = calls = hits = 0
    for row in range(len(actual)):
        known = not math.isnan(called[row] + actual[row])
        count += known
        ups += known & (actual[row] > 0)
        calls += known & (called[row] > 0)
        hits += (actual[row] > 0) & (called[row] > 0)
    if ups == 0 or ups == count:
        return math.nan, math.nan, math.nan
    # By the ratio of neighbouring terms: scipy.stats takes longer to import than a run takes.
    downs, term, total, tail = count - ups, 1.0, 0.0, 0.0
    for k in range(max(0, calls - downs), min(ups, calls) + 1):
        total += term
        tail += term if k >= hits else 0.0
        term *= (ups - k) * (calls - k) / ((k + 1) * (downs - calls + k + 1))
        if term > _VAST:
            term, total, tail = term / _VAST, total / _VAST, tail / _VAST
    return hits / ups, (downs - calls + hits) / downs, tail / total
