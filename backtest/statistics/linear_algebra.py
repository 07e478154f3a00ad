"""Cholesky factors and the solves built on them, for use inside kernels.

``extend_factor``, ``whiten`` and ``unwhiten`` serve any matrix. The two solves of running moments
use variants of the same elimination: one takes no square roots, and one builds the inverse.
"""

from __future__ import annotations

import math

from backtest.arrays import Floats, Ints, kernel, lean_kernel
from backtest.statistics.moments import Moments

COLLINEAR = 1e-10
"""A column repeats others if less than this share of its scatter is its own."""
ROUNDING = 1e-26
# A predictor's part in one fit.
USED, ABSENT, REDUNDANT, RESTRICTED = 0, 1, 2, 3


@lean_kernel
def rounding_noise(size: int, mean: float) -> float:
    """The scatter that rounding alone can give a constant column."""
    return ROUNDING * size * mean * mean


@lean_kernel
def extend_factor(factor: Floats, row: int) -> float:
    """Turn the matrix entries in ``factor[row, :row + 1]`` into that row of the Cholesky factor.

    Returns the pivot. If the caller accepts it, its square root belongs on the diagonal.
    """
    pivot: float = factor[row, row]
    for j in range(row):
        shared = factor[row, j]
        for k in range(j):
            shared -= factor[row, k] * factor[j, k]
        factor[row, j] = shared / factor[j, j]
        pivot -= factor[row, j] ** 2
    return pivot


@kernel
def whiten(factor: Floats, rows: Floats) -> None:
    """Replace ``rows`` by the inverse of the triangular factor times them."""
    for i in range(len(rows)):
        for k in range(i):
            for j in range(rows.shape[1]):
                rows[i, j] -= factor[i, k] * rows[k, j]
        for j in range(rows.shape[1]):
            rows[i, j] /= factor[i, i]


@kernel
def unwhiten(factor: Floats, vector: Floats) -> None:
    """Replace ``vector`` by the inverse of the factor's transpose times it."""
    for i in range(len(vector) - 1, -1, -1):
        vector[i] /= factor[i, i]
        for k in range(i):
            vector[k] -= factor[i, k] * vector[i]


@lean_kernel
def solve_slopes(moments: Moments, layer: int, parts: Ints, work: Floats) -> float:
    """Solve the normal equations as L D L', marking predictors that add nothing as redundant.

    Row ``len(parts)`` of ``work`` receives the slopes. Returns the explained sum of squares.
    """
    scatter, count = moments.scatter, len(parts)
    solution, pivots = count, count + 1
    explained = 0.0
    for i in range(count):
        work[solution, i] = work[pivots, i] = 0.0
        if parts[i] == ABSENT or parts[i] == RESTRICTED:
            continue
        pivot, with_target = scatter[layer, i, i], scatter[layer, count, i]
        for j in range(i):
            work[i, j] = 0.0
            if parts[j] == USED:
                shared = scatter[layer, i, j]
                for k in range(j):
                    shared -= work[i, k] * work[j, k] * work[pivots, k]
                work[i, j] = shared / work[pivots, j]
                pivot -= work[i, j] * shared
                with_target -= shared * work[solution, j]
        noise = rounding_noise(moments.size[layer], moments.mean[layer, i])
        parts[i] = USED if pivot > max(COLLINEAR * scatter[layer, i, i], noise) else REDUNDANT
        if parts[i] == USED:
            work[pivots, i] = pivot
            work[solution, i] = with_target / pivot
            explained += with_target * work[solution, i]
    for i in range(count - 1, -1, -1):
        if parts[i] == USED:
            for j in range(i):
                work[solution, j] -= work[i, j] * work[solution, i]
    return explained


@lean_kernel
def solve_ridge(
    moments: Moments, layer: int, used: Ints, count: int, penalty: float, work: Floats
) -> tuple[float, float]:
    """Put ridge slopes in ``work[-2]``. Returns the squared errors and the degrees of freedom.

    With A the scatter matrix plus ``penalty`` times its diagonal, and A = L L', the lower triangle
    of ``work`` is built up row by row as the inverse of L.
    """
    scatter, slopes, row = moments.scatter, len(used), len(used) + 1
    residual, parameters = scatter[layer, slopes, slopes], float(count)
    for i in range(count):
        pivot = (1 + penalty) * scatter[layer, used[i], used[i]]
        for j in range(i):
            factor = 0.0
            for k in range(j + 1):
                factor += work[j, k] * scatter[layer, used[i], used[k]]
            work[row, j] = factor
            pivot -= factor * factor
        work[i, i] = 1 / math.sqrt(max(pivot, penalty * scatter[layer, used[i], used[i]]))
        for k in range(i):
            work[i, k] = 0.0
        for j in range(i):
            factor = work[row, j] * work[i, i]
            for k in range(j + 1):
                work[i, k] -= factor * work[j, k]
        projection = work[slopes, i] = 0.0
        for k in range(i + 1):
            projection += work[i, k] * scatter[layer, slopes, used[k]]
            parameters -= penalty * scatter[layer, used[k], used[k]] * work[i, k] ** 2
        for k in range(i + 1):
            work[slopes, k] += work[i, k] * projection
        residual -= projection * projection
    for i in range(count):
        residual -= penalty * scatter[layer, used[i], used[i]] * work[slopes, i] ** 2
    return max(residual, 0.0), parameters
