"""Quadrature and interpolation shared by the solvers."""

import math
from typing import NamedTuple

import numpy as np

from backtest.extending import Floats, Ints, kernel


class Quadrature(NamedTuple):
    """Nodes and weights that integrate over one standard normal shock."""

    nodes: Floats
    weights: Floats


def hermite(count: int) -> Quadrature:
    nodes, weights = np.polynomial.hermite_e.hermegauss(count)
    return Quadrature(nodes, weights / weights.sum())


def with_normal_density(nodes: Floats, weights: Floats | float = 1.0) -> Quadrature:
    density = weights * np.exp(-(nodes**2) / 2)
    return Quadrature(nodes, density / density.sum())


def locate(grid: Floats, points: Floats) -> tuple[Ints, Floats]:
    """Each point's cell and its position in it, which lies outside [0, 1] beyond the grid."""
    cell = np.searchsorted(grid[1:-1], points)
    return cell, (points - grid[cell]) / np.diff(grid)[cell]


def interpolate(grid: Floats, values: Floats, points: Floats) -> Floats:
    """Linear interpolation that also extrapolates linearly."""
    cell, position = locate(grid, points)
    return np.asarray(values[cell] + position * np.diff(values)[cell])


@kernel
def autoregress(start: Floats, persistence: float, innovations: Floats, floor: float) -> Floats:
    """x' = max(persistence x + innovation, floor) along each row, the start included."""
    samples, periods = innovations.shape
    path = np.empty((samples, periods + 1))
    for i in range(samples):
        path[i, 0] = start[i]
        for t in range(periods):
            path[i, t + 1] = max(persistence * path[i, t] + innovations[i, t], floor)
    return path


def correlated(first: Floats, second: Floats, correlation: float) -> Floats:
    """A standard normal shock with this correlation to ``first``, from two independent ones."""
    return np.asarray(correlation * first + np.sqrt(1 - correlation**2) * second)


def linearisation(log_price: float) -> tuple[float, float]:
    """Campbell and Shiller's constant and slope: the tangent to ln(1 + exp(z)) at ``log_price``."""
    slope = 1 / (1 + math.exp(-log_price))
    return math.log1p(math.exp(log_price)) - slope * log_price, slope
