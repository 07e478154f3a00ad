"""A strategy's forecasts and weights for every period, by the fastest route that is safe."""

from __future__ import annotations

import copy
from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, TypeVar

import numpy as np

from backtest.arrays import Floats
from backtest.data.panel import Panel
from backtest.engine.lateness import trading_late
from backtest.engine.loop import NO_TRACE, Answers, Trace, walk
from backtest.engine.routes import Routes
from backtest.engine.whole_paths import CUTS, Ask, built_in_path, checked_path
from backtest.errors import BacktestError, PluginError
from backtest.plugins.answers import ask_signal, ask_variance, blame, checked_forecasts
from backtest.plugins.authorship import is_plain
from backtest.plugins.base import Allocation, Signal, Strategy, Variance
from backtest.plugins.closed import without_closed
from backtest.plugins.forecast import Forecast, ForecastPath, ready_part, rows_until_ready
from backtest.plugins.history import History, Identity
from backtest.plugins.isolation import isolated
from backtest.plugins.paths import path_of, variances_of
from backtest.plugins.prepared import PREPARED
from backtest.plugins.timing import Timing, ask_rule, on_assets

Value = TypeVar("Value")


@dataclass(frozen=True, eq=False)
class Decisions:
    """Weights (rows by assets) from row ``first`` to the row after the data; see ``Answers``."""

    first: int
    weights: Floats
    forecasts: ForecastPath | None = None
    last_error: BacktestError | None = None
    trace: Trace = NO_TRACE

    def since(self, first: int) -> Decisions:
        if first <= self.first:
            return self
        forecasts = None if self.forecasts is None else self.forecasts.rows(first)
        weights = self.weights[first - self.first :]
        return replace(self, first=first, weights=weights, forecasts=forecasts)

    def all_fallbacks(self) -> dict[int, str]:
        """Those that came with the forecasts, and those reported to the history."""
        own = NO_TRACE if self.forecasts is None else Trace(self.forecasts.fallbacks)
        return dict((own | self.trace).fallbacks)


