"""Long tables, with a row for each date and ticker or country, turned to a row for each date."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import Any

import numpy as np
import pandas as pd

from backtest.arrays import Flags, Floats, Ints
from backtest.datasets.reading.columns import Cells, Texts, as_texts, cell_text, distinct
from backtest.datasets.reading.dates import is_date
from backtest.datasets.reading.layout import Block, cell_at
from backtest.datasets.reading.names import Members, key, members_of, spelt
from backtest.datasets.reading.numbers import Numbers, numbers_in
from backtest.datasets.reading.numerals import is_missing, is_number
from backtest.datasets.reading.sheet import check_shape
from backtest.datasets.reading.table import Table
from backtest.errors import DataError, unknown_name

# Best first: a security keeps its number when its ticker changes.
_IDENTIFIERS = (
    "permno",
    "ticker|tic|symbol",
    "iso[23]?|location|refarea",
    "country|name",
    "gvkey|cusip|isin|sedol|secid|id|code|asset|fund|series(?:id)?|variable",
)
_IDENTIFIER = re.compile("|".join(f"({names})" for names in _IDENTIFIERS))
_SAMPLE_ROWS = 50


def label_columns(block: Block) -> list[int]:
    """The columns that may say whose row it is: by their names, or because they hold words."""
    rows = block.rows(_SAMPLE_ROWS)
    ranks = {}
    for column, name in enumerate(map(key, block.header)):
        cells = (cell_at(row, column) for row in rows)
        named = _IDENTIFIER.fullmatch(name)
        if named and not any(re.fullmatch(r"-?\d*[.,]\d*[1-9]\d*", cell_text(c)) for c in cells):
            ranks[column] = named.lastindex or 0
        elif not named and all(map(_is_word, cells)):
            ranks[column] = len(_IDENTIFIERS) + 1
    return sorted(ranks.keys() - {block.date_column}, key=lambda column: (ranks[column], column))


def _is_word(cell: Any) -> bool:
    return not (cell == "" or is_number(cell) or is_missing(cell) or is_date(cell))


@dataclass(frozen=True)
class Long(Table):
    """``labels`` are the columns that may name a ticker. ``select`` keeps only some tickers."""

    labels: tuple[int, ...] = ()
    select: tuple[str, ...] = ()

    def is_long(self) -> bool:
        """Whether dates repeat under different labels, or one ticker was asked for by name."""
        dates, rows = len(self._every_date[1]), len(self.block.positions)
        # One date typed twice, beside a column of remarks, is a mistake and no long table.
        often = dates <= 0.75 * rows
        labels = [c for c in self.labels if often or _IDENTIFIER.fullmatch(key(self.names[c]))]
        varied = (len(self._labels_in(column)[1]) > 1 for column in labels)
        return any(varied) if dates < rows else bool(self.select)

    @cached_property
    def _every_date(self) -> tuple[Ints, list[Any]]:
        return distinct(self._dates_in(self.block))

    @cached_property
    def _labels_in(self) -> Callable[[int], tuple[Ints, list[str]]]:
        block, dates = self.block, self._every_date[0]
        return cache(lambda column: _labels(block.column(column), dates))

    @cached_property
    def _asked(self) -> dict[int, list[str]]:
        """The labels that ``select`` names, by their columns."""
        known = {c: self._labels_in(c)[1] for c in self.labels}
        asked: dict[int, list[str]] = {}
        for name in self.select:
            found = [(c, one) for c, options in known.items() if (one := spelt(name, options))]
            if not found:
                options = (one for some in known.values() for one in some)
                raise DataError(f"{self.place}: {unknown_name('ticker or country', name, options)}")
            asked.setdefault(found[0][0], []).append(found[0][1])
        return asked

    @cached_property
    def _selected(self) -> Flags:
        kept = np.ones(len(self.block.positions), bool)
        for column, wanted in self._asked.items():
            codes, labels = self._labels_in(column)
            kept &= np.isin(labels, wanted)[codes]
        if not kept.any():
            raise DataError(f"{self.place} has no row for all of {', '.join(self.select)}.")
        return kept

    @cached_property
    def _kept(self) -> Block:
        block = self.block
        return replace(block, positions=block.positions[self._selected]) if self.select else block

    @cached_property
    def _kept_dates(self) -> tuple[Ints, list[Any]]:
        return distinct(self._dates_in(self._kept)) if self.select else self._every_date

    @cached_property
    def date_cells(self) -> Texts:
        return as_texts(self._kept_dates[1])

    def _where(self, row: int) -> str:
        return self._kept.where(int(np.argmax(self._kept_dates[0] == row)))

    @cached_property
    def _tickers(self) -> tuple[Ints, list[str]]:
        """Each row's ticker: the first label that tells a date's rows apart, or else them all."""
        dates, varied = self._kept_dates[0], []
        for column in dict.fromkeys([*(self._asked if self.select else ()), *self.labels]):
            codes, labels = self._labels_in(column)
            if self.select:
                codes, kept = pd.factorize(codes[self._selected])
                labels = [labels[code] for code in kept]
            if not _repeats(dates, codes).any():
                return codes, labels
            varied += [(codes, labels)] * (len(labels) > 1)
        codes, parts = _combined(varied or [(codes, labels)])
        names = [" ".join(one) for one in parts]
        if (repeats := _repeats(dates, codes)).any():
            row = int(repeats.argmax())
            date = cell_text(self.date_cells[dates[row]])
            raise DataError(
                f"{self._kept.where(row)}: {names[codes[row]]} has {date} more than once."
            )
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
        same, once = dates.factorize()
        if len(once) < len(dates) and (repeats := _repeats(same[rows], tickers)).any():
            raise DataError(
                f"{self._kept.where(int(repeats.argmax()))}: its date appears more than once."
            )
        return same[rows], once  # type: ignore[return-value]

    @cached_property
    def _dates(self) -> pd.PeriodIndex | pd.DatetimeIndex:
        return self._placed[1]

    @cached_property
    def _fields(self) -> Numbers:
        self._check_widths()
        columns = {
            self.names[column]: self._kept.column(column)
            for column, name in enumerate(self.block.header)
            if cell_text(name) and column not in (*self.labels, *self._date_parts)
        }
        needed = self._needed()[self._placed[0]]
        return numbers_in(
            columns, self._kept.where, self.block.sheet.delimiter, self.decimal, needed
        )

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


def _labels(cells: Cells, dates: Ints) -> tuple[Ints, list[str]]:
    """Each row's place among the labels. SPY, spy and "SPY." are one, unless they share a date."""
    codes, written = distinct(cells)
    labels = list(map(cell_text, written))
    loose = [unicodedata.normalize("NFKC", label).casefold().rstrip(".") for label in labels]
    if len(set(loose)) == len(loose):
        return codes, labels
    tidy, alike = distinct(labels)[0], distinct(loose)[0]
    clashing = _repeats(dates, alike[codes]) & ~_repeats(dates, tidy[codes])
    same = pd.factorize(np.where(np.isin(alike, alike[codes[clashing]]), -1 - tidy, alike))[0]
    # The commonest spelling is the name.
    names = {same[at]: labels[at] for at in np.argsort(-np.bincount(codes), kind="stable")[::-1]}
    return same[codes], [names[code] for code in range(len(names))]


def _combined(columns: list[tuple[Ints, list[Any]]]) -> tuple[Ints, list[list[Any]]]:
    codes, parts = pd.MultiIndex.from_arrays([codes for codes, _ in columns]).factorize()
    return codes, [[own[1][at] for own, at in zip(columns, one, strict=True)] for one in parts]


def _repeats(dates: Ints, tickers: Ints) -> Flags:
    pairs = tickers * np.int64(dates.max() + 1) + dates
    if pairs.max() < 100 * len(pairs):
        seen = np.zeros(pairs.max() + 1, bool)
        seen[pairs] = True
        if np.count_nonzero(seen) == len(pairs):
            return np.zeros(len(pairs), bool)
    return np.asarray(pd.Index(pairs).duplicated())


def _is_shared(grid: Floats) -> bool:
    overlap = (~np.isnan(grid)).sum(axis=0).max() > 1
    return bool(overlap and not (np.fmax.reduce(grid) > np.fmin.reduce(grid)).any())
