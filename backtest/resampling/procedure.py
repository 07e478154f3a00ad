"""The part of a backtest that ``bootstrap`` repeats: from the first fit to the scores."""

from __future__ import annotations

import copy
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from backtest.arrays import Floats, lean_kernel
from backtest.data.panel import Panel
from backtest.engine.decisions import Engine
from backtest.engine.line_up import Backtest
from backtest.errors import BacktestError, SettingsError, require, unknown_name
from backtest.inference.contributions import Criterion, contributions, losses_of
from backtest.inference.forecasts import STATISTICS
from backtest.plugins.base import Strategy
from backtest.plugins.history import History
from backtest.plugins.pairs import targets
from backtest.plugins.paths import offers_path
from backtest.plugins.timing import Timing, target_of
from backtest.resampling.null import NullMarket
from backtest.scores.record import Record
from backtest.statistics.accuracy import Losses

_LEADS: dict[str, Criterion] = {
    "cer_gain": "cer_gain",
    "cer_vs_benchmark": "cer",
    "sharpe_vs_benchmark": "sharpe",
}
METRICS = (*STATISTICS, *_LEADS)


@dataclass(frozen=True)
class Procedure:
    """``settings`` are those of ``Backtest.result``."""

    strategy: Strategy
    backtest: Backtest
    settings: Mapping[str, Any]
    metrics: Sequence[str]
    first_forecast: int | None = None
    """Set if the metrics can be had without trading."""

    def measuring(self, record: Record, asked: str | Sequence[str] | None) -> Procedure:
        applies = dict(zip(METRICS, np.isfinite(self.measure(record)), strict=True))
        metrics = [name for name in METRICS if applies[name]]
        if asked is not None:
            metrics = list(dict.fromkeys([asked] if isinstance(asked, str) else asked))
        for name in metrics:
            if name not in applies:
                raise SettingsError(unknown_name("metric", name, METRICS))
            require(applies[name], f"{record.setup.name} has no {name} to test.")
        require(metrics, f"{record.setup.name} has no score to test: it is ruined, or too short.")
        first = self._first_of_plain_forecasts(record) if set(metrics) <= set(STATISTICS) else None
        return replace(self, metrics=metrics, first_forecast=first)

    def _first_of_plain_forecasts(self, record: Record) -> int | None:
        """The first row of a built-in's forecasts of one asset against the historical mean."""
        if type(self.strategy) is not Timing or self.backtest.against is not None:
            return None
        signal, engine = self.strategy.signal, self.backtest.engine
        first = len(engine.panel) - record.market.calendar.length
        plain = offers_path(signal) and len(record.market.assets) == 1
        if plain and engine.forecasts(signal, first).values.portfolio is None:
            return first if first >= target_of(signal)[1] else None
        return None

    def record(self, panel: Panel) -> Record:
        backtest = copy.copy(self.backtest)
        backtest.engine = Engine(panel)
        (decisions,) = backtest.decide([self.strategy])
        return backtest.result(self.strategy, decisions, **self.settings).record

    def measure(self, record: Record) -> list[float]:
        found = dict.fromkeys(self.metrics, np.nan)
        if record.predictions is not None:
            losses, horizon = losses_of(record.predictions), record.predictions.horizon
            found |= {name: STATISTICS[name](losses, horizon) for name in found.keys() & STATISTICS}
        for name in found.keys() & _LEADS:
            found[name] = float(contributions(record, _LEADS[name])[1].mean())
        return list(found.values())

    def rerun(self, market: NullMarket, coins: NDArray[np.uint64]) -> tuple[Floats, set[str]]:
        """The metrics of each draw, and the columns that were read."""
        layout = self.backtest.engine.panel.layout
        columns = Watched(layout.columns)
        layout, values = replace(layout, columns=columns), []
        for drawn in market.panels(coins):
            panel = Panel(layout, drawn.table)
            try:
                if self.first_forecast is None:
                    values.append(self.measure(self.record(panel)))
                else:
                    values.append(self._without_trading(panel, self.first_forecast))
            except BacktestError as error:
                error.args = (f"On a simulated history: {error}",)
                raise
        return np.array(values), columns.read

    def _without_trading(self, panel: Panel, first: int) -> list[float]:
        signal: Any = cast(Timing, self.strategy).signal
        history = History(panel.layout, panel.table, len(panel))
        path, (target, horizon) = signal.forecast_path(history, first), target_of(signal)
        if path.first != first:
            return self.measure(self.record(panel))
        actual = targets(history, target, horizon)
        own, rival, gap = squares = np.empty((3, len(actual) - first))
        _against_the_mean(actual, path.mean, first, horizon, squares)
        losses = Losses(own, rival, gap, slice(None))
        return [STATISTICS[name](losses, horizon) for name in self.metrics]


@lean_kernel
def _against_the_mean(
    actual: Floats, forecasts: Floats, first: int, horizon: int, squares: Floats
) -> None:
    """The three rows of ``Losses``. Asking for the historical mean would double a draw's time."""
    total = 0.0
    for row in range(horizon, len(actual)):
        total += actual[row - horizon, 0]
        if row >= first:
            mean, forecast = total / (row - horizon + 1), forecasts[row - first]
            squares[0, row - first] = (actual[row, 0] - forecast) ** 2
            squares[1, row - first] = (actual[row, 0] - mean) ** 2
            squares[2, row - first] = (forecast - mean) ** 2


class Watched(Mapping[str, int]):
    """A panel's columns, noting which are ``read``, since only those need redrawing."""

    def __init__(self, columns: Mapping[str, int]) -> None:
        self._columns = columns
        self.read: set[str] = set()

    def __getitem__(self, name: str) -> int:
        position = self._columns[name]
        self.read.add(name)
        return position

    def __iter__(self) -> Iterator[str]:
        return iter(self._columns)

    def __len__(self) -> int:
        return len(self._columns)
