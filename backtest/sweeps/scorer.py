"""Scoring any set of a sweep's variants, with as little repeated work as their order allows."""

from __future__ import annotations

import copy
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from backtest.arrays import Floats, Ints
from backtest.engine.decisions import Decisions
from backtest.engine.line_up import LineUp
from backtest.engine.settings import Settings
from backtest.errors import BacktestError, PluginError
from backtest.plugins.authorship import is_built_in, plugins_in
from backtest.plugins.base import Strategy, describe
from backtest.plugins.pricing import asking
from backtest.results.result import Result
from backtest.scores.table import Score
from backtest.scores.tracks import Tracks
from backtest.sweeps.batch import BatchScorer
from backtest.sweeps.grid import Level
from backtest.sweeps.variants import Variants

Metric = Score | Callable[[Result], float]
# An engine keeps every forecast and variance that it has computed, so it is renewed now and then.
_INPUTS_PER_ENGINE = 256
_FEWEST_IN_BATCH = 4


@dataclass(frozen=True, eq=False)
class Scored:
    """A row of ``scores`` for each of ``variants``; ``errors`` and ``bets`` for some.

    ``bets`` holds what the bets of a variant's timing test earned in each period.
    """

    variants: Ints
    scores: Floats
    errors: dict[int, str] = field(default_factory=dict)
    bets: dict[int, Floats] = field(default_factory=dict)


