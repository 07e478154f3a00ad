"""One period's posterior, in coordinates in which it is simple.

The coefficients are ``centre + loadings @ u``, where u is standard normal under the prior and the
likelihood is diagonal too. Given the residual precision h, the u are then independent normals, so
everything else is a sum over coordinates. No matrix is inverted.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from backtest.extending import USED, Floats, Ints, Moments, lean_kernel

# Entries of ``Posterior.counts``, then of ``Posterior.numbers``.
LAYER, COORDINATES, NODES, STATED, LONE, LOWEST, HIGHEST, SEARCHED = range(8)
SHAPE, RATE, MASS, NOISE = range(4)
LEVEL, TODAY = -2, -1
_MOST_NODES = 512
_MOST_SWEEPS = 60
_ORTHOGONAL = 1e-15


class Belief(NamedTuple):
    """The prior as a kernel gets it. A ``precision`` of NaN asks for the empirical prior.

    From row ``frozen_from`` on, ``frozen`` replaces the standard deviations of the predictors and,
    last, of the target.
    """

    coefficients: Floats
    precision: float
    scale: float
    dof: float
    positive: bool
    frozen: Floats
    frozen_from: int


class Posterior(NamedTuple):
    """Working arrays, refilled for each period.

    Rows of ``centre`` and ``loadings`` are the intercept, the slopes, and the premium at the
    predictors' means (``LEVEL``) and latest values (``TODAY``). The squared errors exceed those of
    least squares by the sum of ``(strength * u - gap) ** 2``, and h has the gamma ``SHAPE`` and
    ``RATE`` before that excess. ``precisions`` and ``weights`` are quadrature nodes for h.

    ``STATED`` is true unless the prior is the empirical one. For a ``LONE`` predictor, ``LOWEST``
    and ``HIGHEST`` are the rows of its extremes among those before ``SEARCHED``.

    The results are the ``mean`` and ``covariance`` of u, the expected residual variance ``NOISE``,
    and the share ``MASS`` of the unrestricted posterior that meets the restriction.
    """

    parts: Ints
    factors: Floats
    centre: Floats
    loadings: Floats
    roots: Floats
    strength: Floats
    gap: Floats
    precisions: Floats
    weights: Floats
    mean: Floats
    covariance: Floats
    counts: Ints
    numbers: Floats

    @classmethod
    def empty(cls, predictors: int) -> Posterior:
        size = predictors + 1
        return cls(
            np.zeros(predictors, np.int64),
            np.zeros((size, size)),
            np.zeros(size + 2),
            np.zeros((size + 2, size)),
            np.zeros((size, size + 1)),
            np.zeros(size),
            np.zeros(size),
            np.zeros(_MOST_NODES),
            np.zeros(_MOST_NODES),
            np.zeros(size),
            np.zeros((size, size)),
            np.zeros(8, np.int64),
            np.zeros(4),
        )


@lean_kernel
def given_precision(post: Posterior, i: int, precision: float) -> tuple[float, float]:
    """The mean and variance of coordinate i, without the restriction."""
    variance = 1.0 / (1.0 + precision * post.strength[i] ** 2)
    return precision * post.strength[i] * post.gap[i] * variance, variance


@lean_kernel
def update(
    post: Posterior,
    belief: Belief,
    moments: Moments,
    rows: Floats,
    origin: int,
    residual: float,
    horizon: int,
) -> None:
    """Combine the prior with a least-squares fit, whose factor and slopes are in ``post.factors``.

    Targets overlap, and hold one observation in each ``horizon``, so each counts as that share.
    """
    count, layer, stated = len(post.parts), post.counts[LAYER], post.counts[STATED]
    pairs = moments.size[layer] / horizon
    spread = _deviation(belief, moments, layer, count, origin)
    width = math.sqrt(belief.scale) * spread
    for row in range(count + 3):
        post.centre[row] = 0.0
        for column in range(count + 1):
            post.loadings[row, column] = 0.0
    post.centre[0] = belief.coefficients[0] if stated else moments.mean[layer, count]
    post.centre[LEVEL] = post.centre[TODAY] = post.centre[0]
    post.loadings[0, 0] = post.loadings[LEVEL, 0] = post.loadings[TODAY, 0] = width
    size = 1
    for i in range(count):
        if post.parts[i] == USED:
            post.centre[i + 1] = belief.coefficients[i + 1] if stated else 0.0
            post.loadings[i + 1, size] = width / _deviation(belief, moments, layer, i, origin)
            for row, value in ((LEVEL, moments.mean[layer, i]), (TODAY, rows[origin, i])):
                post.centre[row] += post.centre[i + 1] * value
                post.loadings[row, size] = post.loadings[i + 1, size] * value
            size += 1
    post.counts[COORDINATES] = size
    post.numbers[SHAPE] = (pairs + belief.dof) / 2
    prior_noise = 1.0 / belief.precision if stated else spread**2
    post.numbers[RATE] = (residual / horizon + belief.dof * prior_noise) / 2
    _fill_roots(post, pairs, moments.mean[layer, count], horizon)
    _diagonalise(post)


@lean_kernel
def _deviation(belief: Belief, moments: Moments, layer: int, column: int, origin: int) -> float:
    if origin >= belief.frozen_from and belief.frozen[column] > 0.0:
        return float(belief.frozen[column])
    return math.sqrt(moments.scatter[layer, column, column] / (moments.size[layer] - 1))


@lean_kernel
def _fill_roots(post: Posterior, pairs: float, mean: float, horizon: int) -> None:
    """A square root of X'X times the loadings; in the last column, times (fit - prior mean)."""
    count, size, roots = len(post.parts), post.counts[COORDINATES], post.roots
    for column in range(size):
        roots[0, column] = math.sqrt(pairs) * post.loadings[LEVEL, column]
    roots[0, size] = math.sqrt(pairs) * (mean - post.centre[LEVEL])
    row = 1
    for i in range(count):
        if post.parts[i] == USED:
            for column in range(size + 1):
                roots[row, column] = 0.0
            column = row
            for j in range(i, count):
                if post.parts[j] == USED:
                    root = post.factors[j, i] / math.sqrt(horizon)
                    roots[row, column] = root * post.loadings[j + 1, column]
                    roots[row, size] += root * (post.factors[count, j] - post.centre[j + 1])
                    column += 1
            row += 1


