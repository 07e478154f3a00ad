"""Tactical allocation: tilting a policy portfolio within a mandate."""

from __future__ import annotations

import math
from dataclasses import KW_ONLY
from itertools import compress
from typing import Any

import numpy as np

from backtest import BacktestError, History, SettingsError
from backtest.extending import (
    Floats,
    ForecastPath,
    Ints,
    Mandate,
    PathAllocation,
    checked_weights,
    frozen,
    frozen_weights,
    is_number,
    lean_kernel,
    require,
    require_positive,
    thawed_weights,
)
from strategies.active_set import NOT_READY, SOLVED, ActiveSet, Limits, solve
from strategies.bounds import assets_seen, by_name, checked_pair, is_by_asset
from strategies.quadratic import require_solved
from strategies.rules.batches import (
    Batch,
    Fill,
    Range,
    Swept,
    clipped,
    is_positive,
    reach_of,
    settings,
)
from strategies.rules.mean_variance import per_variance

_SLACK = 1e-12
_HIGHEST_TRACKING_ERROR = 0.5


@frozen
class Tactical(PathAllocation):
    """The mean-variance investor's best weights near a ``policy``, such as 60/40.

    ``policy`` is a number, one per asset, or a dict by asset; the remainder is cash. ``ranges`` say
    how far a weight may go: a distance either side of the policy (but not from long to short), a
    (lowest, highest) pair, or a dict of either. An asset that the dict leaves out stays at its
    policy weight. ``tracking_error`` caps the forecast volatility, a year, of the difference from
    the policy. ``cash`` is the range for bills; by default it borrows no more than the policy does.
    ``risk_aversion`` is that of ``MeanVariance``.

    >>> from backtest import Timing, datasets, run
    >>> from signals import Regression
    >>> from strategies import Tactical
    >>> strategy = Timing(Regression("dfy"), Tactical(0.6, ranges=0.1))
    >>> result = run(strategy, datasets.sample(), start="1990-01")
    >>> print(f"{result.weights.min():.2f} to {result.weights.max():.2f}")
    0.50 to 0.70
    """

    policy: Any
    _: KW_ONLY
    ranges: Any = 0.1
    tracking_error: float | None = None
    cash: tuple[float, float] | None = None
    risk_aversion: float = 3.0

    def __post_init__(self) -> None:
        self.store(policy=frozen_weights(self.policy), ranges=frozen_weights(self.ranges))
        require_positive("risk_aversion", self.risk_aversion)
        stated = dict(self.ranges).values() if is_by_asset(self.ranges) else [self.ranges]
        for one in stated:
            _range_about(0.0, one)
        if self.cash is not None:
            self.store(cash=checked_pair("cash", frozen_weights(self.cash)))
        if self.tracking_error is not None:
            require_positive("tracking_error", self.tracking_error)
            require(
                self.tracking_error <= _HIGHEST_TRACKING_ERROR,
                f"tracking_error is a yearly decimal (2% is 0.02), not {self.tracking_error!r}.",
            )

    def weight_path(self, forecasts: ForecastPath, history: History) -> Floats:
        require(forecasts.variance is not None, "Tactical needs a forecast with a variance.")
        assert forecasts.variance is not None
        assets = assets_seen(forecasts, history)
        policy, limits = history.state((self, assets), lambda: self._tilt_limits(assets))
        for asset in set(history.closed).intersection(compress(assets, policy)):
            raise SettingsError(
                f"its policy holds {asset!r}, which has closed. Leave it out, or end earlier."
            )
        count, rows = len(assets), len(forecasts)
        gains = np.ascontiguousarray(forecasts.mean / self.risk_aversion).reshape(rows, count)
        risks = np.ascontiguousarray(forecasts.variance).reshape(rows, count, count)
        tilts, outcomes = np.empty((rows, count)), np.empty(rows, np.int64)
        room = ActiveSet.blank(count), np.empty(count), np.empty(count)
        _tilt_rows(gains, risks, policy, limits, self._budget(history), *room, tilts, outcomes)
        require_solved(outcomes, tilts, assets)
        return np.asarray(policy + tilts).reshape(forecasts.mean.shape)

    def mandate(self, assets: tuple[str, ...], history: History) -> Mandate:
        policy, tilts = history.state((self, assets), lambda: self._tilt_limits(assets))
        invested = float(policy.sum())
        return Mandate(
            policy + tilts.lowest, policy + tilts.highest, policy,
            floor=invested + tilts.floor, cap=invested + tilts.cap, budget=self._budget(history),
        )  # fmt: skip

    def batch(self, swept: Swept, count: int) -> Batch | None:
        """On one asset every limit is an interval, so the programme has a closed form."""
        as_pair = np.ndim(swept["ranges"][0]) if "ranges" in swept else not is_number(self.ranges)
        found = settings(
            self, swept, count, policy=(), ranges=(2,) * as_pair, tracking_error=(), cash=(2,),
            risk_aversion=(),
        )  # fmt: skip
        if found is None:
            return None
        policy, ranges, budget, cash, aversion = found
        if as_pair:
            lowest, highest = ranges.T
        else:
            lowest = np.where(policy < 0, policy - ranges, np.maximum(policy - ranges, 0.0))
            highest = np.where(ranges <= 2, policy + ranges, np.nan)
        usual = np.isnan(cash).all(axis=1)
        lowest = np.maximum(lowest, np.where(usual, -np.inf, 1 - cash[:, 1]))
        highest = np.minimum(highest, np.where(usual, np.maximum(policy, 1.0), 1 - cash[:, 0]))
        valid = (
            is_positive(aversion) & (abs(policy) < 10) & (lowest <= policy) & (policy <= highest)
        )
        valid &= ~((budget <= 0) | (budget > _HIGHEST_TRACKING_ERROR))
        budget = np.where(np.isnan(budget), np.inf, budget)
        limits = Range(lowest, highest, np.full(count, np.inf), policy, budget)

        def prepare(forecasts: ForecastPath, history: History) -> Fill:
            assert forecasts.variance is not None
            ratios = per_variance(forecasts.mean, forecasts.variance)
            reach = reach_of(forecasts, history)
            return lambda variants, weights: _tilt_one_asset(
                ratios, reach, aversion[variants], limits.of(variants), weights
            )

        return Batch(valid, prepare, limits, limits, aversion)

    def _budget(self, history: History) -> float:
        return float(self.tracking_error or math.inf) / math.sqrt(history.periods_per_year)

    def _tilt_limits(self, assets: tuple[str, ...]) -> tuple[Floats, Limits]:
        """The policy's weights, and the limits on the tilts away from them."""
        try:
            policy = np.atleast_1d(checked_weights(thawed_weights(self.policy), assets))
        except BacktestError as error:
            raise SettingsError(f"policy: {error}") from None
        ranges, pairs = by_name("ranges", self.ranges, assets), []
        for asset, weight in zip(assets, policy.tolist(), strict=True):
            pairs.append(_range_about(weight, ranges.get(asset, 0.0)))
            _require_inside(repr(asset), weight, *pairs[-1])
        in_cash = 1 - float(policy.sum())
        require(
            self.cash is not None or in_cash > -9,
            f"policy weights are decimals (60% is 0.6), but these sum to {policy.sum():g}.",
        )
        least, most = self.cash or (min(in_cash, 0.0), math.inf)
        _require_inside("cash", in_cash, least, most)
        lowest, highest = np.array(pairs).T - policy
        floor, cap = min(in_cash - most, 0.0), max(in_cash - least, 0.0)
        return policy, Limits(np.minimum(lowest, 0.0), np.maximum(highest, 0.0), floor, cap, False)


