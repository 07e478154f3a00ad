"""Integration over the residual precision, the one parameter that has no closed form."""

from __future__ import annotations

import math

import numpy as np

from backtest.extending import lean_kernel
from signals.bayesian.posterior import (
    COORDINATES,
    MASS,
    NODES,
    NOISE,
    RATE,
    SHAPE,
    Posterior,
    clear_sums,
    finish_sums,
    given_precision,
)

_HERMITE, _HERMITE_WEIGHTS = np.polynomial.hermite_e.hermegauss(5)
_HERMITE_LOG_WEIGHTS = np.log(_HERMITE_WEIGHTS) + _HERMITE**2 / 2
_LARGE_SHAPE = 100.0
_NEARLY_GAMMA = 0.02
_MOST_STEPS = 50
NEGLIGIBLE = 30.0
"""How far a node's log weight may lie below the peak."""


@lean_kernel
def place_few_nodes(post: Posterior) -> bool:
    """Five Gauss-Hermite nodes for the unrestricted posterior of the precision, if they will do.

    In a long sample its cube root is all but normal, and they give nine digits.
    """
    shape = post.numbers[SHAPE]
    _, mode, contraction = _bracket_modes(post)
    if not (shape >= _LARGE_SHAPE and contraction < _NEARLY_GAMMA):
        return False
    peak = log_density(post, mode)
    for node in range(len(_HERMITE)):
        root = 1.0 + _HERMITE[node] / (3 * math.sqrt(shape))
        post.precisions[node] = mode * root**3
        log_weight = log_density(post, mode * root**3) + _HERMITE_LOG_WEIGHTS[node]
        post.weights[node] = math.exp(log_weight - peak) / root
    post.counts[NODES] = len(_HERMITE)
    _normalise(post)
    return True


@lean_kernel
def even_grid(post: Posterior) -> tuple[float, float, float, float]:
    """Even steps in the log precision: the top, the factor down, the lowest mode, and the peak."""
    shape = post.numbers[SHAPE]
    low, high, _ = _bracket_modes(post)
    top = high * math.exp(math.sqrt(2 * NEGLIGIBLE / shape))
    peak = max(log_density(post, low), log_density(post, high))
    return top, math.exp(-min(0.7 / math.sqrt(shape), 0.3)), low, peak


@lean_kernel
def place_even_nodes(post: Posterior) -> None:
    """Nodes that cover every mode: a prior at odds with the data can make two."""
    precision, shrink, low, peak = even_grid(post)
    count = 0
    while count < len(post.weights):
        log_weight = log_density(post, precision) - peak
        if log_weight > -NEGLIGIBLE:
            post.precisions[count], post.weights[count] = precision, math.exp(log_weight)
            count += 1
        elif not precision > low:
            break
        precision *= shrink
    post.counts[NODES] = count
    _normalise(post)


@lean_kernel
def _normalise(post: Posterior) -> None:
    total = 0.0
    for node in range(post.counts[NODES]):
        total += post.weights[node]
    for node in range(post.counts[NODES]):
        post.weights[node] /= total


@lean_kernel
def log_density(post: Posterior, precision: float) -> float:
    """The log density of the log precision, up to a constant, with coefficients integrated out."""
    value = post.numbers[SHAPE] * math.log(precision) - post.numbers[RATE] * precision
    for i in range(post.counts[COORDINATES]):
        _, variance = given_precision(post, i, precision)
        value += (math.log(variance) - precision * post.gap[i] ** 2 * variance) / 2
    return float(value)


@lean_kernel
def _bracket_modes(post: Posterior) -> tuple[float, float, float]:
    """Bounds on every mode, from EM steps at both ends, and how much the last step kept."""
    low, high = _em_step(post, 0.0), post.numbers[SHAPE] / post.numbers[RATE]
    contraction = 0.0
    for _ in range(_MOST_STEPS):
        width = high - low
        if width <= 1e-4 * high:
            break
        low, high = _em_step(post, low), _em_step(post, high)
        contraction = (high - low) / width
    return low, high, contraction


@lean_kernel
def _em_step(post: Posterior, precision: float) -> float:
    rate = post.numbers[RATE]
    for i in range(post.counts[COORDINATES]):
        _, variance = given_precision(post, i, precision)
        rate += ((post.gap[i] * variance) ** 2 + post.strength[i] ** 2 * variance) / 2
    return float(post.numbers[SHAPE] / rate)


@lean_kernel
def integrate_free(post: Posterior) -> None:
    """The moments without the restriction, for any number of predictors."""
    clear_sums(post)
    for node in range(post.counts[NODES]):
        precision, weight = post.precisions[node], post.weights[node]
        post.numbers[MASS] += weight
        post.numbers[NOISE] += weight / precision
        for i in range(post.counts[COORDINATES]):
            mean, variance = given_precision(post, i, precision)
            post.mean[i] += weight * mean
            post.covariance[i, i] += weight * variance
            for j in range(i + 1):
                post.covariance[i, j] += weight * mean * given_precision(post, j, precision)[0]
    finish_sums(post)
