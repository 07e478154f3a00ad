"""Every vintage of one series, and the past that each close saw of it."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from backtest.arrays import Flags, Floats, Ints
from backtest.data.calendar import Calendar, month_named
from backtest.data.column import aggregated, latest_rows
from backtest.data.marks import Rule

NO_VINTAGE = -1
_MONTHS_OF_PATIENCE = 12


@dataclass(frozen=True, eq=False)
class Revisions:
    """``values`` has a row for each vintage, oldest first, and a column for each period ``dated``.

    ``released`` holds the month from whose close each vintage counts, and ``newest`` the latest
    period that had been published by then.
    """

    values: Floats
    dated: Calendar
    released: Ints
    newest: Ints

    @classmethod
    def of(cls, values: Floats, dated: Calendar, released: Ints) -> Revisions:
        """From the first vintage that has a value. There must be one."""
        known = ~np.isnan(values)
        filled = known.any(axis=1)
        last = np.where(filled, dated.length - 1 - known[:, ::-1].argmax(axis=1), 0)
        first = int(filled.argmax())
        return cls(values[first:], dated, released[first:], np.maximum.accumulate(last[first:]))

    @property
    def last(self) -> int:
        """The last vintage that has the series."""
        backwards = reversed(range(len(self.values)))
        return next((one for one in backwards if not np.isnan(self.values[one]).all()), 0)

    @property
    def final(self) -> Floats:
        return np.asarray(self.values[self.last])

    @property
    def usual_delay(self) -> int:
        """The months from the end of a period to its first release."""
        _, first_releases = np.unique(self.newest, return_index=True)
        return int(np.ceil(np.median(self._delays[first_releases])))

    @property
    def _delays(self) -> Ints:
        return np.asarray(np.maximum(self.released - self.dated.ends[self.newest], 0))

    def with_future(self, close: int, alter: Callable[[Floats, Flags], Floats]) -> Revisions:
        """With other values in the vintages released after the month ``close``."""
        values, later = self.values.ravel(), np.repeat(self.released > close, self.dated.length)
        altered = np.where(later, alter(values, later), values)
        return replace(self, values=altered.reshape(self.values.shape))

    def seen_from(self, closes: Calendar, lag: int, rule: Rule) -> Pasts:
        """With every vintage released ``lag`` months later than it was."""
        months = closes.ends - lag
        vintage = np.searchsorted(self.released, months, side="right") - 1
        as_the_first = (months - self._delays[0] - self.dated.first_end) // self.dated.months
        latest = np.where(vintage == NO_VINTAGE, as_the_first, self.newest[vintage])
        rows = latest_rows(latest, closes, self.dated, rule)
        overdue = closes.periods_in(max(2 * self.dated.months, _MONTHS_OF_PATIENCE))
        return Pasts(self.values, self.released, vintage, rows, rule, overdue)


@dataclass(frozen=True, eq=False)
class Pasts:
    """A series on a dataset's calendar. For each close, ``vintage`` is the row of ``values`` that
    was current, and ``rows`` are the latest observations that had been published.

    A new observation is ``overdue`` after that many closes without one.
    """

    values: Floats
    released: Ints
    vintage: Ints
    rows: Ints
    rule: Rule
    overdue: int

    def at(self, count: int) -> Floats:
        """The first ``count`` rows, as the last of them saw them."""
        if count == 0 or self.vintage[count - 1] == NO_VINTAGE:
            return np.full(count, np.nan)
        return self.in_vintage(self.values[self.vintage[count - 1]], count)

    def in_vintage(self, values: Floats, count: int | None = None) -> Floats:
        """The rows at their values in one vintage, or in several, which have a row each."""
        rows, inside = (part[:count] for part in self._lookup)
        block = values.take(rows, axis=-1)
        block[..., ~inside] = np.nan
        return aggregated(block, self.rule)

    def newest(self) -> Floats:
        """Each close's own latest value. Neighbours come from different vintages."""
        rows, inside = self._lookup
        vintage = self.vintage[:, None]
        known = inside & (vintage != NO_VINTAGE)
        return aggregated(np.where(known, self.values[vintage, rows], np.nan), self.rule)

    def standstill(self, closes: Calendar, stop: int) -> str:
        """A note on the longest overdue wait before the close ``stop``, if there was one."""
        moved = np.diff(self.rows[:stop, 0], prepend=-np.inf) != 0
        edges = np.append(np.flatnonzero(moved | np.isnan(self.newest()[:stop])), stop)
        waits = np.diff(edges)
        if waits.max(initial=0) <= self.overdue:
            return ""
        first, last = edges[waits.argmax()] + 1, edges[waits.argmax() + 1] - 1
        return (
            f"No vintage brought a new value from {closes.period(first)} to {closes.period(last)}, "
            "so one observation stands for all those periods. Add the vintages that are missing."
        )

    @cached_property
    def _lookup(self) -> tuple[Ints, Flags]:
        inside = (self.rows >= 0) & (self.rows < self.values.shape[1])
        return np.where(inside, self.rows, 0), inside


def vintages_named(pasts: Mapping[str, Pasts], row: int) -> str:
    """For a message: the vintages that were current at the close of ``row``."""
    names: dict[str, list[str]] = {}
    for name, one in pasts.items():
        if one.vintage[row] != NO_VINTAGE:
            names.setdefault(month_named(one.released[one.vintage[row]]), []).append(repr(name))
    said = [
        f"the {month} vintage of {', '.join(listed[:3])}{' and others' * (len(listed) > 3)}"
        for month, listed in names.items()
    ]
    return " and ".join(said) or "no vintage yet"
