"""A predictor whose past is revised, so that each close sees its own vintage of it."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass, replace
from typing import TypeGuard

import numpy as np

from backtest.arrays import Flags, Floats
from backtest.data.calendar import Calendar
from backtest.data.column import Column
from backtest.data.marks import Marks
from backtest.data.revisions import Pasts, Revisions
from backtest.errors import DataError

_REVISED = "Every close sees the newest vintage, which is hindsight."


@dataclass(frozen=True, eq=False)
class VintageColumn(Column):
    """``values`` are the last vintage. The lag in ``marks`` puts off every release.

    Unless it is in ``real_time``, every close sees those last values, from the same dates on.
    """

    _: KW_ONLY
    revisions: Revisions
    real_time: bool = True

    @classmethod
    def of(cls, revisions: Revisions, marks: Marks) -> VintageColumn:
        return cls(revisions.final, revisions.dated, marks, revisions=revisions)

    def pasts(self, closes: Calendar) -> Pasts:
        return self.revisions.seen_from(closes, self.marks.lag, self.marks.rule)

    def published(self, closes: Calendar) -> Floats:
        pasts = self.pasts(closes)
        if self.real_time:
            return pasts.newest()
        # Once a series is discontinued, its last value does not stand for ever.
        return np.where(pasts.vintage > self.revisions.last, np.nan, pasts.in_vintage(self.values))

    @property
    def observed_marks(self) -> Marks:
        return replace(self.marks, lag=self.marks.lag + self.revisions.usual_delay, hindsight=True)

    def revised(self) -> Column:
        """With the newest vintage throughout."""
        note = f"{self.marks.note} {_REVISED}".strip()
        return replace(self, marks=replace(self.marks, hindsight=True, note=note), real_time=False)

    def unlagged(self) -> Column:
        return self.prompt or Column(self.values, self.dated, replace(self.observed_marks, lag=0))

    def later(self, months: int) -> Column:
        released = self.revisions.released + months
        return replace(self, revisions=replace(self.revisions, released=released))

    def with_future(self, close: int, alter: Callable[[Floats, Flags], Floats]) -> Column:
        if not self.real_time:
            return super().with_future(close, alter)
        revisions = self.revisions.with_future(close, alter)
        return replace(self, values=revisions.final, revisions=revisions)

    def slack(self, closes: Calendar) -> int:
        waits = (closes.first_end - self.marks.lag - self.revisions.released) % closes.months
        return int(waits.min())


def has_vintages(column: Column) -> TypeGuard[VintageColumn]:
    return isinstance(column, VintageColumn) and column.real_time


def vintage_error(name: str, what: str = "this") -> DataError:
    """The error for a column with vintages, where ``what`` needs a single past."""
    return DataError(
        f"{name!r} has vintages, so each close saw a different past, and {what} needs a single "
        "one. Join signals.real_time(feature, data) to use each close's own value, or take "
        "data.revised() (--newest-vintage), which is hindsight."
    )
