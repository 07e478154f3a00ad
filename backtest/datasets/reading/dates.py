"""The spellings of days, months, quarters and years. A column is read as a whole, never guessed."""

from __future__ import annotations

import datetime
import re
from collections.abc import Callable, Sequence
from typing import Any, NoReturn

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from backtest.errors import DataError

Integers = NDArray[np.int64]
Where = Callable[[int], str]

# English, German, French, Spanish, Italian, Portuguese and Dutch, as spreadsheets write them.
_MONTH_NAMES = (
    "january januar jänner janvier enero gennaio janeiro januari",
    "february februar février febrero febbraio fevereiro februari",
    "march märz mrz mars marzo março maart mrt",
    "april avril abril aprile",
    "may mai mayo maggio maio mei",
    "june juni juin junio giugno junho",
    "july juli juillet julio luglio julho",
    "august août agosto augustus",
    "september septembre septiembre settembre setembro",
    "october oktober octobre octubre ottobre outubro",
    "november novembre noviembre novembro",
    "december dezember décembre diciembre dicembre dezembro",
)
_MONTHS = {
    name[:length]: month
    for month, names in enumerate(_MONTH_NAMES, start=1)
    for name in names.split()
    for length in (3, 4, None)
    if name[:length] != "jui"
}
_FIELDS = {
    "Y": r"(?P<year>(?:1[5-9]|2\d)\d\d)",
    "y": r"(?P<year>(?:1[5-9]|2\d)?\d\d)",
    "MM": r"(?P<month>0[1-9]|1[0-2])",
    "M": r"(?P<month>0?[1-9]|1[0-2])",
    "D": r"(?P<day>[0-3]?\d)(?:st|nd|rd|th)?",
    "Q": r"(?P<quarter>[1-4])",
    "N": rf"(?P<name>{'|'.join(_MONTHS)})\.?",
}
_SPELLINGS = [
    re.sub(r"<(\w+)>", lambda field: _FIELDS.get(field[1], field[0]), spelling)
    for spelling in (
        r"<Y><MM>(?P<day>[0-3]\d)?",
        r"<Y>[-/.年] ?<M>[-/.月] ?<D>[.日]?",
        r"(?P<left>\d\d?)[-/.] ?(?P<right>\d\d?)[-/.] ?<y>",
        r"<Y>[.,](?P<decimals>0?[1-9]|1[0-2])",
        r"<Y>(?:[-/:_ 年]|[- ]?m)<M>月?",
        r"<Y>",
        r"<M>[-/.]<Y>",
        r"<Y>[-/:. ]?q<Q>",
        r"q<Q>[-/ ']*<y>",
        r"<Q>q[-/ ']*<y>",
        r"(?:<D>[-/. ]*(?:de )?)?<N>[-/, ']*(?:de )?<y>",
        r"<N>[-/ ]*<D>[-/, ]+<y>",
        r"<Y>[-/, ]*<N>(?:[-/ ]*<D>)?",
        r"(?![12]\d{3}\.)(?P<serial>[1-9]\d{2,4})(?:\.\d{1,12})?",
    )
]
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
_TIME = r"(?:(?:t|,? )\d\d?:\d\d[\d:.]* ?(?:[ap]m)? ?(?:z|utc|gmt|[-+][\d:]+)?)?"
_FORMS = [re.compile(f"{_WEEKDAY}{spelling}{_TIME}") for spelling in _SPELLINGS]
_ANY_FORM = re.compile(
    re.sub(r"\?P<\w+>", "?:", f"{_WEEKDAY}(?:{'|'.join(_SPELLINGS[:-1])}){_TIME}")
)
# The commonest spellings need no search among the others: 192607, 19260731, 1926-07, 1926-07-31.
_USUAL = re.compile(r"(?:1[5-9]|2\d)\d\d(-?)(?:0[1-9]|1[0-2])(?:\1[0-3]\d)?")
_EXCEL_EPOCH = datetime.date(1899, 12, 30)


def cell_text(cell: Any) -> str:
    """A cell as a person would read it: 192607.0 is "192607"."""
    if isinstance(cell, float):
        return f"{cell:.12g}"
    return " ".join(str(cell).replace("\u200b", "").replace("\ufeff", "").split())


def month_named(cell: Any) -> int | None:
    """The month that a header names: Jan, Januar or M01."""
    text = _plain(cell).rstrip(".")
    return int(text[1:]) if re.fullmatch(r"m(0[1-9]|1[0-2])", text) else _MONTHS.get(text)


def _plain(cell: Any) -> str:
    if type(cell) is float and 0 < cell < 1e9 and cell.is_integer():
        return str(int(cell))
    if type(cell) is str and _USUAL.fullmatch(cell):
        return cell
    return cell_text(cell).strip("'\"=*").casefold().replace("\N{EN DASH}", "-").removesuffix(".0")


def is_date(cell: Any, *, serials: bool = False) -> bool:
    """Whether a cell could be a date. ``serials`` admits Excel's day counts and 20184 (2018Q4)."""
    text = _plain(cell)
    return bool(_ANY_FORM.fullmatch(text) or (serials and _FORMS[-1].fullmatch(text)))


