"""The likelihood of a two-state model, as a surface with no edges for a search to climb.

A point has each state's coefficients, the mean of the two log variances, and three angles. The sine
of the first sets the log variances apart, and the squared sines of the others are the chances of
leaving. So an optimum at a limit, such as a state that never lasts, is a hilltop like any other.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from backtest.extending import Floats, Search, divide_by_curvature, lean_kernel
from signals.regimes.hamilton import Chain, in_any_order

_LEAST_CHANCE = 2e-9
_LEAST_VARIANCE = 1e-8
# Without a limit, a state could shrink onto a few points and gain unbounded likelihood.
_MOST_VARIANCE_RATIO = 100.0


class Surface(NamedTuple):
    """The ``model`` at the last point, and in ``sums`` each state's rows and squared errors there.

    A log variance lies within ``reach`` of the mean of the two.
    """

    reach: float
    model: Floats
    sums: Floats

    @classmethod
    def of(cls, regressors: int, *, switching_variance: bool) -> Surface:
        reach = math.log(_MOST_VARIANCE_RATIO) / 2 if switching_variance else 0.0
        return cls(reach, np.empty(2 * regressors + 4), np.empty((2, 2)))


@lean_kernel
def move_to(surface: Surface, point: Floats) -> None:
    """Fill in the model at a point."""
    model, apart = surface.model, surface.reach * math.sin(point[-3])
    for i in range(len(point) - 4):
        model[i] = point[i]
    for state in range(2):
        model[state - 4] = _LEAST_VARIANCE + math.exp(point[-4] + (2 * state - 1) * apart)
        model[state - 2] = _LEAST_CHANCE + (1 - 2 * _LEAST_CHANCE) * math.sin(point[state - 2]) ** 2


@in_any_order
def survey(surface: Surface, chain: Chain, search: Search) -> None:
    """Fill in the slope at the search's trial, from the chain's errors and probabilities there.

    The curvature is what it would be if the states were seen, so a plain step is much like EM's.
    """
    reach, model, sums = surface
    point, slope, curvature = search.trial, search.slope, search.curvature
    design, moves, width = chain.design, chain.moves, len(chain.design)
    mean, spread = 2 * width, 2 * width + 1
    for i in range(len(point)):
        for j in range(i):
            curvature[i, j] = 0.0
    rise = tilt = bend = skew = 0.0
    for state in range(2):
        weights, errors, first = chain.smoothed[state], chain.errors[state], state * width
        precision, sign = 1 / model[state - 4], 2 * state - 1
        for i in range(width):
            slope[first + i] = precision * _sum_of_products(weights, design[i], errors)
            for j in range(i + 1):
                total = _sum_of_products(weights, design[i], design[j])
                curvature[first + i, first + j] = precision * total
        size = sums[state, 0] = curvature[first, first] / precision
        squares = sums[state, 1] = _sum_of_products(weights, errors, errors)
        half = 0.5 * (1 - _LEAST_VARIANCE * precision)
        gain, curve = half * (squares * precision - size), half * max(squares * precision, size)
        rise, tilt, bend, skew = rise + gain, tilt + sign * gain, bend + curve, skew + sign * curve
        # The stationary start counts the first state as entered, and ties the chances together.
        leave, angle = model[state - 2], spread + 1 + state
        leaves = (moves[state, 1 - state] + chain.smoothed[1 - state, 0]) / leave
        stays = moves[state, state] / (1 - leave)
        turn = (1 - 2 * _LEAST_CHANCE) * math.sin(2 * point[angle])
        slope[angle] = turn * (leaves - stays - 1 / (model[-2] + model[-1]))
        curvature[angle, angle] = 2 * (leaves + stays)
    turn = reach * math.cos(point[spread])
    slope[mean], slope[spread] = rise, tilt * turn
    curvature[mean, mean], curvature[spread, mean] = bend, skew * turn
    curvature[spread, spread] = bend * turn**2 + abs(tilt * reach * math.sin(point[spread]))


@in_any_order
def _sum_of_products(first: Floats, second: Floats, third: Floats) -> float:
    total = 0.0
    for t in range(len(first)):
        total += first[t] * second[t] * third[t]
    return total


@lean_kernel
def adopt_guess(surface: Surface, chain: Chain, search: Search, guess: Floats) -> None:
    """Fill in the chain from a guess of state 1's probabilities, with coefficients of zero."""
    for state in range(2):
        smoothed, errors = chain.smoothed[state], chain.errors[state]
        for t in range(len(guess)):
            smoothed[t] = 0.001 + 0.998 * (guess[t] if state else 1 - guess[t])
            errors[t] = chain.target[t]
    for i in range(len(search.trial)):
        search.trial[i], surface.model[i] = 0.0, 0.5


@lean_kernel
def fit_to_guess(surface: Surface, chain: Chain, search: Search) -> None:
    """Make the search's trial the best fit to a guess that has been adopted and surveyed."""
    reach, model, sums = surface
    point, slope, smoothed, width = search.trial, search.slope, chain.smoothed, len(chain.design)
    # From zero, one step in the coefficients is weighted least squares.
    for i in range(2 * width):
        point[i] = slope[i]
    divide_by_curvature(point[: 2 * width], search.curvature)
    for state in range(2):
        for i in range(state * width, (state + 1) * width):
            sums[state, 1] -= point[i] * slope[i] * model[state - 4]
        sums[state, 1] = max(sums[state, 1], _LEAST_VARIANCE * sums[state, 0])
        before, known = smoothed[state][:-1], chain.design[0][:-1]
        leaves = _sum_of_products(before, smoothed[1 - state][1:], known) + 1
        point[state - 2] = math.asin(math.sqrt(leaves / (sums[state, 0] + 2)))
    apart = 0.5 * math.log(sums[1, 1] / sums[1, 0] * sums[0, 0] / sums[0, 1])
    # At the limit itself the slope is zero, so a search could never leave it.
    point[-3] = math.asin(min(max(apart / reach, -0.95), 0.95)) if reach else 0.0
    ratio = math.exp(reach * math.sin(point[-3]))
    point[-4] = math.log((sums[0, 1] * ratio + sums[1, 1] / ratio) / (sums[0, 0] + sums[1, 0]))
