"""The spellings of days, months, quarters and years. A column is read as a whole, never guessed."""

from __future__ import annotations

import datetime
import re
from collections.abc import Callable
from typing import Any, NoReturn

import numpy as np
import pandas as pd
import pyarrow as arrow
from numpy.typing import NDArray
from pyarrow import compute

from backtest.arrays import Flags
from backtest.datasets.reading.columns import (
    FULL_WIDTH,
    Cells,
    Texts,
    as_flags,
    as_texts,
    changed,
    characters,
    containing,
    distinct,
    spelling,
)
from backtest.datasets.reading.columns import cell_text as cell_text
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
    re.sub(r"<(\w+)>", lambda field: _FIELDS.get(field[1], field[0]), written)
    for written in (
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
        # These two may well be plain numbers: 192607 with its thousands set apart, and a day count.
        r"(?P<year>(?:1[5-9]|2\d)\d[,. ']\d)<MM>",
        r"(?P<serial>[1-9]\d{2,4}|(?:[1-9]\d\d|[3-9]\d{3}|[1-9]\d{4})\.\d{1,12})",
    )
]
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
_TIME = r"(?:(?:t|,? )\d\d?:\d\d[\d:.]* ?(?:[ap]m)? ?(?:z|utc|gmt|[-+][\d:]+)?)?"
_FORMS = [f"{_WEEKDAY}{written}{_TIME}" for written in _SPELLINGS]
_SERIAL = re.sub(r"\?P<\w+>", "?:", "|".join(_FORMS[-2:]))
_ANY_FORM = re.sub(r"\?P<\w+>", "?:", f"{_WEEKDAY}(?:{'|'.join(_SPELLINGS[:-2])}){_TIME}")
# The commonest spellings need no search among the others: 192607, 19260731, 1926-07, 1926-07-31.
_USUAL = r"(?:1[5-9]|2\d)\d\d(?:(?:0[1-9]|1[0-2])(?:[0-3]\d)?|-(?:0[1-9]|1[0-2])(?:-[0-3]\d)?)"
_is_usual = re.compile(_USUAL).fullmatch
_EXCEL_EPOCH = np.datetime64("1899-12-30")
# More rows than there have been trading days: the dates repeat, and each is looked at once.
_LONG = 100_000


def month_named(cell: Any) -> int | None:
    """The month that a header names: Jan, Januar or M01."""
    text = _plain(cell).rstrip(".")
    return int(text[1:]) if re.fullmatch(r"m(0[1-9]|1[0-2])", text) else _MONTHS.get(text)


def _plain(cell: Any) -> str:
    text = cell_text(cell).translate(FULL_WIDTH)
    return text.strip("'\"=*").casefold().replace("\N{EN DASH}", "-").removesuffix(".0")


def plain_texts(cells: Cells) -> Texts:
    """Each cell as ``_plain`` gives it."""
    texts = as_texts(cells)
    if not characters(texts).translate(None, b"0123456789-/"):
        return texts
    texts = compute.ascii_lower(compute.ascii_trim(texts, " "))
    return changed(texts, containing(texts, r"""[^ -~]|['"=*]|  |\.0$"""), _plain)


def is_date(cell: Any, *, serials: bool = False) -> bool:
    """Whether a cell could be a date. ``serials`` admits Excel's day counts and 20184 (2018Q4)."""
    if type(cell) is str and _is_usual(cell):
        return True
    text = _plain(cell)
    return bool(re.fullmatch(_ANY_FORM, text) or (serials and re.fullmatch(_SERIAL, text)))


def are_dates(cells: Cells, *, serials: bool) -> Flags:
    """``is_date`` of each cell."""
    codes, cells = distinct(cells) if len(cells) > _LONG else (slice(None), cells)
    texts = plain_texts(cells)
    dated = spelling(texts, _USUAL)
    others = texts.filter(~dated)
    if re.search(rb"\d", characters(others)):
        dated[~dated] = spelling(others, _ANY_FORM + f"|{_SERIAL}" * serials)
    return dated[codes]


