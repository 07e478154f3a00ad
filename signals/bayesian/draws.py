"""Draws from a proposal, with the intercept integrated out.

Raising the intercept raises every premium alike, so along that line the restriction merely cuts
off a normal's tail. Only the slopes are drawn, and each draw is weighted by what the cut leaves.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from backtest.extending import Floats, kernel, lean_kernel
from signals.bayesian.normal import above_zero
from signals.bayesian.posterior import COORDINATES, LEVEL, NODES, Posterior, given_precision
from signals.bayesian.proposal import Proposal
from signals.bayesian.quadrature import log_density
from signals.bayesian.restriction import least_premia


class Draws(NamedTuple):
    """A column of ``u`` for each draw, at the mean of the intercepts that the restriction allows.

    ``along`` is their variance, and ``noise`` the residual variance. ``depth`` is the mean gap
    between the premium at the predictors' means and the least.
    """

    u: Floats
    along: Floats
    noise: Floats
    log_weights: Floats
    depth: float


@kernel
def draw_from(post: Posterior, proposal: Proposal, premia: Floats, table: Floats) -> Draws:
    """A draw for each column of the table. They are shared among the nodes of the precision."""
    size, count = post.counts[COORDINATES], table.shape[1]
    guide, lift = proposal.guide, proposal.lift
    # Each draw is moved along the lift until the coordinate that is most tied to it is zero.
    fixed, tightest, typical = 0, 0.0, guide.precisions[guide.counts[NODES] // 2]
    for i in range(size):
        tie = lift[i] ** 2 / (proposal.sd[i] ** 2 * given_precision(guide, i, typical)[1])
        if tie > tightest:
            fixed, tightest = i, tie
    u, notes = np.zeros((size, count)), np.zeros((4, count))
    intercept, along, noise, log_weights = notes[0], notes[1], notes[2], notes[3]
    work, start, covered = np.empty((3, size)), 0, 0.0
    for node in range(guide.counts[NODES]):
        covered += guide.weights[node]
        stop = min(int(covered * count + 0.5), count)
        if stop > start:
            precision = guide.precisions[node]
            constant = _place(proposal, precision, fixed, table, u, start, stop, work)
            constant += log_density(post, precision) - math.log(guide.weights[node])
            _weigh(post, lift, precision, constant, u, start, stop, notes)
        start = stop
    least, depth = least_premia(premia, u, fixed), 0.0
    for draw in range(count):
        log_weights[draw] -= table[size - 1, draw]
        depth -= least[draw] / count
        least[draw] += post.centre[LEVEL]
    for i in range(size):
        for draw in range(count):
            least[draw] += post.loadings[LEVEL, i] * u[i, draw]
    for draw in range(count):
        sd = along[draw]
        log_mass, mean, variance = above_zero((intercept[draw] + least[draw]) / sd)
        intercept[draw], along[draw] = mean * sd - least[draw], variance * sd * sd
        log_weights[draw] += log_mass
    for i in range(size):
        for draw in range(count):
            u[i, draw] += lift[i] * intercept[draw]
    return Draws(u, along, noise, log_weights, depth)


@lean_kernel
def _place(
    proposal: Proposal,
    precision: float,
    fixed: int,
    table: Floats,
    u: Floats,
    start: int,
    stop: int,
    work: Floats,
) -> float:
    """Turn standard draws into columns of u. Returns the log of the volume that each one fills."""
    size, lift, root = len(u), proposal.lift, proposal.root
    means, sds, row = work[0], work[1], work[2]
    stiffness = volume = 0.0
    for i in range(size):
        mean, variance = given_precision(proposal.guide, i, precision)
        means[i] = proposal.mean[i] + proposal.sd[i] * mean
        sds[i] = proposal.sd[i] * math.sqrt(variance)
        stiffness += (lift[i] / sds[i]) ** 2
        volume += math.log(sds[i] * (root[i, i] if i < size - 1 else 1.0))
    # The fixed coordinate's variance passes to the others. This is the square root of that update.
    tie = abs(lift[fixed]) / sds[fixed]
    passed = 1.0 / (tie * (tie + math.sqrt(stiffness)))
    for i in range(size):
        if i == fixed:
            continue
        mean, drawn = means[i] - lift[i] * means[fixed] / lift[fixed], u[i, start:stop]
        for k in range(size - 1):
            other = k + (k >= fixed)
            row[k] = passed * lift[i] * lift[other] / sds[other] + (sds[i] if other == i else 0.0)
            mean += row[k] * proposal.shift[k]
        for draw in range(len(drawn)):
            drawn[draw] = mean
        for j in range(size - 1):
            loading, standard = 0.0, table[j, start:stop]
            for k in range(j, size - 1):
                loading += row[k] * root[k, j]
            for draw in range(len(drawn)):
                drawn[draw] += loading * standard[draw]
    return volume + math.log(stiffness) / 2


@lean_kernel
def _weigh(
    post: Posterior,
    lift: Floats,
    precision: float,
    constant: float,
    u: Floats,
    start: int,
    stop: int,
    notes: Floats,
) -> None:
    """Note the unrestricted intercept's mean and sd along each draw's line, and the line's mass."""
    pulls, sds, noise, logs = (
        notes[0, start:stop], notes[1, start:stop], notes[2, start:stop], notes[3, start:stop],
    )  # fmt: skip
    stiffness = 0.0
    for i in range(len(u)):
        mean, variance = given_precision(post, i, precision)
        drawn, tightness, along = u[i, start:stop], 1.0 / variance, lift[i] / variance
        stiffness += lift[i] * along
        constant -= math.log(variance) / 2
        for draw in range(len(drawn)):
            pulls[draw] += along * (mean - drawn[draw])
            logs[draw] -= tightness * (mean - drawn[draw]) ** 2
    sd = 1.0 / math.sqrt(stiffness)
    constant += math.log(sd)
    for draw in range(len(logs)):
        logs[draw] = constant + (logs[draw] + (pulls[draw] * sd) ** 2) / 2
        pulls[draw] *= sd * sd
        sds[draw], noise[draw] = sd, 1.0 / precision
