"""Hamilton's (1989) filter and its smoother, for a regression with two hidden states.

A model travels as one vector: each state's coefficients, each state's variance, and the chance of
leaving each state. The chain starts from its stationary law.

A fit makes hundreds of passes, so each pass is three loops. The first and last treat every period
alike, and the processor does several at once. The recursions between them only multiply and add.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from backtest.extending import Floats, fast_math, lean_kernel

# Sums may be taken in any order. Nothing here is NaN.
in_any_order = fast_math("reassoc", "contract")

_SMALL = 1e-50
_MOST_HALVINGS = 300.0
_TAYLOR = tuple(math.log(2) ** power / math.factorial(power) for power in range(12))


class Chain(NamedTuple):
    """The data, and what the last pass found. A row that says nothing about the state is all zero.

    ``design`` has a row per regressor, led by the constant. The next four have a row per state;
    ``forward`` is in proportion to the filtered probabilities. ``moves[i, j]`` is the expected
    number of steps from state i to state j.
    """

    target: Floats
    design: Floats
    errors: Floats
    forward: Floats
    backward: Floats
    smoothed: Floats
    moves: Floats

    @classmethod
    def of(cls, target: Floats, design: Floats) -> Chain:
        shape = 2, len(target)
        errors, forward, backward = np.empty(shape), np.empty(shape), np.empty(shape)
        return cls(target, design, errors, forward, backward, np.empty(shape), np.zeros((2, 2)))

    @property
    def filtered(self) -> Floats:
        return np.asarray(self.forward / (self.forward[0] + self.forward[1]))


@lean_kernel
def run_filter(chain: Chain, model: Floats) -> float:
    """Fill in the chain's errors, probabilities and moves, and return the log-likelihood."""
    target, design, errors, forward, backward, smoothed, moves = chain
    for state in range(2):
        for t in range(len(target)):
            errors[state, t] = target[t]
        for i in range(len(design)):
            coefficient = model[state * len(design) + i]
            for t in range(len(target)):
                errors[state, t] -= coefficient * design[i, t]
    # The densities borrow the place of the smoothed probabilities.
    logs: float = _densities(design[0], errors, model[-4], model[-3], smoothed)
    logs += _recursions(smoothed, model[-2], model[-1], forward, backward)
    _smooth(forward, backward, model[-2], model[-1], smoothed, moves)
    return logs


@in_any_order
def _densities(
    known: Floats, errors: Floats, variance_0: float, variance_1: float, densities: Floats
) -> float:
    """Each density over its period's larger one, against underflow. Sums the larger one's log."""
    base_0, base_1 = math.log(2 * math.pi * variance_0), math.log(2 * math.pi * variance_1)
    precision_0, precision_1 = 1 / variance_0, 1 / variance_1
    total = 0.0
    for t in range(len(known)):
        misfit_0 = base_0 * known[t] + precision_0 * errors[0, t] * errors[0, t]
        misfit_1 = base_1 * known[t] + precision_1 * errors[1, t] * errors[1, t]
        smaller = _halved(min(abs(misfit_0 - misfit_1) * (0.5 / math.log(2)), _MOST_HALVINGS))
        densities[0, t] = smaller if misfit_0 > misfit_1 else 1.0
        densities[1, t] = 1.0 if misfit_0 > misfit_1 else smaller
        total += min(misfit_0, misfit_1)
    return -0.5 * total


@fast_math("contract")
def _halved(times: float) -> float:
    """2 ** -times, to 14 digits. A call of ``exp`` would keep its loop to one period at a time."""
    whole = np.int32(times + 0.5)
    rest, even, odd = whole - times, 0.0, 0.0
    for i in range(10, -1, -2):
        even, odd = even * (rest * rest) + _TAYLOR[i], odd * (rest * rest) + _TAYLOR[i + 1]
    return (even + rest * odd) * np.int64((1023 - whole) << 52).view(np.float64)


@fast_math("contract")
def _recursions(
    densities: Floats, leave_0: float, leave_1: float, forward: Floats, backward: Floats
) -> float:
    """The likelihood of the rows up to each, and from each on, by its state and to a scale.

    Returns the log of that of all rows.
    """
    stay_0, stay_1, length = 1 - leave_0, 1 - leave_1, densities.shape[1]
    ahead_0, ahead_1 = leave_1 / (leave_0 + leave_1), leave_0 / (leave_0 + leave_1)
    behind_0 = behind_1 = 1.0
    rescaled = 0
    for t in range(length):
        while 0 < ahead_0 + ahead_1 < _SMALL:
            ahead_0, ahead_1, rescaled = ahead_0 / _SMALL, ahead_1 / _SMALL, rescaled + 1
        while 0 < behind_0 + behind_1 < _SMALL:
            behind_0, behind_1 = behind_0 / _SMALL, behind_1 / _SMALL
        back = np.uint64(length - 1 - t)
        now_0, now_1 = ahead_0 * densities[0, t], ahead_1 * densities[1, t]
        then_0, then_1 = behind_0 * densities[0, back], behind_1 * densities[1, back]
        forward[0, t], forward[1, t] = now_0, now_1
        backward[0, back], backward[1, back] = then_0, then_1
        ahead_0, ahead_1 = now_0 * stay_0 + now_1 * leave_1, now_0 * leave_0 + now_1 * stay_1
        behind_0, behind_1 = then_0 * stay_0 + then_1 * leave_0, then_0 * leave_1 + then_1 * stay_1
    return math.log(ahead_0 + ahead_1) + rescaled * math.log(_SMALL)


@in_any_order
def _smooth(
    forward: Floats,
    backward: Floats,
    leave_0: float,
    leave_1: float,
    smoothed: Floats,
    moves: Floats,
) -> None:
    stay_0, stay_1 = 1 - leave_0, 1 - leave_1
    stays_0 = leaves_0 = leaves_1 = stays_1 = 0.0
    for t in range(forward.shape[1] - 1):
        now_0, now_1 = forward[0, t], forward[1, t]
        then_0, then_1 = backward[0, t + 1], backward[1, t + 1]
        path_00, path_01 = now_0 * stay_0 * then_0, now_0 * leave_0 * then_1
        path_10, path_11 = now_1 * leave_1 * then_0, now_1 * stay_1 * then_1
        share = 1 / (path_00 + path_01 + path_10 + path_11)
        stays_0, leaves_0 = stays_0 + path_00 * share, leaves_0 + path_01 * share
        leaves_1, stays_1 = leaves_1 + path_10 * share, stays_1 + path_11 * share
        smoothed[0, t], smoothed[1, t] = (path_00 + path_01) * share, (path_10 + path_11) * share
    for state in range(2):
        smoothed[state, -1] = forward[state, -1] / (forward[0, -1] + forward[1, -1])
    moves[0, 0], moves[0, 1], moves[1, 0], moves[1, 1] = stays_0, leaves_0, leaves_1, stays_1
