"""A sheet of cells, whatever format it came from, and the limits on its size."""

from __future__ import annotations

from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import Any, NamedTuple

import pandas as pd

from backtest.data.values import MAX_COLUMNS, MAX_ROWS
from backtest.errors import DataError

Row = list[Any]

MAX_BYTES = 1_000_000_000
MAX_CELLS = 20_000_000
# A long table is read a column at a time, which takes a tenth of the memory.
MAX_LONG_ROWS = 10_000_000
MAX_LONG_CELLS = 100_000_000


class Rest(NamedTuple):
    """The two ways to read all of a large file.

    ``columns(top, width, labels, decimal)`` gives the rows from ``top`` on, with columns numbered
    and those in ``labels`` left as they are written.
    """

    sheet: Callable[[], Sheet]
    columns: Callable[[int, int, Collection[int], str | None], pd.DataFrame]


@dataclass(frozen=True)
class Sheet:
    """Rows of cells. ``place`` names them in messages; ``delimiter`` is set for text files.

    Of a large file they are only the first rows, and ``rest`` reads on.
    """

    place: str
    rows: list[Row]
    delimiter: str = ""
    rest: Rest | None = None


def check_shape(place: str, height: int, width: int, *, long: bool = False) -> None:
    rows, cells = (MAX_LONG_ROWS, MAX_LONG_CELLS) if long else (MAX_ROWS, MAX_CELLS)
    if height > rows or width > MAX_COLUMNS or height * width > cells:
        raise DataError(
            f"{place} is too large: the limits are {MAX_ROWS:,} rows, {MAX_COLUMNS:,} columns "
            f"and {MAX_CELLS:,} cells, or {MAX_LONG_ROWS:,} rows and {MAX_LONG_CELLS:,} cells "
            "for a table with a row per date and ticker."
        )
