"""Where to draw from: a first guess at the restricted posterior, and its improvement by trial."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from backtest.extending import Floats, extend_factor, kernel
from signals.bayesian.normal import above_zero
from signals.bayesian.posterior import COORDINATES, RATE, SHAPE, Posterior, given_precision
from signals.bayesian.restriction import lift_of

_GUESSES = 12


class Proposal(NamedTuple):
    """The posterior after imagined returns that do not depend on the predictors.

    They pull the slopes toward zero, as the restriction does. In their light the prior of u has
    this ``mean`` and ``sd``, and ``guide`` is the posterior of u standardised by those. Standard
    draws z are corrected to ``shift + root @ z`` before use. For ``lift``, see ``lift_of``.
    """

    guide: Posterior
    lift: Floats
    mean: Floats
    sd: Floats
    shift: Floats
    root: Floats

    @classmethod
    def empty(cls, predictors: int) -> Proposal:
        lift, mean, sd, shift = np.zeros((4, predictors + 1))
        root = np.zeros((predictors, predictors))
        return cls(Posterior.empty(predictors), lift, mean, sd, shift, root)


@kernel
def start_unrestricted(post: Posterior, proposal: Proposal) -> None:
    size, lift = post.counts[COORDINATES], lift_of(post)
    for i in range(size):
        proposal.lift[i] = lift[i]
    for i in range(size - 1):
        proposal.shift[i] = 0.0
        for j in range(size - 1):
            proposal.root[i, j] = i == j
    proposal.guide.counts[COORDINATES] = size
    proposal.guide.numbers[SHAPE] = post.numbers[SHAPE]
    proposal.guide.numbers[RATE] = post.numbers[RATE]
    _imagine(post, proposal, np.zeros(size), 0.0, 0.0)


@kernel
def _imagine(
    post: Posterior, proposal: Proposal, origin: Floats, level: float, precision: float
) -> None:
    """Add returns that all equal ``level``. ``origin`` is the u at which every premium is zero."""
    for i in range(len(origin)):
        added = precision * post.strength[i] ** 2
        proposal.sd[i] = 1.0 / math.sqrt(1.0 + added)
        proposal.mean[i] = (origin[i] + level * proposal.lift[i]) * added / (1.0 + added)
        proposal.guide.strength[i] = post.strength[i] * proposal.sd[i]
        proposal.guide.gap[i] = post.gap[i] - post.strength[i] * proposal.mean[i]


@kernel
def guess(post: Posterior, proposal: Proposal, depth: float, precision: float) -> None:
    """Choose the imagined returns as if the predictors filled an ellipsoid.

    The least premium then lies a fixed number of the premia's standard deviations below their
    mean. Without the restriction it lies ``depth`` below, on average.
    """
    size, lift, guide = post.counts[COORDINATES], proposal.lift, proposal.guide
    origin, pairs, own = np.zeros(size), 0.0, 0.0
    for row in range(len(post.parts) + 1):
        variance = 0.0
        for i in range(size):
            variance += post.loadings[row, i] ** 2
        for i in range(size if variance > 0.0 else 0):
            origin[i] -= post.loadings[row, i] * post.centre[row] / variance
    for i in range(size):
        pairs += (post.strength[i] * lift[i]) ** 2
        own += lift[i] ** 2
    u, imagined, reach = np.empty(size), 0.0, 0.0
    for turn in range(_GUESSES):
        level = squares = pull = 0.0
        rate, stiffness = post.numbers[RATE], own + precision * pairs
        for i in range(size):
            mean, variance = given_precision(guide, i, precision)
            u[i], share = proposal.mean[i] + proposal.sd[i] * mean, post.strength[i] ** 2 / pairs
            level += share * lift[i] * (u[i] - origin[i])
            squares += share * (1.0 - share * lift[i] ** 2) * proposal.sd[i] ** 2 * variance
            miss = post.strength[i] * u[i] - post.gap[i]
            rate += (miss**2 + guide.strength[i] ** 2 * variance) / 2
            pull += lift[i] * (u[i] + precision * post.strength[i] * miss)
        for i in range(size):
            squares += (post.strength[i] * (u[i] - origin[i] - level * lift[i])) ** 2 / pairs
        spread, sd = math.sqrt(squares), 1.0 / math.sqrt(stiffness)
        reach = reach if turn else max(depth / spread, 0.1)
        z = (level - pull / stiffness - reach * spread) / sd
        _, excess, _ = above_zero(z)
        wanted = (excess - z) / sd * reach / (spread * pairs)
        # Half steps in the log of the total precision, since whole ones overshoot.
        imagined = math.sqrt((precision + imagined) * (precision + max(wanted, 0.0))) - precision
        _imagine(post, proposal, origin, spread * (reach + 1 / reach) + excess * sd, imagined)
        precision = post.numbers[SHAPE] / rate


@kernel
def improve(proposal: Proposal, standard: Floats, weights: Floats) -> None:
    """Match the weighted mean and covariance of trial draws, so far as that is not their noise.

    ``standard`` is a part of the table, whose last row is not a draw.
    """
    count, shift, root = len(standard) - 1, proposal.shift, proposal.root
    mean, covariance = weighted_moments(standard, weights)
    scale = distance = 0.0
    for i in range(count):
        scale += covariance[i, i] / count
    for i in range(count):
        for j in range(count):
            distance += (covariance[i, j] / scale - (i == j)) ** 2
    noise = count * (count + 1) / (2 * effective_number(weights))
    trust = 1.0 - noise / (distance + noise)
    for i in range(count):
        for j in range(i + 1):
            covariance[i, j] = trust * covariance[i, j] + (1.0 - trust) * scale * (i == j)
            shift[i] += root[i, j] * mean[j]
        covariance[i, i] = math.sqrt(extend_factor(covariance, i))
    for i in range(count):
        for j in range(i + 1):
            total = 0.0
            for k in range(j, i + 1):
                total += root[i, k] * covariance[k, j]
            root[i, j] = total


@kernel
def weighted_moments(draws: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """The mean and covariance of the columns of ``draws``. The weights sum to one."""
    size, count = len(draws), len(weights)
    mean, centred, weighted = np.empty(size), np.empty((size, count)), np.empty((size, count))
    for i in range(size):
        mean[i] = average = np.dot(draws[i], weights)
        for draw in range(count):
            centred[i, draw] = draws[i, draw] - average
            weighted[i, draw] = (draws[i, draw] - average) * weights[draw]
    return mean, np.dot(centred, weighted.T)


@kernel
def effective_number(weights: Floats) -> float:
    return float(1.0 / np.dot(weights, weights))