def _range_about(weight: float, stated: Any) -> tuple[float, float]:
    if not is_number(stated):
        return checked_pair("A range that is no distance", stated)
    require(0 <= stated <= 2, f"A range is a decimal (10 points is 0.1), not {stated!r}.")
    return weight - stated if weight < 0 else max(weight - stated, 0.0), weight + stated


def _require_inside(name: str, weight: float, lowest: float, highest: float) -> None:
    require(
        lowest - _SLACK <= weight <= highest + _SLACK,
        f"The policy holds {weight:g} of {name}, outside its range of {lowest:g} to {highest:g}.",
    )


@lean_kernel
def _tilt_one_asset(
    ratios: Floats, reach: Floats, aversion: Floats, limits: Range, weights: Floats
) -> None:
    for i in range(len(weights)):
        tolerance, policy, budget = 1 / aversion[i], limits.policy[i], limits.budget[i]
        lowest, highest = limits.lowest[i], limits.highest[i]
        for row in range(len(ratios)):
            weight, most = clipped(ratios[row] * tolerance, lowest, highest), budget * reach[row]
            weights[i, row] = clipped(weight, policy - most, policy + most)


@lean_kernel
def _tilt_rows(
    gains: Floats,
    risks: Floats,
    policy: Floats,
    limits: Limits,
    budget: float,
    search: ActiveSet,
    views: Floats,
    believed: Floats,
    tilts: Floats,
    outcomes: Ints,
) -> None:
    for row in range(len(gains)):
        # A view is what the forecast says beyond the return that would justify the policy.
        waiting = False
        for i in range(len(policy)):
            views[i] = gains[row, i]
            for j in range(len(policy)):
                if policy[j] != 0.0:
                    views[i] -= risks[row, i, j] * policy[j]
            waiting |= policy[i] != 0.0 and math.isnan(views[i])
        outcomes[row] = _tilt(views, risks[row], limits, budget, search, believed, tilts[row])
        if waiting:
            outcomes[row] = NOT_READY
            for i in range(len(policy)):
                tilts[row, i] = np.nan


@lean_kernel
def _tilt(
    views: Floats,
    risk: Floats,
    limits: Limits,
    budget: float,
    search: ActiveSet,
    believed: Floats,
    tilt: Floats,
) -> int:
    """The best tilt within the budget.

    Pricing tracking error is the same as believing only a share of the views. Tracking error rises
    with that share, from zero, so the Illinois method finds the one that just spends the budget.
    """
    other, other_excess, share, excess, trial, outcome = 0.0, -budget, 1.0, 0.0, 1.0, SOLVED
    for step in range(200):
        for i in range(len(views)):
            believed[i] = trial * views[i]
        outcome = solve(believed, risk, limits, tilt, search, step == 0)
        found = _volatility(tilt, risk) - budget
        if outcome != SOLVED or (step == 0 and not found > 0.0):
            return outcome
        if found * excess < 0.0:
            other, other_excess = share, excess
        elif step:
            other_excess /= 2
        share, excess = trial, found
        if abs(excess) < _SLACK * budget:
            break
        trial = (other * excess - share * other_excess) / (excess - other_excess)
    for i in range(len(tilt)):
        tilt[i] *= budget / (budget + max(excess, 0.0))
    return outcome


@lean_kernel
def _volatility(weights: Floats, risk: Floats) -> float:
    variance = 0.0
    for i in range(len(weights)):
        for j in range(len(weights)):
            if weights[i] != 0.0 and weights[j] != 0.0:
                variance += weights[i] * risk[i, j] * weights[j]
    return math.sqrt(max(variance, 0.0))
