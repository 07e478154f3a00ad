"""The restricted posterior where it has no closed form.

Every period reuses one table of random numbers, made from the seed alone. A forecast therefore
depends on nothing but its own sample, and simulation error does not make the path jitter.
"""

from __future__ import annotations

import math
from functools import lru_cache

import numpy as np

from backtest.extending import Floats, Ints, kernel, lean_kernel
from signals.bayesian.normal import normal_cdf, normal_density
from signals.bayesian.posterior import (
    COORDINATES,
    MASS,
    NODES,
    NOISE,
    RATE,
    SHAPE,
    STATED,
    Posterior,
    clear_sums,
    finish_sums,
    given_precision,
)
from signals.bayesian.recursion import LEAST_MASS

_DRAWS_PER_SWEEP = 2
_BURN_IN = 0.1
_TINY = 1e-200
_SIGN = -(2**63)
_BLOCK = 256  # draws that stay in the processor's nearest cache


def restrict(post: Posterior, premia: Floats, draws: int, seed: int) -> None:
    """Fill in the moments of ``post`` under the restriction that ``premia`` are nonnegative."""
    size = int(post.counts[COORDINATES])
    weigh_draws(post, premia, _even_normals(size, draws, seed))
    if post.counts[STATED] or post.numbers[MASS] >= LEAST_MASS:
        return
    path, noise = chain(post, premia, draws // _DRAWS_PER_SWEEP, seed)
    post.mean[:size], post.covariance[:size, :size] = path.mean(axis=1), np.cov(path)
    post.numbers[NOISE] = noise


def chain(post: Posterior, premia: Floats, sweeps: int, seed: int) -> tuple[Floats, float]:
    """Draws of u, a column each, from a chain inside the restriction; and the mean of 1 / h."""
    size, burn_in = int(post.counts[COORDINATES]), int(_BURN_IN * sweeps)
    path = np.empty((size + 1, burn_in + sweeps))
    _walk(post, premia, _chain_numbers(size, burn_in + sweeps, seed), path)
    return path[:size, burn_in:], float(path[size, burn_in:].mean())


@lru_cache(maxsize=4)
def _even_normals(size: int, draws: int, seed: int) -> Floats:
    """Scrambled Sobol points, which cover the normal more evenly than random ones."""
    from scipy.special import ndtri
    from scipy.stats import qmc

    points = qmc.Sobol(size, seed=seed).random_base2((draws - 1).bit_length())
    return np.ascontiguousarray(ndtri(points.T + 2.0**-31))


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
def weigh_draws(post: Posterior, premia: Floats, normals: Floats) -> None:
    """Draw from the unrestricted posterior, and integrate the intercept out of each draw.

    Raising the intercept raises every premium alike, so along that line the restriction merely
    cuts off a normal's tail. No draw is rejected: each is weighted by what the cut leaves.
    """
    size, draws = normals.shape
    u, precisions, lift = np.empty((size, draws)), np.empty(draws), _lift(post)
    node, covered = 0, post.weights[0]
    for draw in range(draws):
        while covered < (draw + 0.5) / draws and node < post.counts[NODES] - 1:
            node += 1
            covered += post.weights[node]
        precisions[draw] = post.precisions[node]
    spread = np.empty(draws)
    for draw in range(draws):
        stiffness, pull = 0.0, 0.0
        for i in range(size):
            mean, variance = given_precision(post, i, precisions[draw])
            sd = math.sqrt(variance)
            u[i, draw] = mean + sd * normals[i, draw]
            stiffness += lift[i] ** 2 / variance
            pull += lift[i] * normals[i, draw] / sd
        for i in range(size):
            u[i, draw] -= lift[i] * pull / stiffness
        spread[draw] = 1.0 / math.sqrt(stiffness)
    least = np.empty(draws)
    _least_premium(premia, u, np.empty(_BLOCK), least)
    clear_sums(post)
    for draw in range(draws):
        z = least[draw] / spread[draw]
        mass, density = normal_cdf(z) / draws, normal_density(z) / draws
        shift, square = spread[draw] * density, spread[draw] ** 2 * (mass - z * density)
        post.numbers[MASS] += mass
        post.numbers[NOISE] += mass / precisions[draw]
        for i in range(size):
            first = mass * u[i, draw] + shift * lift[i]
            post.mean[i] += first
            for j in range(i + 1):
                second = (shift * u[i, draw] + square * lift[i]) * lift[j]
                post.covariance[i, j] += first * u[j, draw] + second
    finish_sums(post)


@kernel
def _lift(post: Posterior) -> Floats:
    """The change in u that adds one to the intercept and leaves the slopes alone."""
    lift, total = np.empty(post.counts[COORDINATES]), 0.0
    for i in range(len(lift)):
        total += post.loadings[0, i] ** 2
    for i in range(len(lift)):
        lift[i] = post.loadings[0, i] / total
    return lift


@lean_kernel
def _least_premium(premia: Floats, u: Floats, premium: Floats, least: Floats) -> None:
    """The smallest premium under each column of u. The inner loops run over draws, to vectorise."""
    size, draws = u.shape
    for start in range(0, draws, _BLOCK):
        lowest = least[start:]
        for draw in range(_BLOCK):
            lowest[draw] = math.inf
        for point in range(premia.shape[1]):
            base = premia[size, point]
            for draw in range(_BLOCK):
                premium[draw] = base
            for i in range(size):
                loading, values = premia[i, point], u[i, start:]
                for draw in range(_BLOCK):
                    premium[draw] += loading * values[draw]
            for draw in range(_BLOCK):
                lowest[draw] = premium[draw] if premium[draw] < lowest[draw] else lowest[draw]


@kernel
def _walk(post: Posterior, premia: Floats, numbers: Floats, path: Floats) -> None:
    """A Gibbs sampler that never leaves the restriction, however little mass that holds.

    Each coordinate takes a slice step, which needs no tail probabilities. The last row of ``path``
    receives 1 / h.
    """
    size, points = premia.shape[0] - 1, premia.shape[1]
    precision = post.numbers[SHAPE] / post.numbers[RATE]
    u, slack, lift = np.empty(size), np.empty(points), _lift(post)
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