def parse_dates(
    cells: Sequence[Any], where: Where, day_first: bool | None
) -> pd.PeriodIndex | pd.DatetimeIndex:
    """Periods, or days if the cells name days. ``where(i)`` places cell i in messages."""
    texts = [_plain(cell) for cell in cells]

    def refuse(wrong: Any, problem: str) -> NoReturn:
        row = int(np.argmax(wrong))
        raise DataError(f"{where(row)}: {cell_text(cells[row])!r} {problem}")

    if all(re.fullmatch(r"(1[5-9]|2\d)\d\d[.,]?[1-4]", text) for text in texts) and (
        len({text[-1] for text in texts}) > 1
    ):
        texts = [f"{text[:4]}q{text[-1]}" for text in texts]
    year, month, day, span, unordered = _all_fields(texts)
    if (span == 0).any():
        refuse(span == 0, "is not a date.")
    if (span != span[0]).any():
        refuse(span != span[0], f"is not the same kind of period as {cell_text(cells[0])!r}.")
    if (day < 0).any() and (day > 0).any():
        counts = [bool(_FORMS[-1].fullmatch(text)) for text in texts]
        if any(counts):
            refuse(counts, "is not a date like the others.")
    if unordered.any():
        swapped = np.where(unordered, day, month), np.where(unordered, month, day)
        if day_first is None:
            day_first = _days_come_first(year, (month, day), swapped, refuse)
        month, day = swapped if day_first else (month, day)
    months = (_with_centuries(year, month) - 1970) * 12 + month - 1
    steps = np.sign(np.diff(months))
    if (year < 100).any() and {-1, 1} <= set(steps):
        refuse(year < 100, "has a short year and the rows are not in order. Write years in full.")
    if (day < 0).all():
        frequency = {1: "M", 3: "Q", 12: "Y"}[int(span[0])]
        return pd.PeriodIndex.from_ordinals(months // span, freq=frequency)
    days = months.astype("M8[M]").astype("M8[D]") + (np.abs(day) - 1).astype("m8[D]")
    impossible = (month < 1) | (month > 12) | (days.astype("M8[M]").astype(np.int64) != months)
    if impossible.any():
        refuse(impossible, "is not a day of the calendar.")
    return pd.DatetimeIndex(days.astype("M8[s]"))


def _all_fields(texts: list[str]) -> Integers:
    if all(map(_USUAL.fullmatch, texts)):
        digits = np.array(" ".join(texts).replace("-", "").split(), np.int64)
        daily = digits > 999_999
        months, day = np.where(daily, digits // 100, digits), np.where(daily, digits % 100, -1)
        return np.array([months // 100, months % 100, day, np.ones_like(day), np.zeros_like(day)])
    # Stored as a number, October 1871 loses its zero: 1871.1. Unless February is 1871.2.
    padded = not any(re.fullmatch(r"\d{4}[.,][2-9]", text) for text in texts)
    return np.array([_fields(text, padded) for text in texts], dtype=np.int64).T


def _fields(text: str, padded: bool) -> tuple[int, int, int, int, bool]:
    """Year, month, day (-1 if none), months spanned (0 if no date), and whether month and day
    may be the other way round."""
    match = next(filter(None, (form.fullmatch(text) for form in _FORMS)), None)
    if match is None:
        return 0, 0, 0, 0, False
    found = match.groupdict()
    if "serial" in found:
        date = _EXCEL_EPOCH + datetime.timedelta(int(found["serial"]))
        return date.year, date.month, date.day, 1, False
    year, day = int(found["year"]), int(found.get("day") or -1)
    if "month" in found:
        return year, int(found["month"]), day, 1, False
    if "left" in found:
        return year, int(found["left"]), int(found["right"]), 1, True
    if "name" in found:
        return year, _MONTHS[found["name"]], day, 1, False
    if "decimals" in found:
        return year, int(found["decimals"].ljust(2 * padded, "0")), day, 1, False
    if "quarter" in found:
        return year, 3 * int(found["quarter"]), day, 3, False
    return year, 12, day, 12, False


def _days_come_first(
    year: Integers,
    month_first: tuple[Integers, Integers],
    day_first: tuple[Integers, Integers],
    refuse: Callable[[Any, str], NoReturn],
) -> bool:
    """Settled by a day above 12, or by only one reading giving one row a month over the years."""
    differs = month_first[0] != day_first[0]
    too_high = (month_first[0] > 12).sum(), (day_first[0] > 12).sum()
    if any(too_high) or not differs.any():
        return bool(too_high[0] > too_high[1])
    filled = [len(np.unique(year * 12 + month)) for month, _ in (month_first, day_first)]
    years = len(np.unique(year))
    if not 1 < years == min(filled) < max(filled):
        refuse(
            differs,
            "could have the day or the month first, and no other date settles it. Say "
            "day_first=True or day_first=False (--day-first, --month-first).",
        )
    return filled[1] > filled[0]


def _with_centuries(year: Integers, month: Integers) -> Integers:
    """Two-digit years run on from row to row, and the latest is not in the future."""
    short = year < 100
    if not short.any():
        return year
    steps = (np.diff(year) + 50) % 100 - 50
    running = year[0] + np.concatenate([[0], np.cumsum(steps)])
    if not short.all():
        anchor = int(np.argmin(short))
        return np.where(short, running + year[anchor] - running[anchor], year)
    today = datetime.date.today()
    centuries = (today.year * 12 + today.month - (running * 12 + month).max()) // 1200
    return np.asarray(running + 100 * centuries)
