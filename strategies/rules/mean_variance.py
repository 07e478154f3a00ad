"""The weights of an investor who trades off mean against variance."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import KW_ONLY
from typing import NamedTuple

import numpy as np

from backtest import History, SettingsError
from backtest.extending import (
    Flags,
    Floats,
    ForecastPath,
    Ints,
    Mandate,
    PathAllocation,
    RuleBatch,
    frozen,
    lean_kernel,
    require,
    require_positive,
)
from strategies.bounds import (
    DEFAULT_BOUNDS,
    Bounds,
    assets_seen,
    bounds_of,
    checked_bounds,
    is_by_asset,
    lone_pair,
)
from strategies.quadratic import Limits, solve_path

_SHAPES = {"risk_aversion": (), "bounds": (2,), "max_leverage": ()}


@frozen
class MeanVariance(PathAllocation):
    """Maximises mean - ``risk_aversion`` / 2 * variance (Markowitz 1952).

    ``bounds`` limit each asset's weight: one (lowest, highest) pair for all, or a dict of pairs by
    asset. ``max_leverage`` caps the sum of absolute weights, by default at the largest absolute
    bound, but at least 1. For several assets this is a quadratic programme, solved exactly.

    >>> from backtest import Timing, datasets, run
    >>> from signals import Regression
    >>> from strategies import MeanVariance
    >>> strategy = Timing(Regression("dfy"), MeanVariance(risk_aversion=10, bounds=(0, 1)))
    >>> result = run(strategy, datasets.sample(), start="1990-01")
    >>> print(f"{result.next.weights:.2f}")
    0.68
    """

    _: KW_ONLY
    risk_aversion: float = 3.0
    bounds: Bounds = DEFAULT_BOUNDS
    max_leverage: float | None = None

    def __post_init__(self) -> None:
        require_positive("risk_aversion", self.risk_aversion)
        if self.bounds is not DEFAULT_BOUNDS:
            self.store(bounds=checked_bounds(self.bounds))
        if self.max_leverage is not None and self.max_leverage != math.inf:
            require_positive("max_leverage", self.max_leverage)
            if not is_by_asset(self.bounds):
                self.one_asset_limits()

    def weight_path(self, forecasts: ForecastPath, history: History) -> Floats:
        mean, variance = forecasts.mean, forecasts.variance
        require(variance is not None, "MeanVariance needs a forecast with a variance.")
        assert variance is not None
        if mean.ndim > 1:
            limits = self._limits(history.assets)
            return solve_path(mean / self.risk_aversion, variance, limits, history.assets)
        if is_by_asset(self.bounds):
            bounds_of(self.bounds, assets_seen(forecasts, history))
        weights = np.empty(mean.shape)
        _one_asset_path(
            mean, variance, float(self.risk_aversion), *self.one_asset_limits(), weights
        )
        return weights

    def batch(self, swept: Mapping[str, Floats], count: int) -> RuleBatch | None:
        """Many variants of this rule at once, for a sweep on one asset."""
        plain = all(values.shape[1:] == _SHAPES.get(name) for name, values in swept.items())
        if not plain or is_by_asset(self.bounds):
            return None
        aversion, bounds, cap = (
            swept[name] if name in swept else np.full((count, *shape), getattr(self, name), float)
            for name, shape in _SHAPES.items()
        )
        cap = np.where(np.isnan(cap), np.inf, cap)
        lowest, highest = np.maximum(bounds[:, 0], -cap), np.minimum(bounds[:, 1], cap)
        valid = (aversion > 0) & (aversion < np.inf) & (cap > 0)
        valid &= (lowest <= highest) & (lowest < np.inf) & (highest > -np.inf)
        return _Batch(aversion, lowest, highest, valid)

    def mandate(self, assets: tuple[str, ...], history: History) -> Mandate:
        limits = self._limits(assets)
        return Mandate(limits.lowest, limits.highest, np.zeros(len(assets)), gross=limits.cap)

    def one_asset_limits(self) -> tuple[float, float]:
        """The lowest and highest weight of a lone asset: its bounds, within the leverage limit."""
        lowest, highest = lone_pair(self.bounds)
        if self.max_leverage is None:
            return lowest, highest
        cap = float(self.max_leverage)
        _require_room(max(lowest, -highest), cap)
        return max(lowest, -cap), min(highest, cap)

    def _limits(self, assets: tuple[str, ...]) -> Limits:
        lowest, highest = bounds_of(self.bounds, assets)
        cap = float(self.max_leverage or max(-lowest.min(), highest.max(), 1.0))
        _require_room(float(np.abs(np.clip(0.0, lowest, highest)).sum()), cap)
        return Limits(lowest, highest, -math.inf, cap, True)


def _require_room(least: float, cap: float) -> None:
    if least > cap * (1 + 1e-12):
        raise SettingsError(
            f"The bounds need absolute weights that sum to at least {least:g}, but max_leverage "
            f"(by default the largest absolute bound, but at least 1) is {cap:g}."
        )


@lean_kernel
def one_asset_weight(
    mean: float, variance: float, risk_aversion: float, lowest: float, highest: float
) -> float:
    """``mean / (risk_aversion * variance)`` within the limits; NaN if either input is."""
    # The floor sends a riskless asset to a bound, or to zero if it has no premium either.
    free = mean / (risk_aversion * (1e-200 if variance < 1e-200 else variance))
    return lowest if free < lowest else highest if free > highest else free


@lean_kernel
def _one_asset_path(
    mean: Floats,
    variance: Floats,
    risk_aversion: float,
    lowest: float,
    highest: float,
    weights: Floats,
) -> None:
    for row in range(len(mean)):
        weights[row] = one_asset_weight(mean[row], variance[row], risk_aversion, lowest, highest)


class _Batch(NamedTuple):
    """Many one-asset rules, with an entry of each array for each variant."""

    risk_aversion: Floats
    lowest: Floats
    highest: Floats
    valid: Flags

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
