"""Columns of numbers: their decimal mark, their codes for a gap, and what is wrong with them."""

from __future__ import annotations

import re
import string
from array import array
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import Literal, NamedTuple

import numpy as np
import pyarrow as arrow
from pyarrow import compute

from backtest.arrays import Flags, Floats
from backtest.datasets.reading.columns import (
    FULL_WIDTH,
    Cells,
    Texts,
    as_flags,
    as_floats,
    cell_text,
    changed,
    characters,
    containing,
    distinct,
)
from backtest.datasets.reading.numerals import MARKS, is_number, readings, usual_numbers
from backtest.datasets.reading.numerals import is_missing as is_missing
from backtest.errors import DataError

DecimalMark = Literal[".", ","]

_MISSING_CODES = (-99.99, -999, -999.99, -9999, -99999)
# These are also ordinary numbers, so they count only among small values. CRSP's, among returns.
_SHORT_CODES = (-99, -99.9)
_CRSP_CODES = (-44, -55, -66, -77, -88)
# The letters by which CRSP, SAS and Stata say why a value is missing.
_LETTERS = frozenset([*"ABCDEPST", *(f".{letter}" for letter in string.ascii_letters)])
_COMMON_GAPS: dict[object, float] = dict.fromkeys(("", "NaN", "NA", "#N/A", "."), np.nan)
_GAPS = compute.SetLookupOptions(arrow.array(list(_COMMON_GAPS)))
# Only the likes of 1,234 are in doubt: one to three digits, not a lone zero, then three more.
_SURELY_DECIMAL = {
    mark: rf"[{mark}](?:\d\d?|\d{{4,}})(?:[^\d.,]|$)"
    rf"|(?:(?:^|[^\d.,])0?|\d{{4}}|[{other}]\d{{3}})[{mark}]\d"
    rf"|[{other}]\d{{3}}[{other}]\d{{3}}"
    for mark, other in (".,", ",.")
}


class Numbers(NamedTuple):
    """The columns of numbers, those whose percent signs were applied, and why others failed."""

    values: dict[str, Floats]
    percent: frozenset[str]
    flaws: dict[str, str]


def parse_numbers(
    columns: Mapping[str, Cells],
    where: Callable[[int], str],
    delimiter: str,
    decimal: DecimalMark | None,
) -> tuple[dict[str, Floats], frozenset[str]]:
    """The columns of numbers and those with percent signs, where any flaw is an error."""
    every_row = np.ones(max(map(len, columns.values()), default=0), bool)
    values, percent, flaws = numbers_in(columns, where, delimiter, decimal, every_row)
    if flaws:
        raise DataError(next(iter(flaws.values())))
    return values, percent


def numbers_in(
    columns: Mapping[str, Cells],
    where: Callable[[int], str],
    delimiter: str,
    decimal: DecimalMark | None,
    needed: Flags,
) -> Numbers:
    """A word in a row that is not ``needed`` is only a gap."""
    parts = {name: _Column.of(cells) for name, cells in columns.items()}
    marks = {name: part.marks() for name, part in parts.items()}
    # Where a column does not show its decimal mark, the others do; failing that, the delimiter.
    shared = set().union(*marks.values()) or ({"."} if delimiter == "," else set())
    numbers, flaws = {}, {}
    for name, part in parts.items():
        possible = [decimal] if decimal else sorted(marks[name] or shared, reverse=True)
        if not possible and delimiter != ";" and b"," not in part.unusual:
            possible = ["."]
        values = _plain_numbers(part, possible)
        try:
            if values is None:
                values = _typed_numbers(name, part, possible or MARKS, where, needed)
        except DataError as flaw:
            flaws[name] = str(flaw)
        if values is not None:
            numbers[name] = _without_codes(values)
    return Numbers(numbers, frozenset(n for n in numbers if b"%" in parts[n].unusual), flaws)


def _without_codes(values: Floats) -> Floats:
    """A code such as -999 is a gap, unless the column's other values come anywhere near it."""
    if not (values <= max(_CRSP_CODES)).any():
        return values
    others = values[~np.isin(values, (*_MISSING_CODES, *_SHORT_CODES, *_CRSP_CODES))]
    others = others[~np.isnan(others)]
    codes: tuple[float, ...] = _MISSING_CODES
    if not (np.abs(others) > 99 / 2).any():
        codes += _SHORT_CODES
    if not len(others) or (others.min() >= -1 and np.median(np.abs(others)) < 1):
        codes += _SHORT_CODES + _CRSP_CODES
    coded = np.isin(values, codes)
    if coded.any() and not (values[~coded] < values[coded].max() / 2).any():
        return np.where(coded, np.nan, values)
    return values


