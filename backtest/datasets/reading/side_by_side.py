"""Series that stand side by side, each with a column of dates of its own."""

from __future__ import annotations

import re

import pandas as pd

from backtest.data.calendar import place_rows
from backtest.datasets.reading.dates import cell_text, is_date
from backtest.datasets.reading.layout import Block, cell_at, is_date_name
from backtest.datasets.reading.numbers import is_number
from backtest.datasets.reading.periods import is_daily
from backtest.datasets.reading.sheet import Sheet
from backtest.errors import DataError

_SAMPLE_ROWS = 20


def date_columns(block: Block) -> list[int]:
    """The block's date column, and every other that dates the series on its right."""
    top = block.positions[0]
    rows = block.sheet.rows[top : top + _SAMPLE_ROWS]
    width = max(len(block.header), *map(len, rows))

    def cells(column: int) -> list[object]:
        return [cell for row in rows if cell_text(cell := cell_at(row, column))]

    def holds_dates(column: int) -> bool:
        label, own = cell_text(cell_at(block.header, column)), cells(column)
        if is_date_name(_stem(label)):
            dated = [is_date(cell, serials=True) for cell in own]
        else:
            dated = [is_date(cell) and not is_number(cell) for cell in own]
        return 2 * sum(dated) > len(own)

    def begins_series(column: int) -> bool:
        """As opposed to a date among the values, such as a dividend's or a release's."""
        label, main, before, after = (
            _stem(cell_at(block.header, at))
            for at in (column, block.date_column, column - 1, column + 1)
        )
        set_apart = column > 0 and not before and not cells(column - 1)
        named_for_it = bool(after) and after in label.split()
        first = cell_text(cell_at(block.header, column + 1)).casefold()
        named_for_it |= len(first) > 2 and first in label
        alike = label == main or (not label and column > 0)
        return (alike or set_apart or named_for_it) and any(map(is_number, cells(column + 1)))

    return [
        column
        for column in range(width)
        if column == block.date_column or (begins_series(column) and holds_dates(column))
    ]


def _stem(name: object) -> str:
    """Without the number that tells repeated names apart: Date.1, Date (2)."""
    return re.sub(r"[\W\d_]+", " ", cell_text(name).casefold()).strip()


def split(block: Block, columns: list[int], names: list[str]) -> list[Block]:
    """One block for each date column. A series may run on below the block's last row."""
    sheet, top, parts = block.sheet, block.positions[0], []
    for start, stop in zip(columns, [*columns[1:], None], strict=True):
        left = 0 if start == columns[0] else start
        given = block.header[left:stop]
        header = [name * bool(cell_text(c)) for c, name in zip(given, names[left:], strict=False)]
        own = Sheet(sheet.place, [row[left:stop] for row in sheet.rows], sheet.delimiter)
        dated = {p for p in range(len(own.rows)) if _is_dated(own, p, start - left)}
        first, last = top, block.positions[-1]
        while first - 1 in dated:
            first -= 1
        while last + 1 in dated:
            last += 1
        span = [*range(first, top), *block.positions, *range(block.positions[-1] + 1, last + 1)]
        # A row with values and no date is kept, for the reading of dates to refuse.
        positions = [p for p in span if p in dated or any(map(is_number, own.rows[p]))]
        parts.append(Block(own, start - left, header, block.title, [], positions))
    return parts


def _is_dated(sheet: Sheet, position: int, column: int) -> bool:
    return is_date(cell_at(sheet.rows[position], column), serials=True)


def aligned(frames: list[pd.DataFrame], place: str) -> pd.DataFrame:
    """One table of them all. A coarser series has its values in its periods' last rows."""
    daily = [is_daily(frame.index) for frame in frames]
    if any(daily) and not all(daily):
        raise DataError(
            f"{place}: {frames[daily.index(True)].columns[0]!r} has a row a day and "
            f"{frames[daily.index(False)].columns[0]!r} does not. Put them in separate files."
        )
    if not any(daily) and len({frame.index.dtype for frame in frames}) > 1:
        placed = [place_rows(frame.index, place) for frame in frames]
        frames = [
            frame.set_axis(pd.PeriodIndex.from_ordinals(dated.ends[rows], freq="M"))
            for frame, (dated, rows) in zip(frames, placed, strict=True)
        ]
    return pd.concat(frames, axis=1, sort=True).rename_axis("date")
