"""Portfolios of several assets that need no forecast, for use as benchmarks."""

from __future__ import annotations

from dataclasses import KW_ONLY

import numpy as np

from backtest import History, RollingVariance, Variance
from backtest.extending import (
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
class MinimumVariance(PathStrategy):
    """The fully invested portfolio with the least variance, within ``bounds``.

    ``bounds`` is one (lowest, highest) pair for all assets, or a dict of pairs. While those of the
    assets that have begun to trade do not add up to one, the rest stays in bills. ``variance``
    estimates the covariance matrix.

    >>> import numpy as np
    >>> import pandas as pd
    >>> from backtest import Dataset, run
    >>> from strategies import MinimumVariance
    >>> noise = np.random.default_rng(0).normal(0.005, [0.04, 0.02], (120, 2))
    >>> months = pd.period_range("2000-01", periods=120, freq="M")
    >>> data = Dataset(pd.DataFrame(noise, months, ["stocks", "bonds"]), risk_free=0.002)
    >>> print(run(MinimumVariance(), data).next.weights.round(2).to_dict())
    {'stocks': 0.19, 'bonds': 0.81}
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
