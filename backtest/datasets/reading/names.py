"""Names of columns: how they are matched, and how those of several tickers are put together."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping

from backtest.datasets.reading.columns import cell_text
from backtest.errors import DataError, unknown_name

Members = Mapping[str, Mapping[str, str]]
"""For each ticker or country of a table, the column that holds each of its fields."""

ADJUSTED_CLOSES = ("adjclose", "adjustedclose", "closeadj", "adjusted")
CLOSES = ("close", "closelast", "price", "last", "pxlast")


def key(name: object) -> str:
    """A name without its letter case, spaces and punctuation."""
    text = str(name).casefold()
    return text if text.isalnum() else re.sub(r"[\W_]+", "", text)


def spelt(name: str, options: list[str]) -> str | None:
    """The one option that ``name`` spells, in any letter case, with or without its slash."""
    if name in options:
        return name
    for ignored in ("", "/"):
        wanted = cell_text(name).casefold().replace(ignored, "")
        alike = [one for one in options if one.casefold().replace(ignored, "") == wanted]
        if len(alike) == 1:
            return alike[0]
    return None


def matching(kind: str, name: str, options: list[str]) -> str:
    found = spelt(name, options)
    if found is None:
        raise DataError(unknown_name(kind, name, options))
    return found


def closing_column(names: Iterable[str]) -> str | None:
    """The adjusted close, else the close."""
    by_key = {key(name): name for name in reversed(list(names))}
    return next((by_key[one] for one in (*ADJUSTED_CLOSES, *CLOSES) if one in by_key), None)


def members_of(pairs: Iterable[tuple[str, str]]) -> Members:
    """Columns for pairs of ticker and field: "SPY Close", or only the part that varies."""
    pairs = list(pairs)
    tickers, fields = {ticker for ticker, _ in pairs}, {field for _, field in pairs}
    members: dict[str, dict[str, str]] = {}
    for ticker, field in pairs:
        name = field if len(tickers) == 1 else ticker if len(fields) == 1 else f"{ticker} {field}"
        members.setdefault(ticker, {})[field] = name.strip()
    return members
