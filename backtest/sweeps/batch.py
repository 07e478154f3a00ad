"""Many variants of a strategy on one asset, a block at a time and with no object for each."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from backtest.arrays import Flags, Floats, Ints
from backtest.data.derive import changed
from backtest.engine.decisions import Decisions
from backtest.engine.line_up import LineUp
from backtest.engine.settings import Settings, cost_per_asset, scoring_risk_aversion, yearly_rate
from backtest.errors import BacktestError
from backtest.plugins.base import Strategy
from backtest.scores.blocks import Block, Terms, block_size, one_by_one
from backtest.scores.record import Record
from backtest.scores.table import Score
from backtest.scores.tracks import Tracks
from backtest.statistics.timing_test import TimingTest
from backtest.sweeps.fills import Fill, Fills, repeating, rule_batch
from backtest.sweeps.grid import LEDGER_SETTINGS, Grid, Level


@dataclass(frozen=True, eq=False)
class BatchScorer:
    """The decisions and the market that a stretch of variants has in common.

    With ``by_rule`` they differ in their rule's settings, and otherwise only in the run's.
    """

    grid: Grid
    strategy: Strategy
    line_up: LineUp
    decisions: Decisions
    settings: Settings
    scores: Sequence[Score]
    by_rule: bool

    def score(self, variants: Ints, found: Floats, kept: Flags) -> tuple[Flags, dict[int, Floats]]:
        """Fill ``found``. Returns which variants are done, and the bets of those kept."""
        done: Any = np.zeros(len(variants), bool)
        bets: dict[int, Floats] = {}
        # On the terms that every variant shares, and free of those that are swept.
        free: Any = {axis.path[0]: 0.0 for axis in self.grid.at(Level.LEDGER)}
        shared = replace(self.settings, **free)
        record = self.line_up.result(self.strategy, self.decisions, shared).record
        rule = rule_batch(self.strategy, self.grid, variants) if self.by_rule else None
        fills = self._fills(rule, record)
        if fills is None or np.isnan(record.market.returns).any():
            return done, bets
        terms = Terms(*(self._ledger_setting(name, variants, rule) for name in LEDGER_SETTINGS))
        done = ~np.isnan(terms).any(axis=0) & (True if rule is None else rule.valid)
        # The forecast's own scores are the same for every rule and cost.
        single, own = Tracks(record), []
        for column, one in enumerate(self.scores):
            if one.needs == "forecast":
                found[:, column] = one.of(single)
            else:
                own.append((column, one))
        for rows, tracks in self._tracks(record, terms, np.flatnonzero(done), *fills):
            values = np.empty((len(self.scores), len(rows)))
            values[:] = found[rows[0], :, None]
            for column, one in own:
                values[column] = one.of(tracks)
            found[rows] = values.T
            if (wanted := np.flatnonzero(kept[rows] & tracks.own.survived)).size:
                weights = tracks.own.weights.reshape(len(rows), -1, 1)[wanted]
                tests = TimingTest.of(weights, tracks.excess_while_held)
                tested = ~np.isnan(tests.guarded_t)
                names = variants[rows[wanted[tested]]].tolist()
                bets.update(zip(names, tests.earned[tested], strict=True))
        return done, bets

    def agrees_with(self, variant: int, own: Record) -> bool:
        """Whether the batch gives a variant the weights and risk aversion of its ``own`` run."""
        rule = rule_batch(self.strategy, self.grid, np.array([variant]))
        fills = self._fills(rule, own)
        if fills is None or not rule.valid[0]:
            return True
        batched = np.empty((1, own.market.calendar.length))
        fills[0](np.zeros(1, np.int64), batched)
        (aversion,) = self._ledger_setting("risk_aversion", np.array([variant]), rule)
        differs = changed(own.ledger.weights[:, 0], batched[0], 100.0).any()
        return not differs and not abs(aversion - own.setup.risk_aversion) > 0

    def _tracks(
        self, record: Record, terms: Terms, chosen: Ints, own: Fill, rival: Fill
    ) -> Iterator[tuple[Ints, Tracks]]:
        size = block_size(record.market.calendar.length)
        for begin in range(0, len(chosen), size):
            rows = chosen[begin : begin + size]
            block = Block(
                record,
                Terms(*(values[rows] for values in terms)),
                lambda weights, rows=rows: own(rows, weights),  # type: ignore[misc]
                lambda weights, rows=rows: rival(rows, weights),  # type: ignore[misc]
                self.scores,
            )
            if record.market.days_late:
                yield from zip(rows[:, None], one_by_one(block), strict=True)
            else:
                yield rows, block

    def _fills(self, rule: Any, record: Record) -> tuple[Fill, Fill] | None:
        """What writes the variants' weights, and those of their rule fed the rival."""
        if not self.by_rule:
            return repeating(self.decisions, record)
        needs_rival = any(score.needs == "rival" for score in self.scores)
        return rule and Fills(self.line_up, self.strategy, self.decisions).of(rule, needs_rival)

    def _ledger_setting(self, name: str, variants: Ints, rule: Any) -> Floats:
        """Each variant's value; NaN where a run would refuse it, or it is no plain number."""
        axis = next((axis for axis in self.grid.at(Level.LEDGER) if axis.path == (name,)), None)
        if axis is None and name == "risk_aversion" and self.settings.risk_aversion is None:
            # Each investor scores with their rule's own.
            if (own := getattr(rule, "risk_aversion", None)) is not None:
                return np.asarray(np.broadcast_to(own, len(variants)), float)
            swept = self.grid.at(Level.RULE) if self.by_rule else []
            axis = next((one for one in swept if one.path[-1] == name), None)
        if axis is None:
            return np.full(len(variants), self._checked(name, getattr(self.settings, name)))
        if axis.numbers is None or axis.numbers.ndim > 1:
            return np.full(len(variants), np.nan)
        values: Floats = axis.numbers[self.grid.position(axis, variants)].astype(float)
        # What is allowed is a range, so every value passes if the lowest and highest do.
        ends = [self._checked(name, float(end)) for end in (values.min(), values.max())]
        if not np.isnan(ends).any():
            return values
        distinct, places = np.unique(values, return_inverse=True)
        return np.array([self._checked(name, value) for value in distinct.tolist()])[places]

    def _checked(self, name: str, value: Any) -> float:
        try:
            if name == "risk_aversion":
                return scoring_risk_aversion([self.strategy], value)
            if name != "cost":
                return yearly_rate(name, value)
            return float(cost_per_asset(value, self.line_up.data.assets)[0])
        except BacktestError:
            return np.nan
