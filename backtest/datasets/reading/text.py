"""From the bytes of a text file to cells."""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Collection
from functools import partial
from typing import Any

import pandas as pd

from backtest.datasets.reading.dates import is_date
from backtest.datasets.reading.numbers import GAPS, is_missing, is_number
from backtest.datasets.reading.sheet import Rest, Row, Sheet, check_shape
from backtest.errors import DataError

LARGE = 1_000_000
_DELIMITERS = "\t;|,"
_OPENING = 200_000


def text_sheet(name: str, content: bytes) -> Sheet:
    from bs4 import UnicodeDammit

    # Spreadsheets write UTF-8, UTF-16 with its mark, or Windows-1252.
    text = UnicodeDammit(content, user_encodings=["utf-8", "cp1252"]).unicode_markup
    if text is None or "\0" in text:
        raise DataError(f"{name} is not a text, Excel, Parquet or Stata file.")
    if re.match(r"\s*<(!doctype|html|\?xml|head|body|table)", text, re.IGNORECASE):
        raise DataError(f"{name} is a web page, not a table. Save the data as CSV or xlsx.")
    delimiter = _delimiter(text[:_OPENING].splitlines()[:100])
    opening = text[: text.rfind("\n", 0, _OPENING) + 1]
    if len(text) < LARGE or delimiter == " " or opening.count("\n") < 200:
        return _whole(name, text, delimiter)
    rows = _split(name, opening, delimiter)
    check_shape(name, text.count("\n"), len(rows[-1]), long=True)
    rest = Rest(partial(_whole, name, text, delimiter), partial(_columns, name, text, delimiter))
    return Sheet(name, rows[:200], delimiter, rest)


def _whole(name: str, text: str, delimiter: str) -> Sheet:
    height = max(text.count("\n"), text.count("\r"))
    check_shape(name, height, 1)
    if delimiter == " ":
        check_shape(name, height, max(len(line.split()) for line in text[-_OPENING:].split("\n")))
        return Sheet(name, _apart_by_spaces(name, text.splitlines()), delimiter)
    check_shape(name, height, text.count(delimiter) // max(height, 1))
    rows = _split(name, text, delimiter)
    check_shape(name, 1, max(map(len, rows), default=0))
    if len(rows) < height:
        _check_quotes(name, rows, delimiter)
    return Sheet(name, rows, delimiter)


def _split(name: str, text: str, delimiter: str) -> list[Row]:
    lines = io.StringIO(text, newline="")
    try:
        return list(csv.reader(lines, delimiter=delimiter, skipinitialspace=True))
    except csv.Error as error:
        raise DataError(f"{name} is damaged or not a table: {error}.") from error


def _columns(
    name: str,
    text: str,
    delimiter: str,
    top: int,
    width: int,
    labels: Collection[int],
    decimal: str | None,
) -> pd.DataFrame:
    import pyarrow
    from pyarrow import csv as arrow

    def uneven(row: Any) -> str:
        return "error" if _is_dated(row.text, delimiter) else "skip"

    commas = delimiter != "," and re.search(r"\d,(\d\d?|\d{4,})(?![\d.,])", text[:_OPENING])
    words = pyarrow.dictionary(pyarrow.int32(), pyarrow.string())
    try:
        table = arrow.read_csv(
            pyarrow.BufferReader(text.encode()),
            arrow.ReadOptions(skip_rows=top, column_names=list(map(str, range(width)))),
            arrow.ParseOptions(
                delimiter=delimiter, ignore_empty_lines=False, invalid_row_handler=uneven
            ),
            arrow.ConvertOptions(
                column_types=dict.fromkeys(map(str, labels), words),
                null_values=list(GAPS),
                decimal_point=decimal or ("," if commas else "."),
            ),
        )
    except pyarrow.ArrowException as error:
        raise DataError(f"{name} has a row that does not fit its header. {error}") from error
    frame: pd.DataFrame = table.to_pandas()
    return frame.set_axis(range(width), axis=1)


def _delimiter(lines: list[str]) -> str:
    """The one that sets dates apart. The comma comes late, since it also occurs in numbers."""
    counts = {mark: sum(_is_dated(line, mark) for line in lines) for mark in _DELIMITERS}
    counts[" "] = sum(_is_spaced_row(line.split()) for line in lines)
    return next(mark for mark, count in counts.items() if 2 * count >= max(counts.values()))


def _is_dated(line: str, delimiter: str) -> bool:
    cells = line.split(delimiter)
    return len(cells) > 1 and any(is_date(c, serials=True) for c in cells[:20] + cells[-2:])


def _is_spaced_row(cells: list[str]) -> bool:
    return len(cells) > 1 and any(map(is_date, cells[:2])) and _is_value(cells[-1])


def _is_value(cell: str) -> bool:
    return is_number(cell) or is_missing(cell)


def _apart_by_spaces(name: str, lines: list[str]) -> list[Row]:
    """Only their number says which column the cells of a row are in, so it may not vary."""
    rows: list[Row] = []
    width, in_table = 0, False
    for number, line in reversed(list(enumerate(lines, start=1))):
        cells = [cell.strip('"') for cell in re.findall(r'"[^"]*"|\S+', line)]
        dated = len(cells) > 1 and any(map(is_date, cells[:2])) and any(map(_is_value, cells[1:]))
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
    for names in (re.split(r"\s{2,}|\t", line.strip()), cells[cells[:1] in (["%"], ["#"]) :]):
        if len(names) in (width, width - 1):
            return [""] * (width - len(names)) + names
    return cells if any(map(is_number, cells[1:])) and len(cells) < width else [line]


def _check_quotes(name: str, rows: list[Row], delimiter: str) -> None:
    """A quote that is never closed would swallow the rows after it."""
    for number, row in enumerate(rows, start=1):
        for cell in row:
            if "\n" in cell and any(_is_dated(line, delimiter) for line in cell.split("\n")[1:]):
                raise DataError(f"{name}, row {number}: a quote is opened and not closed.")
