"""Numbers as people type them: either decimal mark, grouped digits, percent and currency signs."""

from __future__ import annotations

import re
import string
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal, NamedTuple

import numpy as np

from backtest.arrays import Flags, Floats
from backtest.datasets.reading.dates import cell_text
from backtest.errors import DataError

DecimalMark = Literal[".", ","]
Cells = Sequence[Any]

_MISSING = frozenset(
    "|.|..|...|-|--|---|?|na|n/a|n.a.|n.a|nan|nd|null|none|missing|<na>|#n/a|#n/a n/a|#na|#nv"  # noqa: SIM905
    "|#div/0!|#value!|#num!|#ref!|#name?|#null!".split("|")
)
_MISSING_CODES = (-99.99, -999, -999.99, -9999, -99999)
# These are also ordinary numbers, so they count only among small values. CRSP's, among returns.
_SHORT_CODES = (-99, -99.9)
_CRSP_CODES = (-44, -55, -66, -77, -88)
# The letters by which CRSP, SAS and Stata say why a value is missing.
_LETTERS = frozenset([*"ABCDEPST", *(f".{letter}" for letter in string.ascii_letters)])
GAPS = _MISSING | _LETTERS | {gap.upper() for gap in _MISSING} | {"NaN"}
_WORDS = {"true": 1.0, "false": 0.0, "inf": np.inf, "-inf": -np.inf}
_TYPOGRAPHY = str.maketrans(
    {"\N{MINUS SIGN}": "-", "\N{EN DASH}": "-", "\N{EM DASH}": "-"}
    | {"\N{RIGHT SINGLE QUOTATION MARK}": "'"}
    | dict.fromkeys("$€£¥", "")
)
_NUMBER = {
    mark: re.compile(
        r"(?P<sign>[-+(]?) ?"
        rf"(?P<whole>[1-9]\d{{0,2}}(?:[{other}' ]\d{{2,3}})*[{other}' ]\d{{3}}|\d*)"
        rf"(?:[{mark}](?P<fraction>\d*))?(?P<exponent>e[-+]?\d+)? ?(?P<end>%?\)?|\)%|-)"
    )
    for mark, other in (".,", ",.")
}
_COMMON_GAPS: dict[object, float] = dict.fromkeys(("", "NaN", "NA", "."), np.nan)
_NOT_PLAIN = re.compile(r"[^-+\d.eE\n]")
# Only the likes of 1,234 are in doubt: one to three digits, not a lone zero, then three more.
_SURELY_DECIMAL = {
    mark: re.compile(
        rf"[{mark}](?:\d\d?|\d{{4,}})(?![\d.,])"
        rf"|(?:(?<![\d.,])0?|\d{{4}}|[{other}]\d{{3}})[{mark}]\d"
        rf"|[{other}]\d{{3}}[{other}]\d{{3}}"
    )
    for mark, other in (".,", ",.")
}


def is_missing(cell: Any) -> bool:
    return _tidy(cell) in _MISSING


def is_number(cell: Any) -> bool:
    text = _tidy(cell)
    return any(_value(text, mark) is not None for mark in _NUMBER)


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
    columns: Mapping[str, Cells | Floats],
    where: Callable[[int], str],
    delimiter: str,
    decimal: DecimalMark | None,
    needed: Flags,
) -> Numbers:
    """A word in a row that is not ``needed`` is only a gap."""
    texts = {name: _text_of(c) for name, c in columns.items() if not isinstance(c, np.ndarray)}
    marks = {name: _marks_in(text) for name, text in texts.items()}
    # Where a column does not show its decimal mark, the others do; failing that, the delimiter.
    shared = set().union(*marks.values()) or ({"."} if delimiter == "," else set())
    numbers, flaws = {}, {}
    for name, cells in columns.items():
        if isinstance(cells, np.ndarray):
            numbers[name] = _without_codes(cells)
            continue
        possible = [decimal] if decimal else sorted(marks[name] or shared, reverse=True)
        if not possible and delimiter != ";" and "," not in texts[name]:
            possible = ["."]
        values = _plain_numbers(cells, texts[name], possible)
        try:
            if values is None:
                values = _typed_numbers(name, cells, possible or list(_NUMBER), where, needed)
        except DataError as flaw:
            flaws[name] = str(flaw)
        if values is not None:
            numbers[name] = _without_codes(values)
    percent = frozenset(name for name in numbers if "%" in texts.get(name, ""))
    return Numbers(numbers, percent, flaws)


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


