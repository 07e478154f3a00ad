"""The restricted posterior where it has no closed form, by importance sampling.

Every period reuses one table of numbers, made from the seed alone. A forecast therefore depends on
nothing but its own sample.
"""

from __future__ import annotations

import math
from functools import lru_cache

import numpy as np

from backtest.extending import Floats, kernel, lean_kernel
from signals.bayesian.chain import chain
from signals.bayesian.draws import Draws, draw_from
from signals.bayesian.posterior import COORDINATES, MASS, NODES, NOISE, STATED, Posterior
from signals.bayesian.proposal import (
    Proposal,
    effective_number,
    guess,
    improve,
    start_unrestricted,
    weighted_moments,
)
from signals.bayesian.quadrature import log_density, place_even_nodes
from signals.bayesian.recursion import LEAST_MASS

_FIRST_LOOK, _TRIAL, _TRIAL_PER_SLOPE, _MOST_TRIALS = 32, 256, 64, 10
# Effective draws as a share of all: enough to stop trying, to learn from, and to beat the chain.
_GOOD, _FAIR, _POOR = 0.5, 0.1, 0.02
_FREEDOM, _WIDER = 12, 1.08
_DRAWS_PER_SWEEP = 2


def restrict(post: Posterior, proposal: Proposal, premia: Floats, draws: int, seed: int) -> None:
    """Fill in the moments of ``post`` under the restriction. See ``premia_at`` for ``premia``."""
    size = int(post.counts[COORDINATES])
    if _weigh_draws(post, proposal, premia, _standard_draws(size - 1, draws, seed)):
        return
    if not (post.counts[STATED] and post.numbers[MASS] < LEAST_MASS):
        path, post.numbers[NOISE] = chain(post, premia, draws // _DRAWS_PER_SWEEP, seed)
        post.mean[:size], post.covariance[:size, :size] = path.mean(axis=1), np.cov(path)


@lru_cache(maxsize=4)
def _standard_draws(slopes: int, draws: int, seed: int) -> Floats:
    """Scrambled Sobol points, a column each, from a Student's t, which keeps weights bounded.

    The last row is their log density, less the constant of the normal's.
    """
    from scipy.special import chdtri, ndtri
    from scipy.stats import multivariate_t, qmc

    points = qmc.Sobol(slopes + 1, seed=seed).random_base2((draws - 1).bit_length()) + 2.0**-31
    square = _WIDER**2 * (1 - 2 / _FREEDOM)
    values = ndtri(points[:, 1:]) * np.sqrt(square * _FREEDOM / chdtri(_FREEDOM, points[:, :1]))
    density = multivariate_t(shape=square * np.eye(slopes), df=_FREEDOM).logpdf(values)
    return np.vstack([values.T, density + slopes * math.log(2 * math.pi) / 2]).copy()


@kernel
def _weigh_draws(post: Posterior, proposal: Proposal, premia: Floats, table: Floats) -> bool:
    """Fit the proposal to parts of the table, then use it all. Says whether the draws will do."""
    guide, every = proposal.guide, table.shape[1]
    start_unrestricted(post, proposal)
    place_even_nodes(guide)
    likeliest = 0
    for node in range(guide.counts[NODES]):
        likeliest = node if guide.weights[node] > guide.weights[likeliest] else likeliest
    precision = guide.precisions[likeliest]
    evidence = log_density(post, precision) - math.log(guide.weights[likeliest])
    look = draw_from(post, proposal, premia, _part(table, 0, _FIRST_LOOK))
    guess(post, proposal, look.depth, precision)
    place_even_nodes(guide)
    trial, lessons = _TRIAL, 0
    while trial < min(_TRIAL_PER_SLOPE * (len(table) - 1), every // 8):
        trial *= 2
    for turn in range(_MOST_TRIALS + 1):
        part = table if lessons >= 2 else _part(table, turn * trial % every, trial)
        draws, weights = draw_from(post, proposal, premia, part), np.empty(part.shape[1])
        log_total = _normalise(draws.log_weights, 1.0, weights)
        post.numbers[MASS] = min(math.exp(log_total - evidence) / len(weights), 1.0)
        share, power = effective_number(weights) / len(weights), 1.0
        if lessons >= 2:
            _summarise(post, proposal.lift, draws, weights)
            return share > _POOR
        lessons += 2 if share > _GOOD else share > _FAIR
        # A few draws cannot show a shape, so the weights are flattened and the step is partial.
        while effective_number(weights) < _FAIR * trial:
            power *= 0.7
            _normalise(draws.log_weights, power, weights)
        improve(proposal, part, weights)
    return False


@kernel
def _part(table: Floats, start: int, count: int) -> Floats:
    part = np.empty((len(table), count))
    for i in range(len(table)):
        for draw in range(count):
            part[i, draw] = table[i, start + draw]
    return part


@lean_kernel
def _normalise(log_weights: Floats, power: float, weights: Floats) -> float:
    """Fill in weights that sum to one. Returns the log of their sum before that."""
    peak, total = -math.inf, 0.0
    for value in log_weights:
        peak = max(peak, value)
    for draw in range(len(weights)):
        weights[draw] = math.exp(power * (log_weights[draw] - peak))
        total += weights[draw]
    for draw in range(len(weights)):
        weights[draw] /= total
    return power * peak + math.log(total)


@kernel
def _summarise(post: Posterior, lift: Floats, draws: Draws, weights: Floats) -> None:
    mean, covariance = weighted_moments(draws.u, weights)
    along, post.numbers[NOISE] = np.dot(weights, draws.along), np.dot(weights, draws.noise)
    for i in range(len(mean)):
        post.mean[i] = mean[i]
        for j in range(len(mean)):
            post.covariance[i, j] = covariance[i, j] + along * lift[i] * lift[j]
