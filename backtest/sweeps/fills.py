"""Where the weights of a batch come from: a rule's ``batch``, or decisions that all share."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from backtest.arrays import Floats, Ints
from backtest.engine.decisions import Decisions
from backtest.engine.line_up import LineUp
from backtest.plugins.authorship import is_built_in, is_plain
from backtest.plugins.base import Signal
from backtest.plugins.forecast import ForecastPath
from backtest.plugins.history import History
from backtest.plugins.paths import offers_path
from backtest.plugins.timing import Timing
from backtest.scores.record import Record
from backtest.sweeps.grid import Grid, Level
from backtest.sweeps.settings import has_path

Fill = Callable[[Ints, Floats], object]
"""Writes the weights of some variants, a row each and a column per period."""


def rule_batch(strategy: Any, grid: Grid, variants: Ints) -> Any:
    """The batch of a strategy's rule for these variants, or None."""
    if not is_plain(strategy, Timing):
        return None
    rule, axes = strategy.allocation, grid.at(Level.RULE)
    if not (hasattr(rule, "batch") and offers_path(rule)):
        return None
    # A user's batch knows only its own rule's settings, and no wrapper can see through it.
    nested = hasattr(rule, "rule") or any(len(axis.role) > 2 for axis in axes)
    if (nested and not is_built_in(rule)) or not all(has_path(strategy, a.path) for a in axes):
        return None
    swept = {
        ".".join(axis.role[1:]): np.asarray(axis.numbers)[grid.position(axis, variants)]
        for axis in axes
    }
    return rule.batch(swept, len(variants))


def repeating(decisions: Decisions, cheapest: Record) -> tuple[Fill, Fill]:
    """For variants that differ only in the run's terms, and so in no decision.

    A ruined ledger holds nothing, so the record must be of the ``cheapest`` terms.
    """
    rival = cheapest.rival or cheapest.ledger
    own = decisions.weights[: len(rival.net)].T
    return (
        lambda variants, weights: np.copyto(weights, own),
        lambda variants, weights: np.copyto(weights, rival.weights.T),
    )


class Fills(NamedTuple):
    """Feeds a rule's batch with the forecasts behind some ``decisions``, and with their rival."""

    line_up: LineUp
    strategy: Any
    decisions: Decisions

    def of(self, rule: Any, with_rival: bool) -> tuple[Fill, Fill] | None:
        if getattr(rule, "remembers", False) and not self._begins_afresh():
            return None
        own = self._fill(rule, self.decisions.forecasts)
        rival = self._fill(rule, self._rival_forecasts()) if own and with_rival else own
        return (own, rival) if own and rival else None

    def _begins_afresh(self) -> bool:
        """Whether the rule is first asked in the first month, and trades when it answers."""
        line_up, first = self.line_up, self.decisions.first
        signals: list[Signal] = [self.strategy.signal, *filter(None, [line_up.against])]
        on_time = all(line_up.engine.forecasts(one, first).first == first for one in signals)
        return on_time and not line_up.days_late

    def _rival_forecasts(self) -> ForecastPath | None:
        rival = self.line_up.rival(self.strategy, self.decisions)
        assert rival is not None
        forecasts = rival.forecasts.values
        lacks_variance = forecasts.variance is None and self.strategy.variance == "forecast"
        return None if lacks_variance else forecasts

    def _fill(self, rule: Any, forecasts: ForecastPath | None) -> Fill | None:
        """None unless the rule gets one plain asset's forecast in each period earned."""
        if forecasts is None or forecasts.portfolio is not None:
            return None
        engine, first = self.line_up.engine, self.decisions.first
        inputs = engine.rule_inputs(self.strategy, forecasts).values.rows(first, len(engine.panel))
        if inputs.first != first or inputs.stop != len(engine.panel):
            return None
        if hasattr(rule, "prepare"):
            prepared: Fill = rule.prepare(inputs, History.of(engine.panel))
            return prepared
        return lambda variants, weights: rule.fill(variants, inputs, weights)
