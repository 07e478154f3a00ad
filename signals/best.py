"""Choosing among signals by their past errors, as a forecaster could have at the time."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import KW_ONLY

import numpy as np

from backtest import History, Signal
from backtest.extending import (
    Flags,
    Floats,
    ForecastPath,
    Ints,
    add_reason,
    check_sample_settings,
    describe,
    frozen,
    require,
    targets,
)
from signals.composite import Composite, once_all_ready

_FIRST_ERRORS = 12


@frozen
class Best(Composite):
    """Follows the one of ``signals`` with the least squared out-of-sample error so far.

    Errors count from when all the signals are ready, whenever the run starts, or over the last
    ``window`` periods. It waits for ``min_periods`` of them, by default 12. Each asset has its own
    choice, and a tie goes to the first signal. The detail ``chosen`` counts the signals from 1.

    >>> from backtest import Timing, datasets, run
    >>> from signals import Best, Ridge
    >>> from strategies import MeanVariance
    >>> signal = Best([Ridge(["tbl", "dfy"], penalty=penalty) for penalty in (0.1, 1, 10)])
    >>> result = run(Timing(signal, MeanVariance()), datasets.sample(), start="2010-01")
    >>> print(int(result.details["chosen"].iloc[-1]))
    3
    """

    signals: Iterable[Signal]
    _: KW_ONLY
    window: int | None = None
    min_periods: int | None = None

    def __post_init__(self) -> None:
        require(isinstance(self.signals, Iterable), "Best takes a list of signals.")
        members = tuple(self.signals)
        require(members, "Best needs at least one signal.")
        self.adopt(members)
        check_sample_settings(self.target, self.horizon, self.window, self.min_periods, least=1)
        self.store(signals=members)

    def forecast_path(self, history: History, first: int) -> ForecastPath:
        paths = once_all_ready(self.signals, history, first)
        first, rows = paths[0].first, len(paths[0])
        if rows == 0:
            return ForecastPath(first, np.empty(0))
        for path in paths:
            require(path.portfolio is None, "Best cannot choose among forecasts of portfolios.")
        means = np.stack([path.mean.reshape(rows, -1) for path in paths], axis=1)
        chosen, ready = self._choices(means, history, first)
        mean = np.where(ready, np.take_along_axis(means, chosen[:, None], axis=1)[:, 0], np.nan)
        numbers = np.where(ready, chosen + 1, np.nan)
        fallbacks: dict[int, str] = {}
        for number, (member, path) in enumerate(zip(self.signals, paths, strict=True), 1):
            for row, why in path.fallbacks.items():
                if number in numbers[row - first]:
                    add_reason(fallbacks, row, f"{describe(member)}: {why}")
        if len(history.assets) > 1:
            names = (f"{asset}: chosen" for asset in history.assets)
            details = dict(zip(names, numbers.T, strict=True))
            return ForecastPath(first, mean, None, None, details, fallbacks)
        variances = [np.full(rows, np.nan) if p.variance is None else p.variance for p in paths]
        variance = np.array(variances)[chosen[:, 0], np.arange(rows)]
        complete = all(path.variance is not None for path in paths)
        details = {"chosen": numbers[:, 0]}
        return ForecastPath(
            first, mean[:, 0], variance if complete else None, None, details, fallbacks
        )

    def _choices(self, means: Floats, history: History, first: int) -> tuple[Ints, Flags]:
        """For each row and asset, the signal to follow, and whether there are errors enough."""

        def empty() -> _Tally:
            return _Tally(first, history.layout.calendar.length + 1, *means.shape[1:])

        # Several rows at once are a whole run, so no earlier errors are carried in.
        tally = empty() if len(means) > 1 else history.state((_Tally, self), empty)
        tally.made[first : first + len(means)] = means
        tally.score(targets(history, self.target, self.horizon, tally.scored))
        stops = np.maximum(first + np.arange(len(means)) - self.horizon + 1, 0)
        loss = tally.loss[stops]
        if self.window is not None:
            loss = loss - tally.loss[np.maximum(stops - self.window, 0)]
        needed = self.min_periods or min(_FIRST_ERRORS, self.window or _FIRST_ERRORS)
        return loss.argmin(axis=1), tally.seen[stops] >= needed


class _Tally:
    """The forecasts ``made`` (rows by signals by assets), and the sum of squared errors and their
    number before each row."""

    def __init__(self, first: int, rows: int, signals: int, assets: int) -> None:
        self.made = np.full((rows, signals, assets), np.nan)
        self.loss, self.seen = np.zeros(self.made.shape), np.zeros((rows, assets))
        self.scored = first

    def score(self, outcomes: Floats) -> None:
        """Add the errors of the next rows. A row counts only if every signal forecast it."""
        start, stop = self.scored, self.scored + len(outcomes)
        squares = (outcomes[:, None] - self.made[start:stop]) ** 2
        counts = np.isfinite(squares).all(axis=1)
        self.loss[start + 1 : stop + 1] = np.where(counts[:, None], squares, 0.0)
        self.seen[start + 1 : stop + 1] = counts
        for sums in (self.loss[start : stop + 1], self.seen[start : stop + 1]):
            np.cumsum(sums, axis=0, out=sums)
        self.scored = stop
