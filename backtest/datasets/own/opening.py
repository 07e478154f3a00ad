"""From the paths that a user gives to files: the one with the returns first."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from backtest.data.predictors import Lags, Predictors
from backtest.data.values import Units
from backtest.datasets.locating import path_of
from backtest.datasets.own import tickers
from backtest.datasets.own.files import (
    File,
    check_selection,
    first_table,
    further_file,
    goyal_welch_file,
)
from backtest.datasets.publishers import french, goyal_welch, recognise, shiller
from backtest.datasets.publishers.goyal_welch import Timing
from backtest.datasets.reading.cells import FilePath, as_path
from backtest.datasets.reading.names import key
from backtest.datasets.reading.tables import Table, sheets_of
from backtest.datasets.releases.reader import holds_vintages
from backtest.errors import DataError


def opened(
    paths: Sequence[FilePath],
    known: Mapping[FilePath, Table],
    sheets: Sequence[str],
    asked: Collection[str],
    bill: object,
    units: Units | None,
    timing: Timing | None,
    lags: Lags | None,
    **reading: Any,
) -> tuple[list[File], Table | None]:
    """The files, and the first one's table unless it was put together from several.

    ``known`` has the tables of further files that have been opened already.
    """
    folder = tickers.is_folder(paths[0])
    sources = [f for p in paths for f in (tickers.files_in(p) if tickers.is_folder(p) else [p])]
    sheet = next(iter(sheets), None)
    own = len(tickers.files_in(paths[0])) if folder else 1
    tables = {
        at: (known.get(source) if at >= own else None)
        or first_table(source, sheet=sheet if at < own else None, **reading)
        for at, source in enumerate(sources)
        if at == 0 or source != "sample"
    }
    if holds_vintages(tables[0].names):
        raise DataError(f"{tables[0].place} holds vintages. Name the file of returns before it.")
    check_selection(reading["select"], list(tables.values()))
    plain = [at for at, table in tables.items() if not recognise.is_publishers(table)]
    named = [(tickers.ticker_of(sources[at], tables[at]), tables[at]) for at in plain]
    picked = tickers.per_ticker(named, asked, folder) if plain[:1] == [0] or folder else []
    held, table, first = [plain[at] for at in picked], None, 0
    only_the_bill = [key(named[at][0]) for at in picked] == [key(str(bill))]
    if folder and only_the_bill and own > 1:
        # The assets are in a table beside the bill's file, whichever of them sorts first.
        held, first = [], int(held[0] == 0)
    if held and (folder or held[0] == 0):
        places = [tables[at].place for at in held]
        place = ", ".join(places[:3]) + ", ..." * (len(places) > 3)
        place = as_path(paths[0]).resolve().name if folder else place
        main = tickers.merged([named[at] for at in picked], place)
    else:
        held, table = [first], tables[first]
        main = _contents(table, sources[first], units, timing, lags).of(table)
        main = replace(main, elsewhere=partial(sheets_of, path_of(sources[first]), table.sheet))
        table.require_clear_dates()
    more = [(sources[0], first_table(sources[0], sheet=title, **reading)) for title in sheets[1:]]
    files = [further_file(source, one, timing, lags) for source, one in more]
    rest = (at for at in range(len(sources)) if at not in held)
    for at in rest:
        files.append(further_file(sources[at], tables.get(at), timing, lags))
        if at in tables:
            elsewhere = partial(sheets_of, path_of(sources[at]), tables[at].sheet)
            files[-1] = replace(files[-1], elsewhere=elsewhere)
    return [main, *files], table


def _contents(
    table: Table, source: FilePath, units: Units | None, timing: Timing | None, lags: Lags | None
) -> File:
    """The table with what its publisher says of it, and the columns known to be decimals."""
    if goyal_welch.is_goyal_welch(table):
        return goyal_welch_file(table, timing, lags)
    if shiller.is_shiller(table):
        raise DataError(
            f"{table.place} is Shiller's workbook, whose prices are monthly averages that nobody "
            "could trade at. Name a file of returns before it, or use datasets.shiller."
        )
    if french.is_french(table):
        frame = french.with_market(table, units)
        return File(Predictors(frame, source=table.place), frame.columns)
    return File(
        recognise.of_added_source(table, source) or recognise.plain(table), table.percent_signs
    )
