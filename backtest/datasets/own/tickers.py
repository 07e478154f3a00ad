"""One file for each ticker, named one by one or kept in a folder, as one table."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection, Sequence
from pathlib import Path

from backtest.data.predictors import Predictors
from backtest.datasets.own.files import File
from backtest.datasets.own.roles import is_fred_rate
from backtest.datasets.reading.cells import FilePath, as_path, is_table_file
from backtest.datasets.reading.names import closing_column, key, members_of
from backtest.datasets.reading.side_by_side import aligned
from backtest.datasets.reading.tables import Table
from backtest.datasets.sources import SOURCES
from backtest.errors import DataError

_QUOTED = re.compile(r".+[. _](open|high|low|(?<!adj.)close|adj.?close|adjusted|volume)", re.I)


def is_folder(source: FilePath) -> bool:
    """A folder that happens to share a source's name does not hide the source."""
    named = isinstance(source, str) and (source.casefold() in SOURCES or source == "sample")
    return not named and as_path(source).is_dir()


def files_in(folder: FilePath) -> list[Path]:
    paths = sorted(p for p in as_path(folder).iterdir() if p.is_file() and is_table_file(p.name))
    if not paths:
        raise DataError(f"The folder {folder} holds no text, Excel, Parquet or Stata file.")
    return paths


def ticker_of(source: FilePath, table: Table) -> str:
    """The one that the table states, else the file's name."""
    if len(table.members) == 1:
        return next(iter(table.members))
    return Path(Path(source).name.removesuffix(".gz")).stem


def _fields(ticker: str, table: Table) -> dict[str, str]:
    """Each column without the ticker, which R and others write before it: SPY.Close."""
    names = [*map(str, table.frame), *table.flaws]
    quoted = [_QUOTED.fullmatch(name) for name in names]
    if all(quoted) and len({one[0][: one.start(1)] for one in quoted if one}) == 1:
        stripped = {one[1]: one[0] for one in quoted if one}
        if not closing_column(names):
            return stripped
    return {"" if key(name) == key(ticker) else name: name for name in names}


def per_ticker(
    tables: Sequence[tuple[str, Table]], asked: Collection[str], folder: bool
) -> list[int]:
    """Which files hold a ticker each: those asked for by name, and those laid out like them."""
    layouts: list[object] = []
    for ticker, table in tables:
        fields = _fields(ticker, table) if len(table.members) < 2 else {}
        layout: object = "prices" if closing_column(fields) else frozenset(map(key, fields))
        # Side by side on a command line, files of one series each are returns and predictors.
        unlike = not fields or is_fred_rate(ticker) or (list(fields) == [""] and not folder)
        layouts.append(object() if unlike else layout)
    columns = {key(name) for name in tables[0][1].names} if not folder else set()
    wanted = {key(name) for name in asked} - (columns if len(asked) == 1 else set())
    named = [at for at, (ticker, _) in enumerate(tables) if key(ticker) in wanted]
    usual = Counter(layouts).most_common(1)[0][0] if folder else layouts[0]
    alike = {layouts[at] for at in named} or {usual}
    found = [at for at, layout in enumerate(layouts) if layout in alike]
    return found if folder or named or len(found) > 1 else []


def merged(tables: Sequence[tuple[str, Table]], place: str) -> File:
    fields = {ticker: _fields(ticker, table) for ticker, table in tables}
    if len(fields) < len(tables):
        twice = Counter(ticker for ticker, _ in tables).most_common(1)[0][0]
        raise DataError(f"{place}: two files hold {twice}. Keep one.")
    pairs = [(ticker, field) for ticker, own in fields.items() for field in own]
    members = members_of(pairs)
    frames, decimals, flaws = [], set[str](), dict[str, str]()
    for ticker, table in tables:
        table.require_clear_dates()
        ours = {name: members[ticker][field] or name for field, name in fields[ticker].items()}
        frames.append(table.frame.rename(columns=ours))
        decimals |= {ours[name] for name in table.percent_signs}
        flaws |= {ours[name]: why for name, why in table.flaws.items()}
        members = {**members, ticker: {f: ours[name] for f, name in fields[ticker].items()}}
    days = [day for _, table in tables if (day := table.last_day)]
    known = Predictors(aligned(frames, place), source=place)
    return File(known, decimals, members=members, flaws=flaws, last_day=min(days, default=None))
