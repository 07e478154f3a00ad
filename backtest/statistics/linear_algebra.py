"""The Cholesky factor and the solves built on it, for use inside kernels."""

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
        # The reciprocal need not wait for the entry before this one, as a division would.
        entry = factor[row, j] = shared * (1.0 / factor[j, j])
        pivot -= entry * entry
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


@lean_kernel
def unwhiten(factor: Floats, vector: Floats) -> None:
    """Replace ``vector`` by the inverse of the factor's transpose times it."""
    for i in range(len(vector) - 1, -1, -1):
        entry = vector[i] = vector[i] * (1.0 / factor[i, i])
        for k in range(i):
            vector[k] -= factor[i, k] * entry


@lean_kernel
def solve_slopes(moments: Moments, layer: int, parts: Ints, work: Floats) -> float:
    """Solve the normal equations, marking predictors that add nothing as redundant.

    ``work`` is as large as the scatter matrix. It receives the predictors' Cholesky factor, and in
    the last row their slopes. Returns the residual sum of squares.
    """
    scatter, count = moments.scatter, len(parts)
    pivot = 0.0
    for i in range(count + 1):
        for j in range(i + 1):
            work[i, j] = scatter[layer, i, j]
        pivot = extend_factor(work, i)
        if i == count:
            break
        if parts[i] == USED or parts[i] == REDUNDANT:
            noise = rounding_noise(moments.size[layer], moments.mean[layer, i])
            parts[i] = USED if pivot > max(COLLINEAR * scatter[layer, i, i], noise) else REDUNDANT
        # An infinite pivot takes a predictor out of every later step, and makes its slope zero.
        work[i, i] = math.sqrt(pivot) if parts[i] == USED else math.inf
    unwhiten(work, work[count, :count])
    return max(pivot, 0.0)
