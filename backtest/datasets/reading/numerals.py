"""A number as people type it: either decimal mark, grouped digits, percent and currency signs."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
from pyarrow import compute

from backtest.arrays import Floats
from backtest.datasets.reading.columns import (
    FULL_WIDTH,
    Texts,
    as_floats,
    cell_text,
    characters,
    spelling,
)

MARKS = (".", ",")
_MISSING = frozenset(
    "|.|..|...|-|--|---|?|na|n/a|n.a.|n.a|nan|nd|null|none|missing|<na>|#n/a|#n/a n/a|#na|#nv"  # noqa: SIM905
    "|#div/0!|#value!|#num!|#ref!|#name?|#null!".split("|")
)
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
_MINUS, _SPACES = "\N{MINUS SIGN}", " \N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}"
_INTO_PLAIN = dict.fromkeys(f"$€£')+{_SPACES}", "") | {",": ".", "%": "e-2", "(": "-", _MINUS: "-"}
_is_plain = re.compile(r" *-?\d+\.?\d*").fullmatch


def is_missing(cell: Any) -> bool:
    return _tidy(cell) in _MISSING


def is_number(cell: Any) -> bool:
    if type(cell) is str and _is_plain(cell):
        return True
    return bool(readings(cell, MARKS))


def readings(cell: Any, marks: Sequence[str]) -> set[float]:
    """What the cell could mean, with each of these as the decimal mark."""
    text = _tidy(cell)
    return {value for mark in marks if (value := _value(text, mark)) is not None}


def usual_numbers(texts: Texts, marks: Sequence[str]) -> Floats:
    """As ``readings`` gives the likes of -1,010.31, $12, 1.2% and (0.5). NaN for all others."""
    mark, other = (marks[0], ".,".replace(marks[0], "")) if len(marks) == 1 else ("", "")
    whole = rf"[1-9]\d{{0,2}}(?:[{other}'{_SPACES}]\d{{3}})+|\d+"
    number = rf"[$€£]?(?:{whole})" + rf"(?:[{mark}]\d+)?" * len(mark) + rf"(?:[{_SPACES}]?[%€])?"
    usual = spelling(texts.fill_null(""), rf"[-+{_MINUS}]?{number}|\({number}\)")
    texts = texts.filter(usual)
    written = characters(texts)
    for old, new in [(other, ""), *_INTO_PLAIN.items()]:
        if old and old.encode() in written:
            texts = compute.replace_substring(texts, old, new)
    values = np.full(len(usual), np.nan)
    values[usual] = as_floats(texts)
    return values


def _tidy(cell: Any) -> str:
    return cell_text(cell).translate(FULL_WIDTH).translate(_TYPOGRAPHY).strip(" '\"=").casefold()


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
