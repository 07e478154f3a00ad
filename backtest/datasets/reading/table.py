"""One table of a file: its names, dates and numbers."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from pyarrow import compute

from backtest.arrays import Flags, Floats
from backtest.data.calendar import Calendar, Date
from backtest.data.dating import require_clear_dates
from backtest.datasets.reading.columns import Texts, as_texts, cell_text, filled
from backtest.datasets.reading.dates import parse_dates, plain_texts
from backtest.datasets.reading.layout import Block, cell_at, is_year_name
from backtest.datasets.reading.names import Members, key
from backtest.datasets.reading.numbers import DecimalMark, Numbers, numbers_in
from backtest.datasets.reading.periods import in_order
from backtest.datasets.reading.side_by_side import aligned, date_columns, split
from backtest.datasets.reading.stamps import in_own_zone
from backtest.errors import DataError

_SPLIT_NUMBER = re.compile(r",-?\d{1,3},\d{3}[.,]")
_PARTS_OF_A_YEAR = {"month": "-", "mo": "-", "mm": "-", "monat": "-", "quarter": "-q", "day": "-"}
_MONTHS = Calendar(0, 1, 0)


def _frame_of(columns: Mapping[str, Floats], dates: pd.Index[Any]) -> pd.DataFrame:
    return pd.DataFrame(np.array(list(columns.values())).T, dates, list(columns), copy=False)


@dataclass(frozen=True)
class Table:
    """A block of cells, converted when first asked.

    A ``lenient`` table leaves out a column with a flaw between ``start`` and ``end``.
    """

    block: Block
    sheet: str
    day_first: bool | None
    decimal: DecimalMark | None
    time_zone: str | None = None
    lenient: bool = False
    start: Date | None = None
    end: Date | None = None

    def settings(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(Table)}

    @property
    def place(self) -> str:
        return self.block.sheet.place

    @cached_property
    def names(self) -> list[str]:
        """The header. Repeated names are all numbered, so that none is picked by accident."""
        width = max(len(self.block.header), self.block.widths.max())
        given = [cell_text(cell_at(self.block.header, column)) for column in range(width)]
        counts, seen = Counter(given), Counter[str]()
        names = []
        for position, name in enumerate(given, start=1):
            seen[name] += 1
            repeated = f"{name} ({seen[name]})" if name else f"column {position}"
            names.append(name if name and counts[name] == 1 else repeated)
        return names

    def has(self, *names: str) -> bool:
        return set(map(key, names)) <= set(map(key, self.names))

    def continues(self, earlier: Table) -> bool:
        if self.block.header != earlier.block.header:
            return False
        own, other = self.date_cells.to_pylist(), earlier.date_cells.to_pylist()
        years = [len(cell_text(dates[0])) == len("1926") for dates in (own, other)]
        return not self.block.title or (years[0] == years[1] and not set(own) & set(other))

    @cached_property
    def frame(self) -> pd.DataFrame:
        flaws = list(self.flaws.values())
        if flaws and not self.lenient:
            raise DataError(flaws[0])
        parts = [part for part in self._side_by_side or [self] if part._numbers.values]
        if not parts:
            raise DataError(next(iter(flaws), f"{self.place} has dates but no column of numbers."))
        frames = [part._by_period(_frame_of(part._numbers.values, part._dates)) for part in parts]
        return aligned(frames, self.place) if self._side_by_side else frames[0]

    def _by_period(self, rows: pd.DataFrame) -> pd.DataFrame:
        return in_order(rows, self.place)

    @property
    def flaws(self) -> dict[str, str]:
        """The columns that could not be read as numbers, and why."""
        parts = self._side_by_side or [self]
        return {name: why for part in parts for name, why in part._numbers.flaws.items()}

    @property
    def members(self) -> Members:
        return self.block.members

    @property
    def last_day(self) -> pd.Timestamp | None:
        """The latest date, if dates are written as days."""
        dates = (self._side_by_side or [self])[0]._dates
        return dates.max() if isinstance(dates, pd.DatetimeIndex) else None

    def _where(self, row: int) -> str:
        return self.block.where(row)

    @cached_property
    def _written_dates(self) -> pd.PeriodIndex | pd.DatetimeIndex:
        dates = parse_dates(self.date_cells, self._where, self.day_first)
        if isinstance(dates, pd.PeriodIndex):
            return dates
        return in_own_zone(dates, self.date_cells, self.place, self.time_zone)

    @cached_property
    def _dates(self) -> pd.PeriodIndex | pd.DatetimeIndex:
        return self._written_dates

    def _needed(self) -> Flags:
        """The dates from ``start`` to ``end``."""
        dates = self._dates
        if self.start is None and self.end is None:
            return np.ones(len(dates), bool)
        periods = dates if isinstance(dates, pd.PeriodIndex) else dates.to_period("M")
        first = -np.inf if self.start is None else _MONTHS.first_row(self.start)
        last = np.inf if self.end is None else _MONTHS.last_row(self.end)
        opens = np.asarray(periods.asfreq("M", "START").astype("int64"))
        closes = np.asarray(periods.asfreq("M", "END").astype("int64"))
        return np.asarray((closes >= first) & (opens <= last))

    def require_clear_dates(self) -> None:
        """Refuse dates that will not do for returns."""
        for part in self._side_by_side or [self]:
            require_clear_dates(part._dates.sort_values(), self.place)

    @cached_property
    def _side_by_side(self) -> list[Table]:
        """A table for each column of dates, if there are several."""
        columns = date_columns(self.block)
        if len(columns) == 1:
            return []
        self._check_widths()
        return [replace(self, block=part) for part in split(self.block, columns, self.names)]

    @property
    def percent_signs(self) -> frozenset[str]:
        """The columns whose values had a percent sign, and so are decimals by now."""
        return frozenset().union(*(part._numbers.percent for part in self._side_by_side or [self]))

    def as_decimals(self, frame: pd.DataFrame, percent: Iterable[Hashable]) -> pd.DataFrame:
        """With the columns that are known to be in ``percent`` divided, and only once."""
        return frame.div(np.where(frame.columns.isin(set(percent) - self.percent_signs), 100, 1))

    @cached_property
    def _date_parts(self) -> dict[int, str]:
        """The columns that spell the date, each with the text that joins it to the one before."""
        parts = {self.block.date_column: ""}
        if is_year_name(self.names[self.block.date_column]):
            columns = {key(name): column for column, name in enumerate(self.names)}
            found = {columns[p]: glue for p, glue in _PARTS_OF_A_YEAR.items() if p in columns}
            has_month = "-" in [glue for c, glue in found.items() if c != columns.get("day")]
            parts |= {c: glue for c, glue in found.items() if glue == "-" or not has_month}
        return parts

    @cached_property
    def date_cells(self) -> Texts:
        return self._dates_in(self.block)

    def _dates_in(self, block: Block) -> Texts:
        dates = as_texts(block.column(block.date_column))
        for at, glue in list(self._date_parts.items())[1:]:
            part = compute.ascii_ltrim(plain_texts(block.column(at)), "q")
            dates = compute.binary_join_element_wise(plain_texts(dates), part, glue)
        return dates

    @cached_property
    def _numbers(self) -> Numbers:
        block, columns = self.block, {}
        self._check_widths()
        for column, name in enumerate(self.names[: block.widths.max()]):
            if column in self._date_parts:
                continue
            cells, named = block.column(column), cell_text(cell_at(block.header, column))
            # An unnamed column before the dates holds the row numbers of an export.
            if named or (column > block.date_column and filled(cells).any()):
                columns[name] = cells
        delimiter = block.sheet.delimiter
        return numbers_in(columns, block.where, delimiter, self.decimal, self._needed())

    def _check_widths(self) -> None:
        """An unquoted 1,010.31 moves every later cell of its row into the wrong column."""
        block, width = self.block, len(self.block.header)
        longer = block.widths > max(width, block.widths.min())
        for column in range(width, block.widths.max()):
            longer |= filled(block.column(column))
        for number in np.flatnonzero(longer).tolist():
            row = block.sheet[block.positions[number]]
            if any(map(cell_text, row[width:])) or _SPLIT_NUMBER.search(
                block.sheet.delimiter.join(row)
            ):
                raise DataError(
                    f"{block.where(number)} has more cells than the header has names. If a number "
                    f"contains {block.sheet.delimiter!r}, put it in quotes."
                )