def parse_dates(
    cells: Cells, where: Where, day_first: bool | None
) -> pd.PeriodIndex | pd.DatetimeIndex:
    """Periods, or days if the cells name days. ``where(i)`` places cell i in messages."""
    written = as_texts(cells)
    texts = plain_texts(written)

    def refuse(wrong: Any, problem: str) -> NoReturn:
        row = int(np.argmax(wrong))
        raise DataError(f"{where(row)}: {cell_text(written[row])!r} {problem}")

    quarter = r"((?:1[5-9]|2\d)\d\d)[.,]?([1-4])"
    if re.fullmatch(quarter, str(texts[0])) and spelling(texts, quarter).all():
        as_quarters = compute.replace_substring_regex(texts, quarter, r"\1q\2")
        texts = as_quarters if len({text[-1] for text in texts.to_pylist()}) > 1 else texts
    year, month, day, span, unordered = _all_fields(texts)
    if (span == 0).any():
        refuse(span == 0, "is not a date.")
    if (span != span[0]).any():
        refuse(span != span[0], f"is not the same kind of period as {cell_text(written[0])!r}.")
    if (day < 0).any() and (day > 0).any():
        counts = spelling(texts, _SERIAL)
        if counts.any():
            refuse(counts, "is not a date like the others.")
    if unordered.any():
        swapped = np.where(unordered, day, month), np.where(unordered, month, day)
        if day_first is None:
            day_first = _days_come_first(year, (month, day), swapped, refuse)
        month, day = swapped if day_first else (month, day)
    months = (_with_centuries(year, month) - 1970) * 12 + month - 1
    if (year < 100).any() and {-1, 1} <= set(np.sign(np.diff(months))):
        refuse(year < 100, "has a short year and the rows are not in order. Write years in full.")
    if (day < 0).all():
        frequency = {1: "M", 3: "Q", 12: "Y"}[int(span[0])]
        return pd.PeriodIndex.from_ordinals(months // span, freq=frequency)
    days = months.astype("M8[M]").astype("M8[D]") + (np.abs(day) - 1).astype("m8[D]")
    impossible = (month < 1) | (month > 12) | (days.astype("M8[M]").astype(np.int64) != months)
    if impossible.any():
        refuse(impossible, "is not a day of the calendar.")
    return pd.DatetimeIndex(days.astype("M8[s]"))


def _all_fields(texts: Texts) -> Integers:
    """Year, month, day (-1 if none), months spanned (0 if no date), and whether month and day
    may be the other way round."""
    fields = np.zeros((5, len(texts)), np.int64)
    if _is_usual(str(texts[0])) and spelling(texts, _USUAL).all():
        digits = compute.replace_substring(texts, "-", "").cast(arrow.int64()).to_numpy()
        daily = digits > 999_999
        months, day = np.where(daily, digits // 100, digits), np.where(daily, digits % 100, -1)
        fields[0], fields[1], fields[2], fields[3] = months // 100, months % 100, day, 1
        return fields
    # The first cell's form is most likely that of all. A day count comes last: 1926 is a year.
    likely = next((form for form in _FORMS[:-1] if re.fullmatch(form, str(texts[0]))), _FORMS[0])
    unread = np.arange(len(texts))
    for form in dict.fromkeys([likely, *_FORMS]):
        found = compute.extract_regex(texts.take(unread), f"^{form}$")
        read = as_flags(found.is_valid())
        if read.any():
            for field, values in zip(fields, _fields(found.filter(read)), strict=True):
                field[unread[read]] = values
        if not len(unread := unread[~read]):
            break
    return fields


def _fields(found: arrow.StructArray) -> tuple[Integers | int, ...]:
    def number(name: str, read: Callable[[str], int] = lambda text: int(text or -1)) -> Integers:
        codes, texts = distinct(found.field(name))
        return np.array(list(map(read, texts)))[codes]

    parts = {part.name for part in found.type}
    if "serial" in parts:
        days = _EXCEL_EPOCH + found.field("serial").cast(arrow.float64()).to_numpy().astype(int)
        dates = pd.DatetimeIndex(days.astype("M8[s]"))
        return dates.year.to_numpy(), dates.month.to_numpy(), dates.day.to_numpy(), 1, False
    year = number("year", lambda text: int(re.sub(r"\D", "", text)))
    day = number("day") if "day" in parts else -1
    if "month" in parts:
        return year, number("month"), day, 1, False
    if "left" in parts:
        return year, number("left"), number("right"), 1, True
    if "name" in parts:
        return year, number("name", _MONTHS.__getitem__), day, 1, False
    if "decimals" in parts:
        # Stored as a number, October 1871 loses its zero: 1871.1. Unless February is 1871.2.
        digits = 1 if spelling(found.field("decimals"), "[2-9]").any() else 2
        return year, number("decimals", lambda text: int(text.ljust(digits, "0"))), day, 1, False
    if "quarter" in parts:
        return year, 3 * number("quarter"), day, 3, False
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
