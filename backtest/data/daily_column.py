"""A predictor that was read by day, and so has a value at a close that comes early."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass, replace
from functools import cached_property

import numpy as np

from backtest.arrays import Flags, Floats
from backtest.data.calendar import Calendar
from backtest.data.column import Column
from backtest.data.days import Dates, months_of

# A series with fewer is a monthly one among daily rows, whose values wait for their month's end.
_FEWEST_VALUES_A_MONTH = 3


@dataclass(frozen=True, eq=False)
class DailyColumn(Column):
    """``by_day`` has a value for each of the ``dates``: a level, unless they are ``returns``."""

    _: KW_ONLY
    dates: Dates
    by_day: Floats
    returns: bool = False

    @classmethod
    def of(cls, column: Column, dates: Dates, by_day: Floats, *, returns: bool = False) -> Column:
        parts = column.values, column.dated, column.marks
        return cls(*parts, dates=dates, by_day=by_day, returns=returns)

    def at_closes(self, closes: Calendar, edges: Dates) -> Column | None:
        """For periods that run from after one of the ``edges`` to the next, if the days tell."""
        dates, levels = self._levels
        kept = self.marks.rule == ("compound" if self.returns else "last")
        if not kept or len(dates) < _FEWEST_VALUES_A_MONTH * np.isfinite(self.values).sum():
            return None
        passed = np.searchsorted(dates, edges, "right")
        values, known = levels[passed], np.diff(passed) > 0
        with np.errstate(invalid="ignore"):
            values = values[1:] / values[:-1] - 1 if self.returns else values[1:]
        return Column(np.where(known, values, np.nan), closes, self.marks)

    @cached_property
    def _levels(self) -> tuple[Dates, Floats]:
        """The dates with values, and the level after none of them, one, two and so on."""
        known = ~np.isnan(self.by_day)
        levels = np.cumprod(1 + self.by_day[known]) if self.returns else self.by_day[known]
        return self.dates[known], np.append(np.nan, levels)

    def later(self, months: int) -> Column:
        return Column(self.values, self.dated.later(months), self.marks) if months else self

    def with_future(self, close: int, alter: Callable[[Floats, Flags], Floats]) -> Column:
        later = months_of(self.dates) > close
        by_day = np.where(later, alter(self.by_day, later), self.by_day)
        return replace(self, values=super().with_future(close, alter).values, by_day=by_day)
