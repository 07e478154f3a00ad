"""Many variants of one rule on one asset, a block at a time and with no object for each."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from backtest.arrays import Flags, Floats, Ints
from backtest.data.dataset import Dataset
from backtest.engine.decisions import Decisions
from backtest.engine.line_up import Backtest
from backtest.engine.settings import checked_spread, cost_per_asset, scoring_risk_aversion
from backtest.errors import BacktestError
from backtest.plugins.forecast import ForecastPath
from backtest.plugins.paths import RuleBatch, offers_path
from backtest.plugins.timing import Timing
from backtest.sweeps import blocks
from backtest.sweeps.blocks import Block, Terms
from backtest.sweeps.grid import LEDGER_SETTINGS, Grid, Level

# The same for every rule and cost, so they are taken from one ordinary run.
_OF_THE_FORECAST = (
    "periods", "r2_oos", "r2_oos_own_sample", "clark_west", "clark_west_p", "hm_up", "hm_down",
    "hm_p",
)  # fmt: skip
BATCHED_SCORES = (*blocks.SCORES, *_OF_THE_FORECAST)
# A block's arrays should stay in the processor's cache.
_BLOCK_CELLS = 131_072


def takes_batch(strategy: object, grid: Grid, data: Dataset) -> bool:
    if type(strategy) is not Timing or len(data.assets) > 1:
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
    backtest: Backtest
    decisions: Decisions
    settings: Mapping[str, Any]
    metrics: Sequence[str]

    def score(self, variants: Ints, scores: Floats, kept: Flags) -> tuple[Flags, dict[int, Floats]]:
        """Fill ``scores``. Returns which variants are done, and the net returns of those kept."""
        done = np.zeros(len(variants), bool)
        returns: dict[int, Floats] = {}
        rule = _rule_batch(self.strategy, self.grid, variants)
        inputs = self._inputs(self.decisions.forecasts)
        rival = self._rival_inputs() if "cer_gain" in self.metrics else inputs
        if rule is None or inputs is None or rival is None:
            return done, returns
        result = self.backtest.result(self.strategy, self.decisions, cost=0.0, risk_aversion=0.0)
        market = result.record.market
        if np.isnan(market.returns).any():
            return done, returns
        terms = Terms(*(self._ledger_setting(name, variants) for name in LEDGER_SETTINGS))
        chosen = np.flatnonzero(rule.valid & ~np.isnan(terms).any(axis=0))
        summary = result.summary() if set(self.metrics) & set(_OF_THE_FORECAST) else None
        size = max(_BLOCK_CELLS // market.calendar.length, 1)
        for begin in range(0, len(chosen), size):
            rows = chosen[begin : begin + size]
            block = Block(
                market,
                Terms(*(values[rows] for values in terms)),
                own=lambda weights: rule.fill(rows, inputs, weights),  # noqa: B023
                rival=lambda weights: rule.fill(rows, rival, weights),  # noqa: B023
                passive=lambda weights: np.copyto(weights, result.record.passive.weights.T),
            )
            for column, name in enumerate(self.metrics):
                shared = summary is not None and name in _OF_THE_FORECAST
                scores[rows, column] = summary[name] if shared else block.score(name)  # type: ignore[index]
            done[rows] = block.complete(self.metrics)
            for i in np.flatnonzero(kept[rows] & ~block.own.ruined).tolist():
                returns[int(variants[rows[i]])] = block.own.net[i].copy()
        return done, returns

    def _inputs(self, forecasts: ForecastPath | None) -> ForecastPath | None:
        """What the rule gets in each period earned, if that is one plain asset's from the start."""
        if forecasts is None or forecasts.portfolio is not None:
            return None
        engine, first = self.backtest.engine, self.decisions.first
        inputs = engine.rule_inputs(self.strategy, forecasts).values.rows(first, len(engine.panel))
        whole = inputs.first == first and inputs.stop == len(engine.panel)
        return inputs if whole else None

    def _rival_inputs(self) -> ForecastPath | None:
        rival = self.backtest.rival(self.strategy, self.decisions)
        assert rival is not None
        forecasts = rival.forecasts().values
        if forecasts.variance is None and self.strategy.variance == "forecast":
            return None
        return self._inputs(forecasts)

    def _ledger_setting(self, name: str, variants: Ints) -> Floats:
        """Each variant's value; NaN where a run would refuse it, or it is no plain number."""
        axis = next((axis for axis in self.grid.at(Level.LEDGER) if axis.path == (name,)), None)
        if axis is None:
            return np.full(len(variants), self._checked(name, self.settings[name]))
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
                return scoring_risk_aversion([], value)
            if name == "borrowing_spread":
                return checked_spread(value)
            return float(cost_per_asset(value, self.backtest.data.assets)[0])
        except BacktestError:
            return np.nan
