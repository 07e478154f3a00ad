"""The compiled loop over periods: which prior applies, and the forecast that follows."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from backtest.extending import (
    ABSENT,
    EXPANDING,
    POOLED,
    USED,
    Floats,
    lean_kernel,
    rounding_noise,
    solve_slopes,
)
from signals.bayesian.posterior import (
    COORDINATES,
    HIGHEST,
    LAYER,
    LONE,
    LOWEST,
    MASS,
    NOISE,
    SEARCHED,
    STATED,
    TODAY,
    Belief,
    Posterior,
    update,
)
from signals.bayesian.quadrant import integrate_far_quadrant, integrate_quadrant
from signals.bayesian.quadrature import integrate_free, place_even_nodes, place_few_nodes
from signals.model import DROPPED, MISSING, POOLED_STATES, USED_MEAN, Fits, FitSample, catch_up

LEAST_MASS = 0.05
"""A stated prior is set aside when less of its posterior than this meets the restriction."""
# These flags use bits that the flags shared by all regressions leave free.
MOSTLY_NEGATIVE, INCOMPLETE, FLAT = 1 << 16, 1 << 17, 1 << 18


class Uncertainty(NamedTuple):
    """By origin: the coefficients' standard deviations, and the restriction's probability."""

    sd: Floats
    mass: Floats

    @classmethod
    def like(cls, fits: Fits) -> Uncertainty:
        return cls(np.full_like(fits.coefficients, np.nan), np.full_like(fits.mean, np.nan))


@lean_kernel
def advance(
    sample: FitSample,
    fits: Fits,
    uncertainty: Uncertainty,
    belief: Belief,
    post: Posterior,
    step: int,
    sampled: bool,
) -> int:
    """Forecast from ``step`` on, and return the first step that needs the sampler, or the end.

    Call again with ``sampled`` once the sampler has put that step's moments into ``post``.
    """
    while step < len(fits.mean):
        origin = sample.first + step
        if not sampled:
            if not _prepare(sample, fits, belief, post, step):
                step += 1
                continue
            if belief.positive and post.counts[COORDINATES] > 2:
                return step
            if not place_few_nodes(post):
                place_even_nodes(post)
            if belief.positive:
                _find_extremes(sample, post, origin)
                _restrict_exactly(sample, post)
            else:
                integrate_free(post)
        sampled = False
        if belief.positive and not fits.flags[step] & MOSTLY_NEGATIVE:
            uncertainty.mass[step] = post.numbers[MASS]
        if post.counts[STATED] and post.numbers[MASS] < LEAST_MASS:
            fits.flags[step] |= MOSTLY_NEGATIVE
            continue
        _record(sample, fits, uncertainty, post, step)
        step += 1
    return step


@lean_kernel
def _prepare(sample: FitSample, fits: Fits, belief: Belief, post: Posterior, step: int) -> bool:
    """Choose the pairs, the predictors and the prior. Says whether there is a posterior."""
    moments, rows = sample.moments, sample.rows
    origin, count = sample.first + step, len(post.parts)
    layer, flags = catch_up(sample, origin, sample.needed)
    flags |= fits.flags[step] & MOSTLY_NEGATIVE
    while layer >= 0:
        for i in range(count):
            post.parts[i] = USED if math.isfinite(rows[origin, i]) else ABSENT
        residual = solve_slopes(moments, layer, post.parts, post.factors)
        used, losses = 0, 0
        for i in range(count):
            used += post.parts[i] == USED
            losses |= (
                0 if post.parts[i] == USED else MISSING if post.parts[i] == ABSENT else DROPPED
            )
        total = moments.scatter[layer, count, count]
        if not total > rounding_noise(moments.size[layer], moments.mean[layer, count]):
            used, losses = 0, losses | FLAT
        if used == 0 and layer != POOLED and not losses & MISSING:
            layer, flags = POOLED, flags | POOLED_STATES
        elif used == 0:
            layer, flags = -1, flags | losses | USED_MEAN
        else:
            # A stated intercept only makes sense together with all of its slopes.
            has_prior = belief.precision > 0.0
            fits.flags[step] = flags | losses | (INCOMPLETE if has_prior and losses else 0)
            post.counts[STATED] = has_prior and not losses and not flags & MOSTLY_NEGATIVE
            if layer != post.counts[LAYER]:
                post.counts[LAYER], post.counts[SEARCHED] = layer, 0
            update(post, belief, moments, rows, origin, residual, sample.horizon)
            return True
    fits.flags[step] = flags
    return False


@lean_kernel
def first_row(sample: FitSample, origin: int) -> int:
    expanding = sample.window == EXPANDING
    return 0 if expanding else max(origin - sample.horizon + 1 - sample.window, 0)


@lean_kernel
def is_seen(sample: FitSample, post: Posterior, origin: int, row: int) -> bool:
    """Whether a row of the window is one of the fit's pairs, or one still awaiting its target."""
    layer, count = post.counts[LAYER], len(post.parts)
    total = sample.rows[row, count] if row <= origin - sample.horizon else 0.0
    for i in range(count):
        if post.parts[i] == USED or row <= origin - sample.horizon:
            total += sample.rows[row, i]
    return math.isfinite(total) and (layer == POOLED or sample.states[row] == layer - 1)


