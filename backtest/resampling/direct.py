"""Draws of a ``Timing`` of built-ins on one asset, with no engine and no record for each.

Every draw asks the same plugins for their whole paths. A block of draws is then scored at once.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from backtest.arrays import Flags, Floats, lean_kernel
from backtest.data.panel import Panel
from backtest.engine.line_up import LineUp
from backtest.errors import BacktestError
from backtest.plugins.authorship import is_plain
from backtest.plugins.baselines import ConstantWeights, HistoricalMean
from backtest.plugins.forecast import ForecastPath, ready_part
from backtest.plugins.history import History
from backtest.plugins.pairs import targets
from backtest.plugins.timing import Timing, target_of
from backtest.scores.blocks import Block, Terms
from backtest.scores.record import Record
from backtest.scores.table import Score, is_built_in_score
from backtest.statistics.accuracy import Losses

OF_FORECASTS: tuple[str, ...] = ("r2_oos", "clark_west", "diebold_mariano", "mse_f", "enc_new")


@dataclass(frozen=True)
class Direct:
    """The plugins are ``asked`` from one row, and scored from the ``first``.

    ``rival`` is None where a running mean can stand for it.
    """

    strategy: Any
    rival: Any
    real: Record
    scores: Sequence[Score]
    asked: int
    first: int
    trades: bool

    @classmethod
    def of(
        cls, strategy: Any, line_up: LineUp, real: Record, scores: Sequence[Score]
    ) -> Direct | None:
        """None if the strategy, its settings or a score needs the engine."""
        made, engine, rival = real.predictions, line_up.engine, line_up.against
        if made is None or made.portfolio is not None or len(real.market.assets) > 1:
            return None
        first = len(engine.panel) - real.market.calendar.length
        if not is_plain(strategy, Timing) or first < made.horizon:
            return None
        others = [score for score in scores if score.name not in OF_FORECASTS]
        if any(one.needs == "forecast" or not is_built_in_score(one) for one in others):
            return None
        parts = [strategy.signal, rival]
        if others:
            if line_up.benchmark is not None and type(line_up.benchmark) is not ConstantWeights:
                return None
            parts += [strategy.allocation, strategy.variance]
            if rival is None and strategy.variance == "forecast":
                rival = HistoricalMean(target=target_of(strategy.signal)[0], horizon=made.horizon)
        if not all(part in (None, "forecast") or engine.trusts(part) for part in parts):
            return None
        asked = line_up.span.first
        return cls(line_up.priced(strategy), rival, real, scores, asked, first, bool(others))

    def score(self, panels: Iterable[Panel], found: Floats) -> Flags:
        """Fill a row of ``found`` for each panel. Returns those that need the engine after all."""
        market, horizon = self.real.market, target_of(self.strategy.signal)[1]
        count, periods = len(found), market.calendar.length
        errors = np.zeros((2, count, periods - horizon + 1))
        traded = np.zeros((3, count, periods if self.trades else 0))
        done = np.zeros(count, bool)
        for draw, panel in enumerate(panels):
            with suppress(BacktestError):
                done[draw] = self._draw(History.of(panel), errors[:, draw], traded[:, draw])
        done &= np.isfinite(errors.sum(axis=(0, 2)) + traded.sum(axis=(0, 2)))
        own, rival, returns = traded
        shared = market.cost[0], market.borrowing_spread, market.short_cost, market.fee
        block = Block(
            self.real,
            Terms(*(np.full(count, one) for one in (*shared, self.real.setup.risk_aversion))),
            lambda weights: np.copyto(weights, own),
            lambda weights: np.copyto(weights, rival),
            self.scores,
            returns,
            Losses(*errors),
        )
        for column, score in enumerate(self.scores):
            found[:, column] = score.of(block)
        return ~done

    def _draw(self, history: History, errors: Floats, traded: Floats) -> bool:
        """Fill in both forecasts' errors; then both weights, and the returns."""
        strategy, first = self.strategy, self.first
        target, horizon = target_of(strategy.signal)
        own = ready_part(strategy.signal.forecast_path(history, self.asked))
        actual = targets(history, target, horizon)[:, 0]
        if self.rival is None:
            rival = ForecastPath(first, np.empty(len(history) + 1 - first))
            _running_mean(actual, first - horizon, rival.mean)
        else:
            rival = ready_part(self.rival.forecast_path(history, first))
        if own.first > first or rival.first > first or rival.portfolio is not None:
            return False
        count = errors.shape[1]
        np.subtract(actual[first:], own.mean[first - own.first :][:count], errors[0])
        np.subtract(actual[first:], rival.mean[:count], errors[1])
        return not self.trades or self._trade(history, own, rival, traded)

    def _trade(
        self, history: History, own: ForecastPath, rival: ForecastPath, traded: Floats
    ) -> bool:
        strategy, first, estimates = self.strategy, self.first, None
        if strategy.needs_variance and strategy.variance != "forecast":
            estimates = strategy.variance.variance_path(history, own.first)
        for path, weights in zip((own, rival), traded, strict=False):
            estimate = None if estimates is None else estimates[path.first - own.first :]
            inputs = strategy.path_inputs(path, estimate, history)
            if inputs.first != first:
                return False
            weights[:] = strategy.allocation.weight_path(inputs, history).ravel()[:-1]
        traded[2] = history.returns[first:]
        return True


@lean_kernel
def _running_mean(values: Floats, first: int, means: Floats) -> None:
    """Up to each row from ``first``. Asking ``HistoricalMean`` would double a draw's time."""
    total = 0.0
    for row in range(len(values)):
        total += values[row]
        if row >= first:
            means[row - first] = total / (row + 1)