class Engine(Routes):
    """Runs plugins over one panel. Forecasts and variances are computed once and reused.

    With ``paths=False`` everything goes through the event loop, which is the contract. A user's
    whole path is checked at ``cuts`` rows; a caller that has checked it already passes 0.

    With ``days_late``, the position of row ``opens`` is taken at once, even by a plugin that began
    earlier.
    """

    def __init__(
        self, panel: Panel, *, paths: bool = True, cuts: int = CUTS, days_late: int = 0
    ) -> None:
        super().__init__(panel, paths, days_late)
        self.opens, self._cuts = 0, cuts
        self._known: dict[Hashable, Any] = {}

    @cached_property
    def complete(self) -> History:
        return History.of(self.panel)

    def decide(self, strategy: Strategy, first: int) -> Decisions:
        """Ask from the close before row ``first``. The result starts later if it was not ready."""
        if isinstance(strategy, Timing) and is_plain(strategy, Timing):
            # Two users' plugins may share state, so those two always advance together.
            if self.takes_path(strategy.signal) or self.takes_path(strategy.allocation):
                return self.allocate(strategy, self.forecasts(strategy.signal, first))
            return self._interleave(strategy, first)
        if self._weighs_at_once(strategy) and self._fits(first):
            path = self._path(strategy, first, lambda own, past: own.weight_path(past, first))
            if path is not None:
                return self._decided(strategy, first, path.values, path.trace)
        with isolated(strategy) as own:
            decisions = self._trade(strategy, first, own.weights)
        if isinstance(strategy, Timing):
            made = self.forecasts(strategy.signal, first).values.rows(decisions.first)
            if made.first == decisions.first:
                return replace(decisions, forecasts=made)
        return decisions

    def forecasts(self, signal: Signal, first: int) -> Answers[ForecastPath]:
        def compute() -> Answers[ForecastPath]:
            asked = None
            if self.takes_path(signal):
                asked = self._path(signal, first, lambda own, past: path_of(own, past, first))
            if asked is not None:
                if asked.trace.checked:
                    path, error = checked_forecasts(asked.values, signal, self.complete)
                    return Answers(path.first, path, error, asked.trace)
                path = ready_part(asked.values)
                return Answers(path.first, path, None, asked.trace)
            with isolated(signal) as own:
                made = self._walk(first, partial(ask_signal, own), own, trades=False)
            path = self._stack(signal, made.first, made.values)
            return Answers(made.first, path, made.last_error, made.trace)

        return self._once((self._key(signal), first), compute)

    def variances(self, estimator: Variance, first: int) -> Answers[Floats]:
        def compute() -> Answers[Floats]:
            if self.takes_path(estimator):
                path = self._path(estimator, first, partial(variances_of, first=first))
                if path is not None:
                    return path
            with isolated(estimator) as own:
                asked = self._walk(first, partial(_estimate, own), own, trades=False)
            if asked.last_error is not None:
                raise asked.last_error
            count = len(self.panel.layout.assets)
            waiting = [np.full(() if count == 1 else (count, count), np.nan)]
            values = np.array(waiting * (asked.first - first) + asked.values)
            return Answers(first, values, None, asked.trace)

        return self._once((self._key(estimator), first), compute)

    def rule_inputs(self, timing: Timing, forecasts: ForecastPath) -> Answers[ForecastPath]:
        """Forecasts as the rule gets them, from the first row that has a variance too."""
        estimate, trace = None, NO_TRACE
        if len(forecasts) and timing.needs_variance and not isinstance(timing.variance, str):
            variances = self.variances(timing.variance, forecasts.first)
            estimate, trace = variances.values[: len(forecasts)], variances.trace
        inputs = timing.path_inputs(forecasts, estimate, self.complete)
        return Answers(inputs.first, inputs, None, trace)

    def allocate(self, timing: Timing, forecasts: Answers[ForecastPath]) -> Decisions:
        """Feed the rule of ``timing`` with these forecasts."""
        path, trace = forecasts.values, forecasts.trace
        if len(path) and timing.needs_variance and not self._fits(path.first):
            with isolated((timing.allocation, timing.variance)) as parts:
                own = Timing(timing.signal, *parts)
                decisions = self._trade(
                    own.allocation, path.first, lambda past: own.allocate(path.at(len(past)), past)
                )
        else:
            inputs = self.rule_inputs(timing, path)
            decisions, trace = self._follow(timing.allocation, inputs.values), trace | inputs.trace
        return Decisions(
            decisions.first,
            decisions.weights,
            path.rows(decisions.first),
            forecasts.last_error or decisions.last_error,
            trace | decisions.trace,
        )

    def _key(self, plugin: object) -> Hashable:
        """Equal built-ins give equal answers. A user's plugin is known by its identity."""
        return plugin if self.trusts(plugin) else Identity(plugin)

    def _path(self, plugin: object, first: int, ask: Ask) -> Answers[Any] | None:
        """None if the plugin has to be asked close by close after all."""
        if self.trusts(plugin):
            return built_in_path(self.panel, plugin, first, ask, (self.days_late, self.opens))
        return checked_path(self.panel, plugin, first, ask, self._cuts)

    def _follow(self, rule: Allocation, inputs: ForecastPath) -> Decisions:
        first = inputs.first
        if len(inputs) == 0:
            return Decisions(len(self.panel) + 1, np.empty((0, 0)))
        # A user's path is checked close by close, which needs a forecast at each of them.
        trusted = self.trusts(rule)
        if self._weighs_at_once(rule) and (trusted or inputs.stop > len(self.panel)):

            def ask(own: Any, history: History) -> Any:
                return own.weight_path(inputs if trusted else _known_at(history, inputs), history)

            path = self._path(rule, first, ask)
            if path is not None:
                return self._decided(rule, first, on_assets(path.values, inputs), path.trace)
        with isolated(rule) as own:
            return self._trade(rule, first, lambda past: ask_rule(own, inputs.at(len(past)), past))

    def _interleave(self, timing: Timing, first: int) -> Decisions:
        made: dict[int, Forecast] = {}

        def ask(history: History) -> Any:
            forecast = ask_signal(own.signal, history)
            if forecast is None:
                return None
            # The rule may write into the arrays that it is given.
            made[len(history)] = forecast.copy()
            return own.allocate(forecast, history)

        with isolated(timing) as own:
            decisions = self._trade(own, first, ask)
        used = [made[decisions.first + i] for i in range(len(decisions.weights))]
        return replace(decisions, forecasts=self._stack(timing.signal, decisions.first, used))

    def _trade(self, plugin: object, first: int, ask: Callable[[History], Any]) -> Decisions:
        if self.days_late:
            ask = trading_late(ask, self.panel, self.days_late, self.opens)
        asked = self._walk(first, ask, plugin, trades=True)
        weights = np.array(asked.values).reshape(-1, len(self.panel.layout.assets))
        return Decisions(asked.first, weights, None, asked.last_error, asked.trace)

    def _walk(
        self, first: int, ask: Callable[[History], Any], plugin: object, *, trades: bool
    ) -> Answers[list[Any]]:
        outer = PREPARED.set(self._prepared())
        try:
            return walk(self.panel, first, ask, plugin, trades=trades)
        finally:
            PREPARED.reset(outer)

    def _stack(self, signal: Signal, first: int, forecasts: list[Forecast]) -> ForecastPath:
        for row, forecast in enumerate(forecasts, first):
            if (forecast.portfolio is None) != (forecasts[0].portfolio is None):
                problem = PluginError("either every forecast is of a portfolio, or none is.")
                raise blame(problem, signal, self.panel.layout.calendar, row)
        return ForecastPath.stack(first, forecasts)

    def _decided(self, plugin: object, first: int, path: Floats, trace: Trace) -> Decisions:
        layout, waiting = self.panel.layout, rows_until_ready(path)
        first, path = first + waiting, path.reshape(len(path), -1)[waiting:]
        if path.shape[1] != len(layout.assets):
            problem = PluginError(f"one weight per asset is needed, but got {path.shape[1]}.")
            raise blame(problem, plugin, layout.calendar, first)
        path = without_closed(path, self.complete, first)
        if np.isfinite(path.sum()):
            return Decisions(first, path, None, None, trace)
        good = int(np.isfinite(path).all(axis=1).argmin())
        problem = PluginError("it has no finite weight, for want of a forecast or a variance.")
        error = blame(problem, plugin, layout.calendar, first + good)
        if first + good < len(self.panel):
            raise error
        return Decisions(first, path[:good], None, error, trace)

    def _once(self, key: Hashable, compute: Callable[[], Value]) -> Value:
        known: Value | None = self._known.get(key)
        if known is None:
            known = self._known[key] = compute()
        return known


def _known_at(history: History, inputs: ForecastPath) -> ForecastPath:
    """A copy for a user's rule, which holds no later forecast and may be written into."""
    return copy.deepcopy(inputs.rows(inputs.first, min(inputs.stop, len(history) + 1)))


def _estimate(estimator: Variance, history: History) -> float | Floats | None:
    variance = ask_variance(estimator, history)
    return None if np.isnan(variance).all() else variance
