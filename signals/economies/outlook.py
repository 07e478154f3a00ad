"""The conditional mean and variance of the excess return over the next block of periods."""

from __future__ import annotations

from collections.abc import Callable
from functools import lru_cache

import numpy as np

from backtest.extending import Floats, Ints, kernel
from signals.economies.numerics import locate
from signals.economies.solution import Solution

Measure = Callable[[Floats, Floats], Floats]
"""Turns standard normal draws into the shocks that someone expects, given the states."""

# Powers of the gross market and bill returns whose expectations give the first two moments.
_POWERS = np.array([[1, 0], [0, 1], [2, 0], [1, 1], [0, 2]])


def outlook(
    solution: Solution, states: Floats, periods: int, measure: Measure | None = None
) -> tuple[Floats, Floats]:
    """Mean and variance of the simple excess return, by default under the true law."""
    mean, variance = _tabulated(solution, periods, measure)(states).T
    return mean, variance


@lru_cache(maxsize=32)
def _tabulated(
    solution: Solution, periods: int, measure: Measure | None
) -> Callable[[Floats], Floats]:
    """Chain one-period expectations backward over the grid of states."""
    nodes = _product(solution.axes)
    draws = _product(tuple(rule.nodes for rule in solution.rules))
    weights = _product(tuple(rule.weights for rule in solution.rules)).prod(axis=0)
    start = np.repeat(nodes, len(weights), axis=1)
    shocks = np.tile(draws, nodes.shape[1])
    step = solution.run(start, (measure(start, shocks) if measure else shocks)[:, :, None])
    payoffs = np.hstack([step.log_return, step.log_bill]) @ _POWERS.T

    def expected(logs: Floats) -> Floats:
        return np.asarray(weights @ np.exp(logs).reshape(-1, len(weights), len(_POWERS)))

    powers = expected(payoffs)
    for _ in range(periods - 1):
        later = _interpolator(solution, np.log(powers))(step.states[:, :, 1])
        powers = expected(payoffs + later)
    market, bill, market_squared, product, bill_squared = powers.T
    mean = market - bill
    variance = market_squared - 2 * product + bill_squared - mean**2
    return _interpolator(solution, np.column_stack([mean, variance]))


def _product(axes: tuple[Floats, ...]) -> Floats:
    return np.array([axis.ravel() for axis in np.meshgrid(*axes, indexing="ij")])


def _interpolator(solution: Solution, values: Floats) -> Callable[[Floats], Floats]:
    """Interpolate linearly in each state, also beyond the grid, from the nodes of ``_product``."""
    sizes = np.array([len(axis) for axis in solution.axes])

    def at(states: Floats) -> Floats:
        cells, positions = zip(*map(locate, solution.axes, states), strict=True)
        return _blend(values, sizes, np.array(cells), np.array(positions))

    return at


@kernel
def _blend(values: Floats, sizes: Ints, cells: Ints, positions: Floats) -> Floats:
    """For each point, the weighted sum of the values at the corners of its cell."""
    blended = np.zeros((cells.shape[1], values.shape[1]))
    for point in range(len(blended)):
        for corner in range(1 << len(sizes)):
            node, weight = 0, 1.0
            for axis in range(len(sizes)):
                upper = corner >> axis & 1
                node = node * sizes[axis] + cells[axis, point] + upper
                weight *= positions[axis, point] if upper else 1 - positions[axis, point]
            for i in range(values.shape[1]):
                blended[point, i] += weight * values[node, i]
    return blended
