"""Climbing a log-likelihood inside a kernel, by limited-memory BFGS (Nocedal 1980).

A kernel that is handed a function cannot be cached, so the caller keeps the loop::

    begin_search(search)                  # from the point in search.trial
    for _ in range(most_trials):
        if accept_trial(search, log_likelihood(search.trial)):
            ...                           # fill in search.slope and search.curvature
            if not step_uphill(search):
                break                     # search.trial is the top
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from backtest.arrays import Floats, lean_kernel
from backtest.statistics.linear_algebra import extend_factor, unwhiten

_LEAST_GAIN = 1e-13
_ROUNDING = 1e-10
_RIDGE = 1e-10
_MEMORY = 12
# Short steps, the first of them by the stated curvature alone, keep a search on its own hill.
_LONGEST_STEP, _PLAIN_STEPS = 0.5, 2
_HEIGHT, _LENGTH, _GAIN, _STEPS, _REMEMBERED = range(5)


class Search(NamedTuple):
    """A climb in progress. Coordinates should be of the order of one, as angles are.

    The lower triangle of ``curvature`` takes any positive stand-in for minus the second
    derivatives, such as the information matrix. The search corrects it from the slopes it meets.
    """

    trial: Floats
    slope: Floats
    curvature: Floats
    last: Floats
    memory: Floats
    progress: Floats

    @classmethod
    def empty(cls, size: int) -> Search:
        curvature, memory = np.zeros((size + 1, size + 1)), np.empty((_MEMORY, 2, size + 1))
        return cls(
            np.empty(size), np.empty(size), curvature, np.empty((3, size)), memory, np.empty(5)
        )


@lean_kernel
def begin_search(search: Search) -> None:
    for i in range(len(search.progress)):
        search.progress[i] = -math.inf if i == _HEIGHT else 0.0


@lean_kernel
def accept_trial(search: Search, height: float) -> bool:
    """Whether the trial is high enough. If not, the next one is nearer to the last point."""
    progress = search.progress
    if height >= progress[_HEIGHT] + 1e-4 * progress[_LENGTH] * progress[_GAIN] - _ROUNDING:
        progress[_HEIGHT] = height
        return True
    _try(search, 0.3 * progress[_LENGTH])
    return False


@lean_kernel
def step_uphill(search: Search) -> bool:
    """Choose the next trial after an accepted one. False if there is nothing more to gain."""
    trial, slope, curvature, last, memory, progress = search
    point, last_slope, direction = last[0], last[1], last[2]
    length, count = progress[_LENGTH], int(progress[_REMEMBERED])
    bend = length * (progress[_GAIN] - _dot(direction, slope))
    learning = progress[_STEPS] > _PLAIN_STEPS
    if learning and bend > 0:
        step, change = memory[count % _MEMORY, 0], memory[count % _MEMORY, 1]
        for i in range(len(trial)):
            step[i], change[i] = length * direction[i], last_slope[i] - slope[i]
        step[-1], count = 1 / bend, count + 1
    for i in range(len(trial)):
        point[i], last_slope[i], direction[i] = trial[i], slope[i], slope[i]
    _correct_and_divide(direction, curvature, memory, count)
    progress[_GAIN], progress[_REMEMBERED] = _dot(direction, slope), count
    progress[_STEPS] += 1
    if progress[_GAIN] < _LEAST_GAIN:
        return False
    # Where the hill grows steeper, no curvature says how far to go.
    length = 3 * length if learning and bend < 0 else 1.0
    for i in range(len(trial)):
        length = min(length, _LONGEST_STEP / abs(direction[i]))
    _try(search, length)
    return True


@lean_kernel
def divide_by_curvature(vector: Floats, curvature: Floats) -> None:
    """In place. The curvature is used up."""
    size = len(vector)
    for i in range(size):
        ridge = _RIDGE * (curvature[i, i] + 1)
        curvature[i, i] = math.sqrt(max(extend_factor(curvature, i), 0.0) + ridge)
        curvature[size, i] = vector[i]
    extend_factor(curvature, size)
    for i in range(size):
        vector[i] = curvature[size, i]
    unwhiten(curvature, vector)


@lean_kernel
def _correct_and_divide(direction: Floats, curvature: Floats, memory: Floats, count: int) -> None:
    """The two loops of BFGS. Each remembered vector has a spare entry for a number of its own."""
    oldest = max(count - _MEMORY, 0)
    for past in range(count - 1, oldest - 1, -1):
        step, change = memory[past % _MEMORY, 0], memory[past % _MEMORY, 1]
        share = change[-1] = step[-1] * _dot(direction, step)
        for i in range(len(direction)):
            direction[i] -= share * change[i]
    divide_by_curvature(direction, curvature)
    for past in range(oldest, count):
        step, change = memory[past % _MEMORY, 0], memory[past % _MEMORY, 1]
        share = change[-1] - step[-1] * _dot(direction, change)
        for i in range(len(direction)):
            direction[i] += share * step[i]


@lean_kernel
def _try(search: Search, length: float) -> None:
    search.progress[_LENGTH] = length
    for i in range(len(search.trial)):
        search.trial[i] = search.last[0, i] + length * search.last[2, i]


@lean_kernel
def _dot(first: Floats, second: Floats) -> float:
    total = 0.0
    for i in range(len(first)):
        total += first[i] * second[i]
    return total
