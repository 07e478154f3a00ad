"""The active-set method that solves the quadratic programme, for use inside kernels.

It is exact also when ``risk`` is singular, as with duplicate assets or too few observations.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from backtest.extending import Floats, Ints, extend_factor, lean_kernel, unwhiten

SOLVED, NOT_READY, UNBOUNDED, INDEFINITE, INCOMPLETE, STALLED = range(6)
_FLAT = 1e-11
_ROUNDING = 1e-13


class Limits(NamedTuple):
    """Each asset's bounds, and those of the total, which adds absolute weights if ``gross``.

    A gross total can have no floor.
    """

    lowest: Floats
    highest: Floats
    floor: float
    cap: float
    gross: bool


class ActiveSet(NamedTuple):
    """Where the method stands. ``x`` has the weights and then their total. ``counts`` has those of
    the assets that are ``ready``, the variables that are ``free``, and the rows factored."""

    x: Floats
    low: Floats
    high: Floats
    sign: Floats
    slope: Floats
    step: Floats
    scale: Floats
    factor: Floats
    ready: Ints
    free: Ints
    held: Ints
    counts: Ints

    @classmethod
    def blank(cls, assets: int) -> ActiveSet:
        floats, whole = np.zeros((7, assets + 1)), np.zeros((3, assets + 1), np.int64)
        return cls._make([*floats, np.empty((assets, assets)), *whole, np.zeros(3, np.int64)])


@lean_kernel
def solve(
    gain: Floats, risk: Floats, limits: Limits, weights: Floats, search: ActiveSet, afresh: bool
) -> int:
    """Fill in the best weights. An asset whose gain or variance is NaN gets none.

    The total is one more variable, the last, tied to the others by ``sum(sign * x) = 0``. Starting
    with every weight held still, it frees the one that gains most by moving, and moves the free
    ones to their optimum or until one meets a bound (or zero, if the total is gross).

    Unless ``afresh``, it goes on from the last solution, which was for the same risk and limits.
    """
    x, low, high, sign, slope, step, scale, factor, ready, free, _, counts = search
    count = len(gain)
    if afresh:
        _begin(gain, risk, limits, search)
        if _marks_a_gap(risk, ready[: counts[0]], weights):
            return INCOMPLETE
    ready, size, factored = ready[: counts[0]], counts[1], counts[2]
    outcome = STALLED if len(ready) else NOT_READY
    noise = _find_slopes(gain, risk, ready, x, slope, scale)
    for _ in range(100 * len(ready)):
        factored, pivot = _factorise(risk, free[:size], sign, factor, factored)
        moving = free[: min(factored + 2, size)]
        flat = factored < size - 1
        _find_step(factor, moving, sign, slope, flat, step)
        if flat and not pivot > -math.sqrt(_FLAT):
            outcome = INDEFINITE
            break
        blocking = _advance(x, low, high, moving, sign, step, limits.gross, flat)
        noise = max(noise, _find_slopes(gain, risk, ready, x, slope, scale))
        if blocking >= 0:
            size, factored = size - 1, min(factored, max(blocking - 1, 0))
            for position in range(blocking, size):
                free[position] = free[position + 1]
        elif flat:
            outcome = UNBOUNDED
            break
        else:
            freed = _most_promising(search, size, limits.gross, noise)
            if freed < 0:
                outcome = SOLVED
                break
            free[size] = freed
            size += 1
    counts[1], counts[2] = size, factored
    for asset in range(count):
        weights[asset] = np.nan if outcome == NOT_READY else x[asset] if outcome == SOLVED else 0.0
    if outcome > NOT_READY:
        for position in range(min(factored + 2, size)):
            if free[position] < count and abs(step[position]) > math.sqrt(_FLAT):
                weights[free[position]] = 1.0
    return outcome


@lean_kernel
def _begin(gain: Floats, risk: Floats, limits: Limits, search: ActiveSet) -> None:
    """Find a point within the limits, every variable's bounds, and the assets that are ready.

    If those assets cannot bring the total within its limits, they bring it as near as they can.
    """
    x, low, high, ready, counts = search.x, search.low, search.high, search.ready, search.counts
    count, found = len(gain), 0
    for i in range(count + 1):
        x[i] = low[i] = high[i] = 0.0
        search.sign[i], search.free[i] = -1.0, count
    for i in range(count):
        if not math.isnan(gain[i] + risk[i, i]):
            low[i], high[i] = limits.lowest[i], limits.highest[i]
            x[i] = min(max(0.0, low[i]), high[i])
            x[count] += abs(x[i]) if limits.gross else x[i]
            ready[found] = i
            found += 1
    for i in range(0 if limits.gross else count):
        wanting = min(max(x[count], limits.floor), limits.cap) - x[count]
        moved = min(max(x[i] + wanting, low[i]), high[i])
        x[count] += moved - x[i]
        x[i] = moved
    low[count], high[count] = min(limits.floor, x[count]), max(limits.cap, x[count])
    counts[0], counts[1], counts[2] = found, 1, 0


@lean_kernel
def _marks_a_gap(risk: Floats, ready: Ints, marks: Floats) -> bool:
    """Mark the assets that lack a covariance with another, and say whether there are any."""
    found = False
    for i in range(len(marks)):
        marks[i] = 0.0
    for i in ready:
        for j in ready:
            if not math.isfinite(risk[i, j]):
                marks[i] = marks[j] = 1.0
                found = True
    return found


@lean_kernel
def _find_slopes(
    gain: Floats, risk: Floats, ready: Ints, x: Floats, slope: Floats, scale: Floats
) -> float:
    """The objective's gradient, for the assets that are ready. Returns its rounding error."""
    for i in range(len(gain)):
        slope[i], scale[i] = gain[i], abs(gain[i])
    for j in ready:
        weight = x[j]
        for i in range(len(gain) if weight != 0.0 else 0):
            term = risk[j, i] * weight
            slope[i] -= term
            scale[i] = abs(term) if abs(term) > scale[i] else scale[i]
    largest = 0.0
    for i in ready:
        largest = max(largest, scale[i])
    return _ROUNDING * largest


