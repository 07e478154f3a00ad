"""Dated tables of numbers, from files as people save them."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import zip_longest
from pathlib import Path

import pandas as pd

from backtest.arrays import Floats
from backtest.data.dating import require_clear_dates
from backtest.datasets.reading.cells import FilePath, Sheet, open_sheets
from backtest.datasets.reading.dates import cell_text, parse_dates
from backtest.datasets.reading.layout import (
    Block,
    NoHeaderError,
    cell_at,
    find_blocks,
    is_year_name,
)
from backtest.datasets.reading.numbers import DecimalMark, parse_numbers
from backtest.datasets.reading.periods import in_order
from backtest.datasets.reading.side_by_side import aligned, date_columns, split
from backtest.datasets.reading.stamps import in_own_zone, require_zone
from backtest.errors import DataError, require_choice, unknown_name

_SPLIT_NUMBER = re.compile(r",-?\d{1,3},\d{3}[.,]")
_PARTS_OF_A_YEAR = {"month": "-", "mo": "-", "mm": "-", "monat": "-", "quarter": "-q", "day": "-"}


def read_table(
    path: FilePath,
    *,
    sheet: str | None = None,
    day_first: bool | None = None,
    decimal: DecimalMark | None = None,
    time_zone: str | None = None,
) -> pd.DataFrame:
    """The numeric columns of a CSV, TSV, Excel or Parquet file, oldest row first.

    Months, quarters and years get a PeriodIndex, daily data a DatetimeIndex. Values with a percent
    sign become decimals. The first table is read, from the first sheet that has one unless
    ``sheet`` names another. ``day_first`` and ``decimal`` are needed only where the file leaves
    01/02/2020 or 1,234 open, and ``time_zone`` where times in UTC leave the month open. An error
    says so.
    """
    tables = tables_in(path, sheet=sheet, day_first=day_first, decimal=decimal, time_zone=time_zone)
    return next(tables).frame


def tables_in(
    path: FilePath,
    *,
    sheet: str | None = None,
    day_first: bool | None = None,
    decimal: DecimalMark | None = None,
    time_zone: str | None = None,
    first: str = "",
) -> Iterator[Table]:
    """Every table of a file, at least one. The sheet named ``first``, if any, is tried first."""
    require_choice("day_first", day_first, (None, True, False))
    require_choice("decimal", decimal, (None, ".", ","))
    require_zone(time_zone)
    sheets = open_sheets(path)
    titles = sorted(sheets, key=lambda title: key(title) != key(first))
    if sheet is not None:
        titles = [matching("sheet", sheet, list(filter(None, sheets)))]
    yield from _tables(
        Path(path).name, {t: sheets[t] for t in titles}, day_first, decimal, time_zone
    )


def _tables(
    name: str,
    sheets: Mapping[str, Callable[[], Sheet]],
    day_first: bool | None,
    decimal: DecimalMark | None,
    time_zone: str | None,
) -> Iterator[Table]:
    found, problems = False, []
    for title, load in sheets.items():
        sheet = load()
        try:
            blocks = list(find_blocks(sheet))
        except DataError as problem:
            # Notes on a cover sheet may look like a broken table. A long one is really broken.
            if len(sheet.rows) > 100 and not isinstance(problem, NoHeaderError):
                raise
            problems.append(problem)
            continue
        tables = [Table(block, title, day_first, decimal, time_zone) for block in blocks]
        for table in _without_page_breaks(tables):
            found = True
            yield table
    if not found:
        raise next(iter(problems), None) or DataError(
            f"{name} holds no table with dates. It needs a row of column names, and below it a "
            "column of dates such as 1926-07, 192607, Jul 1926, 31/07/1926 or 1926Q3."
        )


def _without_page_breaks(tables: list[Table]) -> list[Table]:
    """A header that is repeated while the dates run on does not begin a new table."""
    runs: list[list[Table]] = []
    for table in tables:
        if runs and table.continues(runs[-1][-1]):
            runs[-1].append(table)
        else:
            runs.append([table])
    for first, *rest in runs:
        for table in rest:
            first.block.positions += table.block.positions
    return [replace(run[0]) if len(run) > 1 else run[0] for run in runs]


def key(name: object) -> str:
    """A name without its letter case, spaces and punctuation."""
    return re.sub(r"[\W_]+", "", str(name).casefold())


def matching(kind: str, name: str, options: list[str]) -> str:
    """The option that ``name`` spells, in any letter case."""
    if name in options:
        return name
    alike = [option for option in options if option.casefold() == cell_text(name).casefold()]
    if len(alike) != 1:
        raise DataError(unknown_name(kind, name, options))
    return alike[0]


@dataclass(frozen=True)
class Table:
    """A block of cells, converted when first asked."""

    block: Block
    sheet: str
    day_first: bool | None
    decimal: DecimalMark | None
    time_zone: str | None = None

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
        if self._side_by_side:
            return aligned([part.frame for part in self._side_by_side], self.place)
        dates = self._dates
        if not self._numbers[0]:
            raise DataError(f"{self.place} has dates but no column of numbers.")
        return in_order(pd.DataFrame(self._numbers[0], dates), self.place)

    @cached_property
    def _dates(self) -> pd.PeriodIndex | pd.DatetimeIndex:
        dates = parse_dates(self.date_cells, self.block.where, self.day_first)
        if isinstance(dates, pd.PeriodIndex):
            return dates
        return in_own_zone(dates, self.date_cells, self.place, self.time_zone)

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
        return frozenset().union(*(part._numbers[1] for part in self._side_by_side or [self]))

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
        parts = self._date_parts.items()
        return [
            "".join(glue + cell_text(cell_at(row, column)).lstrip("Qq") for column, glue in parts)
            for row in self.block.rows
        ]

    @cached_property
    def _numbers(self) -> tuple[dict[str, Floats], frozenset[str]]:
        block, columns = self.block, {}
        self._check_widths()
        for column, cells in enumerate(zip_longest(*block.rows, fillvalue="")):
            named = bool(cell_text(cell_at(block.header, column)))
            if column in self._date_parts or not (named or any(map(cell_text, cells))):
                continue
            # An unnamed column before the dates holds the row numbers of an export.
            if named or column > block.date_column:
                columns[self.names[column]] = cells
        return parse_numbers(columns, block.where, block.sheet.delimiter, self.decimal)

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
