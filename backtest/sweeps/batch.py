"""Many variants of one rule on one asset, a block at a time and with no object for each."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from backtest.arrays import Flags, Floats, Ints
from backtest.data.dataset import Dataset
from backtest.data.derive import changed
from backtest.engine.decisions import Decisions
from backtest.engine.line_up import LineUp
from backtest.engine.settings import Settings, cost_per_asset, scoring_risk_aversion, yearly_rate
from backtest.errors import BacktestError
from backtest.plugins.authorship import is_plain
from backtest.plugins.forecast import ForecastPath
from backtest.plugins.paths import RuleBatch, offers_path
from backtest.plugins.timing import Timing
from backtest.scores.record import Record
from backtest.scores.table import Score
from backtest.scores.tracks import Tracks
from backtest.statistics.timing_test import TimingTest
from backtest.sweeps.blocks import Block, Terms
from backtest.sweeps.grid import LEDGER_SETTINGS, Grid, Level

# A block's arrays should stay in the processor's cache.
_BLOCK_CELLS = 131_072


def takes_batch(strategy: object, grid: Grid, data: Dataset) -> bool:
    if not (isinstance(strategy, Timing) and is_plain(strategy, Timing)) or len(data.assets) > 1:
        return False
    return _rule_batch(strategy, grid, np.zeros(1, np.int64)) is not None


def _rule_batch(strategy: Timing, grid: Grid, variants: Ints) -> RuleBatch | None:
    rule: Any = strategy.allocation
    if not (hasattr(rule, "batch") and offers_path(rule)):
        return None
    swept = {
        axis.path[-1]: np.asarray(axis.numbers)[grid.position(axis, variants)]
        for axis in grid.at(Level.RULE)
    }
    batch: RuleBatch | None = rule.batch(swept, len(variants))
    return batch


@dataclass(frozen=True, eq=False)
class Batch:
    """The forecasts and the market that a stretch of variants has in common."""

    grid: Grid
    strategy: Timing
    line_up: LineUp
    decisions: Decisions
    settings: Settings
    scores: Sequence[Score]

    def score(self, variants: Ints, found: Floats, kept: Flags) -> tuple[Flags, dict[int, Floats]]:
        """Fill ``found``. Returns which variants are done, and the bets of those kept."""
        done = np.zeros(len(variants), bool)
        bets: dict[int, Floats] = {}
        by_day = any(score.name == "max_drawdown_daily" for score in self.scores)
        if self.line_up.days_late or (by_day and self.line_up.data.days is not None):
            return done, bets
        rule = _rule_batch(self.strategy, self.grid, variants)
        inputs = self._inputs(self.decisions.forecasts)
        needs_rival = any(score.needs == "rival" for score in self.scores)
        rival = self._rival_inputs() if needs_rival else inputs
        if rule is None or inputs is None or rival is None:
            return done, bets
        record = self.line_up.result(self.strategy, self.decisions, Settings()).record
        if np.isnan(record.market.returns).any():
            return done, bets
        terms = Terms(*(self._ledger_setting(name, variants) for name in LEDGER_SETTINGS))
        chosen = np.flatnonzero(rule.valid & ~np.isnan(terms).any(axis=0))
        # The forecast's own scores are the same for every rule and cost.
        single = Tracks(record)
        shared = {one.name: one.of(single) for one in self.scores if one.needs == "forecast"}
        size = max(_BLOCK_CELLS // record.market.calendar.length, 1)
        for begin in range(0, len(chosen), size):
            rows = chosen[begin : begin + size]
            fills = (partial(rule.fill, rows, forecasts) for forecasts in (inputs, rival))
            block = Block(record, Terms(*(values[rows] for values in terms)), *fills)
            for column, one in enumerate(self.scores):
                found[rows, column] = shared[one.name] if one.name in shared else one.of(block)
            done[rows] = True
            for i in np.flatnonzero(kept[rows] & block.own.survived).tolist():
                test = TimingTest.of(block.own.weights[i], block.excess)
                if not np.isnan(test.guarded_t):
                    bets[int(variants[rows[i]])] = test.earned
        return done, bets

    def agrees_with(self, variant: int, own: Record) -> bool:
        """Whether the batch gives a variant the weights and risk aversion of its ``own`` run."""
        rule = _rule_batch(self.strategy, self.grid, np.array([variant]))
        inputs = self._inputs(self.decisions.forecasts)
        if rule is None or inputs is None or not rule.valid[0]:
            return True
        batched = np.empty((1, len(inputs)))
        rule.fill(np.zeros(1, np.int64), inputs, batched)
        (aversion,) = self._ledger_setting("risk_aversion", np.array([variant]))
        differs = changed(own.ledger.weights[:, 0], batched[0], 100.0).any()
        return not differs and not abs(aversion - own.setup.risk_aversion) > 0

    def _inputs(self, forecasts: ForecastPath | None) -> ForecastPath | None:
        """What the rule gets in each period earned, if that is one plain asset's from the start."""
        if forecasts is None or forecasts.portfolio is not None:
            return None
        engine, first = self.line_up.engine, self.decisions.first
        inputs = engine.rule_inputs(self.strategy, forecasts).values.rows(first, len(engine.panel))
        whole = inputs.first == first and inputs.stop == len(engine.panel)
        return inputs if whole else None

    def _rival_inputs(self) -> ForecastPath | None:
        rival = self.line_up.rival(self.strategy, self.decisions)
        assert rival is not None
        forecasts = rival.forecasts.values
        if forecasts.variance is None and self.strategy.variance == "forecast":
            return None
        return self._inputs(forecasts)

    def _ledger_setting(self, name: str, variants: Ints) -> Floats:
        """Each variant's value; NaN where a run would refuse it, or it is no plain number."""
        axis = next((axis for axis in self.grid.at(Level.LEDGER) if axis.path == (name,)), None)
        if axis is None and name == "risk_aversion" and self.settings.risk_aversion is None:
            # Each investor scores with their rule's own.
            axis = next((one for one in self.grid.at(Level.RULE) if one.path[-1] == name), None)
        if axis is None:
            return np.full(len(variants), self._checked(name, getattr(self.settings, name)))
        if axis.numbers is None or axis.numbers.ndim > 1:
            return np.full(len(variants), np.nan)
        values: Floats = axis.numbers[self.grid.position(axis, variants)]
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
