"""A report's tables for other programs: CSV and JSON hold numbers, Markdown and LaTeX text."""

from __future__ import annotations

import csv
import io
import json
import math
import re
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from backtest.document.latex import table_to_latex
from backtest.document.parts import Content
from backtest.document.table import PlainTable, printable


def to_csv(report: Content) -> str:
    """The report's first table, at full precision: a CSV file holds one."""
    return table_to_csv(report.tables[0].for_programs) if report.tables else ""


def table_to_csv(frame: pd.DataFrame) -> str:
    out = io.StringIO()
    writer = csv.writer(out, lineterminator="\n")
    writer.writerow(map(_csv_cell, [*frame.index.names, *map(_key, frame.columns)]))
    for name, values in zip(frame.index, frame.to_numpy(object), strict=True):
        writer.writerow(map(_csv_cell, [*(name if frame.index.nlevels > 1 else [name]), *values]))
    return out.getvalue()


def _csv_cell(value: Any) -> Any:
    value = _plain(value)
    if not isinstance(value, str) or value in ("inf", "-inf"):
        return value
    # A spreadsheet would run text that starts like a formula.
    text = printable(value)
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text


def to_json(report: Content) -> str:
    """Tables by title, then row, then column. NaN is null, and infinities are strings."""
    tables: dict[str, Any] = {}
    for table in report.tables:
        frame = table.for_programs
        title = table.title if table.title not in tables else f"{table.title} ({len(tables) + 1})"
        rows: dict[str, Any] = {}
        for name, values in zip(frame.index, frame.to_numpy(object), strict=True):
            key = _key(name) if _key(name) not in rows else f"{_key(name)} ({len(rows) + 1})"
            rows[key] = dict(zip(map(_key, frame.columns), map(_plain, values), strict=True))
        tables[title] = rows
    content = {"title": report.title, "answer": report.answer, "cautions": report.cautions}
    return json.dumps({**content, "tables": tables}, indent=2, allow_nan=False)


def _key(name: Any) -> str:
    return ", ".join(map(str, name)) if isinstance(name, tuple) else str(name)


def _plain(value: Any) -> Any:
    value = value.item() if isinstance(value, np.generic) else value
    if value is None or value is pd.NA or (isinstance(value, float) and math.isnan(value)):
        return None
    return value if isinstance(value, Real) and math.isfinite(value) else str(value)


def to_markdown(report: Content) -> str:
    blocks = [f"# {_markdown(report.title)}", *map(_markdown, report.answer)]
    blocks += [f"> {_markdown(caution)}" for caution in report.cautions]
    for section in report.sections:
        parts = [part for part in section.parts if isinstance(part, str | PlainTable)]
        blocks += [f"## {_markdown(section.title)}"] if parts and section.title else []
        for part in parts:
            if isinstance(part, str):
                blocks.append(_markdown(part))
            else:
                title = f"**{_markdown(part.title)}**" if part.title != section.title else ""
                blocks += filter(None, [title, table_to_markdown(part), _markdown(part.note)])
    return "\n\n".join(blocks) + "\n"


def table_to_markdown(table: PlainTable) -> str:
    rows = [[_markdown(cell) for cell in row] for row in [table.header, *table.cells()]]
    rows.insert(1, [":--" if left else "--:" for left in table.is_text])
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def _markdown(text: str) -> str:
    return re.sub(r"([\\`*_\[\]<>|#$&~])", r"\\\1", printable(text))


def to_latex(report: Content) -> str:
    """A table environment for each table, to ``\\input`` into a document that loads booktabs."""
    return "\n".join(map(table_to_latex, report.tables))
