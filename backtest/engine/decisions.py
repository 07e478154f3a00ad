"""A strategy's forecasts and weights for every period, by the fastest route that is safe."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

import numpy as np

from backtest.arrays import Floats
from backtest.data.panel import Panel
from backtest.engine.loop import Answers, fresh, walk
from backtest.errors import BacktestError, PluginError
from backtest.plugins.answers import ask_signal, ask_variance, blame
from backtest.plugins.base import Allocation, Signal, Strategy, Variance
from backtest.plugins.baselines import rows_until_ready
from backtest.plugins.forecast import Forecast, ForecastPath
from backtest.plugins.history import History, Identity, add_reason
from backtest.plugins.paths import (
    PathAllocation,
    PathSignal,
    PathStrategy,
    PathVariance,
    offers_path,
)
from backtest.plugins.timing import Timing, ask_rule

Value = TypeVar("Value")
# Past this many cells (64 MB), covariance matrices are made one at a time, in the event loop.
_LARGEST_COVARIANCE_PATH = 8_000_000


@dataclass(frozen=True, eq=False)
class Decisions:
    """Weights (rows by assets) from row ``first`` to the row after the data; see ``Answers``."""

    first: int
    weights: Floats
    forecasts: ForecastPath | None = None
    last_error: BacktestError | None = None
    fallbacks: Mapping[int, str] = field(default_factory=dict)

    def since(self, first: int) -> Decisions:
        if first <= self.first:
            return self
        forecasts = None if self.forecasts is None else self.forecasts.rows(first)
        weights = self.weights[first - self.first :]
        return replace(self, first=first, weights=weights, forecasts=forecasts)

    def all_fallbacks(self) -> dict[int, str]:
        """Those that came with the forecasts, and those reported to the history."""
        return _joined({} if self.forecasts is None else self.forecasts.fallbacks, self.fallbacks)


def _joined(*fallbacks: Mapping[int, str]) -> dict[int, str]:
    reasons: dict[int, str] = {}
    for part in fallbacks:
        for row, reason in part.items():
            add_reason(reasons, row, reason)
    return reasons


class Engine:
    """Runs plugins over one panel. Forecasts and variances are computed once and reused.

    With ``shortcuts=False`` everything goes through the event loop, which is the contract.
    """

    def __init__(self, panel: Panel, *, shortcuts: bool = True) -> None:
        self.panel = panel
        self.complete = History(panel.layout, panel.table, len(panel))
        self._shortcuts = shortcuts
        self._known: dict[Hashable, Any] = {}

    def decide(self, strategy: Strategy, first: int) -> Decisions:
        """Ask from the close before row ``first``. The result starts later if it was not ready."""
        if type(strategy) is Timing:
            # Two users' plugins may share state, so those two always advance together.
            if self.trusts(strategy.signal) or self.trusts(strategy.allocation):
                return self.allocate(strategy, self.forecasts(strategy.signal, first))
            return self._interleave(fresh(strategy), first)
        if isinstance(strategy, PathStrategy) and self.trusts(strategy) and self._fits(first):
            path = self._at_once(strategy, first, strategy.weight_path, self.complete, first)
            return self._checked(strategy, first, path.values, path.fallbacks)
        decisions = self._trade(strategy, first, fresh(strategy).weights)
        if isinstance(strategy, Timing):
            made = self.forecasts(strategy.signal, first).values.rows(decisions.first)
            if made.first == decisions.first:
                return replace(decisions, forecasts=made)
        return decisions

    def forecasts(self, signal: Signal, first: int) -> Answers[ForecastPath]:
        trusted = self.trusts(signal)

        def compute() -> Answers[ForecastPath]:
            if trusted and isinstance(signal, PathSignal):
                path = self._at_once(signal, first, signal.forecast_path, self.complete, first)
                return Answers(path.values.first, path.values, None, path.fallbacks)
            own = fresh(signal)
            asked = walk(self.panel, first, lambda past: ask_signal(own, past), own, trades=False)
            stacked = self._stack(signal, asked.first, asked.values)
            return Answers(asked.first, stacked, asked.last_error, asked.fallbacks)

        return self._once((signal if trusted else Identity(signal), first), compute)

    def variances(self, estimator: Variance, first: int) -> Answers[Floats]:
        trusted = self.trusts(estimator)

        def compute() -> Answers[Floats]:
            if trusted and isinstance(estimator, PathVariance):
                return self._at_once(
                    estimator, first, estimator.variance_path, self.complete, first
                )
            own, count = fresh(estimator), len(self.panel.layout.assets)
            asked = walk(self.panel, first, lambda past: _estimate(own, past), own, trades=False)
            if asked.last_error is not None:
                raise asked.last_error
            waiting = [np.full(() if count == 1 else (count, count), np.nan)] * (
                asked.first - first
            )
            return Answers(first, np.array(waiting + asked.values), None, asked.fallbacks)

        return self._once((estimator if trusted else Identity(estimator), first), compute)

    def rule_inputs(self, timing: Timing, forecasts: ForecastPath) -> Answers[ForecastPath]:
        """Forecasts as the rule gets them, from the first row that has a variance too."""
        if len(forecasts) == 0:
            return Answers(forecasts.first, forecasts)
        estimate = None
        fallbacks: Mapping[int, str] = {}
        if timing.needs_variance and not isinstance(timing.variance, str):
            variances = self.variances(timing.variance, forecasts.first)
            estimate, fallbacks = variances.values[: len(forecasts)], variances.fallbacks
        mean, variance = timing.rule_inputs(forecasts, estimate, self.complete)
        inputs = ForecastPath(
            forecasts.first, mean, variance, forecasts.portfolio, forecasts.details,
            forecasts.fallbacks,
        )  # fmt: skip
        if variance is not None:
            inputs = inputs.rows(inputs.first + rows_until_ready(variance))
        return Answers(inputs.first, inputs, None, fallbacks)

    def allocate(self, timing: Timing, forecasts: Answers[ForecastPath]) -> Decisions:
        """Feed the rule of ``timing`` with these forecasts."""
        path = forecasts.values
        if len(path) and timing.needs_variance and not self._fits(path.first):
            own = Timing(timing.signal, *fresh((timing.allocation, timing.variance)))
            decisions = self._trade(
                own.allocation, path.first, lambda past: own.allocate(path.at(len(past)), past)
            )
            fallbacks = _joined(forecasts.fallbacks, decisions.fallbacks)
        else:
            inputs = self.rule_inputs(timing, path)
            decisions = self._follow(timing.allocation, inputs.values)
            fallbacks = _joined(forecasts.fallbacks, inputs.fallbacks, decisions.fallbacks)
        return Decisions(
            decisions.first,
            decisions.weights,
            path.rows(decisions.first),
            forecasts.last_error or decisions.last_error,
            fallbacks,
        )

    def trusts(self, plugin: object) -> bool:
        return self._shortcuts and self._once(Identity(plugin), lambda: offers_path(plugin))

    def _fits(self, first: int) -> bool:
        cells = (len(self.panel) - first) * len(self.panel.layout.assets) ** 2
        return cells <= _LARGEST_COVARIANCE_PATH

    def _follow(self, rule: Allocation, inputs: ForecastPath) -> Decisions:
        if len(inputs) == 0:
            return Decisions(len(self.panel) + 1, np.empty((0, 0)))
        if isinstance(rule, PathAllocation) and self.trusts(rule):
            path = self._at_once(rule, inputs.first, rule.weight_path, inputs, self.complete)
            weights = path.values
            if inputs.portfolio is not None:
                weights = weights[:, None] * inputs.portfolio
            return self._checked(rule, inputs.first, weights, path.fallbacks)
        own = fresh(rule)
        return self._trade(
            rule, inputs.first, lambda past: ask_rule(own, inputs.at(len(past)), past)
        )

    def _interleave(self, timing: Timing, first: int) -> Decisions:
        made: dict[int, Forecast] = {}

        def ask(history: History) -> Any:
            forecast = ask_signal(timing.signal, history)
            if forecast is None:
                return None
            # The rule may write into the arrays that it is given.
            made[len(history)] = forecast.copy()
            return timing.allocate(forecast, history)

        decisions = self._trade(timing, first, ask)
        used = [made[decisions.first + i] for i in range(len(decisions.weights))]
        return replace(decisions, forecasts=self._stack(timing.signal, decisions.first, used))

    def _trade(self, plugin: object, first: int, ask: Callable[[History], Any]) -> Decisions:
        asked = walk(self.panel, first, ask, plugin, trades=True)
        weights = np.array(asked.values).reshape(-1, len(self.panel.layout.assets))
        return Decisions(asked.first, weights, None, asked.last_error, asked.fallbacks)

    def _stack(self, signal: Signal, first: int, forecasts: list[Forecast]) -> ForecastPath:
        for row, forecast in enumerate(forecasts, first):
            if (forecast.portfolio is None) != (forecasts[0].portfolio is None):
                problem = PluginError("either every forecast is of a portfolio, or none is.")
                raise blame(problem, signal, self.panel.layout.calendar, row)
        return ForecastPath.stack(first, forecasts)

    def _checked(
        self, plugin: object, first: int, path: Floats, fallbacks: Mapping[int, str]
    ) -> Decisions:
        waiting = rows_until_ready(path)
        first, path = first + waiting, path.reshape(len(path), -1)[waiting:]
        if np.isfinite(path.sum()):
            return Decisions(first, path, None, None, fallbacks)
        good = int(np.isfinite(path).all(axis=1).argmin())
        problem = PluginError("it has no finite weight, for want of a forecast or a variance.")
        error = blame(problem, plugin, self.panel.layout.calendar, first + good)
        if first + good < len(self.panel):
            raise error
        return Decisions(first, path[:good], None, error, fallbacks)

    def _at_once(
        self, plugin: object, first: int, method: Callable[..., Value], *arguments: object
    ) -> Answers[Value]:
        reported = self.complete._fallbacks = {}
        try:
            return Answers(first, method(*arguments), None, reported)
        except BacktestError as error:
            raise blame(error, plugin, self.panel.layout.calendar, first)  # noqa: B904

    def _once(self, key: Hashable, compute: Callable[[], Value]) -> Value:
        known: Value | None = self._known.get(key)
        if known is None:
            known = self._known[key] = compute()
        return known


def _estimate(estimator: Variance, history: History) -> float | Floats | None:
    variance = ask_variance(estimator, history)
    return None if np.isnan(variance).all() else variance
