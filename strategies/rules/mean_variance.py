"""The weights of an investor who trades off mean against variance."""

from __future__ import annotations

import math
from dataclasses import KW_ONLY

import numpy as np

from backtest import History, SettingsError
from backtest.extending import (
    Floats,
    ForecastPath,
    Mandate,
    PathAllocation,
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
from strategies.rules.batches import Batch, Fill, Range, Swept, clipped, is_positive, settings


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
        weights, (lowest, highest) = np.empty(len(mean)), self.one_asset_limits()
        terms = np.array([[self.risk_aversion], [lowest], [highest]], float)
        fill_clipped(per_variance(mean, variance), terms, weights[None])
        return weights

    def batch(self, swept: Swept, count: int) -> Batch | None:
        """Many variants of this rule at once, for a sweep on one asset."""
        found = settings(self, swept, count, risk_aversion=(), bounds=(2,), max_leverage=())
        if found is None:
            return None
        aversion, bounds, cap = found
        cap = np.where(np.isnan(cap), np.inf, cap)
        lowest, highest = np.maximum(bounds[:, 0], -cap), np.minimum(bounds[:, 1], cap)
        valid = is_positive(aversion) & (cap > 0)
        valid &= (lowest <= highest) & (lowest < np.inf) & (highest > -np.inf)
        terms, capped = np.array([aversion, lowest, highest]), Range.free(count)._replace(gross=cap)

        def prepare(forecasts: ForecastPath, history: History) -> Fill:
            assert forecasts.variance is not None
            ratios = per_variance(forecasts.mean, forecasts.variance)
            return lambda variants, weights: fill_clipped(ratios, terms.take(variants, 1), weights)

        # With no cap stated, the bounds alone decide: a band may borrow up to them.
        gross = np.where(np.abs(bounds).max(axis=1) < np.inf, np.minimum(cap, 1e300), cap)
        limits = capped._replace(lowest=lowest, highest=highest, gross=gross)
        unstated = self.bounds is DEFAULT_BOUNDS and "bounds" not in swept
        return Batch(valid, prepare, limits, capped if unstated else limits, aversion)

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


def per_variance(mean: Floats, variance: Floats) -> Floats:
    """The floor sends a riskless asset to a bound, or to zero if it has no premium either."""
    return np.asarray(mean / np.maximum(variance, 1e-200))


@lean_kernel
def fill_clipped(ratios: Floats, terms: Floats, weights: Floats) -> None:
    """A row of weights for each column of ``terms``: risk aversion, lowest and highest weight."""
    for i in range(len(weights)):
        tolerance, lowest, highest = 1 / terms[0, i], terms[1, i], terms[2, i]
        for row in range(len(ratios)):
            weights[i, row] = clipped(ratios[row] * tolerance, lowest, highest)
