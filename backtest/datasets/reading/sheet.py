"""A sheet of cells, whatever format it came from, and the limits on its size."""

from __future__ import annotations

from functools import cached_property

import numpy as np

from backtest.data.values import MAX_COLUMNS, MAX_ROWS
from backtest.datasets.reading.columns import Cells
from backtest.datasets.reading.grid import ByColumn, ByRow
from backtest.datasets.reading.grid import Row as Row
from backtest.errors import DataError

MAX_BYTES = 1_000_000_000
MAX_CELLS = 20_000_000
# A long table repeats its dates and tickers, so it needs more rows and cells for the same data.
MAX_LONG_ROWS = 10_000_000
MAX_LONG_CELLS = 100_000_000


class Sheet:
    """Rows of cells. ``place`` names them in messages; ``delimiter`` is set for text files."""

    def __init__(self, place: str, rows: list[Row] | ByRow | ByColumn, delimiter: str = "") -> None:
        self.place, self.delimiter = place, delimiter
        self.grid = ByRow(rows) if isinstance(rows, list) else rows

    def __len__(self) -> int:
        return len(self.grid.widths)

    def __getitem__(self, position: int) -> Row:
        return self.grid.row(position)

    def between(self, first: int, stop: int) -> list[Row]:
        return [self[position] for position in range(max(first, 0), min(stop, len(self)))]

    @cached_property
    def rows(self) -> list[Row]:
        return self.between(0, len(self))

    def column(self, at: int) -> Cells:
        return self.grid.column(at, np.arange(len(self)))


def check_shape(place: str, height: int, width: int, *, long: bool = False) -> None:
    rows, cells = (MAX_LONG_ROWS, MAX_LONG_CELLS) if long else (MAX_ROWS, MAX_CELLS)
    if height > rows or width > MAX_COLUMNS or height * width > cells:
        raise DataError(
            f"{place} is too large: the limits are {MAX_ROWS:,} rows, {MAX_COLUMNS:,} columns "
            f"and {MAX_CELLS:,} cells, or {MAX_LONG_ROWS:,} rows and {MAX_LONG_CELLS:,} cells "
            "for a table with a row per date and ticker."
        )
