"""Scoring any set of a sweep's variants, with as little repeated work as their order allows."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

import numpy as np

from backtest.arrays import Floats, Ints
from backtest.engine.decisions import Decisions
from backtest.engine.line_up import Backtest
from backtest.engine.settings import scoring_risk_aversion
from backtest.errors import BacktestError
from backtest.plugins.base import Strategy
from backtest.results.result import Result
from backtest.scores.table import scores
from backtest.sweeps.batch import BATCHED_SCORES, Batch
from backtest.sweeps.common import Common
from backtest.sweeps.grid import Level
from backtest.sweeps.variants import Variants

Metric = str | Callable[[Result], float]
# An engine keeps every forecast and variance that it has computed, so it is renewed now and then.
_INPUTS_PER_ENGINE = 256
_FEWEST_IN_BATCH = 4


@dataclass(frozen=True, eq=False)
class Scored:
    """A row of ``scores`` for each of ``variants``; ``errors`` and net ``returns`` for some."""

    variants: Ints
    scores: Floats
    errors: dict[int, str] = field(default_factory=dict)
    returns: dict[int, Floats] = field(default_factory=dict)


class Scorer:
    """``kept`` lists the variants whose net returns are wanted as well."""

    def __init__(
        self, variants: Variants, common: Common, metrics: Mapping[str, Metric], kept: Ints
    ) -> None:
        self.variants, self.common, self.metrics, self.kept = variants, common, metrics, kept
        self._forget()

    def _forget(self) -> None:
        self._backtest: tuple[int, Backtest] | None = None
        self._decided: tuple[int, Strategy, Decisions] | None = None
        self._inputs: set[tuple[int, ...]] = set()

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if not name.startswith("_")}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._forget()

    def check_settings(self) -> None:
        """Refuse now what would fail every variant: a bad benchmark, rival or fixed cost."""
        grid = self.variants.grid
        swept = {axis.path[0]: 0.0 for axis in grid.at(Level.LEDGER)}
        fixed = self.variants.settings | swept
        backtest = self.backtest(0)
        backtest.market(backtest.span.first, fixed["cost"], fixed["borrowing_spread"])

    def batches(self, variant: int) -> bool:
        """Whether the variants around this one take the batched route."""
        return (
            self.variants.grid.stretch(Level.STRATEGY) >= _FEWEST_IN_BATCH
            and all(metric in BATCHED_SCORES for metric in self.metrics.values())
            and self.variants.batch_base(variant) is not None
        )

    def score(self, variants: Ints) -> Scored:
        """``variants`` are in rising order. One that fails gets NaN and a message."""
        scored = Scored(variants, np.full((len(variants), len(self.metrics)), np.nan))
        kept = np.isin(variants, self.kept)
        blocks = variants // self.variants.grid.stretch(Level.STRATEGY)
        edges = [0, *(np.flatnonzero(np.diff(blocks)) + 1).tolist(), len(variants)]
        for begin, stop in pairwise(edges):
            done = np.zeros(stop - begin, bool)
            if batch := self._batch(int(variants[begin])):
                # Whatever stops a batch stops its variants one by one below, with a message.
                with suppress(BacktestError):
                    rows = slice(begin, stop)
                    done, returns = batch.score(variants[rows], scored.scores[rows], kept[rows])
                    scored.returns.update(returns)
            for row in (begin + np.flatnonzero(~done)).tolist():
                self._score_one(scored, row, keep=bool(kept[row]))
        return scored

    def result(self, variant: int) -> Result:
        settings = self.settings(variant)
        backtest = self.backtest(variant)
        group = variant // self.variants.grid.stretch(Level.RULE)
        if self._decided is None or self._decided[0] != group:
            strategy = self.variants.strategy(variant)
            self._decided = group, strategy, self._decide(strategy, variant)
        return backtest.result(
            *self._decided[1:],
            cost=settings["cost"],
            borrowing_spread=settings["borrowing_spread"],
            risk_aversion=scoring_risk_aversion([], settings["risk_aversion"]),
        )

    def measure(self, result: Result) -> list[float]:
        found = scores(result.record, slice(None))
        return [
            found.get(metric, np.nan) if isinstance(metric, str) else float(metric(result))
            for metric in self.metrics.values()
        ]

    def settings(self, variant: int) -> dict[str, Any]:
        """The settings with which ``run`` gives this variant's row."""
        variants = self.variants
        settings = variants.run_settings(variant)
        if settings["start"] is None:
            first = self.common.firsts[variant // variants.grid.stretch(Level.SPAN)]
            settings["start"] = variants.data.calendar.period(first)
        if settings["risk_aversion"] is None:
            settings["risk_aversion"] = self.common.risk_aversion
        return settings

    def backtest(self, variant: int) -> Backtest:
        grid = self.variants.grid
        span = variant // grid.stretch(Level.SPAN)
        self._inputs.add(
            tuple(
                grid.position(axis, variant)
                for axis in grid.at(Level.SIGNAL, Level.STRATEGY)
                if axis.path[:1] != ("allocation",)
            )
        )
        worn = len(self._inputs) > max(_INPUTS_PER_ENGINE // len(self.variants.data.assets), 4)
        if self._backtest is None or self._backtest[0] != span or worn:
            stated, start = self.variants.span_settings(variant), self.settings(variant)["start"]
            backtest = Backtest(
                self.variants.data, **stated | {"start": start}, warm_up=stated["start"] is None
            )
            if backtest.benchmark is not None or backtest.against is not None:
                backtest.decide([])
            self._backtest = span, backtest
            self._inputs.clear()
        return self._backtest[1]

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
        if keep and result.record.ledger.net[-1] > -1:
            scored.returns[variant] = result.record.ledger.net

    def _batch(self, variant: int) -> Batch | None:
        if not self.batches(variant):
            return None
        strategy = self.variants.batch_base(variant)
        assert strategy is not None
        try:
            decisions = self._decide(strategy, variant)
        except BacktestError:
            return None
        return Batch(
            self.variants.grid, strategy, self.backtest(variant), decisions,
            self.settings(variant), list(map(str, self.metrics.values())),
        )  # fmt: skip

    def _decide(self, strategy: Strategy, variant: int) -> Decisions:
        backtest = self.backtest(variant)
        decisions = backtest.join(strategy, backtest.span.first)
        backtest.span.require_ready(decisions.first, strategy)
        return decisions
