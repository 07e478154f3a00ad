"""Baker and Wurgler (2006): the investor sentiment index and what it is made from."""

from __future__ import annotations

from collections.abc import Iterable

from backtest.data.predictors import Predictors
from backtest.datasets.locating import path_of
from backtest.datasets.reading.cells import FilePath
from backtest.datasets.reading.tables import Table, tables_in
from backtest.errors import DataError

_PROXIES = ("pdnd", "ripo", "nipo", "cefd", "s")
_MACRO = ("indpro", "consdur", "consnon", "consserv", "employ", "cpi")
# The index is fitted on the whole sample, and recessions are dated after the fact.
_HINDSIGHT = ("sentiment", "sentiment_orth", "sentiment_change", "sentiment_orth_change", "recess")
# The other proxies are market prices and counts. Issue volumes come from a later bulletin.
_LAGS = dict.fromkeys((*_MACRO, "s", "eqti"), 1)
_ORTHOGONAL_MARKS = ("_orth", " orth", "^", "2", "\N{UP TACK}", "\N{LATIN SMALL LETTER HALF H}")
_NAMES = {name: name for name in (*_PROXIES, *_MACRO, "recess")} | {"eqti": "s"}
_NAMES |= {
    f"{change}sent{mark}": "sentiment" + "_orth" * bool(mark) + "_change" * bool(change)
    for change in ("", "d", "\N{GREEK SMALL LETTER DELTA}")
    for mark in ("", *_ORTHOGONAL_MARKS)
}


def sentiment(source: FilePath = "sentiment") -> Predictors:
    """The published index (``sentiment``, ``sentiment_orth``: hindsight) and its raw inputs.

    ``groups`` lists the "proxies" and the "macro" series, from which an index can be rebuilt in
    real time. ``source`` is a path or a source name; "neely-results" holds the older six-proxy
    index alone. The data are Baker and Wurgler's (2006).
    """
    path = path_of(source)
    for table in tables_in(path, first="sentiment"):
        names = {name: _NAMES[name.casefold()] for name in table.names if name.casefold() in _NAMES}
        if {"sentiment", "sentiment_orth"} & set(names.values()):
            break
    else:
        raise DataError(f"{path.name} has no column SENT, as Baker and Wurgler's workbooks do.")
    frame = table.frame.rename(columns=names).drop(columns="Log equity premium", errors="ignore")
    groups = {"proxies": _PROXIES, "macro": _MACRO}
    return Predictors(
        frame,
        lags_of(map(str, frame)),
        tuple(filter(is_hindsight, map(str, frame))),
        {"nipo": "sum"} if "nipo" in frame else {},
        {group: members for group, members in groups.items() if set(members) <= set(frame)},
        f"Baker and Wurgler, {table.place}",
    )


def is_sentiment(table: Table) -> bool:
    return table.has("SENT", "pdnd", "nipo")


def lags_of(names: Iterable[str]) -> dict[str, int]:
    return {name: _LAGS[name.casefold()] for name in names if name.casefold() in _LAGS}


def is_hindsight(name: str) -> bool:
    # Any other version of the index was fitted on the whole sample too.
    return name in _HINDSIGHT or name.casefold().startswith("sent")
