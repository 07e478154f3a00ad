"""The files that make up a dataset, and the predictors that are left in them."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from backtest.data.predictors import Lags, Predictors
from backtest.datasets.publishers import french, goyal_welch
from backtest.datasets.publishers.goyal_welch import Timing
from backtest.datasets.publishers.recognise import predictors_in
from backtest.datasets.publishers.sample import sample_series
from backtest.datasets.reading.cells import FilePath
from backtest.datasets.reading.periods import by_month, is_daily
from backtest.datasets.reading.tables import Table, matching, tables_in
from backtest.datasets.sources import path_of
from backtest.errors import DataError, require

_ENGINE_NAMES = ("returns", "excess", "log_excess", "risk_free")


@dataclass(frozen=True, eq=False)
class File:
    """A file's columns, and those among them that are known to be decimals.

    It is ``timed`` if the setting ``timing`` applies to it.
    """

    known: Predictors
    decimals: Collection[str]
    timed: bool = False

    @property
    def names(self) -> list[str]:
        return list(map(str, self.known.frame))


def first_table(source: FilePath, **reading: Any) -> Table:
    return next(tables_in(path_of(source), **reading))


def goyal_welch_file(table: Table, timing: Timing | None, lags: Lags | None) -> File:
    """Its ratios are built from late series, so the reader itself needs the user's lags."""
    known = goyal_welch.described(table, "earned", timing or "published")
    if isinstance(lags, Mapping):
        names = {str(name).casefold() for name in known.frame} - {"market", "risk_free"}
        if own := {name: lag for name, lag in lags.items() if name.casefold() in names}:
            known = goyal_welch.described(table, "earned", timing or "published", own)
    return File(known, known.frame.columns, timed=True)


def check_timing(timing: Timing | None, files: Sequence[File]) -> None:
    require(
        timing is None or any(file.timed for file in files),
        "timing (--timing) applies to Goyal and Welch's files, and none is among the data.",
    )


def further_file(
    source: FilePath, timing: Timing | None, lags: Lags | None, **reading: Any
) -> File:
    """A file that is named after the one with the returns."""
    if str(source) == "sample":
        known = sample_series()
        return File(known, known.frame.columns)
    table = first_table(source, **reading)
    if goyal_welch.is_goyal_welch(table):
        file = goyal_welch_file(table, timing, lags)
        # Its one bill is the return earned, whatever the release.
        return replace(
            file, known=replace(file.known, frame=file.known.frame.drop(columns="rfree"))
        )
    known = predictors_in(table, source)
    return File(known, known.frame.columns if french.is_french(table) else table.percent_signs)


def predictors_of(
    files: Sequence[Predictors],
    assets: Sequence[str],
    lags: Lags | None,
    hindsight: Collection[str],
) -> list[Predictors | None]:
    """Each file's predictors, with the user's lags and hindsight laid over the publisher's."""
    files = [replace(file, frame=file.frame.dropna(axis=1, how="all")) for file in files]
    homes: dict[str, str] = {}
    for file in files:
        for name in map(str, file.frame):
            if name in homes:
                raise DataError(
                    f"{homes[name]} and {file.source} both have a column {name!r}. Rename one."
                )
            homes[name] = file.source
    names = list(homes)
    if isinstance(lags, Mapping):
        lags = {matching("predictor", name, names): lag for name, lag in lags.items()}
    marked = [hindsight] if isinstance(hindsight, str) else hindsight
    withheld = {matching("predictor", name, names) for name in marked}
    return [_described(file, [*_ENGINE_NAMES, *assets], lags, withheld) for file in files]


def _described(
    file: Predictors, taken: list[str], lags: Lags | None, withheld: set[str]
) -> Predictors | None:
    ours = {name: f"{name}_column" if name in taken else name for name in map(str, file.frame)}
    if not ours:
        return None
    if isinstance(lags, Mapping):
        lags = {ours[name]: lag for name, lag in lags.items() if name in ours}
    # The frame carries the publisher's marks.
    frame = by_month(file.frame) if is_daily(file.frame.index) else file.frame
    hindsight = [ours[name] for name in ours if name in withheld]
    lags = 0 if lags is None else lags
    return Predictors(frame.rename(columns=ours), lags, hindsight, source=file.source)
