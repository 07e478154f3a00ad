"""Thousands of one-asset mean-variance rules as arrays, for sweeps."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from backtest.extending import Flags, Floats, ForecastPath, Ints, lean_kernel
from strategies.bounds import is_by_asset
from strategies.rules.mean_variance import MeanVariance, one_asset_weight

_SHAPES = {"risk_aversion": (), "bounds": (2,), "max_leverage": ()}


@dataclass(frozen=True, eq=False)
class MeanVarianceBatch:
    """Each array has one entry per variant. See ``backtest.sweeps.batch.RuleBatch``."""

    risk_aversion: Floats
    lowest: Floats
    highest: Floats
    valid: Flags

    @classmethod
    def of(
        cls, rule: MeanVariance, swept: Mapping[str, Floats], count: int
    ) -> MeanVarianceBatch | None:
        plain = all(values.shape[1:] == _SHAPES.get(name) for name, values in swept.items())
        if not plain or is_by_asset(rule.bounds):
            return None
        aversion, bounds, cap = (
            swept[name] if name in swept else np.full((count, *shape), getattr(rule, name), float)
            for name, shape in _SHAPES.items()
        )
        cap = np.where(np.isnan(cap), np.inf, cap)
        lowest, highest = np.maximum(bounds[:, 0], -cap), np.minimum(bounds[:, 1], cap)
        valid = (aversion > 0) & (aversion < np.inf) & (cap > 0)
        valid &= (lowest <= highest) & (lowest < np.inf) & (highest > -np.inf)
        return cls(aversion, lowest, highest, valid)

    def fill(self, variants: Ints, forecasts: ForecastPath, weights: Floats) -> None:
        assert forecasts.variance is not None
        _fill(
            np.ascontiguousarray(forecasts.mean), np.ascontiguousarray(forecasts.variance),
            self.risk_aversion[variants], self.lowest[variants], self.highest[variants], weights,
        )  # fmt: skip


@lean_kernel
def _fill(
    mean: Floats,
    variance: Floats,
    risk_aversion: Floats,
    lowest: Floats,
    highest: Floats,
    weights: Floats,
) -> None:
    for i in range(len(weights)):
        aversion, low, high = risk_aversion[i], lowest[i], highest[i]
        for row in range(len(mean)):
            weights[i, row] = one_asset_weight(mean[row], variance[row], aversion, low, high)
