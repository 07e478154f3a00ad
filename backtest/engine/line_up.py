"""Strategies on common months, and from their decisions to results."""

from __future__ import annotations

import copy
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import TypeVar

from backtest.arrays import Floats
from backtest.data.dataset import Dataset
from backtest.data.screen import findings
from backtest.engine.benchmark import Returns, benchmark_of
from backtest.engine.day_effects import day_effects
from backtest.engine.decisions import Decisions, Engine
from backtest.engine.endings import (
    Ending,
    SeriesEndedError,
    binding,
    cautions_on,
    first_ending,
    last_forecasts,
)
from backtest.engine.rival import Rival
from backtest.engine.settings import (
    Settings,
    checked_delay,
    cost_per_asset,
    scoring_risk_aversion,
    yearly_rate,
)
from backtest.engine.setup import setup_of
from backtest.engine.span import Span
from backtest.engine.start import first_common_row, in_time
from backtest.engine.upcoming import upcoming
from backtest.errors import BacktestError, DataError, PluginError
from backtest.ledger import Ledger, Market
from backtest.plugins.authorship import is_plain
from backtest.plugins.base import Signal, Strategy, describe, require_plugin
from backtest.plugins.baselines import EqualWeight, frozen_weights
from backtest.plugins.isolation import fresh
from backtest.plugins.pricing import asking, told
from backtest.plugins.timing import Timing
from backtest.progress import track
from backtest.results.result import Result
from backtest.scores.leaks import what_is_left
from backtest.scores.record import NO_DAY_EFFECTS, Draft, Later, Record, SuspectColumns

Priced = TypeVar("Priced", bound=Strategy)
_EQUAL_WEIGHTS = EqualWeight()
_WORTH_A_BAR = 8


