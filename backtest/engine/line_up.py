"""Strategies on common months, and from their decisions to results."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from backtest.arrays import Floats
from backtest.data.calendar import Date
from backtest.data.dataset import Dataset
from backtest.engine.decisions import Decisions, Engine
from backtest.engine.rival import Rival
from backtest.engine.settings import Cost, checked_spread, cost_per_asset
from backtest.engine.span import Span
from backtest.errors import BacktestError, SettingsError, require
from backtest.ledger import Ledger, Market
from backtest.plugins.answers import checked_weights
from backtest.plugins.base import Signal, Strategy, Weights, cautions, describe, require_plugin
from backtest.plugins.baselines import ConstantWeights
from backtest.plugins.timing import Timing
from backtest.progress import track
from backtest.results.result import Result
from backtest.scores.record import Draft, Record, Setup, Upcoming

_EQUAL_WEIGHTS = ConstantWeights()
_MOST_PASSIVE_EXPOSURE = 10
_WORTH_A_BAR = 8


class Backtest:
    """What the strategies of one comparison share: data, months, benchmark, rival and forecasts.

    With ``warm_up``, a plugin that gathers its own history may begin before ``start``.
    """

    def __init__(
        self,
        data: Dataset,
        *,
        start: Date | None = None,
        end: Date | None = None,
        benchmark: Strategy | Weights | None = None,
        against: Signal | None = None,
        warm_up: bool = False,
    ) -> None:
        self.span = Span.of(data, start, end)
        self.earliest = 1 if warm_up else self.span.first
        self.data = data
        self.engine = Engine(data.panel.head(self.span.stop))
        if against is not None:
            require_plugin(against, Signal)
        if benchmark is not None and not hasattr(benchmark, "weights"):
            benchmark = _holding(benchmark, data.assets)
        self.against = against
        self.benchmark: Strategy | None = benchmark
        self._passive: Decisions | None = None

    def decide(self, strategies: Sequence[Strategy]) -> list[Decisions]:
        """Each strategy's decisions, from the first month in which all of them can take part."""
        players = [*strategies, *([] if self.benchmark is None else [self.benchmark])]
        for player in players:
            require_plugin(player, Strategy)
        watched = track(players, "Backtesting") if len(players) >= _WORTH_A_BAR else players
        decided = [self.join(player, self.span.first) for player in watched]
        ready: list[tuple[int, object]] = [
            (one.first, player) for one, player in zip(decided, players, strict=True)
        ]
        if self.against is not None:
            ready.append((self.engine.forecasts(self.against, self.earliest).first, self.against))
        first, slowest = max(ready, key=lambda pair: pair[0])
        self.span.require_ready(first, slowest)
        # Starting later changes what a strategy holds and has learned, so it runs again.
        decided = [
            one if one.first == first else self.join(player, first)
            for one, player in zip(decided, players, strict=True)
        ]
        if self.benchmark is not None:
            self._passive = decided.pop()
        return decided

    def join(self, strategy: Strategy, first: int) -> Decisions:
        """Decisions from row ``first``, or as soon after it as the strategy is ready."""
        decisions = self.engine.decide(strategy, first)
        if decisions.first > first > self.earliest:
            # A plugin that gathers its own history is late whenever it begins.
            decisions = self.engine.decide(strategy, self.earliest)
        return decisions.since(first)

    def result(
        self,
        strategy: Strategy,
        decisions: Decisions,
        *,
        cost: Cost,
        borrowing_spread: float = 0.0,
        risk_aversion: float,
        name: str | None = None,
    ) -> Result:
        """Settle and score decisions that ``decide`` gave."""
        market = self.market(decisions.first, cost, borrowing_spread)
        ledger = Ledger.of(decisions.weights, market)
        finish = partial(self._record, strategy, decisions, market, ledger, risk_aversion, name)
        if decisions.forecasts is None or not self._can_wait(strategy):
            return Result(finish())
        forecasts = decisions.forecasts.mean[: market.calendar.length]
        return Result(Draft(market, ledger, forecasts, finish))

    def market(self, first: int, cost: Cost, borrowing_spread: float) -> Market:
        costs = cost_per_asset(cost, self.data.assets)
        return Market.of(self.engine.panel, first, costs, checked_spread(borrowing_spread))

    def rival(self, strategy: Strategy, decisions: Decisions) -> Rival | None:
        if not isinstance(strategy, Timing) or decisions.forecasts is None:
            return None
        return Rival(self.engine, strategy, decisions.forecasts, self.against, self.earliest)

    def _can_wait(self, strategy: Strategy) -> bool:
        """Whether the rest of the record runs no user's code, holds little and cannot fail."""
        return (
            type(strategy) is Timing
            and self.against is None
            and len(self.data.assets) == 1
            and all(map(self.engine.trusts, (strategy.signal, strategy.allocation)))
            and (isinstance(strategy.variance, str) or self.engine.trusts(strategy.variance))
            and self.benchmark is None
        )

    def _record(
        self,
        strategy: Strategy,
        decisions: Decisions,
        market: Market,
        ledger: Ledger,
        risk_aversion: float,
        name: str | None,
    ) -> Record:
        data, first, stop = self.data, decisions.first, len(self.engine.panel)
        passive, benchmark_name = self._passive_weights(decisions)
        rival = self.rival(strategy, decisions)
        predictions = None if rival is None else rival.predictions()
        rival_decisions = None if rival is None else rival.decisions()
        description, fallbacks = describe(strategy), decisions.all_fallbacks()
        setup = Setup(
            name or description, description, benchmark_name, "" if rival is None else rival.name,
            risk_aversion, data.source, str(data.calendar), data.fingerprint, data.lags,
            data.released, cautions(strategy, market.calendar),
        )  # fmt: skip
        return Record(
            setup,
            market,
            ledger,
            Ledger.of(passive, market),
            None if rival_decisions is None else Ledger.of(rival_decisions.weights, market),
            predictions,
            {row - first: why for row, why in fallbacks.items() if first <= row < stop},
            {label: values[first:stop] for label, values in data.labels.items()},
            _upcoming(decisions, fallbacks.get(stop)),
        )

    def _passive_weights(self, decisions: Decisions) -> tuple[Floats, str]:
        if self._passive is not None:
            return self._passive.weights, describe(self.benchmark)
        if decisions.forecasts is not None and decisions.forecasts.portfolio is not None:
            return decisions.forecasts.portfolio, "the untimed portfolio"
        weights = _EQUAL_WEIGHTS.weight_path(self.engine.complete, decisions.first)
        return weights, "buy-and-hold" if weights.shape[1] == 1 else "equal weights"


def _holding(weights: Weights, assets: tuple[str, ...]) -> ConstantWeights:
    try:
        exposure = np.abs(checked_weights(weights, assets)).sum()
    except BacktestError as error:
        raise SettingsError(f"benchmark takes weights or a Strategy: {error}") from None
    require(
        exposure <= _MOST_PASSIVE_EXPOSURE,
        f"benchmark weights are shares of wealth (60% is 0.6), and these add up to {exposure:g}.",
    )
    return ConstantWeights(weights)


def _upcoming(decisions: Decisions, fallback: str | None) -> Upcoming | str:
    if decisions.last_error is not None:
        return str(decisions.last_error)
    forecast: Any = None if decisions.forecasts is None else decisions.forecasts.mean[-1].tolist()
    return Upcoming(forecast, decisions.weights[-1].tolist(), fallback)
