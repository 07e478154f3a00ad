"""How high the maximal R² is when nothing is predictable."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from backtest import SettingsError
from backtest.extending import Floats, kernel, require, require_count, track
from signals.portfolio.eigen import best_free
from signals.portfolio.long_only import EXACT_UP_TO, best_long_only
from signals.portfolio.sample import pairs_for

_PERCENTILES = (1, 5, 10, 50, 90, 95, 99)
_NUMBERS_PER_BATCH = 250_000


@dataclass(frozen=True, eq=False, repr=False)
class NullDistribution:
    """Simulated maximal R², one for each draw."""

    draws: Floats

    def p_value(self, r2: float) -> float:
        """The nominal chance of an R² this high by luck. The observed one counts as a draw."""
        require(0 <= r2 <= 1, f"An R² is a decimal between 0 and 1, not {r2!r}.")
        return (1 + int(np.count_nonzero(self.draws >= r2))) / (1 + len(self.draws))

    def summary(self) -> pd.Series[float]:
        """The mean, standard deviation and percentiles. "95%" is the 5% critical value."""
        values = [self.draws.mean(), self.draws.std(), *np.percentile(self.draws, _PERCENTILES)]
        return pd.Series(values, ["mean", "sd", *(f"{level}%" for level in _PERCENTILES)])

    def __repr__(self) -> str:
        return f"Maximal R² in {len(self.draws):,} draws\n{self.summary().to_string()}"


def null_distribution(
    periods: int,
    assets: int,
    predictors: int,
    *,
    long_only: bool = False,
    covariance: ArrayLike | None = None,
    draws: int = 10_000,
    seed: int = 0,
) -> NullDistribution:
    """The maximal R² of independent Gaussian returns, which no predictor can forecast.

    Each of ``draws`` samples, fixed by ``seed``, has that many ``periods``, ``assets`` and
    ``predictors``. The free maximum does not depend on the assets' ``covariance``. The
    ``long_only`` one does, and is lower the more alike they are; by default they are uncorrelated.

    >>> from signals.portfolio import null_distribution
    >>> luck = null_distribution(periods=47, assets=11, predictors=6, draws=1000)
    >>> print(f"{luck.summary()['mean']:.2f}")
    0.50
    """
    for name, value in (("assets", assets), ("predictors", predictors), ("draws", draws)):
        require_count(name, value)
    require_count("seed", seed, least=0)
    require_count(
        f"For {assets} assets and {predictors} predictors, periods",
        periods,
        pairs_for(assets, predictors),
    )
    mixing = None if covariance is None else _square_root(covariance, assets)
    random, maxima = np.random.default_rng(seed), np.empty(draws)
    freedom = periods - predictors - 1 - np.arange(assets)
    below, diagonal = np.tril_indices(assets, -1), np.arange(assets)
    batch = max(_NUMBERS_PER_BATCH // (assets * (assets + predictors)), 1)
    batches = range(0, draws, batch)
    slow = long_only and assets > EXACT_UP_TO
    for first in track(batches, "Simulating long-only maxima") if slow else batches:
        count = min(batch, draws - first)
        # The sums of squares, explained and residual, are independent Wishart matrices. Bartlett's
        # triangle stands for the residuals, so the cost does not grow with the number of periods.
        roots = np.zeros((count, predictors + assets, assets))
        roots[:, :predictors] = random.standard_normal((count, predictors, assets))
        roots[:, predictors + below[1], below[0]] = random.standard_normal((count, len(below[0])))
        roots[:, predictors + diagonal, diagonal] = (
            random.chisquare(freedom, (count, assets)) ** 0.5
        )
        if mixing is not None:
            roots = roots @ mixing
        totals = roots.transpose(0, 2, 1) @ roots
        _maximise(roots, totals, bool(long_only), maxima[first : first + count])
    return NullDistribution(maxima)


def _square_root(covariance: ArrayLike, assets: int) -> Floats:
    matrix = np.atleast_2d(np.asarray(covariance, dtype=float))
    require(
        matrix.shape == (assets, assets) and np.allclose(matrix, matrix.T),
        f"covariance must be a symmetric {assets} by {assets} matrix of numbers.",
    )
    values, vectors = np.linalg.eigh(matrix)
    if values[0] < -1e-10 * values[-1] or matrix.diagonal().min() <= 0:
        raise SettingsError("covariance must be positive semidefinite, with positive variances.")
    return np.asarray((vectors * np.sqrt(values.clip(0))).T)


@kernel
def _maximise(roots: Floats, totals: Floats, long_only: bool, maxima: Floats) -> None:
    count = roots.shape[2]
    assets, weights = np.arange(count), np.empty(count)
    for draw in range(len(maxima)):
        loadings = roots[draw][: roots.shape[1] - count]
        if long_only:
            maxima[draw] = best_long_only(loadings, totals[draw], assets, weights)
        else:
            maxima[draw] = best_free(loadings, totals[draw], assets, weights)
