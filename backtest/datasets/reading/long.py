"""Long tables, with a row for each date and ticker or country, turned to a row for each date."""

from __future__ import annotations

import re
from dataclasses import dataclass
from functools import cached_property
from itertools import zip_longest
from typing import Any

import numpy as np
import pandas as pd

from backtest.arrays import Floats, Ints
from backtest.datasets.reading.dates import cell_text, is_date
from backtest.datasets.reading.layout import Block, cell_at
from backtest.datasets.reading.names import Members, key, members_of, spelt
from backtest.datasets.reading.numbers import Numbers, is_missing, is_number, numbers_in
from backtest.datasets.reading.sheet import check_shape
from backtest.datasets.reading.table import Table
from backtest.errors import DataError, unknown_name

# Best first: a security keeps its number when its ticker changes.
_IDENTIFIERS = (
    "permno",
    "ticker|tic|symbol",
    "iso[23]?|location|refarea",
    "country|name",
    "gvkey|cusip|isin|sedol|secid|id|code|asset|fund|series(id)?|variable",
)
_SAMPLE_ROWS = 50


def label_columns(block: Block) -> list[int]:
    """The columns that may say whose row it is: by their names, or because they hold words."""
    rows = [block.sheet.rows[position] for position in block.positions[:_SAMPLE_ROWS]]
    ranks = {}
    for column, name in enumerate(map(key, block.header)):
        cells = [cell_at(row, column) for row in rows]
        named = [rank for rank, names in enumerate(_IDENTIFIERS) if re.fullmatch(names, name)]
        if named and not any(re.fullmatch(r"-?\d*[.,]\d*[1-9]\d*", cell_text(c)) for c in cells):
            ranks[column] = named[0]
        elif not any(is_number(cell) or is_missing(cell) or is_date(cell) for cell in cells):
            ranks[column] = len(_IDENTIFIERS)
    return sorted(ranks.keys() - {block.date_column}, key=lambda column: (ranks[column], column))


