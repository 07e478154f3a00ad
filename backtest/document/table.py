"""A table of numbers, with the formats in which people read them."""

from __future__ import annotations

import math
import re
import textwrap
from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from html import escape
from itertools import groupby, pairwise
from numbers import Real
from typing import Any, NamedTuple

import pandas as pd

MISSING = "-"
# Control characters, and those that reverse the direction of the text around them.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


class Label(NamedTuple):
    """How a row or column of numbers is headed and formatted."""

    text: str
    format: str


@dataclass(frozen=True, eq=False)
class PlainTable:
    """``formats`` maps a column or row to a format such as ".2%" or "bp"; the rest get ``default``.

    A page shows a ``folded`` table on a click.
    """

    title: str
    frame: pd.DataFrame
    _: KW_ONLY
    formats: Mapping[Any, str] = field(default_factory=dict)
    default: str = ".3f"
    note: str = ""
    folded: bool = False
    whole: pd.DataFrame | None = None

    @property
    def for_programs(self) -> pd.DataFrame:
        """What CSV and JSON hold: the ``whole`` frame of which readers see a part, if any."""
        return self.frame if self.whole is None else self.whole

    @property
    def header(self) -> list[str]:
        """A heading for each level of the index, then for each column."""
        stubs = ["" if name is None else self._heading(name) for name in self.frame.index.names]
        return stubs + [self._heading(name) for name in self.frame.columns]

    @property
    def headings(self) -> list[tuple[str, str]]:
        """``header`` in two rows: the group that a column belongs to, if any, and its own name."""
        pairs = [("", heading) for heading in self.header]
        for i, name in enumerate(self.frame.columns, self.frame.index.nlevels):
            if isinstance(name, tuple) and self._heading(name[-1]):
                pairs[i] = self._heading(name[:-1]), self._heading(name[-1])
        return pairs

    @property
    def is_text(self) -> list[bool]:
        """Which entries of ``header`` stand over words, to be aligned left."""
        columns = (column for _, column in self.frame.items())
        words = [all(isinstance(cell, str) for cell in column.dropna()) for column in columns]
        numeric = [dtype.kind in "fiub" for dtype in self.frame.dtypes]
        return [True] * self.frame.index.nlevels + [
            word and not number for word, number in zip(words, numeric, strict=True)
        ]

    def cells(self) -> list[list[str]]:
        """The rows as text, each starting with its labels."""
        rows = []
        for name, numbers in zip(self.frame.index, self.values_and_formats(), strict=True):
            stubs = name if self.frame.index.nlevels > 1 else (name,)
            rows.append([*map(self._heading, stubs), *(shown(*number) for number in numbers)])
        return rows

    def values_and_formats(self) -> list[list[tuple[Any, str]]]:
        """The rows without their labels, each value beside its format."""
        by_column = [self._format(name) for name in self.frame.columns]
        by_row = (self._format(name) or self.default for name in self.frame.index)
        return [
            [(value, spec or of_row) for value, spec in zip(values, by_column, strict=True)]
            for of_row, values in zip(by_row, self.frame.to_numpy(object), strict=True)
        ]

    def sparse_cells(self) -> list[list[str]]:
        """``cells`` without the outer labels that repeat the row above."""
        rows, outer = self.cells(), range(self.frame.index.nlevels - 1)
        return rows[:1] + [
            ["" if i in outer and row[: i + 1] == above[: i + 1] else c for i, c in enumerate(row)]
            for above, row in pairwise(rows)
        ]

    def __repr__(self) -> str:
        grid = self._as_read().to_string(index=False)
        return "\n".join(filter(None, [printable(self.title), grid, textwrap.fill(self.note)]))

    def _repr_html_(self) -> str:
        title, note = escape(self.title), escape(self.note)
        return f"<p><strong>{title}</strong></p>{self._as_read().to_html(index=False)}<p>{note}</p>"

    def _as_read(self) -> pd.DataFrame:
        return pd.DataFrame(self.sparse_cells(), columns=self.header)

    def label_of(self, name: Any) -> Label | None:
        """A subclass gives the heading and format of the rows and columns that it recognises."""
        return None

    def _format(self, name: Any) -> str | None:
        for key in (name, *name) if isinstance(name, tuple) else (name,):
            if key in self.formats:
                return self.formats[key]
            if label := self.label_of(key):
                return label.format
        return None

    def _heading(self, name: Any) -> str:
        if isinstance(name, tuple):
            return ", ".join(filter(None, map(self._heading, name)))
        if isinstance(name, float):
            return f"{name:g}"
        label = self.label_of(name)
        return printable(label.text if label else str(name))


def spans(headings: Sequence[tuple[str, str]]) -> list[tuple[str, int]]:
    """Each group with the number of columns under it; nothing if there are no groups."""
    runs = [(group, len(list(run))) for group, run in groupby(group for group, _ in headings)]
    return runs if any(group for group, _ in runs) else []


def shown(value: Any, spec: str) -> str:
    """A value as text. Besides Python's formats, "bp" gives basis points."""
    if value is None or value is pd.NA or value is pd.NaT:
        return MISSING
    if isinstance(value, bool) or not isinstance(value, Real):
        return printable(str(value))
    number = float(value)
    if math.isnan(number):
        return MISSING
    if math.isinf(number):
        return "inf" if number > 0 else "-inf"
    if spec == "bp":
        # A cost or a subsidy of more than the whole trade has no meaning as a figure.
        beyond = ">10,000" if number > 0 else "<-10,000"
        return f"{beyond} bp" if abs(number) > 1 else f"{number * 1e4:z,.0f} bp"
    if spec == "p":
        return "<0.001" if number < 0.0005 else f"{number:.3f}"
    if abs(number) >= 1e9:
        return f"{number:.3g}"
    text = format(number, spec.replace("d", ".0f"))
    return text.lstrip("+-") if not re.search("[1-9]", text) else text


def printable(text: str) -> str:
    return _UNPRINTABLE.sub(" ", text)
