"""The decision for the period after a run, or why there is none."""

from __future__ import annotations

import math
from collections.abc import Collection
from typing import Any

import numpy as np

from backtest.data.dataset import Dataset
from backtest.data.panel import Panel
from backtest.engine.decisions import Decisions
from backtest.engine.endings import (
    MONTHS_LATE,
    Ending,
    endings,
    last_forecasts,
    predictors_in,
    reads_everything,
)
from backtest.scores.record import Upcoming


def upcoming(
    data: Dataset,
    stop: int,
    parts: list[object],
    decisions: Decisions,
    fallback: str | None,
    ending: Ending | None,
) -> Upcoming | str:
    """For a run up to ``stop``, of a strategy that is made of these ``parts``."""
    panel, read = data.panel, decisions.trace.read
    if stale := _out_of_date(data, stop, ending):
        return stale
    if (last := last_forecasts(panel, parts)) and last.stop == stop:
        return f"{last.fact(panel)}."
    if decisions.last_error is not None:
        return str(decisions.last_error)
    missing = _missing_at(panel, read, stop - 1)
    if missing and not reads_everything(panel, read):
        fallback = fallback or f"there is no value of {', '.join(missing)} at this close"
    forecast: Any = None if decisions.forecasts is None else decisions.forecasts.mean[-1].tolist()
    return Upcoming(forecast, decisions.weights[-1].tolist(), fallback, missing)


def _out_of_date(data: Dataset, stop: int, ending: Ending | None) -> str | None:
    """Why a run up to ``stop`` has no position for now: an input ends before the returns do."""
    panel, calendar, cut = data.panel, data.calendar, data.provenance.cut_short
    facts = [] if ending is None else [ending.fact(panel)]
    if stop == len(data):
        if cut and cut[0] < calendar.ends[-1] + calendar.months:
            return f"{cut[1]}, so the last position is out of date."
        # So recent an end is more often a file that was not brought up to date than a closure.
        facts += [
            f"{data.assets[asset]!r} (leave it out if it has closed) has no return after "
            f"{calendar.period(row - 1)}"
            for asset, row in panel.closed.items()
            if 0 < stop - row <= max(MONTHS_LATE // calendar.months, 1)
        ]
    if not facts:
        return None
    last = calendar.period(len(data) - 1)
    return f"The returns go on to {last}, but {facts[0]}, so the last position is out of date."


def _missing_at(panel: Panel, read: Collection[str], row: int) -> list[str]:
    """The predictors read that have no value at the close of ``row``."""
    columns, latest = panel.layout.columns, panel.table[row].tolist()
    missing = [name for name in predictors_in(panel, read) if math.isnan(latest[columns[name]])]
    if missing and reads_everything(panel, read):
        # Among them are the columns that have ended, which the report names, or not yet begun.
        ended = {one.column for one in endings(panel, missing) if one.stop <= row}
        begun = (~np.isnan(panel.table[:row])).sum(axis=0)
        missing = [name for name in missing if name not in ended and begun[columns[name]]]
    return sorted(missing)