@dataclass(frozen=True)
class Long(Table):
    """``labels`` are the columns that may name a ticker. ``select`` keeps only some tickers."""

    labels: tuple[int, ...] = ()
    select: tuple[str, ...] = ()

    def is_long(self) -> bool:
        """Whether dates repeat under different labels, or one ticker was asked for by name."""
        repeats = len(self._every_date[1]) < len(self._cells)
        # One date typed twice, beside a column of remarks, is a mistake and no long table.
        often = len(self._every_date[1]) <= 0.75 * len(self._cells)
        named = re.compile("|".join(_IDENTIFIERS)).fullmatch
        labels = [column for column in self.labels if often or named(key(self.names[column]))]
        varied = (len(_distinct(self._cells[column])[1]) > 1 for column in labels)
        return any(varied) if repeats else bool(self.select)

    @cached_property
    def _cells(self) -> pd.DataFrame:
        """The table's rows, indexed by their places on the sheet."""
        block, rest = self.block, self.block.sheet.rest
        if rest is None:
            columns = zip_longest(block.header, *block.rows, fillvalue="")
            by_number = {number: cells[1:] for number, cells in enumerate(columns)}
            return pd.DataFrame(by_number, block.positions, dtype=object)
        top, texts = block.positions[0], [*self.labels, *self._date_parts]
        cells = rest.columns(top, len(block.header), texts, self.decimal)
        cells.index += top
        codes, dates = _distinct(cells[block.date_column])
        undated = np.array([not is_date(date, serials=True) for date in dates])[codes]
        # Empty rows, footers and repeated headers have no number. Others are refused as dates.
        blank = [not any(map(is_number, row)) for row in cells[undated].to_numpy()]
        return cells.drop(cells.index[undated][blank]) if any(blank) else cells

    @cached_property
    def _every_date(self) -> tuple[Ints, list[Any]]:
        return self._dates_in(self._cells)

    def _dates_in(self, cells: pd.DataFrame) -> tuple[Ints, list[Any]]:
        if len(self._date_parts) == 1:
            return _distinct(cells[self.block.date_column])
        codes, parts = _combined([_distinct(cells[column]) for column in self._date_parts])
        return codes, [self._date_from(one) for one in parts]

    @cached_property
    def _asked(self) -> dict[int, list[str]]:
        """The labels that ``select`` names, by their columns."""
        known = {c: list(map(cell_text, _distinct(self._cells[c])[1])) for c in self.labels}
        asked: dict[int, list[str]] = {}
        for name in self.select:
            found = [(c, one) for c, options in known.items() if (one := spelt(name, options))]
            if not found:
                options = (one for some in known.values() for one in some)
                raise DataError(f"{self.place}: {unknown_name('ticker or country', name, options)}")
            asked.setdefault(found[0][0], []).append(found[0][1])
        return asked

    @cached_property
    def _kept(self) -> pd.DataFrame:
        cells = self._cells
        for column, wanted in self._asked.items() if self.select else ():
            codes, labels = _distinct(cells[column])
            cells = cells[np.array([cell_text(label) in wanted for label in labels])[codes]]
        if cells.empty:
            raise DataError(f"{self.place} has no row for all of {', '.join(self.select)}.")
        return cells

    @cached_property
    def _kept_dates(self) -> tuple[Ints, list[Any]]:
        return self._dates_in(self._kept) if self.select else self._every_date

    @cached_property
    def date_cells(self) -> list[object]:
        return self._kept_dates[1]

    def _where(self, row: int) -> str:
        return self._at(int(np.argmax(self._kept_dates[0] == row)))

    def _at(self, row: int) -> str:
        return self.block.at(self._kept.index[row])

    @cached_property
    def _tickers(self) -> tuple[Ints, list[str]]:
        """Each row's ticker: the first label that tells a date's rows apart, or else them all."""
        dates, varied = self._kept_dates[0], []
        for column in dict.fromkeys([*(self._asked if self.select else ()), *self.labels]):
            codes, labels = _distinct(self._kept[column])
            if not _repeats(dates, codes).any():
                return codes, list(map(cell_text, labels))
            varied += [(codes, labels)] * (len(labels) > 1)
        codes, parts = _combined(varied or [(codes, labels)])
        names = [" ".join(map(cell_text, one)) for one in parts]
        if (repeats := _repeats(dates, codes)).any():
            row = int(repeats.argmax())
            date = cell_text(self.date_cells[dates[row]])
            raise DataError(f"{self._at(row)}: {names[codes[row]]} has {date} more than once.")
        return codes, names

    @cached_property
    def _placed(self) -> tuple[Ints, pd.PeriodIndex | pd.DatetimeIndex]:
        """Each row's place among the dates. Markets may close one month on different days."""
        dates, rows, tickers = self._written_dates, self._kept_dates[0], self._tickers[0]
        if isinstance(dates, pd.DatetimeIndex):
            months = pd.factorize(dates.to_period("M"))[0]
            few = len(rows) <= (months.max() + 1) * (tickers.max() + 1)
            if few and not _repeats(months[rows], tickers).any():
                dates = pd.DatetimeIndex(pd.Series(dates).groupby(months).transform("max"))
        # Two spellings may be one date.
        same, distinct = dates.factorize()
        if len(distinct) < len(dates) and (repeats := _repeats(same[rows], tickers)).any():
            raise DataError(f"{self._at(int(repeats.argmax()))}: its date appears more than once.")
        return same[rows], distinct  # type: ignore[return-value]

    @cached_property
    def _dates(self) -> pd.PeriodIndex | pd.DatetimeIndex:
        return self._placed[1]

    @cached_property
    def _fields(self) -> Numbers:
        if self.block.sheet.rest is None:
            self._check_widths()
        columns = {}
        for column, cells in self._kept.items():
            named = bool(cell_text(cell_at(self.block.header, number := int(str(column)))))
            if named and column not in (*self.labels, *self._date_parts):
                numeric = pd.api.types.is_numeric_dtype(cells)
                own = cells.to_numpy(float, na_value=np.nan) if numeric else _listed(cells)
                columns[self.names[number]] = own
        needed = self._needed()[self._placed[0]]
        return numbers_in(columns, self._at, self.block.sheet.delimiter, self.decimal, needed)

    @cached_property
    def _spread(self) -> tuple[Numbers, Members]:
        (rows, dates), (codes, tickers), fields = self._placed, self._tickers, self._fields
        check_shape(self.place, len(dates), len(tickers) * len(fields.values), long=True)
        grids: dict[str, Floats] = {}
        shared: dict[str, Floats] = {}
        for field, values in fields.values.items():
            grid = np.full((len(tickers), len(dates)), np.nan)
            grid[codes, rows] = values
            # What is the same for every ticker, such as the bill, is one column.
            if len(fields.values) > 1 and _is_shared(grid):
                shared[field] = np.fmax.reduce(grid)
            else:
                grids[field] = grid
        members = members_of((one, field) for one in tickers for field in [*grids, *fields.flaws])
        columns = [(c, f, row) for row, own in enumerate(members.values()) for f, c in own.items()]
        numbers = Numbers(
            {column: grids[field][row] for column, field, row in columns if field in grids}
            | shared,
            frozenset({c for c, field, _ in columns if field in fields.percent} | fields.percent),
            {column: fields.flaws[field] for column, field, _ in columns if field in fields.flaws},
        )
        return numbers, members

    @cached_property
    def _numbers(self) -> Numbers:
        return self._spread[0]

    @property
    def members(self) -> Members:
        return self._spread[1]

    @cached_property
    def _side_by_side(self) -> list[Table]:
        return []


def _listed(cells: pd.Series[Any]) -> list[Any]:
    return cells.astype(object).where(cells.notna(), "").tolist()


def _distinct(cells: pd.Series[Any]) -> tuple[Ints, list[Any]]:
    codes, values = pd.factorize(cells, use_na_sentinel=False)
    return codes, _listed(pd.Series(values))


def _combined(columns: list[tuple[Ints, list[Any]]]) -> tuple[Ints, list[list[Any]]]:
    codes, parts = pd.MultiIndex.from_arrays([codes for codes, _ in columns]).factorize()
    return codes, [[own[1][at] for own, at in zip(columns, one, strict=True)] for one in parts]


def _repeats(dates: Ints, tickers: Ints) -> np.ndarray[Any, np.dtype[np.bool_]]:
    pairs = tickers * (dates.max() + 1) + dates
    if pairs.max() < 10 * len(pairs) and np.bincount(pairs).max() == 1:
        return np.zeros(len(pairs), bool)
    return np.asarray(pd.Index(pairs).duplicated())


def _is_shared(grid: Floats) -> bool:
    overlap = (~np.isnan(grid)).sum(axis=0).max() > 1
    return bool(overlap and not (np.fmax.reduce(grid) > np.fmin.reduce(grid)).any())
