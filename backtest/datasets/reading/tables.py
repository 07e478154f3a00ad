"""Dated tables of numbers, from files as people save them."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from backtest.data.calendar import Date
from backtest.datasets.reading.cells import FilePath, open_sheets
from backtest.datasets.reading.layout import Block, NoHeaderError, find_blocks
from backtest.datasets.reading.long import Long
from backtest.datasets.reading.names import key as key
from backtest.datasets.reading.names import matching as matching
from backtest.datasets.reading.numbers import DecimalMark
from backtest.datasets.reading.shapes import plain
from backtest.datasets.reading.sheet import Sheet, check_shape
from backtest.datasets.reading.stamps import require_zone
from backtest.datasets.reading.table import Table as Table
from backtest.errors import DataError, require_choice


def tables_in(
    path: FilePath,
    *,
    sheet: str | None = None,
    day_first: bool | None = None,
    decimal: DecimalMark | None = None,
    time_zone: str | None = None,
    first: str = "",
    select: Sequence[str] = (),
    lenient: bool = False,
    start: Date | None = None,
    end: Date | None = None,
) -> Iterator[Table]:
    """Every table of a file, at least one. The sheet named ``first``, if any, is tried first."""
    require_choice("day_first", day_first, (None, True, False))
    require_choice("decimal", decimal, (None, ".", ","))
    require_zone(time_zone)
    sheets = open_sheets(path)
    titles = sorted(sheets, key=lambda title: key(title) != key(first))
    if sheet is not None:
        titles = [matching("sheet", sheet, list(filter(None, sheets)))]

    def table(block: Block, title: str) -> Table:
        return Table(block, title, day_first, decimal, time_zone, lenient, start, end)

    shaped = partial(plain, select=tuple(select))
    yield from _tables(Path(path).name, {title: sheets[title] for title in titles}, table, shaped)


def _tables(
    name: str,
    sheets: Mapping[str, Callable[[], Sheet]],
    table: Callable[[Block, str], Table],
    shaped: Callable[[Table], Table],
) -> Iterator[Table]:
    found, problems = False, []
    for title, load in sheets.items():
        sheet = load()
        try:
            blocks = list(find_blocks(sheet))
        except DataError as problem:
            # Notes on a cover sheet may look like a broken table. A long one is really broken.
            if len(sheet) > 100 and not isinstance(problem, NoHeaderError):
                raise
            problems.append(problem)
            continue
        for one in _without_page_breaks([table(block, title) for block in blocks]):
            found = True
            one = shaped(one)
            size = len(one.block.positions), len(one.names)
            check_shape(one.place, *size, long=isinstance(one, Long))
            yield one
    if not found:
        raise next(iter(problems), None) or DataError(
            f"{name} holds no table with dates. It needs a row of column names, and below it a "
            "column of dates such as 1926-07, 192607, Jul 1926, 31/07/1926 or 1926Q3, with numbers "
            "beside them."
        )


def _without_page_breaks(tables: list[Table]) -> list[Table]:
    """A header that is repeated while the dates run on does not begin a new table."""
    runs: list[list[Table]] = []
    for table in tables:
        if runs and table.continues(runs[-1][-1]):
            runs[-1].append(table)
        else:
            runs.append([table])
    positions = (np.concatenate([table.block.positions for table in run]) for run in runs)
    return [
        replace(first, block=replace(first.block, positions=rows)) if rest else first
        for (first, *rest), rows in zip(runs, positions, strict=True)
    ]


def sheets_of(path: FilePath, but: str) -> dict[str, str]:
    """The first sheet of each column on the other sheets."""
    found: dict[str, str] = {}
    with suppress(DataError):
        for table in tables_in(path) if but else ():
            found = dict.fromkeys(table.names * (table.sheet != but), table.sheet) | found
    return found
