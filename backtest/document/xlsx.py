"""A report as a workbook: the answer on the first sheet, and then a sheet for each table."""

from __future__ import annotations

import io
import math
import re
from functools import cache
from numbers import Real
from typing import Any

import pandas as pd
import xlsxwriter

from backtest.document.parts import Content
from backtest.document.table import PlainTable, printable, shown

_FIRST_SHEET, _LONGEST_NAME = "Summary", 31
_TEXT_WIDTH, _WIDEST_COLUMN = 110, 60
_HEADER_ROW = 2
_PYTHON_FORMAT = re.compile(r"(?P<sign>\+?)z?(?P<commas>,?)(?:\.(?P<digits>\d+))?(?P<kind>[df%e])")


def to_xlsx(report: Content) -> bytes:
    out = io.BytesIO()
    with xlsxwriter.Workbook(out, {"in_memory": True}) as book:
        look = cache(lambda **properties: book.add_format(properties))
        _summary(book.add_worksheet(_FIRST_SHEET), report, look)
        for name, table in zip(_sheet_names(report.tables), report.tables, strict=True):
            _table(book.add_worksheet(name), table, look)
    return out.getvalue()


def _summary(sheet: Any, report: Content, look: Any) -> None:
    paragraphs = [*report.answer, *(f"Caution: {caution}" for caution in report.cautions)]
    paragraphs += [part for one in report.sections for part in one.parts if isinstance(part, str)]
    sheet.set_column(0, 0, _TEXT_WIDTH)
    _text(sheet, 0, 0, report.title, look(bold=True, font_size=13))
    for row, paragraph in enumerate(paragraphs, 2):
        _text(sheet, row, 0, paragraph, look(text_wrap=True, valign="top"))


def _table(sheet: Any, table: PlainTable, look: Any) -> None:
    stubs, texts = table.frame.index.nlevels, table.cells()
    _text(sheet, 0, 0, table.title, look(bold=True, font_size=13))
    for column, (heading, is_text) in enumerate(zip(table.header, table.is_text, strict=True)):
        style = look(bold=True, bottom=1, text_wrap=True, align="left" if is_text else "right")
        _text(sheet, _HEADER_ROW, column, heading, style)
        widest = max(map(len, ["-" * 10, *heading.split(), *(cells[column] for cells in texts)]))
        sheet.set_column(column, column, min(widest + 2, _WIDEST_COLUMN))
    rows = zip(table.frame.index, texts, table.values_and_formats(), strict=True)
    for row, (name, cells, numbers) in enumerate(rows, _HEADER_ROW + 1):
        for column, label in enumerate(name if stubs > 1 else [name]):
            _cell(sheet, row, column, label if _is_number(label) else cells[column], "", look)
        for column, (value, spec) in enumerate(numbers, stubs):
            _cell(sheet, row, column, value, spec, look)
    _text(sheet, _HEADER_ROW + len(texts) + 2, 0, table.note, look(italic=True))
    sheet.freeze_panes(_HEADER_ROW + 1, stubs)
    sheet.repeat_rows(_HEADER_ROW)
    sheet.fit_to_pages(1, 0)


def _cell(sheet: Any, row: int, column: int, value: Any, spec: str, look: Any) -> None:
    if _is_number(value):
        # No format of a spreadsheet multiplies by ten thousand.
        number = float(value) * (1e4 if spec == "bp" else 1)
        style = look(num_format=_number_format(spec), align="right" if spec else "left")
        sheet.write_number(row, column, number, style)
    elif pd.isna(value) is not True:
        side = "left" if isinstance(value, str) else "right"
        _text(sheet, row, column, shown(value, spec), look(align=side))


def _is_number(value: Any) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool) and math.isfinite(value)


def _text(sheet: Any, row: int, column: int, text: str, style: Any) -> None:
    """Never ``sheet.write``, which would take some text for a formula or a link."""
    text = printable(text)
    # XlsxWriter copies text between these tags into the file as markup, unless it comes in pieces.
    if text.startswith("<r>") and text.endswith("</r>"):
        sheet.write_rich_string(row, column, text[:1], text[1:2], text[2:], style)
    elif text:
        sheet.write_string(row, column, text, style)


def _number_format(spec: str) -> str:
    """The spreadsheet's spelling of one of our formats."""
    match = _PYTHON_FORMAT.fullmatch(spec)
    if match is None:
        return {"bp": '#,##0" bp"', "p": '[<0.0005]"<0.001";0.000'}.get(spec, "General")
    digits = int(match["digits"] or (0 if match["kind"] == "d" else 6))
    number = ("#,##0" if match["commas"] else "0") + ("." + "0" * digits) * (digits > 0)
    number += {"%": "%", "e": "E+00"}.get(match["kind"], "")
    return f"+{number};-{number};{number}" if match["sign"] else number


def _sheet_names(tables: list[PlainTable]) -> list[str]:
    """Titles as Excel allows them: short, distinct in any case, and without some characters."""
    names, taken = [], {_FIRST_SHEET.lower(), "history"}
    for table in tables:
        title = re.sub(r"[\[\]:*?/\\]", " ", printable(table.title))
        stem = name = title[:_LONGEST_NAME].strip(" '") or "Table"
        copy = 1
        while name.lower() in taken:
            copy += 1
            name = f"{stem[: _LONGEST_NAME - 1 - len(str(copy))]} {copy}"
        taken.add(name.lower())
        names.append(name)
    return names
