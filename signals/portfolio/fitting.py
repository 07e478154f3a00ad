"""From the moments of predictors and returns to the portfolio and its forecast."""

from __future__ import annotations

import math
from typing import Literal, NamedTuple

import numpy as np

from backtest.extending import POOLED, Flags, Floats, Ints, Moments, kernel, unwhiten, whiten
from signals.model import DROPPED, MISSING, USED_MEAN
from signals.portfolio.eigen import independent, varying

Normalize = Literal["gross", "budget"]
NORMALIZATIONS = ("gross", "budget")


class Problem(NamedTuple):
    """One month's regressions of every asset. See ``eigen`` for ``loadings`` and ``total``.

    ``assets`` are those that may be held, and ``predictors`` those used, with Cholesky ``factor``.
    """

    loadings: Floats
    total: Floats
    assets: Ints
    predictors: Ints
    factor: Floats
    flags: int


@kernel
def pose(moments: Moments, today: Floats, eligible: Flags) -> Problem:
    """Regress every asset on those predictors that vary, are distinct and are known ``today``."""
    scatter, mean, size = moments.scatter[POOLED], moments.mean[POOLED], moments.size[POOLED]
    count = len(eligible)
    width = len(mean) - count
    columns, known = np.empty(len(mean), np.int64), 0
    for i in range(width):
        if math.isfinite(today[i]):
            columns[known] = i
            known += 1
    predictors, factor = independent(scatter, varying(scatter, mean, size, columns[:known]))
    loadings, total = np.empty((len(predictors), count)), np.empty((count, count))
    listed = 0
    for i in range(count):
        for k in range(len(predictors)):
            loadings[k, i] = scatter[width + i, predictors[k]]
        for j in range(i + 1):
            total[i, j] = total[j, i] = scatter[width + i, width + j]
        if eligible[i]:
            columns[listed] = i
            listed += 1
    whiten(factor, loadings)
    assets = varying(total, mean[width:], size, columns[:listed])
    flags = (MISSING if known < width else 0) | (DROPPED if len(predictors) < known else 0)
    if len(predictors) == 0 or len(assets) == 0:
        flags |= USED_MEAN
    return Problem(loadings, total, assets, predictors, factor, flags)


@kernel
def scale(weights: Floats, budget: bool) -> None:
    """Make the weights sum to one, or else their absolute values, with the portfolio net long."""
    net = gross = 0.0
    for weight in weights:
        net += weight
        gross += abs(weight)
    divisor = net if budget else math.copysign(gross, net)
    for asset in range(len(weights)):
        weights[asset] = weights[asset] / divisor + 0.0


@kernel
def project(
    problem: Problem, moments: Moments, today: Floats, weights: Floats, coefficients: Floats
) -> tuple[float, float, float]:
    """The portfolio's forecast, residual variance and mean. Fills in its intercept and slopes."""
    mean = moments.mean[POOLED]
    width = len(mean) - len(weights)
    slopes = np.zeros(len(problem.predictors))
    level = residual = 0.0
    for i in problem.assets:
        if weights[i] != 0.0:
            level += weights[i] * mean[width + i]
            for k in range(len(slopes)):
                slopes[k] += problem.loadings[k, i] * weights[i]
            for j in problem.assets:
                residual += weights[i] * problem.total[i, j] * weights[j]
    for slope in slopes:
        residual -= slope * slope
    unwhiten(problem.factor, slopes)
    for k in range(width):
        coefficients[k + 1] = 0.0
    forecast = coefficients[0] = level
    for k in range(len(slopes)):
        column = problem.predictors[k]
        coefficients[column + 1] = slopes[k]
        coefficients[0] -= slopes[k] * mean[column]
        forecast += slopes[k] * (today[column] - mean[column])
    return forecast, max(residual, 0.0) / (moments.size[POOLED] - len(slopes) - 1), level
