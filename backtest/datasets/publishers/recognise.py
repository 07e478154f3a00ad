"""A file of predictors, with its publisher's lags and hindsight marks if it is a publisher's."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

from backtest.data.predictors import Predictors
from backtest.datasets.locating import path_of
from backtest.datasets.publishers import fred, fred_md, french, goyal_welch, sentiment, shiller
from backtest.datasets.reading.cells import FilePath
from backtest.datasets.reading.tables import Table
from backtest.datasets.sources import SOURCES


def predictors_in(table: Table, source: FilePath) -> Predictors:
    """``table`` is the first in ``source``, a file or a source's name."""
    if added := of_added_source(table, source):
        return added
    if goyal_welch.is_goyal_welch(table):
        return goyal_welch.described(table, "earned")
    if shiller.is_shiller(table):
        return shiller.shiller(source)
    if sentiment.is_sentiment(table):
        return sentiment.sentiment(source)
    if fred_md.code_rows(table):
        return fred_md.fred_md(source)
    if french.is_french(table):
        return Predictors(french.with_market(table, None), source=table.place)
    named_by_id = Path(source).stem.upper() in table.names and (
        "DATE" in table.names or not Path(source).suffix
    )
    if named_by_id or table.has("observation_date"):
        return fred.fred(source)
    return plain(table)


def is_publishers(table: Table) -> bool:
    """Whether its columns say that it is a publisher's file, which has a reader of its own."""
    tests = goyal_welch.is_goyal_welch, shiller.is_shiller, sentiment.is_sentiment, french.is_french
    return any(test(table) for test in (*tests, fred_md.code_rows)) or table.has("observation_date")


def of_added_source(table: Table, source: FilePath) -> Predictors | None:
    """The table as a third party describes it, if ``source`` is their source or its file."""
    for known in SOURCES.values():
        if known.describe and known.is_named(path_of(source).name):
            described = known.describe(table.frame)
            return replace(described, source=described.source or table.place)
    return None


def plain(table: Table) -> Predictors:
    """The columns as they are. Some series keep their timing in whichever role a file is read."""
    if fred_md.code_rows(table):
        return replace(fred_md.as_filed(table), frame=table.frame)
    names = list(map(str, table.frame))
    hindsight = [name for name in names if fred.is_hindsight(name)]
    lags = {}
    if sentiment.is_sentiment(table):
        hindsight += filter(sentiment.is_hindsight, names)
        lags = sentiment.lags_of(names)
    return Predictors(table.frame, lags, tuple(hindsight), source=table.place)