class Scorer:
    """``kept`` lists the variants whose bets are wanted as well."""

    def __init__(self, variants: Variants, metrics: Mapping[str, Metric], kept: Ints) -> None:
        self.variants, self.metrics, self.kept = variants, metrics, kept
        self.firsts, self.ending = variants.first_rows(), variants.ending()
        self._forget()

    def _forget(self) -> None:
        self._line_up: tuple[int, LineUp] | None = None
        self._decided: tuple[int, Strategy, Decisions] | None = None
        self._inputs: set[tuple[int, ...]] = set()

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if not name.startswith("_")}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._forget()

    def check_settings(self) -> None:
        """Refuse now what would fail every variant: a bad benchmark, rival or fixed cost."""
        swept: Any = {axis.path[0]: 0.0 for axis in self.variants.grid.at(Level.LEDGER)}
        line_up = self.line_up(0)
        line_up.market(line_up.span.first, replace(self.variants.settings, **swept))

    def batch_level(self, variant: int) -> Level | None:
        """The level on which the variants of a batch around this one agree, if there is one."""
        variants, grid = self.variants, self.variants.grid
        if len(variants.data.assets) > 1 or not self._all_scores:
            return None
        enough = grid.at(Level.RULE) and grid.stretch(Level.STRATEGY) >= _FEWEST_IN_BATCH
        if enough and variants.batch_base(variant) is not None:
            return Level.STRATEGY
        return Level.RULE if grid.stretch(Level.RULE) >= _FEWEST_IN_BATCH else None

    @property
    def _all_scores(self) -> bool:
        return all(isinstance(metric, Score) for metric in self.metrics.values())

    def score(self, variants: Ints) -> Scored:
        """``variants`` are in rising order. One that fails gets NaN and a message."""
        scored = Scored(variants, np.full((len(variants), len(self.metrics)), np.nan))
        kept = np.isin(variants, self.kept)
        begin = 0
        while begin < len(variants):
            first = int(variants[begin])
            level = self.batch_level(first)
            size = self.variants.grid.stretch(level or Level.STRATEGY)
            rows = slice(begin, int(variants.searchsorted(first - first % size + size)))
            done = np.zeros(rows.stop - begin, bool)
            if level and (batch := self._batch(first, int(variants[rows.stop - 1]), level)):
                # Whatever stops a batch stops its variants one by one below, with a message.
                with suppress(BacktestError):
                    done, bets = batch.score(variants[rows], scored.scores[rows], kept[rows])
                    scored.bets.update(bets)
            for row in (begin + np.flatnonzero(~done)).tolist():
                self._score_one(scored, row, keep=bool(kept[row]))
            begin = rows.stop
        return scored

    def result(self, variant: int) -> Result:
        line_up = self.line_up(variant)
        strategy, decisions = self._decisions(variant, line_up)
        settings = self.settings(variant)
        if self.variants.grid.at(Level.LEDGER) and _follows_terms(strategy):
            # Its decisions follow the terms, so variants cannot share them.
            line_up = copy.copy(line_up)
            line_up.settings = settings
            decisions = line_up.join(strategy, line_up.span)
        return line_up.result(strategy, decisions, settings.scoring([strategy]))

    def measure(self, result: Result) -> list[float]:
        tracks = Tracks(result.record)
        return [
            float(metric.of(tracks) if isinstance(metric, Score) else metric(result))
            for metric in self.metrics.values()
        ]

    def settings(self, variant: int) -> Settings:
        """The settings with which ``run`` gives this variant's row."""
        variants = self.variants
        settings = replace(variants.run_settings(variant), ending=self.ending)
        if settings.start is None:
            first = self.firsts[variant // variants.grid.stretch(Level.SPAN)]
            settings = replace(settings, start=variants.data.calendar.period(first))
        return settings

    def line_up(self, variant: int) -> LineUp:
        grid = self.variants.grid
        span = variant // grid.stretch(Level.SPAN)
        self._inputs.add(
            tuple(
                grid.position(axis, variant)
                for axis in grid.at(Level.SIGNAL, Level.STRATEGY)
                if axis.role[:1] != ("allocation",)
            )
        )
        worn = len(self._inputs) > max(_INPUTS_PER_ENGINE // len(self.variants.data.assets), 4)
        if self._line_up is None or self._line_up[0] != span or worn:
            line_up = LineUp(self.variants.data, self.settings(variant))
            line_up.decide([])
            self._line_up = span, line_up
            self._inputs.clear()
        return self._line_up[1]

    def _decisions(self, variant: int, line_up: LineUp) -> tuple[Strategy, Decisions]:
        group = variant // self.variants.grid.stretch(Level.RULE)
        if self._decided is None or self._decided[0] != group:
            strategy = self.variants.strategy(variant)
            self._decided = group, strategy, line_up.join(strategy, line_up.span)
        return self._decided[1:]

    def _score_one(self, scored: Scored, row: int, *, keep: bool) -> None:
        variant = int(scored.variants[row])
        try:
            result = self.result(variant)
            scored.scores[row] = self.measure(result)
        except Exception as error:
            scored.scores[row] = np.nan
            kind = "" if isinstance(error, BacktestError) else f"{type(error).__name__}: "
            scored.errors[variant] = f"{kind}{error}"
            return
        if keep and not np.isnan((test := Tracks(result.record).timing).guarded_t):
            scored.bets[variant] = test.earned

    def _batch(self, first: int, last: int, level: Level) -> BatchScorer | None:
        line_up, grid = self.line_up(first), self.variants.grid
        scores = [metric for metric in self.metrics.values() if isinstance(metric, Score)]
        if level is Level.RULE:
            # A variant that fails here fails again by itself, where its message is kept.
            with suppress(Exception):
                own, decisions = self._decisions(first, line_up)
                if not _follows_terms(own):
                    return BatchScorer(
                        grid, own, line_up, decisions, self.settings(first), scores, False
                    )
            return None
        strategy = self.variants.batch_base(first)
        assert strategy is not None
        try:
            decisions = line_up.join(strategy, line_up.span)
            batch = BatchScorer(
                grid, strategy, line_up, decisions, self.settings(first), scores, True
            )
            # A user's batch sees every forecast at once, so it must match runs that were checked.
            checked = [] if is_built_in(strategy.allocation) else [first, (first + last) // 2, last]
            differing = [
                variant
                for variant in checked
                if not batch.agrees_with(variant, self.result(variant).record)
            ]
        except BacktestError:
            return None
        if differing:
            raise PluginError(
                f"{describe(self.variants.strategy(differing[0]))} has other weights in its "
                "rule's batch than in a run of its own."
            )
        return batch


def _follows_terms(strategy: Strategy) -> bool:
    return any(asking(plugins_in(strategy), flag) for flag in ("wants_cost", "wants_aversion"))
