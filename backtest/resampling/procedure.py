"""The part of a backtest that ``bootstrap`` repeats: from the first fit to the scores."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from backtest.arrays import Floats, lean_kernel
from backtest.data.panel import Panel
from backtest.engine.decisions import Engine
from backtest.engine.line_up import LineUp
from backtest.errors import BacktestError, SettingsError, require, unknown_name
from backtest.plugins.authorship import is_plain
from backtest.plugins.base import Strategy
from backtest.plugins.history import History
from backtest.plugins.pairs import targets
from backtest.plugins.timing import Timing, target_of
from backtest.resampling.null import NullMarket
from backtest.scores.record import Record
from backtest.scores.table import EVERY_SCORE, Score, measure, score_named
from backtest.scores.tracks import Tracks
from backtest.statistics.accuracy import Losses

_OF_FORECASTS = ("r2_oos", "clark_west", "diebold_mariano", "mse_f", "enc_new")
METRICS = (*_OF_FORECASTS, "cer_gain", "cer_vs_benchmark", "sharpe_vs_benchmark")


@dataclass(frozen=True)
class Procedure:
    """``real`` is the record of the strategy on the real data."""

    strategy: Strategy
    line_up: LineUp
    real: Record
    scores: Sequence[Score]
    first_forecast: int | None = None
    """Set if the scores can be had without trading."""

    @classmethod
    def of(
        cls, strategy: Strategy, line_up: LineUp, asked: str | Sequence[str] | None
    ) -> Procedure:
        real = _record(strategy, line_up)
        tracks = Tracks(real)
        if asked is None:
            names = [name for name in METRICS if np.isfinite(score_named(name).of(tracks))]
        else:
            names = list(dict.fromkeys([asked] if isinstance(asked, str) else asked))
        for name in names:
            if name not in EVERY_SCORE:
                raise SettingsError(unknown_name("metric", name, EVERY_SCORE))
            require(name != "max_drawdown_daily", "The histories of bootstrap have no days.")
            applies = np.isfinite(score_named(name).of(tracks))
            require(applies, f"{real.setup.name} has no {name} to test.")
        require(names, f"{real.setup.name} has no score to test: it is ruined, or too short.")
        procedure = cls(strategy, line_up, real, [score_named(name) for name in names])
        if set(names) <= set(_OF_FORECASTS):
            return replace(procedure, first_forecast=procedure._first_of_plain_forecasts())
        return procedure

    def _first_of_plain_forecasts(self) -> int | None:
        """The first row of a built-in's forecasts of one asset against the historical mean."""
        if not is_plain(self.strategy, Timing) or self.line_up.against is not None:
            return None
        signal, engine = cast(Timing, self.strategy).signal, self.line_up.engine
        first = len(engine.panel) - self.real.market.calendar.length
        plain = engine.trusts(signal) and len(self.real.market.assets) == 1
        if plain and engine.forecasts(signal, first).values.portfolio is None:
            return first if first >= target_of(signal)[1] else None
        return None

    def rerun(self, market: NullMarket, coins: NDArray[np.uint64]) -> tuple[Floats, set[str]]:
        """The scores of each draw, and the columns that were read."""
        layout = self.line_up.engine.panel.layout
        columns = Watched(layout.columns)
        layout, values = replace(layout, columns=columns), []
        for drawn in market.panels(coins):
            panel = Panel(layout, drawn.table)
            try:
                tracks = self._without_trading(panel) or self._traded(panel)
            except BacktestError as error:
                error.args = (f"On a simulated history: {error}",)
                raise
            values.append(measure(tracks, self.scores))
        return np.array(values, dtype=float), columns.read

    def _traded(self, panel: Panel) -> Tracks:
        # A user's whole path has been checked on the real data.
        return Tracks(_record(self.strategy, self.line_up.on(Engine(panel, cuts=0))))

    def _without_trading(self, panel: Panel) -> Tracks | None:
        if (first := self.first_forecast) is None:
            return None
        signal: Any = cast(Timing, self.strategy).signal
        history = History.of(panel)
        path, (target, horizon) = signal.forecast_path(history, first), target_of(signal)
        if path.first != first:
            return None
        actual = targets(history, target, horizon)
        own, rival = errors = np.empty((2, len(actual) - first))
        _against_the_mean(actual, path.mean, first, horizon, errors)
        return Tracks(self.real, losses=Losses(own, rival))


def _record(strategy: Strategy, line_up: LineUp) -> Record:
    (decisions,) = line_up.decide([strategy])
    return line_up.result(strategy, decisions, line_up.settings).record


@lean_kernel
def _against_the_mean(
    actual: Floats, forecasts: Floats, first: int, horizon: int, errors: Floats
) -> None:
    """The two rows of ``Losses``. Asking for the historical mean would double a draw's time."""
    total = 0.0
    for row in range(horizon, len(actual)):
        total += actual[row - horizon, 0]
        if row >= first:
            errors[0, row - first] = actual[row, 0] - forecasts[row - first]
            errors[1, row - first] = actual[row, 0] - total / (row - horizon + 1)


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
