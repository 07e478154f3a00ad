"""The one place where tables of other shapes become a row per date and a column per series."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace
from itertools import accumulate, permutations
from typing import Any

import numpy as np
import pandas as pd

from backtest.datasets.reading.columns import as_list, cell_text
from backtest.datasets.reading.dates import month_named
from backtest.datasets.reading.layout import Block, cell_at
from backtest.datasets.reading.long import Long, label_columns
from backtest.datasets.reading.names import closing_column, key, members_of
from backtest.datasets.reading.sheet import Row, Sheet
from backtest.datasets.reading.table import Table

_TICKER_LABELS = ("ticker", "tickers", "symbol", "symbols")
_RATE = re.compile(r"rate(?![a-z])|zins|taux|tipo|tasso|facility|target", re.IGNORECASE)


def plain(table: Table, select: tuple[str, ...] = ()) -> Table:
    """``select`` chooses among the tickers or countries of a long table."""
    block = _year_by_month(table.block) or _two_header_rows(table.block) or table.block
    settings: dict[str, Any] = {**table.settings(), "block": block}
    if labels := label_columns(block):
        long = Long(**settings, labels=tuple(labels), select=select)
        if long.is_long():
            return long
    rates = any(_RATE.search(cell_text(name)) for name in block.header)
    return (_Rates if rates else Table)(**settings)


def _two_header_rows(block: Block) -> Block | None:
    """A row of tickers and a row of fields, in either order, become one row of names."""
    top, left = block.positions[0], block.date_column + 1
    above = block.sheet.between(top - 4, top)
    width = max(map(len, above))

    def names(row: Row) -> list[str]:
        # A workbook writes a name once, above all the columns that share it.
        cells = [cell_text(cell_at(row, column)) for column in range(left, width)]
        return [*accumulate(cells, _own_or_earlier)]

    rows = [(key(cell_at(row, left - 1)), names(row)) for row in above]
    for (label, tickers), (_, fields) in permutations(rows, 2):
        if label not in _TICKER_LABELS and (len(set(tickers)) < 2 or not closing_column(fields)):
            continue
        pairs = list(zip(tickers, _with_adjusted_close(fields), strict=True))
        complete = len(set(pairs)) == len(set(tickers)) * len(set(fields)) >= len(pairs)
        if complete and all(tickers) and all(fields) and not closing_column(tickers):
            members = members_of(pairs)
            header = [*block.header[:left], *(members[one][field] for one, field in pairs)]
            return replace(block, header=header, members=members)
    return None


def _with_adjusted_close(fields: list[str]) -> list[str]:
    """A Price that stands beside a Close is the adjusted close, as in some of yfinance's files."""
    if not {"Price", "Close"} <= set(fields) or closing_column(fields) != "Close":
        return fields
    return ["Adj Close" if field == "Price" else field for field in fields]


def _own_or_earlier(earlier: str, own: str) -> str:
    return own or earlier


def _year_by_month(block: Block) -> Block | None:
    """A row for each year and a column for each month. The series takes the file's name."""
    months = {month_named(name): column for column, name in enumerate(block.header)}
    months.pop(None, None)
    if len(months) < 12:
        return None
    years = list(map(cell_text, as_list(block.column(block.date_column))))
    if not all(re.fullmatch(r"\d{4}", year) for year in years):
        return None
    labels = [column for column in label_columns(block) if column not in months.values()]
    name = re.sub(r"\.\w+$|^.*, sheet (?!Sheet\d)|\.\w+, sheet .*", "", block.sheet.place)
    rows, lines = [["date", name, *(block.header[column] for column in labels)]], [0]
    for year, row, position in zip(years, block.rows(), block.positions, strict=True):
        for month, column in months.items():
            if cell_text(value := cell_at(row, column)):
                rows.append([f"{year}-{month:02}", value, *(cell_at(row, c) for c in labels)])
                lines.append(position)
    if len(rows) == 1:
        return None
    sheet = Sheet(block.sheet.place, rows, block.sheet.delimiter)
    return Block(sheet, 0, rows[0], block.title, [], np.arange(1, len(rows)), lines)


@dataclass(frozen=True)
class _Rates(Table):
    """If it has a row for each change of a rate, it gives the rate in force at each close."""

    def _by_period(self, rows: pd.DataFrame) -> pd.DataFrame:
        rows = rows.sort_index(kind="stable")
        if not (isinstance(rows.index, pd.DatetimeIndex) and _are_changes(rows.index, rows)):
            return super()._by_period(rows)
        months = rows.index.to_period("M")
        every = pd.period_range(months[0], months[-1], name="date")
        return rows.groupby(months).last().reindex(every).ffill()


def _are_changes(days: pd.DatetimeIndex, rows: pd.DataFrame) -> bool:
    """Dates that follow no calendar, as opposed to days, weeks or months with some missing."""
    if len(days) < 3 or not all(_RATE.search(str(name)) for name in rows.columns[:1]):
        return False
    gaps = np.diff(days.to_numpy()) / np.timedelta64(1, "D")
    usual = np.median(gaps)
    places = (days.day - np.median(days.day), days.days_in_month - days.day)
    on_one_day = any(np.mean(np.abs(place) <= 3) > 0.8 for place in places)
    regular = usual <= 7 or on_one_day or np.ptp(gaps) < usual / 2
    # A price is never carried forward: a name must say that this is a rate of interest.
    return (
        not regular and not closing_column(map(str, rows)) and "exchange" not in key(rows.columns)
    )