@lean_kernel
def _factorise(
    risk: Floats, free: Ints, sign: Floats, factor: Floats, factored: int
) -> tuple[int, float]:
    """Extend the Cholesky factor of the curvature, with ``free[0]`` moving to keep the tie.

    Returns the rows factored. If they stop short, the next has this pivot, relative to its scale.
    """
    count, base = len(risk), free[0]
    own = risk[base, base] if base < count else 0.0
    for row in range(factored, len(free) - 1):
        i = free[row + 1]
        for column in range(row + 1):
            j = free[column + 1]
            entry = sign[i] * sign[j] * own
            if i < count and j < count:
                entry += risk[i, j]
            if base < count and i < count:
                entry -= sign[j] * sign[base] * risk[i, base]
            if base < count and j < count:
                entry -= sign[i] * sign[base] * risk[j, base]
            factor[row, column] = entry
        pivot, scale = extend_factor(factor, row), own + (risk[i, i] if i < count else 0.0)
        if not pivot > _FLAT * scale:
            return row, 0.0 if pivot == 0.0 else pivot / scale
        factor[row, row] = math.sqrt(pivot)
    return len(free) - 1, 0.0


@lean_kernel
def _find_step(
    factor: Floats, moving: Ints, sign: Floats, slope: Floats, flat: bool, step: Floats
) -> None:
    """Newton's step for the moving variables, or else the uphill direction with no curvature."""
    base, rows = moving[0], len(moving) - 1 - flat
    for row in range(rows):
        if flat:
            step[row + 1] = -factor[rows, row]
            continue
        i = moving[row + 1]
        value = slope[i] - sign[i] * sign[base] * slope[base]
        for k in range(row):
            value -= factor[row, k] * step[k + 1]
        step[row + 1] = value / factor[row, row]
    unwhiten(factor, step[1 : rows + 1])
    if flat:
        step[rows + 1] = 1.0
    step[0] = 0.0
    for position in range(1, len(moving)):
        step[0] -= sign[base] * sign[moving[position]] * step[position]
    rise = 0.0
    for position in range(len(moving)):
        rise += step[position] * slope[moving[position]]
    if flat and rise < 0.0:
        for position in range(len(moving)):
            step[position] = -step[position]


@lean_kernel
def _advance(
    x: Floats,
    low: Floats,
    high: Floats,
    moving: Ints,
    sign: Floats,
    step: Floats,
    gross: bool,
    flat: bool,
) -> int:
    """Take the step, or as much as the bounds allow. Returns the position that stopped it."""
    length, blocking, stop = np.inf if flat else 1.0, -1, 0.0
    for position in range(len(moving)):
        i = moving[position]
        if abs(step[position]) > (_FLAT if flat else 0.0):
            bound = high[i] if step[position] > 0.0 else low[i]
            if gross and i < len(x) - 1 and sign[i] * bound < 0.0:
                bound = 0.0
            reach = max((bound - x[i]) / step[position], 0.0)
            if reach < length:
                length, blocking, stop = reach, position, bound
    if length < np.inf:
        for position in range(len(moving)):
            i = moving[position]
            moved = stop if position == blocking else x[i] + length * step[position]
            x[i] = min(max(moved, low[i]), high[i])
    return blocking


@lean_kernel
def _most_promising(search: ActiveSet, size: int, gross: bool, noise: float) -> int:
    """The held variable that gains most by moving, net of the total's price; -1 if none gains.

    Its sign is set for the side of zero on which it will move.
    """
    x, low, high, sign, slope, _, _, _, _, free, held, _ = search
    for i in range(len(x)):
        held[i] = 1
    for i in free[:size]:
        held[i] = 0
    price, total = slope[free[0]] * sign[free[0]], len(x) - 1
    best, found, found_sign = noise, -1, 0.0
    for i in range(len(x)):
        for direction in (1.0, -1.0):
            if held[i] and (x[i] < high[i] if direction > 0.0 else x[i] > low[i]):
                short = gross and (x[i] < 0.0 or (x[i] == 0.0 and direction < 0.0))
                side = -1.0 if short or i == total else 1.0
                rise = direction * (slope[i] - price * side)
                if rise > best:
                    best, found, found_sign = rise, i, side
    if found >= 0:
        sign[found] = found_sign
    return found