@lean_kernel
def _diagonalise(post: Posterior) -> None:
    """Rotate coordinates until the roots' columns are orthogonal (one-sided Jacobi).

    Working on the root, not on X'X, keeps the digits of a predictor whose mean dwarfs its spread.
    """
    size, roots = post.counts[COORDINATES], post.roots
    for _ in range(_MOST_SWEEPS):
        settled = True
        for i in range(size):
            for j in range(i):
                own, other, shared = _products(roots, size, i, j)
                if shared * shared > _ORTHOGONAL**2 * own * other:
                    settled = False
                    ratio = (other - own) / (2 * shared)
                    tangent = math.copysign(1.0, ratio) / (abs(ratio) + math.sqrt(1 + ratio**2))
                    cosine = 1.0 / math.sqrt(1 + tangent**2)
                    _rotate(roots, i, j, cosine, cosine * tangent)
                    _rotate(post.loadings, i, j, cosine, cosine * tangent)
        if settled:
            break
    for i in range(size):
        own, _, shared = _products(roots, size, i, size)
        post.strength[i], post.gap[i] = math.sqrt(own), shared / math.sqrt(own)


@lean_kernel
def _products(matrix: Floats, rows: int, i: int, j: int) -> tuple[float, float, float]:
    """Two columns' sums of squares, and the sum of their products."""
    own = other = shared = 0.0
    for row in range(rows):
        own += matrix[row, i] ** 2
        other += matrix[row, j] ** 2
        shared += matrix[row, i] * matrix[row, j]
    return own, other, shared


@lean_kernel
def _rotate(matrix: Floats, i: int, j: int, cosine: float, sine: float) -> None:
    for row in range(len(matrix)):
        one, other = matrix[row, i], matrix[row, j]
        matrix[row, i] = cosine * one - sine * other
        matrix[row, j] = sine * one + cosine * other


@lean_kernel
def clear_sums(post: Posterior) -> None:
    """Until ``finish_sums``, the results hold weighted sums, with ``MASS`` the total weight."""
    post.numbers[MASS] = post.numbers[NOISE] = 0.0
    for i in range(post.counts[COORDINATES]):
        post.mean[i] = 0.0
        for j in range(i + 1):
            post.covariance[i, j] = 0.0


@lean_kernel
def finish_sums(post: Posterior) -> None:
    total = post.numbers[MASS]
    post.numbers[NOISE] /= total
    for i in range(post.counts[COORDINATES]):
        post.mean[i] /= total
        for j in range(i + 1):
            centred = post.covariance[i, j] / total - post.mean[i] * post.mean[j]
            post.covariance[i, j] = post.covariance[j, i] = centred
