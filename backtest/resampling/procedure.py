"""The part of a backtest that ``bootstrap`` repeats: from the first fit to the scores."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from backtest.arrays import Floats
from backtest.data.panel import Panel
from backtest.engine.decisions import Engine
from backtest.engine.line_up import LineUp
from backtest.errors import BacktestError, SettingsError, require, unknown_name
from backtest.plugins.base import Strategy
from backtest.resampling.direct import OF_FORECASTS, Direct
from backtest.resampling.null import NullMarket
from backtest.scores.blocks import block_size
from backtest.scores.record import Record
from backtest.scores.table import EVERY_SCORE, Score, measure, score_named
from backtest.scores.tracks import Tracks

METRICS = (*OF_FORECASTS, "cer_gain", "cer_vs_benchmark", "sharpe_vs_benchmark")


@dataclass(frozen=True)
class Procedure:
    """``real`` is the record of the strategy on the real data."""

    strategy: Strategy
    line_up: LineUp
    real: Record
    scores: Sequence[Score]
    direct: Direct | None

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
        scores = [score_named(name) for name in names]
        return cls(strategy, line_up, real, scores, Direct.of(strategy, line_up, real, scores))

    def rerun(self, market: NullMarket, coins: NDArray[np.uint64]) -> tuple[Floats, set[str]]:
        """The scores of each draw, and the columns that were read."""
        layout = self.line_up.engine.panel.layout
        columns = Watched(layout.columns)
        layout = replace(layout, columns=columns)

        def panels(tosses: NDArray[np.uint64]) -> Iterator[Panel]:
            return (Panel(layout, drawn.table) for drawn in market.panels(tosses))

        values, left = np.empty((len(coins), len(self.scores))), np.ones(len(coins), bool)
        if self.direct is not None:
            size = block_size(self.real.market.calendar.length)
            for rows in (slice(begin, begin + size) for begin in range(0, len(coins), size)):
                left[rows] = self.direct.score(panels(coins[rows]), values[rows])
        for draw, panel in zip(np.flatnonzero(left), panels(coins[left]), strict=True):
            try:
                # A user's whole path has been checked on the real data.
                record = _record(self.strategy, self.line_up.on(Engine(panel, cuts=0)))
            except BacktestError as error:
                error.args = (f"On a simulated history: {error}",)
                raise
            values[draw] = measure(Tracks(record), self.scores)
        return values, columns.read


def _record(strategy: Strategy, line_up: LineUp) -> Record:
    (decisions,) = line_up.decide([strategy])
    return line_up.result(strategy, decisions, line_up.settings).record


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
