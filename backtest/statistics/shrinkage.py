"""Shrinking a covariance matrix toward constant correlation (Ledoit and Wolf 2004)."""

from __future__ import annotations

import math

import numpy as np

from backtest.arrays import Floats, kernel

_NO_RISK = 1e-14


@kernel
def shrink(
    covariances: Floats, excess: Floats, start: int, first: int, window: int, share: float
) -> None:
    """Shrink the matrices for rows ``first`` on in place. A ``share`` of NaN is estimated.

    Each describes the last ``window`` rows of ``excess`` (0: all) that lie at or after ``start``.
    """
    count = excess.shape[1]
    sd = np.empty(count)
    for step in range(len(covariances)):
        matrix, stop = covariances[step], first + step
        total, pairs = 0.0, 0
        for i in range(count):
            # An asset with no risk has no correlations to average or to shrink.
            sd[i] = math.sqrt(matrix[i, i]) if matrix[i, i] > _NO_RISK**2 else 0.0
            for j in range(i):
                if sd[i] * sd[j] > 0.0:
                    total += matrix[i, j] / (sd[i] * sd[j])
                    pairs += 1
        if pairs < 2:
            continue
        average, pull = total / pairs, share
        if math.isnan(share):
            sample = excess[max(start, stop - window if window else 0) : stop]
            pull = _best_share(matrix, sample, sd, average)
        for i in range(count):
            for j in range(i):
                matrix[i, j] += pull * (average * sd[i] * sd[j] - matrix[i, j])
                matrix[j, i] = matrix[i, j]


@kernel
def _best_share(matrix: Floats, sample: Floats, sd: Floats, average: float) -> float:
    """The best share: the noise that the target lacks, over the sample's distance from it.

    The double sums over assets factor into products of single ones, so a period costs O(assets).
    """
    periods, count = sample.shape
    mean = np.zeros(count)
    for row in range(periods):
        for i in range(count):
            mean[i] += sample[row, i] / periods
    noise = shared = 0.0
    for row in range(periods):
        squares = fourths = cubes = weighted = 0.0
        for i in range(count):
            if sd[i] > 0.0:
                deviation = sample[row, i] - mean[i]
                square = deviation * deviation
                squares += square
                fourths += square * square
                cubes += square * deviation / sd[i]
                weighted += deviation * sd[i]
        noise += (squares * squares - fourths) / periods
        shared += (cubes * weighted - fourths) / periods
    distance = 0.0
    for i in range(count):
        for j in range(i):
            noise -= 2 * matrix[i, j] ** 2
            shared -= 2 * sd[i] * sd[j] * matrix[i, j]
            distance += 2 * (average * sd[i] * sd[j] - matrix[i, j]) ** 2
    if not distance > 0.0:
        return 0.0
    return min(max((noise - average * shared) / (distance * periods), 0.0), 1.0)