@lean_kernel
def _find_extremes(sample: FitSample, post: Posterior, origin: int) -> None:
    """Find the predictor's extremes, resuming the last search if its rows are still in use."""
    counts, rows, start = post.counts, sample.rows, first_row(sample, origin)
    lone = 0
    while post.parts[lone] != USED:
        lone += 1
    if lone != counts[LONE] or min(counts[LOWEST], counts[HIGHEST]) < start:
        counts[SEARCHED] = 0
    for extreme in range(LOWEST, HIGHEST + 1):
        if not (counts[SEARCHED] and is_seen(sample, post, origin, counts[extreme])):
            counts[SEARCHED] = 0
    if counts[SEARCHED] == 0:
        counts[LOWEST] = counts[HIGHEST] = origin
    for row in range(max(start, counts[SEARCHED]), origin + 1):
        if is_seen(sample, post, origin, row):
            if rows[row, lone] <= rows[counts[LOWEST], lone]:
                counts[LOWEST] = row
            if rows[row, lone] >= rows[counts[HIGHEST], lone]:
                counts[HIGHEST] = row
    counts[LONE], counts[SEARCHED] = lone, origin + 1


@lean_kernel
def _restrict_exactly(sample: FitSample, post: Posterior) -> None:
    lone = post.counts[LONE]
    mean = sample.moments.mean[post.counts[LAYER], lone]
    low = sample.rows[post.counts[LOWEST], lone] - mean
    high = sample.rows[post.counts[HIGHEST], lone] - mean
    integrate_quadrant(post, (lone + 1, low, high))
    if not (post.counts[STATED] or post.numbers[MASS] >= LEAST_MASS):
        integrate_far_quadrant(post, (lone + 1, low, high))


@lean_kernel
def _record(
    sample: FitSample, fits: Fits, uncertainty: Uncertainty, post: Posterior, step: int
) -> None:
    count, moments = len(post.parts), sample.moments
    for row in range(count + 1):
        fits.coefficients[step, row], variance = _moments_of_row(post, row)
        uncertainty.sd[step, row] = math.sqrt(variance)
    fits.mean[step], variance = _moments_of_row(post, TODAY)
    fits.variance[step] = post.numbers[NOISE] + variance
    fits.sample_mean[step] = moments.mean[POOLED, count]


@lean_kernel
def _moments_of_row(post: Posterior, row: int) -> tuple[float, float]:
    mean, variance = post.centre[row], 0.0
    for i in range(post.counts[COORDINATES]):
        mean += post.loadings[row, i] * post.mean[i]
        for j in range(post.counts[COORDINATES]):
            variance += post.loadings[row, i] * post.loadings[row, j] * post.covariance[i, j]
    return mean, max(variance, 0.0)
