"""The files that make up a dataset."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from backtest.data.predictors import Lags, Predictors
from backtest.data.provenance import OtherNames, on_another_sheet
from backtest.datasets.locating import path_of
from backtest.datasets.publishers import french, goyal_welch
from backtest.datasets.publishers.goyal_welch import Timing
from backtest.datasets.publishers.recognise import predictors_in
from backtest.datasets.publishers.sample import sample_series
from backtest.datasets.reading.cells import FilePath
from backtest.datasets.reading.long import Long
from backtest.datasets.reading.names import Members, spelt
from backtest.datasets.reading.tables import Table, tables_in
from backtest.errors import DataError, require, unknown_name


@dataclass(frozen=True, eq=False)
class File:
    """A file's columns, and those among them that are known to be decimals.

    It is ``timed`` if the setting ``timing`` applies to it. ``flaws`` says why columns were left
    out, and ``elsewhere()`` on which other sheets columns are.
    """

    known: Predictors
    decimals: Collection[str]
    timed: bool = False
    members: Members = field(default_factory=dict)
    flaws: Mapping[str, str] = field(default_factory=dict)
    last_day: pd.Timestamp | None = None
    words: Collection[str] = ()
    elsewhere: Callable[[], Mapping[str, str]] = dict

    def of(self, table: Table) -> File:
        read = {
            *map(str, table.frame),
            *table.flaws,
            *(f for m in table.members.values() for f in m),
        }
        words = [name for name in table.names if name not in read]
        return replace(
            self, members=table.members, flaws=table.flaws, last_day=table.last_day, words=words
        )

    @property
    def names(self) -> list[str]:
        return list(map(str, self.known.frame))

    @cached_property
    def _fields(self) -> dict[str, str]:
        return {name: field for one in self.members.values() for field, name in one.items()}

    def field_of(self, column: str) -> str:
        """A column's name without its ticker."""
        return self._fields.get(column) or column

    @property
    def left_out(self) -> dict[str, str]:
        place = self.known.source
        worded = {name: f"{place}: column {name!r} holds no numbers." for name in self.words}
        return {**worded, **self.flaws}

    def why_not(self, name: str) -> str | None:
        """Why a column that the file does have is not among those read."""
        if column := spelt(name, list(self.left_out)):
            return self.left_out[column]
        if len(self.members) > 1 and (shared := spelt(name, [*set(self._fields.values())])):
            one = next(column for column, own in self._fields.items() if own == shared)
            return f"Each ticker or country has its own {shared!r}. Name one, such as {one!r}."
        sheets = self.elsewhere()
        if other := spelt(name, list(sheets)):
            return on_another_sheet(other, sheets[other])
        return None

    def lacks(self, name: str, known: list[str]) -> DataError:
        return DataError(self.why_not(name) or unknown_name("column", name, known))


def other_names(files: Sequence[File]) -> OtherNames:
    return OtherNames(
        {name: why for file in reversed(files) for name, why in file.left_out.items()},
        tuple(file.elsewhere for file in files),
        goyal_welch.our_name if any(file.timed for file in files) else str,
    )


def column_in(files: Sequence[File], kind: str, name: str, known: list[str]) -> str:
    """The one of ``known`` that ``name`` spells. The error says why, if it was left out."""
    found = spelt(name, known)
    if found is None and any(file.timed for file in files):
        found = spelt(goyal_welch.our_name(name), known)
    if found is None:
        reasons = filter(None, (file.why_not(name) for file in files))
        raise DataError(next(reasons, None) or unknown_name(kind, name, known))
    return found


def listed(given: Any) -> list[Any]:
    if given is None:
        return []
    return [given] if isinstance(given, str) or not isinstance(given, Collection) else list(given)


def first_table(source: FilePath, **reading: Any) -> Table:
    return next(tables_in(path_of(source), lenient=True, **reading))


def check_selection(select: Sequence[str], tables: Sequence[Table]) -> None:
    require(
        not select or any(isinstance(table, Long) for table in tables),
        "select (--select) chooses among the rows of a table with a column of tickers or "
        "countries, and none is among the data. Columns are chosen with returns= (--returns).",
    )


def goyal_welch_file(table: Table, timing: Timing | None, lags: Lags | None) -> File:
    """Its ratios are built from late series, so the reader itself needs the user's lags."""
    known = goyal_welch.described(table, "earned", timing or "published")
    if isinstance(lags, Mapping):
        names = {str(name).casefold() for name in known.frame} - {"market", "risk_free"}
        ours = {goyal_welch.our_name(name): lag for name, lag in lags.items()}
        if own := {name: lag for name, lag in ours.items() if name.casefold() in names}:
            known = goyal_welch.described(table, "earned", timing or "published", own)
    return File(known, known.frame.columns, timed=True)


def check_timing(timing: Timing | None, files: Sequence[File]) -> None:
    require(
        timing is None or any(file.timed for file in files),
        "timing (--timing) applies to Goyal and Welch's files, and none is among the data.",
    )


def further_file(
    source: FilePath, table: Table | None, timing: Timing | None, lags: Lags | None
) -> File:
    """A file that is named after the one with the returns. The sample has no ``table``."""
    if table is None:
        known = sample_series()
        return File(known, known.frame.columns)
    if goyal_welch.is_goyal_welch(table):
        file = goyal_welch_file(table, timing, lags)
        # Its one bill is the return earned, whatever the release.
        return replace(
            file, known=replace(file.known, frame=file.known.frame.drop(columns="rfree"))
        )
    known = predictors_in(table, source)
    file = File(known, known.frame.columns if french.is_french(table) else table.percent_signs)
    # A publisher's reader has read the file again, in its own way.
    if known.source == table.place:
        file = file.of(table)
    ticker = Path(source).stem
    return file if file.members else replace(file, members={ticker: {n: n for n in file.names}})
