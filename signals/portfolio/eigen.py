"""The portfolio with the highest R², when short sales are allowed.

Throughout, ``loadings`` (predictors by assets) and ``total`` (assets by assets) are such that the
R² of weights g is |loadings g|² / g' total g. Working with the loadings, not their cross-product,
makes the eigenproblem as small as the fewer of predictors and assets.
"""

from __future__ import annotations

import math

import numpy as np

from backtest.extending import (
    COLLINEAR,
    Floats,
    Ints,
    extend_factor,
    kernel,
    rounding_noise,
    unwhiten,
    whiten,
)


@kernel
def varying(scatter: Floats, mean: Floats, size: int, columns: Ints) -> Ints:
    """The columns whose variation is more than the rounding error of their level."""
    found = np.empty(len(columns), np.int64)
    count = 0
    for column in columns:
        if scatter[column, column] > rounding_noise(size, mean[column]):
            found[count] = column
            count += 1
    return found[:count]


@kernel
def independent(scatter: Floats, columns: Ints) -> tuple[Ints, Floats]:
    """The columns that are no mix of earlier ones, and the Cholesky factor of their scatter.

    Only the lower triangle of ``scatter`` is read.
    """
    kept = np.empty(len(columns), np.int64)
    factor = np.empty((len(columns), len(columns)))
    count = 0
    for column in columns:
        kept[count] = column
        for j in range(count + 1):
            factor[count, j] = scatter[max(column, kept[j]), min(column, kept[j])]
        pivot = extend_factor(factor, count)
        if pivot > COLLINEAR * scatter[column, column]:
            factor[count, count] = math.sqrt(pivot)
            count += 1
    return kept[:count], factor


@kernel
def best_free(loadings: Floats, total: Floats, assets: Ints, weights: Floats) -> float:
    """The highest R² among portfolios of ``assets``. ``weights`` get one, with unit variance.

    An asset that is a mix of earlier ones adds nothing, and gets no weight.
    """
    kept, factor = independent(total, assets)
    count, predictors = len(kept), len(loadings)
    white = np.empty((count, predictors))
    for i in range(count):
        for k in range(predictors):
            white[i, k] = loadings[k, kept[i]]
    whiten(factor, white)
    r2, direction = _leading_direction(white)
    unwhiten(factor, direction)
    for asset in range(len(weights)):
        weights[asset] = 0.0
    for i in range(count):
        weights[kept[i]] = direction[i]
    return r2


@kernel
def _leading_direction(matrix: Floats) -> tuple[float, Floats]:
    """The largest eigenvalue of matrix matrix', and its unit eigenvector."""
    rows, columns = matrix.shape
    tall = rows > columns
    size = columns if tall else rows
    gram = np.zeros((size, size))
    for i in range(size):
        for j in range(i + 1):
            product = 0.0
            for k in range(rows if tall else columns):
                product += matrix[k, i] * matrix[k, j] if tall else matrix[i, k] * matrix[j, k]
            gram[i, j] = gram[j, i] = product
    direction = np.zeros(rows)
    leading = _dominant_column(gram)
    if leading < 0:
        direction[0] = 1.0
        return 0.0, direction
    length = 0.0
    for i in range(rows):
        if tall:
            for k in range(columns):
                direction[i] += matrix[i, k] * gram[leading, k]
        else:
            direction[i] = gram[leading, i]
        length += direction[i] ** 2
    for i in range(rows):
        direction[i] /= math.sqrt(length)
    value = 0.0
    for k in range(columns):
        product = 0.0
        for i in range(rows):
            product += direction[i] * matrix[i, k]
        value += product * product
    return value, direction


@kernel
def _dominant_column(gram: Floats) -> int:
    """Square the matrix in place until only its top eigenvector is left in its columns.

    Returns the longest column, or -1 for a matrix of zeros. Each squaring doubles the digits, so
    this beats a full decomposition, and tied eigenvalues cost no more than 60 of them.
    """
    size = len(gram)
    square = np.empty((size, size))
    trace = 0.0
    for i in range(size):
        trace += gram[i, i]
    if not trace > 0.0:
        return -1
    for _ in range(60):
        scale, trace = 1.0 / (trace * trace), 0.0
        for i in range(size):
            for j in range(i + 1):
                product = 0.0
                for k in range(size):
                    product += gram[i, k] * gram[j, k]
                square[i, j] = product * scale
            trace += square[i, i]
        for i in range(size):
            for j in range(i + 1):
                gram[i, j] = gram[j, i] = square[i, j]
        # The shortfall is twice the other eigenvalues' share before this squaring.
        if trace > 1.0 - 1e-8:
            break
    longest = 0
    for i in range(size):
        if gram[i, i] > gram[longest, longest]:
            longest = i
    return longest
