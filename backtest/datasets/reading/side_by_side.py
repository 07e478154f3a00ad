"""Series that stand side by side, each with a column of dates of its own."""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import zip_longest

import numpy as np
import pandas as pd

from backtest.data.calendar import place_rows
from backtest.datasets.reading.columns import cell_text
from backtest.datasets.reading.dates import are_dates, is_date
from backtest.datasets.reading.layout import Block, cell_at, is_date_name
from backtest.datasets.reading.numerals import is_number
from backtest.datasets.reading.periods import is_daily
from backtest.datasets.reading.sheet import Sheet
from backtest.errors import DataError

_SAMPLE_ROWS = 20
_PLAIN_NUMBERS = re.compile(r"(?:-?\d*+[.,]?\d*+ )*+")


def date_columns(block: Block) -> list[int]:
    """The block's date column, and every other that dates the series on its right."""
    top = block.positions[0]
    rows = block.sheet.between(top, top + _SAMPLE_ROWS)
    width = max(len(block.header), *map(len, rows))
    columns = list(zip_longest([""] * (width + 1), *rows, fillvalue=""))
    stems = [_stem(cell_at(block.header, column)) for column in range(width + 1)]

    def cells(column: int) -> list[object]:
        return [cell for cell in columns[column] if cell != "" and cell_text(cell)]

    def holds_dates(column: int) -> bool:
        if not is_date_name(stems[column]) and _only_numbers(columns[column]):
            return False
        own = cells(column)
        if is_date_name(stems[column]):
            dated = [is_date(cell, serials=True) for cell in own]
        else:
            dated = [is_date(cell) and not is_number(cell) for cell in own]
        return 2 * sum(dated) > len(own)

    def begins_series(column: int) -> bool:
        """As opposed to a date among the values, such as a dividend's or a release's."""
        label, main, before, after = (
            stems[at] for at in (column, block.date_column, column - 1, column + 1)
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
        if column == block.date_column or (holds_dates(column) and begins_series(column))
    ]


def _only_numbers(cells: Sequence[object]) -> bool:
    return bool(_PLAIN_NUMBERS.fullmatch(" ".join(map(str, cells)) + " "))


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
        own = Sheet(sheet.place, sheet.grid.part(slice(left, stop)), sheet.delimiter)
        dated = are_dates(own.column(start - left), serials=True)
        first, last = top, block.positions[-1]
        while first > 0 and dated[first - 1]:
            first -= 1
        while last + 1 < len(dated) and dated[last + 1]:
            last += 1
        span = np.r_[first:top, block.positions, block.positions[-1] + 1 : last + 1]
        # A row with values and no date is kept, for the reading of dates to refuse.
        kept = dated[span]
        kept[~kept] = [any(cell != "" and is_number(cell) for cell in own[p]) for p in span[~kept]]
        if kept.any():
            parts.append(Block(own, start - left, header, block.title, [], span[kept]))
    return parts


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
