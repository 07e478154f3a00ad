"""Predictors that end before the returns do. A run ends with the first that it needs."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterable
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from backtest.data.panel import Panel
from backtest.engine.decisions import Engine
from backtest.errors import DataError
from backtest.plugins.authorship import is_built_in, plugins_in
from backtest.plugins.base import Plugin, Strategy, describe
from backtest.plugins.ready_made import ready_made_among

# Publishers' files have ragged ends. A series that is no later than this has not ended.
MONTHS_LATE = 6


class Ending(NamedTuple):
    """``stop`` is the row after the one that the column's last value forecasts."""

    stop: int
    column: str
    ready_made: bool = False

    def fact(self, panel: Panel) -> str:
        if self.ready_made:
            return (
                f"{self.column} has no forecast after {panel.layout.calendar.period(self.stop - 1)}"
            )
        last = panel.layout.calendar.period(self.stop - 2)
        return f"{self.column!r} has no value after the close of {last}"

    def cut_short(self, panel: Panel) -> str:
        period = panel.layout.calendar.period
        return (
            f"{self.fact(panel)}, so the run ends in {period(self.stop - 1)}, although the "
            f"returns go on to {period(len(panel) - 1)}."
        )


class SeriesEndedError(DataError):
    """A run has gone on past the end of a predictor."""


def predictors_in(panel: Panel, names: Iterable[str]) -> list[str]:
    columns, bill = panel.layout.columns, panel.layout.risk_free
    return [name for name in names if columns.get(name, 0) > bill]


def reads_everything(panel: Panel, read: Collection[str]) -> bool:
    """``history.frame()`` takes every column, which does not show which of them are used."""
    return len(read) >= len(panel.layout.columns)


def endings(panel: Panel, read: Iterable[str]) -> list[Ending]:
    """Those among these columns, the earliest first. A gap like earlier ones is not an end."""
    found, columns, latest = [], panel.layout.columns, panel.table[-1].tolist()
    for name in predictors_in(panel, read):
        if not math.isnan(latest[columns[name]]):
            continue
        values = panel.table[:, columns[name]]
        known = np.flatnonzero(~np.isnan(values))
        late = max(MONTHS_LATE // panel.layout.calendar.months, 1)
        # Three gaps make a habit, as in a column of events. One or two are accidents.
        gaps = np.sort(np.diff(known))[-3:] - 1
        if len(known) and len(values) - 1 - known[-1] > max([late, *gaps[:1]]):
            found.append(Ending(int(known[-1]) + 2, name))
    return sorted(found)


def last_forecasts(panel: Panel, parts: list[object]) -> Ending | None:
    """The first end of the ready-made forecasts among a plugin's parts. No run may pass it."""
    calendar, assets = panel.layout.calendar, panel.layout.assets
    inside = ready_made_among(parts)
    return min(
        (Ending(one.last_row(calendar, assets) + 1, describe(one), True) for one in inside),
        default=None,
    )


def binding(
    panel: Panel, plugin: object, read: Collection[str], stop: int, *, stated: bool
) -> Ending | None:
    """The ending that a run up to ``stop`` may not pass.

    That is the first that the plugin needs. If the run's end was ``stated``, it goes on while any
    predictor is left.
    """
    passed = [one for one in endings(panel, read) if one.stop < stop]
    if not passed:
        return None
    if stated or reads_everything(panel, read):
        return passed[-1] if len(passed) == len(predictors_in(panel, read)) else None
    if not is_built_in(plugin):
        # A user's code may read an index's member for itself, and no setting would show it.
        return passed[0]
    ended, named = {one.column: one for one in passed}, set()

    def end_of(part: object) -> Ending | None:
        """From the columns that settings name. One with ``spare_features`` ends with the last."""
        if isinstance(part, str):
            name = part if part in panel.layout.columns else panel.layout.other_names.ours(part)
            named.add(name)
            return ended.get(name)
        if not isinstance(part, Plugin | tuple | list):
            return None
        spare = getattr(part, "spare_features", None)
        inside = vars(part).values() if isinstance(part, Plugin) else part
        ends = list(map(end_of, spare or inside))
        found = sorted(filter(None, ends))
        return found[-1 if spare else 0] if found and (all(ends) or not spare) else None

    first = end_of(plugin)
    unnamed = [one for one in passed if one.column not in named]
    return min(filter(None, [first, *unnamed]), default=None)


def first_ending(panel: Panel, strategies: Iterable[Strategy]) -> Ending | None:
    """Where these strategies must end, found by asking each for a period or two."""
    ended = endings(panel, panel.layout.columns)
    # A built-in reads its columns from the outset. A user's may wait until it is ready.
    outset = panel.head(2)
    found: list[Ending | None] = []
    heads = [panel.head(stop - 1) for stop in sorted({one.stop for one in ended})]
    for strategy in strategies:
        if (last := last_forecasts(panel, plugins_in(strategy))) and last.stop < len(panel):
            found.append(last)
        for head in [outset] if ended and is_built_in(strategy) else heads:
            with suppress(Exception):
                read = Engine(head, cuts=0).decide(strategy, len(head)).trace.read
                found.append(binding(panel, strategy, read, len(panel), stated=False))
    return min(filter(None, found), default=None)


def cautions_on(panel: Panel, read: Collection[str], stop: int) -> list[str]:
    """What to say of a run that went on to ``stop`` without some of the columns that it read."""
    used = "If the strategy uses it, the" if reads_everything(panel, read) else "The"
    return [
        f"{one.fact(panel)}. {used} last {stop - one.stop} periods are traded without it."
        for one in endings(panel, read)
        if one.stop < stop
    ]
