"""Marginal posterior densities: exact where there is a closed form, else from a long chain."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np
import pandas as pd
from scipy.stats import gaussian_kde, norm

from backtest.extending import Floats
from signals.bayesian.chain import chain
from signals.bayesian.posterior import COORDINATES, MASS, NODES, TODAY, Posterior, given_precision
from signals.bayesian.quadrature import place_even_nodes
from signals.bayesian.restriction import inequalities

_POINTS, _REACH, _SWEEPS = 401, 8.0, 40_000
# The nodes of the unrestricted posterior do not reach a restriction with less mass.
_LEAST_MASS = 1e-6


def marginals(
    post: Posterior, premia: Floats | None, rows: Mapping[str, int], seed: int
) -> dict[str, pd.Series[float]]:
    """A density for each named row of the loadings. A predictor that was left out gets none."""
    size, draws = int(post.counts[COORDINATES]), None
    if premia is not None and (size > 2 or not post.numbers[MASS] >= _LEAST_MASS):
        draws, _ = chain(post, premia, _SWEEPS, seed)
    curves = {}
    for name, row in rows.items():
        loading, centre = post.loadings[row, :size], post.centre[row]
        if loading.any():
            sd = np.sqrt(loading @ post.covariance[:size, :size] @ loading)
            low, high = loading @ post.mean[:size] + sd * np.array([-_REACH, _REACH])
            if row == TODAY and premia is not None:  # this density can jump at zero
                low = max(low, 1e-9 * sd - centre)
            grid = np.linspace(low, high, _POINTS)
            if draws is None:
                density = _exact(post, premia, loading, grid)
            else:
                density = gaussian_kde(loading @ draws)(grid)
            curves[name] = pd.Series(density, pd.Index(centre + grid, name=name), name="density")
    return curves


def _exact(post: Posterior, premia: Floats | None, loading: Floats, grid: Floats) -> Floats:
    """A mixture of normals, each thinned by the chance that the restriction holds at that value."""
    place_even_nodes(post)
    density, count = np.zeros(len(grid)), post.counts[NODES]
    for precision, weight in zip(post.precisions[:count], post.weights[:count], strict=True):
        moments = [given_precision(post, i, precision) for i in range(len(loading))]
        mean, variance = np.array(moments).T
        sd = np.sqrt(variance)
        spread = np.linalg.norm(loading * sd)
        z = (grid - loading @ mean) / spread
        kept: Floats | float = 1.0
        if premia is not None:
            along = loading * sd / spread
            whole = inequalities(post, premia)
            normals = whole[:-1].T * sd
            slack = whole[-1] + mean @ whole[:-1] + np.outer(z, normals @ along)
            kept = _chance(slack, normals @ [-along[1], along[0]])
        density += weight * kept * norm.pdf(z) / spread
    return np.asarray(density / post.numbers[MASS])


def _chance(slack: Floats, slopes: Floats) -> Floats:
    """For each row, the chance that a standard normal t keeps every slack + slope * t above 0."""
    bounds = -slack / np.where(slopes == 0, 1e-100, slopes)
    low = np.where(slopes >= 0, bounds, -np.inf).max(axis=1)
    high = np.where(slopes < 0, bounds, np.inf).min(axis=1)
    chance = np.where(low > 0, norm.sf(low) - norm.sf(high), norm.cdf(high) - norm.cdf(low))
    return np.asarray(np.maximum(chance, 0.0))
