"""The positive-premium restriction: the rows at which it can bind, and the least premium there."""

from __future__ import annotations

from contextlib import suppress

import numpy as np
from numpy.typing import NDArray

from backtest.extending import EXPANDING, USED, Floats, Ints, kernel, lean_kernel
from signals.bayesian.posterior import COORDINATES, LAYER, LEVEL, Posterior
from signals.bayesian.recursion import first_row, is_seen
from signals.model import FitSample

Singles = NDArray[np.float32]
# With more predictors most rows are vertices, and finding them costs more than it saves.
_MOST_HULL_DIMENSIONS = 4
_ROWS_BETWEEN_HULLS = 48
_BLOCK = 256  # draws that stay in the processor's nearest cache


def enclosed_from(sample: FitSample, origins: int) -> Ints:
    """For each row, an origin from which it lies inside the convex hull of earlier pairs.

    From then on it cannot bind, unless a window moves on. A few origins do not repay the search.
    """
    rows, stop = sample.rows, sample.first + origins - sample.horizon
    enclosed = np.full(len(rows), np.iinfo(np.int64).max)
    few = origins < _ROWS_BETWEEN_HULLS
    if few or sample.window != EXPANDING or rows.shape[1] - 1 > _MOST_HULL_DIMENSIONS:
        return enclosed
    from scipy.spatial import ConvexHull, QhullError

    complete = np.flatnonzero(np.isfinite(rows[:stop]).all(axis=1))
    for state in np.unique(sample.states[complete]):
        own, vertices = complete[sample.states[complete] == state], complete[:0]
        for start in range(0, len(own), _ROWS_BETWEEN_HULLS):
            vertices = np.append(vertices, own[start : start + _ROWS_BETWEEN_HULLS])
            points = rows[vertices, :-1] - rows[vertices[0], :-1]
            spread = points.std(axis=0)
            with suppress(QhullError):  # too flat or too few; the inner rows do no harm
                hull = ConvexHull(points / np.where(spread > 0, spread, 1.0))
                enclosed[np.delete(vertices, hull.vertices)] = vertices[-1] + sample.horizon
                vertices = vertices[np.sort(hull.vertices)]
    return enclosed


@kernel
def premia_at(sample: FitSample, post: Posterior, origin: int, enclosed: Ints) -> Floats:
    """A row for each that can bind: its premium less that at the predictors' means.

    The columns are its loadings on u, and last its value at u = 0.
    """
    size, means = post.counts[COORDINATES], sample.moments.mean[post.counts[LAYER]]
    start, count = first_row(sample, origin), 0
    premia = np.empty((origin + 1 - start, size + 1))
    for row in range(start, origin + 1):
        if origin < enclosed[row] and is_seen(sample, post, origin, row):
            for i in range(size + 1):
                premia[count, i] = 0.0
            for j in range(len(post.parts)):
                if post.parts[j] == USED:
                    value = sample.rows[row, j] - means[j]
                    premia[count, size] += value * post.centre[j + 1]
                    for i in range(size):
                        premia[count, i] += value * post.loadings[j + 1, i]
            count += 1
    return premia[:count]


def inequalities(post: Posterior, premia: Floats) -> Floats:
    """The whole premia, a column each: the loadings on u, and last the value at u = 0."""
    level = np.append(post.loadings[LEVEL, : post.counts[COORDINATES]], post.centre[LEVEL])
    return np.ascontiguousarray((premia + level).T)


@kernel
def lift_of(post: Posterior) -> Floats:
    """The change in u that adds one to the intercept and leaves the slopes alone."""
    lift, total = np.empty(post.counts[COORDINATES]), 0.0
    for i in range(len(lift)):
        total += post.loadings[0, i] ** 2
    for i in range(len(lift)):
        lift[i] = post.loadings[0, i] / total
    return lift


@kernel
def least_premia(premia: Floats, u: Floats, fixed: int) -> Floats:
    """The least of ``premia`` under each column of u. Row ``fixed`` of u does not vary.

    Nearly all the work is here. It is done in single precision, on distances from the first draw.
    """
    size, draws = u.shape
    width, lowest = (size + 2) // 4 * 4, np.inf
    first, slopes = np.empty(len(premia)), np.zeros((len(premia), width), np.float32)
    for point in range(len(premia)):
        first[point] = premia[point, size]
        for i in range(size):
            first[point] += premia[point, i] * u[i, 0]
        for i in range(size - 1):
            slopes[point, i] = premia[point, i + (i >= fixed)]
        lowest = min(lowest, first[point])
    least, block = np.empty(draws), np.zeros((width + 2, _BLOCK), np.float32)
    for start in range(0, draws, _BLOCK):
        count = min(_BLOCK, draws - start)
        for i in range(size - 1):
            for draw in range(count):
                block[i, draw] = u[i + (i >= fixed), start + draw] - u[i + (i >= fixed), 0]
        for draw in range(_BLOCK):
            block[width + 1, draw] = np.inf
        _lower(slopes, first, lowest, block)
        for draw in range(count):
            least[start + draw] = lowest + block[width + 1, draw]
    return least


@lean_kernel
def _lower(slopes: Singles, first: Floats, lowest: float, block: Singles) -> None:
    """Lower the block's last row to each premium. The loops take four terms, and vectorise."""
    width = slopes.shape[1]
    partial, least = block[width], block[width + 1]
    for point in range(len(slopes)):
        base = np.float32(first[point] - lowest)
        for i in range(0, width, 4):
            a, b, c, d = (
                slopes[point, i],
                slopes[point, i + 1],
                slopes[point, i + 2],
                slopes[point, i + 3],
            )
            w, x, y, z = block[i], block[i + 1], block[i + 2], block[i + 3]
            for draw in range(_BLOCK):
                premium = (a * w[draw] + b * x[draw]) + (c * y[draw] + d * z[draw])
                premium += base if i == 0 else partial[draw]
                if i + 4 < width:
                    partial[draw] = premium
                else:
                    least[draw] = premium if premium < least[draw] else least[draw]
