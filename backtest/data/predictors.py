"""Predictors, and the one place where publication lags are applied."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np
import pandas as pd

from backtest.arrays import Floats
from backtest.data.calendar import Calendar
from backtest.data.values import on_calendar
from backtest.errors import DataError, require_choice, require_count, unknown_name

Rule = Literal["last", "sum", "compound"]
Lags = int | Mapping[str, int]


@dataclass(frozen=True, eq=False)
class Predictors:
    """Predictor values dated by the period they describe, with what is known about their timing.

    ``lags`` are months until publication: one number, or one per column (others get 0).
    ``hindsight`` names columns made with later information. ``rules`` says how a column
    aggregates to coarser periods (default "last"). ``groups`` names sets of related columns.
    ``notes`` holds a sentence on a column's timing, for the reports of runs that read it.
    """

    frame: pd.DataFrame
    lags: Lags = 0
    hindsight: Collection[str] = ()
    rules: Mapping[str, Rule] = field(default_factory=dict)
    groups: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    source: str = ""
    notes: Mapping[str, str] = field(default_factory=dict)

    def columns_on(self, calendar: Calendar) -> dict[str, Column]:
        own_calendar, names, values = on_calendar(self.frame, "predictors")
        lags = self.lags if isinstance(self.lags, Mapping) else dict.fromkeys(names, self.lags)
        hindsight = [self.hindsight] if isinstance(self.hindsight, str) else self.hindsight
        for name in (*lags, *hindsight, *self.rules):
            if name not in names:
                raise DataError(unknown_name("predictor", name, names))
        columns = {}
        for name, series in zip(names, values.T, strict=True):
            lag, rule = lags.get(name, 0), self.rules.get(name, "last")
            require_count(f"The publication lag of {name!r}", lag, least=0)
            require_choice(f"The rule of {name!r}", rule, ("last", "sum", "compound"))
            observed = known_at(calendar, series, own_calendar, 0, rule)
            published = known_at(calendar, series, own_calendar, lag, rule) if lag else observed
            note = self.notes.get(name, "")
            columns[name] = Column(observed, published, int(lag), name in hindsight, rule, note)
        if columns and all(np.isnan(column.published).all() for column in columns.values()):
            raise DataError(
                f"The predictors ({own_calendar}) have no value that is published while there "
                f"are returns ({calendar})."
            )
        return columns


@dataclass(frozen=True, eq=False)
class Column:
    """One predictor on a dataset's calendar: by the period described, and as known by then."""

    observed: Floats
    published: Floats
    lag: int = 0
    hindsight: bool = False
    rule: Rule = "last"
    note: str = ""

    def rows(self, start: int, stop: int) -> Column:
        return replace(
            self, observed=self.observed[start:stop], published=self.published[start:stop]
        )


def known_at(closes: Calendar, values: Floats, dated: Calendar, lag: int, rule: Rule) -> Floats:
    """At each close, the latest value published; or, of finer data, the latest period's worth."""
    latest = (closes.ends - lag - dated.first_end) // dated.months
    count = 1 if rule == "last" else max(1, closes.months // dated.months)
    rows = latest[:, None] - np.arange(count)
    inside = (rows >= 0) & (rows < dated.length)
    block = np.where(inside, values[np.where(inside, rows, 0)], np.nan)
    if rule == "compound" and count > 1:
        return np.asarray(np.prod(1 + block, axis=1) - 1)
    return np.asarray(block.sum(axis=1))
