"""Which columns are the assets, where a name may also be a ticker's or that of a field of all."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from backtest.datasets.own import roles
from backtest.datasets.own.files import File
from backtest.datasets.publishers.prices import adds_dividends, sure_close
from backtest.datasets.reading.names import ADJUSTED_CLOSES, CLOSES, closing_column, key, spelt
from backtest.datasets.sources import SOURCES
from backtest.errors import DataError, require


def held_and_watched(
    file: File,
    place: str,
    given: Sequence[str],
    watch: Sequence[str],
    kind: roles.Kind,
    bill: str | None,
) -> tuple[dict[str, str], dict[str, str]]:
    """The name of each asset to hold and of each to watch, by its column."""
    watched = chosen_assets(file, place, watch, kind, bill) if watch else {}
    if watched and not given and len(file.members) < 2:
        rest = file.known.frame.drop(columns=list(watched))
        file = replace(file, known=replace(file.known, frame=rest))
    assets = chosen_assets(file, place, given, kind, bill)
    for column in assets.keys() & watched.keys():
        require(not given, f"{watched[column]!r} is in both returns and watch. Choose one.")
        del assets[column]
    require(assets, "watch names every asset, which leaves none to hold.")
    return assets, watched


def chosen_assets(
    file: File, place: str, given: Sequence[str], kind: roles.Kind, bill: str | None
) -> dict[str, str]:
    """The name of each asset, by its column. ``bill`` is a column that is taken."""
    names = [name for name in (*file.names, *file.flaws) if name != bill]
    members = {
        ticker: fields
        for ticker, fields in file.members.items()
        if not set(fields.values()).isdisjoint(names)
    }

    def obvious(fields: Mapping[str, str]) -> str:
        close = sure_close(file.known.frame, fields, place) if kind == "prices" else None
        return close or fields[roles.obvious_returns(place, list(fields), kind)]

    def of_ticker(ticker: str) -> str:
        return obvious({field: one for field, one in members[ticker].items() if one != bill})

    # The bill's own file or columns make no asset unless it is asked for.
    held = [
        ticker
        for ticker, fields in members.items()
        if not roles.bill_columns([ticker], yearly=True)
        and (bill not in fields.values() or roles.bill_columns(list(fields), yearly=True))
    ]
    chosen: dict[str, str] = {}
    if not given and len(file.members) > 1 and held:
        # A country may have no such series at all.
        filled = file.known.frame.notna().any()
        chosen = {c: ticker for ticker in held if filled.get(c := of_ticker(ticker), True)}
    for name in _one_by_one(given, [*names, *members]):
        column, ticker = spelt(name, names), spelt(name, list(members))
        if ticker and (not column or column == ticker):
            chosen[of_ticker(ticker)] = ticker
        elif column:
            chosen[column] = column
        elif field := _field(name, members, held):
            filled = file.known.frame.notna().any()
            chosen |= {column: one for column, one in field.items() if filled.get(column, True)}
        elif bill and spelt(name, [bill, *file.members]):
            raise DataError(
                f"{name!r} is the bill, which holds whatever the assets do not. Leave it out of "
                "returns and watch (--returns, --watch)."
            )
        else:
            raise file.lacks(name, [*members, *names])
    if not chosen:
        only = obvious({name: name for name in names})
        # "Adj Close" is no name for an asset whose ticker is known.
        owners = [ticker for ticker in held if only in members[ticker].values()]
        chosen = {only: owners[0] if owners and closing_column([only]) else only}
    for column in chosen:
        if column in file.flaws:
            raise DataError(file.flaws[column])
        roles.check_kind(place, file.field_of(column), kind)
    require(len(set(chosen.values())) == len(chosen), "returns names an asset twice.")
    return chosen


def _one_by_one(given: Sequence[str], known: list[str]) -> Iterator[str]:
    """SPY,EFA is two names, unless a column is called so."""
    for name in given:
        yield from [name] if spelt(name, known) else filter(None, map(str.strip, name.split(",")))


def _field(name: str, members: Mapping[str, Mapping[str, str]], held: list[str]) -> dict[str, str]:
    return {members[one][field]: one for one in held if (field := spelt(name, list(members[one])))}


def dividend_remarks(file: File, place: str, columns: Sequence[str]) -> list[str]:
    """What a report must say of prices that may not be total returns."""
    if any(SOURCES[index].is_named(place) for index in ("sp500", "dow")):
        return ["this price index has no dividends, so growth is understated by their yield"]
    frame, names, bare = file.known.frame, file.names, []
    for column in columns:
        field = key(file.field_of(column))
        close = re.sub(r"adj(usted)?[ _.]?", "", column, flags=re.IGNORECASE)
        same = field in ADJUSTED_CLOSES and close in frame and frame[close].equals(frame[column])
        beside = spelt(re.sub(r"(?i)price$", "close", column), names) if field == "price" else None
        adjusted = beside and adds_dividends(frame[column], frame[beside])
        if same or (field in CLOSES and not adjusted):
            bare.append(column)
    if not bare:
        return []
    named = ", ".join(bare[:3]) + ", ..." * (len(bare) > 3)
    return [
        f"nothing shows that dividends are included in {named}; if they are not, growth is "
        "understated by their yield"
    ]
