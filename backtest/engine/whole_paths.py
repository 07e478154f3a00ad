"""Asking a plugin about every row at once, and checking first that a user's does not look ahead."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from backtest.arrays import Floats
from backtest.data.derive import changed
from backtest.data.panel import Panel
from backtest.engine.loop import Answers, Trace, closes
from backtest.errors import BacktestError, LookAheadError, PluginError
from backtest.plugins.answers import blame
from backtest.plugins.base import describe
from backtest.plugins.forecast import ForecastPath
from backtest.plugins.history import History
from backtest.plugins.isolation import isolated

CUTS = 24
Ask = Callable[[Any, History], Any]
"""Gets a plugin's path from a history: a ``ForecastPath``, or an array with a row per close."""


def built_in_path(
    panel: Panel, plugin: object, first: int, ask: Ask, late: tuple[int, int]
) -> Answers[Any] | None:
    """None if it needs the event loop: it reads vintages as if they were one series, or refuses an
    asset that closes, which it should do at that close.
    """
    history = History.of(panel)
    history._pasts, history._late = panel.vintages, late
    try:
        return Answers(first, ask(plugin, history), None, Trace.of(history))
    except BacktestError as error:
        if _read_vintages(history) or panel.closed:
            return None
        raise blame(error, plugin, panel.layout.calendar, first)  # noqa: B904


def checked_path(
    panel: Panel, plugin: object, first: int, ask: Ask, cuts: int
) -> Answers[Any] | None:
    """A user's path, if it begins the same way when the data end at each of ``cuts`` rows.

    None if it asks for a column with vintages, which only the event loop can give.
    """
    period, history = panel.layout.calendar.period, History.of(panel)
    try:
        path, whole = _asked(plugin, history, first, ask)
    except BacktestError:
        if not _read_vintages(history):
            raise
    if _read_vintages(history):
        return None
    ready = first + _rows_waiting(next(iter(whole.values())))
    for cut in _seeded_rows(ready, len(panel), cuts):
        _, early = _asked(plugin, next(closes(panel, cut)), first, ask)
        for what, values in whole.items():
            before, after = values[: cut + 1 - first], early.get(what, np.array(np.nan))
            differs = changed(before, after, 100 * float(np.abs(np.nan_to_num(before)).mean()))
            for row, column in np.argwhere(differs)[:1]:
                seen = np.broadcast_to(after, before.shape)[row, column]
                raise LookAheadError(
                    f"{describe(plugin)} looks ahead: its {what} for {period(first + row)} is "
                    f"{seen:.6g} on the data up to {period(cut - 1)} and "
                    f"{before[row, column]:.6g} on all the data. Use expanding or trailing "
                    "windows, and no shift(-n) or backfill."
                )
    trace = Trace.of(history)._replace(checked=frozenset([describe(plugin)]))
    return Answers(first, path, None, trace)


def _read_vintages(history: History) -> bool:
    return not history._read.isdisjoint(history.layout.revised)


def _seeded_rows(first: int, stop: int, count: int) -> list[int]:
    """One row from each of ``count`` equal stretches, so that no long stretch goes unchecked."""
    if first >= stop:
        return []
    places = (np.arange(count) + np.random.default_rng(0).random(count)) / max(count, 1)
    return sorted({first + int(place * (stop - first)) for place in places})


def _rows_waiting(values: Floats) -> int:
    return int(np.isnan(values).all(axis=1).argmin())


def _asked(plugin: object, history: History, first: int, ask: Ask) -> tuple[Any, dict[str, Floats]]:
    """The path, and its numbers by name with a row for each close from ``first`` on."""
    rows = len(history) + 1 - first
    try:
        with isolated(plugin) as own:
            path = ask(own, history)
        if isinstance(path, ForecastPath):
            waited = path.first - first
            parts = {"forecast": path.mean, "variance": path.variance, "portfolio": path.portfolio}
            parts |= {f"detail {name!r}": one for name, one in path.details.items()}
        else:
            path, waited = np.asarray(path, dtype=float), 0
            parts = {"answer": path}
        numbers = {}
        for name, values in parts.items():
            if values is None or values.dtype.kind not in "fiub":
                continue
            if values.ndim == 0 or waited < 0 or waited + len(values) != rows:
                raise PluginError(
                    f"its path must cover rows {first} to {len(history)}, both included, but its "
                    f"{name} has shape {values.shape}. from_closes(values, first) lines up a "
                    "value for each close."
                )
            numbers[name] = np.full((rows, int(np.prod(values.shape[1:]))), np.nan)
            numbers[name][waited:] = values.reshape(numbers[name][waited:].shape)
    except Exception as error:
        raise blame(error, plugin, history.layout.calendar, len(history))  # noqa: B904
    return path, numbers
