"""A Gibbs chain inside the restriction: slower than weighted draws, but never at a loss."""

from __future__ import annotations

import math
from functools import lru_cache

import numpy as np

from backtest.extending import Floats, Ints, kernel, lean_kernel
from signals.bayesian.posterior import COORDINATES, RATE, SHAPE, Posterior, given_precision
from signals.bayesian.restriction import inequalities, lift_of

_BURN_IN = 0.1
_TINY = 1e-200
_SIGN = -(2**63)


def chain(post: Posterior, premia: Floats, sweeps: int, seed: int) -> tuple[Floats, float]:
    """Draws of u, a column each, from a chain inside the restriction; and the mean of 1 / h."""
    size, burn_in = int(post.counts[COORDINATES]), int(_BURN_IN * sweeps)
    path = np.empty((size + 1, burn_in + sweeps))
    _walk(post, inequalities(post, premia), _chain_numbers(size, burn_in + sweeps, seed), path)
    return path[:size, burn_in:], float(path[size, burn_in:].mean())


@lru_cache(maxsize=4)
def _chain_numbers(size: int, sweeps: int, seed: int) -> Floats:
    """For each sweep and coordinate, an exponential and a uniform; for h, a normal in its place."""
    random = np.random.default_rng(seed)
    numbers = np.stack(
        [random.exponential(size=(sweeps, size + 1)), random.random((sweeps, size + 1))], axis=-1
    )
    numbers[:, size, 1] = random.standard_normal(sweeps)
    return numbers


@kernel
def _walk(post: Posterior, premia: Floats, numbers: Floats, path: Floats) -> None:
    """A Gibbs sampler that never leaves the restriction, however little mass that holds.

    Each coordinate takes a slice step, which needs no tail probabilities. The last row of ``path``
    receives 1 / h.
    """
    size, points = premia.shape[0] - 1, premia.shape[1]
    precision = post.numbers[SHAPE] / post.numbers[RATE]
    u, slack, lift = np.empty(size), np.empty(points), lift_of(post)
    for i in range(size):
        u[i] = given_precision(post, i, precision)[0]
    shortfall = 0.0
    for point in range(points):
        slack[point] = premia[size, point]
        for i in range(size):
            slack[point] += premia[i, point] * u[i]
        shortfall = max(shortfall, -slack[point])
    shortfall += 1.0 / math.sqrt(precision * post.numbers[SHAPE])
    for i in range(size):
        u[i] += shortfall * lift[i]
    for point in range(points):
        slack[point] += shortfall
    ratios = np.empty(points + 2)
    ratios_as_integers = ratios.view(np.int64)
    for sweep in range(len(numbers)):
        rate = post.numbers[RATE]
        for i in range(size):
            mean, variance = given_precision(post, i, precision)
            reach = math.sqrt((u[i] - mean) ** 2 + 2 * variance * numbers[sweep, i, 0])
            down, up = _room(slack, premia[i], ratios, ratios_as_integers)
            low, high = max(mean - reach - u[i], down), min(mean + reach - u[i], up)
            move, loadings = low + (high - low) * numbers[sweep, i, 1], premia[i]
            for point in range(points):
                moved = slack[point] + loadings[point] * move
                slack[point] = moved if moved > _TINY else _TINY
            path[i, sweep] = u[i] = u[i] + move
            rate += (post.strength[i] * u[i] - post.gap[i]) ** 2 / 2
        gamma = _gamma(post.numbers[SHAPE], numbers[sweep, size, 1], numbers[sweep, size, 0])
        precision = gamma / rate if gamma > 0.0 else precision
        path[size, sweep] = 1.0 / precision


@lean_kernel
def _room(slack: Floats, loadings: Floats, ratios: Floats, bits: Ints) -> tuple[float, float]:
    """How far a coordinate can move down and up before a premium reaches zero.

    ``bits`` is ``ratios`` seen as integers. Positive floats sort as their bits do, and the compiler
    vectorises a maximum of integers but not one of floats.
    """
    for point in range(len(slack)):
        ratios[point] = loadings[point] / slack[point]
    rising = falling = 0
    for point in range(len(slack)):
        rising, falling = max(rising, bits[point]), max(falling, bits[point] ^ _SIGN)
    bits[-2], bits[-1] = rising, falling
    return -1.0 / ratios[-2], 1.0 / ratios[-1]


@lean_kernel
def _gamma(shape: float, normal: float, exponential: float) -> float:
    """One round of Marsaglia and Tsang's (2000) method: an exact draw, or zero if it is refused."""
    base = shape - 1 / 3
    cube = (1.0 + normal / math.sqrt(9 * base)) ** 3
    accepted = cube > 0.0 and -exponential < normal**2 / 2 + base * (1 - cube + math.log(cube))
    return base * cube if accepted else 0.0
