"""One table of a file: its names, dates and numbers."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, fields, replace
from functools import cached_property
from itertools import zip_longest
from typing import Any

import numpy as np
import pandas as pd

from backtest.arrays import Flags
from backtest.data.calendar import Calendar, Date
from backtest.data.dating import require_clear_dates
from backtest.datasets.reading.dates import cell_text, parse_dates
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
        width = max(len(self.block.header), *map(len, self.block.rows))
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
        own, other = self.date_cells, earlier.date_cells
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
        frames = [
            part._by_period(pd.DataFrame(part._numbers.values, part._dates)) for part in parts
        ]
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

    def as_decimals(self, percent: pd.DataFrame) -> pd.DataFrame:
        """Columns of this table that are known to be in percent, divided only once."""
        return percent / [1 if name in self.percent_signs else 100 for name in percent]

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
    def date_cells(self) -> list[object]:
        if len(self._date_parts) == 1:
            return [row[self.block.date_column] for row in self.block.rows]
        parts = self._date_parts
        return [self._date_from(cell_at(row, at) for at in parts) for row in self.block.rows]

    def _date_from(self, cells: Iterable[Any]) -> str:
        parts = zip(self._date_parts.values(), cells, strict=True)
        return "".join(glue + cell_text(cell).lstrip("Qq") for glue, cell in parts)

    @cached_property
    def _numbers(self) -> Numbers:
        block, columns = self.block, {}
        self._check_widths()
        for column, cells in enumerate(zip_longest(*block.rows, fillvalue="")):
            named = bool(cell_text(cell_at(block.header, column)))
            if column in self._date_parts or not (named or any(map(cell_text, cells))):
                continue
            # An unnamed column before the dates holds the row numbers of an export.
            if named or column > block.date_column:
                columns[self.names[column]] = cells
        delimiter = block.sheet.delimiter
        return numbers_in(columns, block.where, delimiter, self.decimal, self._needed())

    def _check_widths(self) -> None:
        """An unquoted 1,010.31 moves every later cell of its row into the wrong column."""
        block, width = self.block, len(self.block.header)
        usual = min(map(len, block.rows))
        for number, row in enumerate(block.rows):
            if len(row) <= width:
                continue
            overflows = any(map(cell_text, row[width:]))
            if overflows or (
                len(row) > usual and _SPLIT_NUMBER.search(block.sheet.delimiter.join(row))
            ):
                raise DataError(
                    f"{block.where(number)} has more cells than the header has names. If a number "
                    f"contains {block.sheet.delimiter!r}, put it in quotes."
                )
