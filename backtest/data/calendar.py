"""Evenly spaced periods, held as month numbers so that the engine needs no pandas."""

from __future__ import annotations

import datetime
import re
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from backtest.data.dating import period_ends
from backtest.errors import DataError, require, require_choice, require_count

Date = str | int | pd.Period | datetime.date
_YEAR_AND_MONTH = re.compile(r"(\d{4})[-/Mm]?(0[1-9]|1[0-2])")
_MONTHLY = pd.PeriodDtype("M")
_MONTH_NAMES = "JAN FEB MAR APR MAY JUN JUL AUG SEP OCT NOV DEC".split()  # noqa: SIM905


@dataclass(frozen=True)
class Calendar:
    """``length`` periods of ``months`` months. Months are numbered from 1970-01, as in pandas."""

    first_end: int
    months: int
    length: int

    @property
    def periods_per_year(self) -> float:
        return 12 // self.months if 12 % self.months == 0 else 12 / self.months

    @property
    def ends(self) -> NDArray[np.int64]:
        """The last month of each period."""
        return self.first_end + self.months * np.arange(self.length)

    @property
    def index(self) -> pd.PeriodIndex:
        """A view, since in pandas 2 renaming a table's index renames the one that it was given."""
        return _index_of(self).view()

    @property
    def _frequency(self) -> str:
        """Quarters and years have their own labels; other blocks are named by their last month.

        Where that month could be taken for a block's first, they are named by their last day.
        """
        if self.months == 3:
            return f"Q-{_MONTH_NAMES[9 + self.first_end % 3]}"
        if self.months == 12:
            return f"Y-{_MONTH_NAMES[self.first_end % 12]}"
        return "D" if self.months % 3 == 0 and self.first_end % 3 != 2 else "M"

    def period(self, row: int) -> pd.Period:
        """The label of a row, which may lie outside the calendar."""
        month = pd.Period(ordinal=self.first_end + self.months * int(row), freq="M")
        return month if self.months == 1 else month.asfreq(self._frequency)

    def first_row(self, date: Date) -> int:
        """The row in which ``date`` begins, which may lie outside the calendar."""
        return self._row(_month_span(date)[0])

    def last_row(self, date: Date) -> int:
        return self._row(_month_span(date)[1])

    def _row(self, month: int) -> int:
        return -((self.first_end - month) // self.months)

    def rows(self, start: int, stop: int) -> Calendar:
        return Calendar(self.first_end + self.months * start, self.months, stop - start)

    def later(self, months: int) -> Calendar:
        return replace(self, first_end=self.first_end + months) if months else self

    def held_during(self, closes: Calendar) -> Calendar:
        """The periods of this kind that are the latest to have ended at one of ``closes``."""
        first, last = (closes.ends[[0, -1]] - self.first_end) // self.months
        return self.rows(int(first), int(last) + 1)

    def blocks(self, months: int, ending: int) -> Calendar:
        """The whole blocks of ``months`` months, one of which ends in the month ``ending``."""
        require_count("months", months)
        require_choice("ending", ending, range(1, 13))
        require(months % self.months == 0, f"months must be a multiple of {self.months}.")
        complete = self.ends[months // self.months - 1 :]
        fitting = complete[(complete - (ending - 1)) % np.gcd(months, 12) == 0]
        if len(fitting) == 0:
            raise DataError(f"{self} holds no block of {months} months ending in month {ending}.")
        return Calendar(int(fitting[0]), months, int(self.ends[-1] - fitting[0]) // months + 1)

    def periods_in(self, months: int) -> int:
        """How many periods cover ``months``, rounded up."""
        return -(-months // self.months)

    def __str__(self) -> str:
        return self._span

    @cached_property
    def _span(self) -> str:
        return f"{self.period(0)} to {self.period(self.length - 1)}"


def month_named(month: int) -> str:
    return str(pd.Period(ordinal=int(month), freq="M"))


@lru_cache(maxsize=32)
def _index_of(calendar: Calendar) -> pd.PeriodIndex:
    ends, frequency = calendar.ends, calendar._frequency
    ends.setflags(write=False)
    months = pd.PeriodIndex(pd.arrays.PeriodArray(ends, _MONTHLY), name="date", copy=False)
    return months if frequency == "M" else months.asfreq(frequency)


def _month_span(date: Date) -> tuple[int, int]:
    """The first and last month of a date such as "1947-01", "1947Q1" or 1947."""
    if isinstance(date, pd.Period):
        return date.asfreq("M", "start").ordinal, date.asfreq("M", "end").ordinal
    text = str(date).strip()
    if match := _YEAR_AND_MONTH.fullmatch(text):
        month = (int(match[1]) - 1970) * 12 + int(match[2]) - 1
        return month, month
    problem = DataError(f"{date!r} is not a month. Write it like '1947-01', '1947Q1' or '1947'.")
    # pandas would guess the century of '47-01' and the order of '01/02/1947'.
    if not re.search(r"\d{4}", text) or re.match(r"\d\d?[-/.]\d\d?[-/.]", text):
        raise problem
    try:
        return _month_span(pd.Period(text))
    except ValueError:
        raise problem from None


def place_rows(index: pd.Index[Any], name: str) -> tuple[Calendar, NDArray[np.int64]]:
    """The calendar that a pandas index spans, and the row of each of its labels."""
    ends, months = period_ends(index, name)
    distinct, counts = np.unique(ends, return_counts=True)
    grid = Calendar(int(distinct[0]), months, int(distinct[-1] - distinct[0]) // months + 1)
    rows = (ends - grid.first_end) // months
    if len(distinct) < len(ends):
        repeated = grid.period((distinct[counts > 1][0] - grid.first_end) // months)
        advice = (
            " These look like daily data: declare them with daily=True in "
            "datasets.read_dataset (--daily)."
            if np.median(counts) > 2
            else ""
        )
        raise DataError(f"{name}: {repeated} appears more than once.{advice}")
    return grid, rows
