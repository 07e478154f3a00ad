"""Portfolios of several assets that need no forecast, for use as benchmarks."""

from __future__ import annotations

from dataclasses import KW_ONLY

import numpy as np

from backtest import History, RollingVariance, Variance
from backtest.extending import (
    ConstantWeights,
    Floats,
    PathStrategy,
    covariances_of,
    frozen,
    require,
    require_plugin,
)
from strategies.bounds import Bounds, bounds_of, checked_bounds
from strategies.quadratic import Limits, solve_path


@frozen
class EqualWeight(PathStrategy):
    """The same share of wealth in every asset that has begun to trade, restored each period."""

    def weight_path(self, history: History, first: int) -> Floats:
        return ConstantWeights().weight_path(history, first)


@frozen
class MinimumVariance(PathStrategy):
    """The fully invested portfolio with the least variance, within ``bounds``.

    ``bounds`` is one (lowest, highest) pair for all assets, or a dict of pairs. While those of the
    assets that have begun to trade do not add up to one, the rest stays in bills.
    """

    _: KW_ONLY
    bounds: Bounds = (0.0, 1.0)
    variance: Variance = RollingVariance(months=60)

    def __post_init__(self) -> None:
        self.store(bounds=checked_bounds(self.bounds))
        require_plugin(self.variance, Variance)

    def weight_path(self, history: History, first: int) -> Floats:
        assets = history.assets
        lowest, highest = bounds_of(self.bounds, assets)
        require(
            lowest.sum() - 1e-12 <= 1 <= highest.sum() + 1e-12,
            f"The weights must sum to one, but their bounds sum to {lowest.sum():g} and "
            f"{highest.sum():g}.",
        )
        risks = covariances_of(self.variance, history, first)
        limits = Limits(lowest, highest, 1.0, 1.0, False)
        return solve_path(np.zeros(risks.shape[:2]), risks, limits, assets)
