"""What is known at closes that come some trading days before their month ends."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from backtest.arrays import Floats, Ints
from backtest.data.calendar import Calendar
from backtest.data.column import Column
from backtest.data.daily_column import DailyColumn
from backtest.data.days import Days, months_of
from backtest.data.revisions import Pasts
from backtest.data.vintage_column import VintageColumn, has_vintages


@dataclass(frozen=True, eq=False)
class Closing:
    """At each of the ``closes``, the last month that has ended is ``behind`` by so many.

    Columns wait for it, except the ``timely`` ones, which were observed at these very closes.
    """

    days_early: int
    closes: Calendar
    behind: Ints
    timely: frozenset[str]

    @classmethod
    def of(
        cls, days_early: int, days: Days, closes: Calendar, columns: Mapping[str, Column]
    ) -> tuple[Closing, dict[str, Column]]:
        """From the ``days`` by calendar month. It also gives the columns, daily ones moved."""
        stops = np.append(0, days.stops)[-closes.length - 1 :] - days_early
        # A month has ended once the next trading day lies in a later one.
        behind = closes.ends + 1 - months_of(days.dates[stops[1:]])
        edges = np.append(days.dates[0] - 1, days.dates)[stops]
        moved = {
            name: at_closes
            for name, one in columns.items()
            if isinstance(one, DailyColumn) and (at_closes := one.at_closes(closes, edges))
        }
        return cls(days_early, closes, behind, frozenset(moved)), {**columns, **moved}

    @property
    def remark(self) -> str:
        days = f"{self.days_early} trading day{'s' * (self.days_early > 1)}"
        return f"Each period closes {days} before its last."

    def published(self, column: Column, closes: Calendar) -> Floats:
        behind, values = self._behind(closes), np.empty(closes.length)
        for months in set(behind.tolist()):
            np.copyto(values, column.published(closes.later(-months)), where=behind == months)
        return values

    def pasts(self, column: VintageColumn, closes: Calendar) -> Pasts:
        behind = self._behind(closes)
        seen = [column.pasts(closes.later(-months)) for months in range(behind.max() + 1)]
        own = behind, np.arange(closes.length)
        vintage = np.array([one.vintage for one in seen])[own]
        return replace(seen[0], vintage=vintage, rows=np.array([one.rows for one in seen])[own])

    def waiting(self, columns: Mapping[str, Column]) -> dict[str, Column]:
        """With the wait added to their lags, for tables that leave the dataset."""
        wait = int(self.behind.max())
        return {
            name: one
            if name in self.timely
            else replace(one, marks=replace(one.marks, lag=one.marks.lag + wait))
            for name, one in columns.items()
        }

    def _behind(self, closes: Calendar) -> Ints:
        return np.asarray(self.behind[(closes.ends - self.closes.first_end) // self.closes.months])


def as_known(
    columns: Mapping[str, Column], closes: Calendar, closing: Closing | None
) -> tuple[dict[str, Floats], dict[str, Pasts]]:
    """Each column's latest value at each close, and the pasts of those with vintages."""
    published, pasts = {}, {}
    for name, one in columns.items():
        early = closing if closing and name not in closing.timely else None
        published[name] = early.published(one, closes) if early else one.published(closes)
        if has_vintages(one):
            pasts[name] = early.pasts(one, closes) if early else one.pasts(closes)
    return published, pasts
