"""The rows of a sheet, in either of the two forms in which libraries give them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import zip_longest
from typing import Any

import numpy as np
import pyarrow as arrow

from backtest.arrays import Ints
from backtest.datasets.reading.columns import Cells, as_list, as_texts

Row = list[Any]

_PAGE = 64


def cell_at(row: Row, column: int) -> Any:
    return row[column] if column < len(row) else ""


class ByRow:
    """A list of rows, which also gives the cells of a column at some ascending positions."""

    def __init__(self, rows: list[Row]) -> None:
        self._rows = rows

    def row(self, position: int) -> Row:
        return self._rows[position]

    @cached_property
    def widths(self) -> Ints:
        return np.fromiter(map(len, self._rows), np.int64)

    @cached_property
    def _columns(self) -> list[Sequence[Any]]:
        return list(zip_longest(*self._rows, fillvalue=""))

    def column(self, at: int, positions: Ints) -> Cells:
        if at >= len(self._columns):
            return [""] * len(positions)
        return _taken(self._columns[at], positions)

    def part(self, columns: slice) -> ByRow:
        return ByRow([row[columns] for row in self._rows])


class ByColumn:
    """The same, from the ``columns`` of the rows of the usual width and the ``others`` by position.

    Only the rows that are asked for become lists.
    """

    def __init__(self, columns: Sequence[Cells], others: Mapping[int, Row], height: int) -> None:
        self._columns, self._others, self._pages = columns, others, dict[int, list[Row]]()
        self._apart = np.array(sorted(others), np.int64)
        self.widths: Ints = np.full(height, len(columns), np.int32)
        self.widths[self._apart] = [len(others[position]) for position in sorted(others)]

    def row(self, position: int) -> Row:
        if position in self._others:
            return self._others[position]
        page, line = divmod(int(position - self._apart.searchsorted(position)), _PAGE)
        if page not in self._pages:
            cells = (as_list(one[page * _PAGE : (page + 1) * _PAGE]) for one in self._columns)
            self._pages[page] = list(map(list, zip(*cells, strict=True)))
        return self._pages[page][line] if self._columns else []

    def column(self, at: int, positions: Ints) -> Cells:
        usual = len(self.widths) - len(self._apart)
        cells = self._columns[at] if at < len(self._columns) else arrow.repeat("", usual)
        before, stop = self._apart.searchsorted([positions[0], positions[-1] + 1])
        if before == stop:
            return _taken(cells, positions, int(before))
        among = self._apart[before:stop]
        places = positions - before - among.searchsorted(positions)
        apart = np.isin(positions, among, kind="table")
        if not apart.any():
            return _taken(cells, places)
        more = as_texts([cell_at(self._others[p], at) for p in positions[apart].tolist()])
        places[apart] = usual + np.arange(len(more))
        return arrow.concat_arrays([as_texts(cells), more]).take(places)

    def part(self, columns: slice) -> ByColumn:
        others = {position: row[columns] for position, row in self._others.items()}
        return ByColumn(self._columns[columns], others, len(self.widths))


def _taken(cells: Cells, places: Ints, less: int = 0) -> Cells:
    if places[-1] - places[0] + 1 == len(places):
        return cells[places[0] - less : places[-1] + 1 - less]
    if isinstance(cells, arrow.Array):
        return cells.take(places - less)
    return [cells[place] for place in (places - less).tolist()]