class LineUp:
    """What the strategies of one comparison share: data, months, benchmark, rival and forecasts."""

    def __init__(self, data: Dataset, settings: Settings) -> None:
        self.span = Span.of(data, settings.start, settings.end)
        self.data, self.settings, self.against = data, settings, settings.against
        self.days_late = checked_delay(settings.days_late, data.panel)
        self.engine = Engine(data.panel.head(self.span.stop), days_late=self.days_late)
        if self.against is not None:
            require_plugin(self.against, Signal)
        self.benchmark: Strategy | None = None
        self.series: Returns | None = None
        if settings.benchmark is not None:
            benchmark, self._benchmark_name = benchmark_of(settings.benchmark, data)
            if not isinstance(benchmark, Returns):
                self.benchmark = benchmark
            else:
                self.series = benchmark
                if self.span.asked is None and self.span.first < benchmark.first < self.span.stop:
                    self.span = replace(self.span, first=benchmark.first)
        self._benchmarks = [] if self.benchmark is None else [self.benchmark]
        self._benchmark_weights: dict[int, Floats] = {}
        self.ending: Ending | None = None
        self._passed: Ending | None = None
        self._may_end_early = settings.end is None
        if settings.ending is not None and self._may_end_early:
            self._end_with(settings.ending)

    def on(self, engine: Engine) -> LineUp:
        """The same line-up, run by another engine on a panel of the same shape."""
        other = copy.copy(self)
        other.engine, other._benchmark_weights = engine, {}
        other._may_end_early = False
        return other

    def decide(self, strategies: Sequence[Strategy]) -> list[Decisions]:
        """Each strategy's decisions, for the months in which all of them can take part."""
        for strategy in strategies:
            require_plugin(strategy, Strategy)
        while True:
            try:
                return self._decide(strategies)
            except (SeriesEndedError, PluginError) as error:
                if not self._may_end_early:
                    raise
                # A user's plugin may have failed on the values that are missing after an end.
                failed = isinstance(error, PluginError)
                ending = first_ending(self.data.panel, strategies) if failed else self._passed
                if ending is None or ending.stop >= self.span.stop:
                    raise
            self._end_with(ending)

    def _end_with(self, ending: Ending) -> None:
        if ending.stop <= self.span.first:
            start = self.span.calendar.period(self.span.first)
            raise DataError(f"{ending.fact(self.data.panel)}, so no run can start in {start}.")
        self.ending, self.span = ending, replace(self.span, stop=ending.stop)
        self.engine = Engine(self.data.panel.head(ending.stop), days_late=self.days_late)

    def _require_predictors(self, plugin: object, read: frozenset[str]) -> None:
        stated = self.settings.end is not None
        panel, stop, parts = self.data.panel, self.span.stop, self.engine.survey(plugin).parts
        found = binding(panel, plugin, read, stop, stated=stated), last_forecasts(panel, parts)
        self._passed = ending = min((one for one in found if one and one.stop < stop), default=None)
        if ending is not None:
            last = self.span.calendar.period(ending.stop - 1)
            raise SeriesEndedError(
                f"{ending.fact(self.data.panel)}, so the last possible month of "
                f"{describe(plugin)} is {last}: give that as end."
            )

    def _decide(self, strategies: Sequence[Strategy]) -> list[Decisions]:
        span = self.span
        if span.asked is None and len(strategies) + len(self._benchmarks) + bool(self.against) > 1:
            first = self.first_common_row(strategies)
            span = replace(span, first=first, asked=first)
        many = len(strategies) >= _WORTH_A_BAR
        watched = track(strategies, "Backtesting") if many else strategies
        decided = [self.join(strategy, span) for strategy in watched]
        for benchmark in self._benchmarks:
            self._benchmark_weights[span.first] = self.join(benchmark, span).weights
        if self.against is not None:
            rival = in_time(partial(self.engine.forecasts, self.against), span.first)
            self._require_predictors(self.against, rival.trace.read)
            span.require_ready(rival.first, self.against)
        return decided

    def first_common_row(self, strategies: Iterable[Strategy]) -> int:
        players = chain(self._benchmarks, strategies)
        return max(first_common_row(self.engine.panel, players, self.against), self.span.first)

    def priced(self, strategy: Priced) -> Priced:
        """With the run's risk aversion, and its cost if any, in each rule that asks for them."""
        cost, parts = self.settings.cost, self.engine.survey(strategy).parts
        if asking(parts, "wants_aversion"):
            aversion = scoring_risk_aversion([strategy], self.settings.risk_aversion)
            strategy = told(strategy, "wants_aversion", scoring_aversion=aversion)
        if asking(parts, "wants_cost") and cost_per_asset(cost, self.data.assets).any():
            return told(strategy, "wants_cost", cost=frozen_weights(cost))
        return strategy

    def join(self, strategy: Strategy, span: Span) -> Decisions:
        """Decisions from the span's first row, or later if that was not asked for."""
        self.engine.opens = span.first
        decisions = in_time(partial(self.engine.decide, self.priced(strategy)), span.first)
        self._require_predictors(strategy, decisions.trace.read)
        span.require_ready(decisions.first, strategy)
        return decisions.since(span.first)

    def result(
        self, strategy: Strategy, decisions: Decisions, settings: Settings, name: str | None = None
    ) -> Result:
        """Settle and score what ``decide`` gave, at the cost and risk aversion of ``settings``."""
        market = self.market(decisions.first, settings)
        ledger = Ledger.of(decisions.weights, market)
        finish = partial(self._record, strategy, decisions, market, ledger, settings, name)
        if decisions.forecasts is None or not self._can_wait(strategy):
            return Result(finish())
        forecasts = decisions.forecasts.mean[: market.calendar.length]
        return Result(Draft(market, ledger, forecasts, finish))

    def market(self, first: int, settings: Settings) -> Market:
        return Market.of(
            self.engine.panel, first, cost_per_asset(settings.cost, self.data.assets),
            yearly_rate("borrowing_spread", settings.borrowing_spread),
            yearly_rate("fee", settings.fee), yearly_rate("short_cost", settings.short_cost),
            self.days_late,
        )  # fmt: skip

    def rival(self, strategy: Strategy, decisions: Decisions) -> Rival | None:
        if not isinstance(strategy, Timing) or decisions.forecasts is None:
            return None
        return Rival(self.engine, self.priced(strategy), decisions.forecasts, self.against)

    def _can_wait(self, strategy: Strategy) -> bool:
        """Whether the rest of the record runs no user's code, holds little and cannot fail."""
        return (
            isinstance(strategy, Timing)
            and is_plain(strategy, Timing)
            and self.against is None
            and len(self.data.assets) == 1
            and all(map(self.engine.trusts, (strategy.signal, strategy.allocation)))
            and (isinstance(strategy.variance, str) or self.engine.trusts(strategy.variance))
            and self.settings.benchmark is None
            and not self.days_late
        )

    def _record(
        self,
        strategy: Strategy,
        decisions: Decisions,
        market: Market,
        ledger: Ledger,
        settings: Settings,
        name: str | None,
    ) -> Record:
        data, first, stop = self.data, decisions.first, len(self.engine.panel)
        parts, built_in, _ = self.engine.survey(strategy)
        benchmark, benchmark_name = self._benchmark_of(decisions, market)
        rival = self.rival(strategy, decisions)
        rival_decisions = None if rival is None else rival.decisions()
        setup = setup_of(
            parts, data, market.calendar, decisions.trace, name, benchmark_name,
            "" if rival is None else rival.name,
            scoring_risk_aversion([strategy], settings.risk_aversion),
        )  # fmt: skip
        fallbacks = decisions.all_fallbacks()
        ended = cautions_on(data.panel, decisions.trace.read, stop)
        if self.ending is not None:
            ended.insert(0, self.ending.cut_short(data.panel))
        if ended:
            setup = replace(setup, cautions=(*ended, *setup.cautions))
        # Reruns wait until they are first needed, by when the user may have changed the strategy.
        reruns = setup.read or market.days is not None
        kept = fresh(strategy) if reruns and not built_in else strategy
        effects = NO_DAY_EFFECTS
        if market.days is not None:
            period, aversion = data.calendar.period, setup.risk_aversion
            same = replace(
                settings, start=period(first), end=period(stop - 1), risk_aversion=aversion
            )
            effects = Later(partial(day_effects, partial(record_of, kept), data, same))
        return Record(
            setup,
            market,
            ledger,
            benchmark,
            None if rival_decisions is None else Ledger.of(rival_decisions.weights, market),
            None if rival is None else rival.predictions(),
            {row - first: why for row, why in fallbacks.items() if first <= row < stop},
            {label: values[first:stop] for label, values in data.labels.items()},
            upcoming(data, stop, parts, decisions, fallbacks.get(stop), self.ending),
            Later(partial(_suspect_columns, kept, data, settings, first, setup.read or ())),
            Later(partial(data.inflation_in, market.calendar)),
            effects,
        )

    def _benchmark_of(self, decisions: Decisions, market: Market) -> tuple[Ledger, str]:
        if self.series is not None:
            return self.series.ledger(market, decisions.first), self._benchmark_name
        if self.benchmark is not None:
            weights, name = self._benchmark_weights[decisions.first], self._benchmark_name
        elif decisions.forecasts is not None and decisions.forecasts.portfolio is not None:
            weights, name = decisions.forecasts.portfolio, "the untimed portfolio"
        else:
            weights = _EQUAL_WEIGHTS.weight_path(self.engine.complete, decisions.first)
            name = "buy-and-hold" if weights.shape[1] == 1 else "equal weights"
        return Ledger.of(weights, market.for_benchmark()), name


def record_of(strategy: Strategy, data: Dataset, settings: Settings) -> Record:
    line_up = LineUp(data, settings)
    (decisions,) = line_up.decide([strategy])
    return line_up.result(strategy, decisions, settings).record


def _suspect_columns(
    strategy: Strategy, data: Dataset, settings: Settings, first: int, read: Sequence[str]
) -> SuspectColumns:
    """Screen the columns that a run read, and run it again with the suspects a period later."""
    found = findings(data.panel, read)
    failing = {name: finding.correlation for name, finding in found.items() if finding.suspect}
    late = [name for name in failing if name not in data.released]
    if not late or not set(late) <= set(data.lags):
        return SuspectColumns(failing)
    delayed, period = data.delay(*late, months=data.calendar.months), data.calendar.period
    # The delay may put off the first month in which the strategy is ready.
    for start in (first, first + 1):
        with suppress(BacktestError):
            record = record_of(strategy, delayed, replace(settings, start=period(start)))
            return SuspectColumns(failing, what_is_left(record))
    return SuspectColumns(failing)
