"""The bivariate normal's mass in a quadrant, accurate however far out that lies."""

from __future__ import annotations

import math

import numpy as np

from backtest.extending import lean_kernel

# Owen's integrand is even, so half of a Gauss-Legendre rule will do.
_LEGENDRE, _LEGENDRE_WEIGHTS = np.array(np.polynomial.legendre.leggauss(20))[:, 10:].copy()
_TAIL, _TAIL_WEIGHTS = np.polynomial.legendre.leggauss(28)
_TAIL_DEPTH = 36.0
_FAR = 3.0
_TINY = 1e-100
_CONTINUED_FROM, _TERMS = 12.0, 10


@lean_kernel
def quadrant(
    h: float, k: float, rho: float, sine: float
) -> tuple[float, float, float, float, float]:
    """P(X < h, Y < k) for standard normals, by Owen (1956). ``sine`` is sqrt(1 - rho**2).

    Returns a log scale and then, in units of its exponential, the probability and its derivatives
    in h, in k and in both.
    """
    h, k = h if h != 0.0 else _TINY, k if k != 0.0 else _TINY
    after_h, after_k = (k - rho * h) / sine, (h - rho * k) / sine
    to_corner = h * h + after_h * after_h
    if to_corner > _FAR**2 and min(h, k) < 0.0:
        nearest = h * h if h < 0.0 < after_h else k * k if k < 0.0 < after_k else to_corner
        corner = math.exp((nearest - to_corner) / 2) / (2 * math.pi)
        mass_h, along_h = _far_term(h, after_h, nearest, corner)
        mass_k, along_k = _far_term(k, after_k, nearest, corner)
        return -nearest / 2, mass_h + mass_k, along_h, along_k, corner / sine
    below_after_h, below_after_k = normal_cdf(after_h), normal_cdf(after_k)
    mass = _owen_term(h, after_h, below_after_h) + _owen_term(k, after_k, below_after_k)
    if (h < 0.0) != (k < 0.0):
        mass -= 0.5
    at_h = normal_density(h)
    corner = at_h * normal_density(after_h) / sine
    return 0.0, mass, at_h * below_after_h, normal_density(k) * below_after_k, corner


@lean_kernel
def _far_term(h: float, after: float, nearest: float, corner: float) -> tuple[float, float]:
    """One edge's share of the mass, and the derivative across it, from tails that do not cancel."""
    beyond, mills = _tail_integrals(abs(h), abs(after))
    mass, along = corner * beyond, corner * mills
    if after > 0.0:
        edge = math.exp((nearest - h * h) / 2) / math.sqrt(2 * math.pi)
        mass, along = edge * _tail_integrals(1.0, abs(h))[1] - mass, edge - along
    return mass if h < 0.0 else -mass, along


@lean_kernel
def _tail_integrals(h: float, start: float) -> tuple[float, float]:
    """Owen's integral above ``start`` / h, and Mills' ratio, over the density at the start."""
    half = _TAIL_DEPTH / (start + math.sqrt(start * start + 2 * _TAIL_DEPTH))
    owen = mills = 0.0
    for i in range(len(_TAIL)):
        step = half * (1.0 + _TAIL[i])
        weight = half * _TAIL_WEIGHTS[i] * math.exp(-step * (start + step / 2))
        owen += weight * h / (h * h + (start + step) ** 2)
        mills += weight
    return owen, mills


@lean_kernel
def _owen_term(h: float, other: float, below_other: float) -> float:
    """Phi(h) / 2 - T(h, other / h), reflected where needed to keep T's second argument small."""
    below = normal_cdf(h)
    if abs(other) <= abs(h):
        return below / 2 - _owen_t(h, other / h)
    same_sign = (h < 0.0) == (other < 0.0)
    return below_other * (below - 0.5) + (0.0 if same_sign else 0.5) + _owen_t(other, h / other)


@lean_kernel
def _owen_t(h: float, a: float) -> float:
    total = 0.0
    for i in range(len(_LEGENDRE)):
        stretch = 1.0 + (a * _LEGENDRE[i]) ** 2
        total += _LEGENDRE_WEIGHTS[i] * math.exp(-h * h * stretch / 2) / stretch
    return total * a / (2 * math.pi)


@lean_kernel
def above_zero(z: float) -> tuple[float, float, float]:
    """A unit normal around z: its log mass above zero, and that part's mean and variance."""
    if z > -_CONTINUED_FROM:
        mass = normal_cdf(z)
        hazard = normal_density(z) / mass
        return math.log(mass), z + hazard, 1.0 - hazard * (z + hazard)
    # Laplace's continued fraction for Mills' ratio, whose tails give the moments without loss.
    second = 0.0
    for term in range(_TERMS, 1, -1):
        second = term / (second - z)
    mean = 1.0 / (second - z)
    return -z * z / 2 - math.log((mean - z) * math.sqrt(2 * math.pi)), mean, mean * (second - mean)


@lean_kernel
def normal_cdf(z: float) -> float:
    return math.erfc(-z * math.sqrt(0.5)) / 2


@lean_kernel
def normal_density(z: float) -> float:
    return math.exp(-z * z / 2) * math.sqrt(0.5 / math.pi)