class _Column(NamedTuple):
    """The cells that are ``numbers`` already, and the ``texts``, null where there is none.

    ``unusual`` has the characters of those that are no digit or minus sign.
    """

    numbers: Floats | None
    texts: Texts | None = None
    unusual: bytes = b""

    @classmethod
    def of(cls, cells: Cells) -> _Column:
        numbers = None
        if not isinstance(cells, arrow.Array):
            cells = [one if type(one) is float else _COMMON_GAPS.get(one, one) for one in cells]
            # Unlike numpy, array refuses text instead of reading it.
            with suppress(TypeError):
                return cls(np.array(array("d", cells)))
            if set(map(type, cells)) != {str}:
                numbers = np.array([cell if isinstance(cell, float) else np.nan for cell in cells])
                cells = ["" if isinstance(cell, float) else str(cell) for cell in cells]
            cells = arrow.array(cells, arrow.string())
        if cells.type != arrow.string():
            return cls(as_floats(cells))
        unusual = _unusual(texts := cells)
        if not unusual.isascii():
            texts = changed(
                texts, containing(texts, "[\uff01-\uff5e]"), lambda t: t.translate(FULL_WIDTH)
            )
        if b" " in unusual:
            texts = compute.ascii_trim(texts, " ")
        if (gaps := compute.is_in(texts, options=_GAPS)).true_count:
            # Not if_else, which garbles a slice of texts in Arrow 17.
            texts = texts.take(arrow.array(np.arange(len(texts)), mask=as_flags(gaps)))
        return cls(numbers, texts, unusual if texts is cells else _unusual(texts))

    def marks(self) -> set[str]:
        """The decimal marks that a column of numbers shows beyond doubt."""
        if self.texts is None or not (b"." in self.unusual or b"," in self.unusual):
            return set()
        texts = self.texts
        texts = texts.drop_null() if texts.null_count and texts[:20].null_count else texts
        opening = texts[:8].to_pylist()
        if not any(map(is_number, opening)) and not any(map(is_number, texts[:20].to_pylist())):
            return set()
        # A mark that never occurs shows only by the other one's grouping digits.
        occurring = [mark for mark in _SURELY_DECIMAL if mark.encode() in self.unusual]
        shown = {mark for mark in occurring if re.search(_SURELY_DECIMAL[mark], "\n".join(opening))}
        if len(occurring) == 1 and shown:
            return shown
        others = _SURELY_DECIMAL.keys() - shown
        return shown | {
            mark for mark in others if containing(texts.drop_null(), _SURELY_DECIMAL[mark]).any()
        }


def _unusual(texts: Texts) -> bytes:
    return characters(texts).translate(None, b"0123456789-")


def _plain_numbers(column: _Column, marks: Sequence[str]) -> Floats | None:
    """The quick way, for columns that need no cleaning."""
    mark = marks[0] if len(marks) == 1 else ""
    if column.texts is None:
        return column.numbers
    if column.unusual.translate(None, f"+eE{mark}".encode()):
        return None
    texts = compute.replace_substring(column.texts, ",", ".") if mark == "," else column.texts
    try:
        values = as_floats(texts)
    except arrow.ArrowInvalid:
        return None
    return values if column.numbers is None else np.fmax(values, column.numbers)


def _typed_numbers(
    name: str, column: _Column, marks: Sequence[str], where: Callable[[int], str], needed: Flags
) -> Floats | None:
    """None for a column of words or dates. A stray word among numbers is an error."""
    texts: Texts = column.texts
    values = usual_numbers(texts, marks)
    rest = np.flatnonzero(np.isnan(values) & as_flags(texts.is_valid()))
    codes, cells = distinct(texts.take(rest))
    read, worded = np.full(len(cells), np.nan), np.zeros(len(cells), bool)
    for code, cell in enumerate(cells):
        if len(meanings := readings(cell, marks)) > 1:
            raise DataError(
                f"{where(rest[np.argmax(codes == code)])}: {cell!r} in column {name!r} "
                "could have a decimal mark or a thousands separator. Say which mark is decimal "
                "with decimal='.' or decimal=',' (--decimal)."
            )
        worded[code] = not meanings and not is_missing(cell)
        read[code] = meanings.pop() if meanings else np.nan
    values[rest] = read[codes]
    values = values if column.numbers is None else np.fmax(values, column.numbers)
    words = rest[worded[codes]]
    if len(words) and np.isnan(values).all() and not is_number(texts[words[0]]):
        return None
    worded &= np.array([cell_text(cell) not in _LETTERS for cell in cells], bool)
    for row in rest[worded[codes] & needed[rest]][:1]:
        problem = f"{cell_text(texts[row])!r} in column {name!r} is not a number"
        raise DataError(f"{where(row)}: {problem}. Mend it, or leave the cell empty.")
    if b"%" in column.unusual:
        signs = as_flags(compute.match_substring(texts, "%").fill_null(False))
        bare, signed = (np.flatnonzero(one & (np.abs(values) > 0)) for one in (~signs, signs))
        if len(bare) and len(signed):
            row = min(bare, signed, key=len)[0]
            raise DataError(
                f"{where(row)}: column {name!r} mixes values with and without a percent sign, so "
                f"{cell_text(texts[row].as_py() or values[row])!r} could be either. Write them "
                "all the same way."
            )
    return values + 0.0
