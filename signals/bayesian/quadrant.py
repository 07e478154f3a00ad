"""The restricted posterior of one predictor, in closed form given the residual precision.

The premium is nonnegative at every value seen if it is so at the smallest and the largest. Those
two premia are a bivariate normal cut to the positive quadrant, whose moments Rosenbaum (1961) gave.
"""

from __future__ import annotations

import math

from backtest.extending import lean_kernel
from signals.bayesian.normal import quadrant
from signals.bayesian.posterior import (
    LEVEL,
    MASS,
    NODES,
    NOISE,
    Posterior,
    clear_sums,
    finish_sums,
    given_precision,
)
from signals.bayesian.quadrature import NEGLIGIBLE, even_grid, log_density

# The predictor's row of the loadings, and its lowest and highest value less its mean.
Range = tuple[int, float, float]
# The restriction's mass, then its integrals of u0, u1, u0 u0, u1 u1 and u0 u1.
Integrals = tuple[float, float, float, float, float, float]


@lean_kernel
def integrate_quadrant(post: Posterior, seen: Range) -> None:
    """The moments, on the nodes of the unrestricted posterior."""
    clear_sums(post)
    for node in range(post.counts[NODES]):
        log_scale, integrals = _integrals(post, seen, post.precisions[node])
        _add(post, 1.0, post.weights[node] * math.exp(log_scale), post.precisions[node], integrals)
    finish_sums(post)


@lean_kernel
def integrate_far_quadrant(post: Posterior, seen: Range) -> None:
    """The moments under a severe restriction, even one whose mass underflows.

    It favours noisy returns, so the nodes must follow the precision down from its free mode.
    """
    precision, shrink, lowest_mode, free_peak = even_grid(post)
    peak, free_mass = -math.inf, 0.0
    clear_sums(post)
    while True:
        free = log_density(post, precision) - free_peak
        log_scale, integrals = _integrals(post, seen, precision)
        log_weight = free + log_scale
        if not (log_weight > peak - NEGLIGIBLE or precision > lowest_mode):
            break
        earlier, peak = peak, max(peak, log_weight)
        _add(post, math.exp(earlier - peak), math.exp(log_weight - peak), precision, integrals)
        free_mass += math.exp(free)
        precision *= shrink
    finish_sums(post)
    post.numbers[MASS] *= math.exp(peak) / free_mass


@lean_kernel
def _add(post: Posterior, kept: float, weight: float, precision: float, node: Integrals) -> None:
    post.numbers[MASS] = kept * post.numbers[MASS] + weight * node[0]
    post.numbers[NOISE] = kept * post.numbers[NOISE] + weight * node[0] / precision
    for i in range(2):
        post.mean[i] = kept * post.mean[i] + weight * node[1 + i]
        post.covariance[i, i] = kept * post.covariance[i, i] + weight * node[3 + i]
    post.covariance[1, 0] = kept * post.covariance[1, 0] + weight * node[5]


@lean_kernel
def _integrals(post: Posterior, seen: Range, precision: float) -> tuple[float, Integrals]:
    """A log scale, and the integrals in its units. They are derivatives of the mass in the mean."""
    slope, lowest, highest = seen
    mean0, variance0 = given_precision(post, 0, precision)
    mean1, variance1 = given_precision(post, 1, precision)
    sd0, sd1 = math.sqrt(variance0), math.sqrt(variance1)
    h, a0, a1 = _edge(post, slope, lowest, mean0, mean1, sd0, sd1)
    k, b0, b1 = _edge(post, slope, highest, mean0, mean1, sd0, sd1)
    rho, sine = a0 * b0 + a1 * b1, max(abs(a0 * b1 - a1 * b0), 1e-12)
    log_scale, mass, along_a, along_b, corner = quadrant(h, k, rho, sine)
    a0, a1, b0, b1 = a0 * sd0, a1 * sd1, b0 * sd0, b1 * sd1
    shift0, shift1 = along_a * a0 + along_b * b0, along_a * a1 + along_b * b1
    bend_a, bend_b = -h * along_a - rho * corner, -k * along_b - rho * corner
    return log_scale, (
        mass,
        mass * mean0 + shift0,
        mass * mean1 + shift1,
        mass * (variance0 + mean0**2) + 2 * mean0 * shift0
        + bend_a * a0**2 + bend_b * b0**2 + 2 * corner * a0 * b0,
        mass * (variance1 + mean1**2) + 2 * mean1 * shift1
        + bend_a * a1**2 + bend_b * b1**2 + 2 * corner * a1 * b1,
        mass * mean0 * mean1 + mean0 * shift1 + mean1 * shift0
        + bend_a * a0 * a1 + bend_b * b0 * b1 + corner * (a0 * b1 + a1 * b0),
    )  # fmt: skip


@lean_kernel
def _edge(
    post: Posterior, slope: int, x: float, mean0: float, mean1: float, sd0: float, sd1: float
) -> tuple[float, float, float]:
    """The premium at x: its mean in standard deviations, and the unit vector that raises it."""
    load0 = post.loadings[LEVEL, 0] + x * post.loadings[slope, 0]
    load1 = post.loadings[LEVEL, 1] + x * post.loadings[slope, 1]
    premium = post.centre[LEVEL] + x * post.centre[slope] + load0 * mean0 + load1 * mean1
    per_sd = 1.0 / math.sqrt((load0 * sd0) ** 2 + (load1 * sd1) ** 2)
    return premium * per_sd, load0 * sd0 * per_sd, load1 * sd1 * per_sd
