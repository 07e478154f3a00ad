"""From the bytes of a text file to cells."""

from __future__ import annotations

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable
from typing import Any

import numpy as np
import pyarrow as arrow
import pyarrow.csv

from backtest.datasets.reading.columns import containing
from backtest.datasets.reading.dates import are_dates, is_date
from backtest.datasets.reading.grid import ByColumn
from backtest.datasets.reading.numerals import is_missing, is_number
from backtest.datasets.reading.sheet import Row, Sheet, check_shape
from backtest.errors import DataError

_DELIMITERS = "\t;|,"
_OPENING = 200_000
_BLOCK = 4_000_000


def text_sheet(name: str, content: bytes) -> Sheet:
    content = content if content.isascii() else _as_utf8(content)
    if not content:
        raise DataError(f"{name} is empty.")
    if b"\0" in content:
        raise DataError(f"{name} is not a text, Excel, Parquet or Stata file.")
    if re.match(rb"\s*<(!doctype|html|\?xml|head|body|table)", content, re.IGNORECASE):
        raise DataError(f"{name} is a web page, not a table. Save the data as CSV or xlsx.")
    lines = [line.decode(errors="ignore") for line in content[:_OPENING].splitlines()[:100]]
    delimiter = _delimiter(lines)
    height = content.count(b"\n" if b"\n" in content else b"\r")
    if delimiter == " ":
        check_shape(name, height, max(map(len, map(bytes.split, content[-_OPENING:].splitlines()))))
        return Sheet(name, _apart_by_spaces(name, content.decode().splitlines()), delimiter)
    # The last lines of the opening are past any titles, and the very last may be cut.
    widths = Counter(len(_split(name, line, delimiter)) for line in lines[-20:] if line)
    width = max(widths, key=lambda width: (widths[width], width), default=1)
    check_shape(name, height, width, long=True)
    return Sheet(name, _grid(name, content, delimiter, width), delimiter)


def _as_utf8(content: bytes) -> bytes:
    """Spreadsheets write UTF-8, UTF-16 with its mark, or Windows-1252."""
    from bs4 import UnicodeDammit

    text = UnicodeDammit(content, user_encodings=["utf-8", "cp1252"]).unicode_markup
    return b"\0" if text is None else text.encode()


def _split(name: str, line: str, delimiter: str) -> Row:
    try:
        return next(csv.reader(io.StringIO(line, newline=""), delimiter=delimiter), [])
    except csv.Error as error:
        raise DataError(f"{name} is damaged or not a table: {error}.") from error


def _grid(name: str, content: bytes, delimiter: str, width: int) -> ByColumn:
    """Arrow splits the rows of the usual ``width``, and hands back the others."""
    others: dict[int, str] = {}

    def set_apart(row: Any) -> str:
        others[row.number - 1] = row.text
        return "skip"

    quotes = content.count(b'"') if b'"' in content else 0
    if quotes and b' "' in content:
        # A quote counts only as the first character of a cell.
        content = re.sub(rf'(?m)(^|[{delimiter}]) +"'.encode(), rb'\1"', content)
    names = list(map(str, range(width)))
    # No row may be longer than a block, and one with a stray quote runs to the end.
    block = len(content) + 1 if quotes % 2 else _BLOCK
    try:
        table = pyarrow.csv.read_csv(
            arrow.BufferReader(content),
            pyarrow.csv.ReadOptions(use_threads=False, block_size=block, column_names=names),
            pyarrow.csv.ParseOptions(
                delimiter=delimiter,
                newlines_in_values=quotes > 0,
                ignore_empty_lines=False,
                invalid_row_handler=set_apart,
            ),
            pyarrow.csv.ConvertOptions(
                check_utf8=False, column_types=dict.fromkeys(names, arrow.string())
            ),
        )
    except arrow.ArrowException as error:
        raise DataError(f"{name} is damaged or not a table: {error}.") from error
    cells = sum(text.count(delimiter) for text in others.values())
    check_shape(name, len(others), cells // max(len(others), 1))
    rows = {position: _split(name, text, delimiter) for position, text in others.items()}
    columns = [
        one.chunk(0) if one.num_chunks == 1 else one.combine_chunks() for one in table.columns
    ]
    grid = ByColumn(columns, rows, len(table) + len(rows))
    check_shape(name, 1, grid.widths.max(initial=0))
    if quotes and len(grid.widths) < content.count(b"\n") + (not content.endswith(b"\n")):
        usual = np.delete(np.arange(len(grid.widths)), list(rows))
        broken = usual[np.any([containing(one, "\n") for one in columns], axis=0)]
        _check_quotes(name, grid, sorted([*rows, *broken]), delimiter)
    return grid


def _delimiter(lines: list[str]) -> str:
    """The one that sets dates apart. The comma comes late, since it also occurs in numbers."""
    counts = {
        mark: sum(_is_dated(line, mark) for line in lines if mark in line) for mark in _DELIMITERS
    }
    counts[" "] = sum(_is_spaced_row(line.split()) for line in lines)
    return next(mark for mark, count in counts.items() if 2 * count >= max(counts.values()))


def _is_dated(line: str, delimiter: str) -> bool:
    cells = line.split(delimiter)
    return len(cells) > 1 and any(is_date(cell, serials=True) for cell in cells[:20] + cells[-2:])


def _is_spaced_row(cells: list[str]) -> bool:
    return len(cells) > 1 and any(map(is_date, cells[:2])) and _is_value(cells[-1])


def _is_value(cell: str) -> bool:
    return is_number(cell) or is_missing(cell)


def _apart_by_spaces(name: str, lines: list[str]) -> list[Row]:
    """Only their number says which column the cells of a row are in, so it may not vary."""
    rows: list[Row] = []
    width, in_table = 0, False
    opens_with_date = are_dates([(line.split(None, 1) or [""])[0] for line in lines], serials=False)
    for number, line in reversed(list(enumerate(lines, start=1))):
        cells = line.split()
        if '"' in line:
            cells = [cell.strip('"') for cell in re.findall(r'"[^"]*"|\S+', line)]
        dated = opens_with_date[number - 1] or any(map(is_date, cells[:2]))
        dated = dated and any(map(_is_value, cells[1:]))
        if dated and in_table and len(cells) != width:
            raise DataError(
                f"{name}: rows {number} and {number + 1} have {len(cells)} and {width} values "
                "apart by spaces, so their columns are in doubt. Write NA in each gap."
            )
        width, in_table = len(cells) if dated else width, dated
        rows.append(cells if dated else _names_apart(line.lstrip("%# "), cells, width))
    return rows[::-1]


def _names_apart(line: str, cells: Row, width: int) -> Row:
    """A name may hold a space, and the dates may have none. Other lines are prose."""
    padded = [name.strip('"') for name in re.split(r"\s{2,}|\t", line.strip())]
    for names in (padded, cells[cells[:1] in (["%"], ["#"]) :]):
        if len(names) in (width, width - 1):
            return [""] * (width - len(names)) + names
    return cells if any(map(is_number, cells[1:])) and len(cells) < width else [line]


def _check_quotes(name: str, grid: ByColumn, positions: Iterable[int], delimiter: str) -> None:
    """A quote that is never closed would swallow the rows after it."""
    for position in positions:
        for cell in grid.row(position):
            if any(_is_dated(line, delimiter) for line in cell.split("\n")[1:]):
                raise DataError(f"{name}, row {position + 1}: a quote is opened and not closed.")