def _text_of(cells: Cells) -> str:
    """The cells that are text, one to a line, without the commonest codes for a gap."""
    return "\n".join([c for c in cells if type(c) is str and c not in _COMMON_GAPS])


def _marks_in(text: str) -> set[str]:
    """The decimal marks that a column of numbers shows beyond doubt."""
    if not any(map(is_number, text[:400].split("\n")[:20])):
        return set()
    shown = ".," if "," in text or re.search(r"\.\d{3}\.", text) else "."
    return {mark for mark, sure in _SURELY_DECIMAL.items() if mark in shown and sure.search(text)}


def _plain_numbers(cells: Cells, text: str, marks: Sequence[str]) -> Floats | None:
    """The quick way, for columns that need no cleaning."""
    if _NOT_PLAIN.search(text.replace(" \n", "\n")) or ("." in text and list(marks) != ["."]):
        return None
    try:
        return np.array(list(map(_COMMON_GAPS.get, cells, cells)), dtype=float)
    except (TypeError, ValueError):
        return None


def _typed_numbers(
    name: str, cells: Cells, marks: Sequence[str], where: Callable[[int], str], needed: Flags
) -> Floats | None:
    """None for a column of words or dates. A stray word among numbers is an error."""
    values = np.full(len(cells), np.nan)
    words: list[int] = []
    bare: list[int] = []
    signed: list[int] = []
    for row, cell in enumerate(cells):
        text = _tidy(cell)
        if text in _MISSING:
            continue
        if isinstance(cell, float):
            readings = {cell}
        else:
            readings = {value for mark in marks if (value := _value(text, mark)) is not None}
        if len(readings) > 1:
            raise DataError(
                f"{where(row)}: {cell!r} in column {name!r} could have a decimal mark or a "
                "thousands separator. Say which mark is decimal with decimal='.' or decimal=',' "
                "(--decimal)."
            )
        if not readings:
            words.append(row)
        elif value := readings.pop():
            values[row] = value
            (signed if "%" in text else bare).append(row)
        else:
            values[row] = 0.0
    if words:
        numeric = len(cells) - int(np.isnan(values).sum())
        if not numeric and not is_number(cells[words[0]]):
            return None
        words = [row for row in words if needed[row] and cell_text(cells[row]) not in _LETTERS]
    if words:
        problem = f"{cell_text(cells[words[0]])!r} in column {name!r} is not a number"
        raise DataError(f"{where(words[0])}: {problem}. Mend it, or leave the cell empty.")
    if bare and signed:
        row = min(bare, signed, key=len)[0]
        raise DataError(
            f"{where(row)}: column {name!r} mixes values with and without a percent sign, so "
            f"{cell_text(cells[row])!r} could be either. Write them all the same way."
        )
    return values


def _tidy(cell: Any) -> str:
    return cell_text(cell).translate(_TYPOGRAPHY).strip(" '\"=").casefold()


def _value(text: str, mark: str) -> float | None:
    match = _NUMBER[mark].fullmatch(text)
    if match is None or not (match["whole"] or match["fraction"]):
        return _WORDS.get(text)
    sign, end = match["sign"], match["end"]
    if (sign == "(") != (")" in end) or (sign and end == "-"):
        return None
    whole = re.sub(r"\D", "", match["whole"])
    # Moving the point in the text keeps 1.1% equal to 0.011 to the last bit.
    exponent = int((match["exponent"] or "e0")[1:8]) - 2 * ("%" in end)
    value = float(f"0{whole}.{match['fraction'] or ''}e{exponent}")
    return -value if sign in ("-", "(") or end == "-" else value
