"""The columns that are left for predictors, each under a name of its own."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence

import numpy as np

from backtest.data.dataset import Dataset
from backtest.data.predictors import Lags, Predictors, numbered
from backtest.datasets.own.files import File, column_in, listed
from backtest.datasets.publishers.goyal_welch_timing import with_ratios_tied
from backtest.datasets.reading.periods import by_month, is_daily

_ENGINE_NAMES = ("returns", "excess", "log_excess", "risk_free")


def predictors_of(
    files: Sequence[File],
    assets: Sequence[str],
    lags: Lags | None,
    hindsight: Collection[str],
    taken: Collection[str] = (),
) -> list[Predictors | None]:
    """Each file's predictors, with the user's lags and hindsight laid over the publisher's."""
    tables: list[Predictors] = []
    names: list[str] = []
    for file in files:
        tables.append(_named_apart(file.known, {*taken, *names}))
        names += map(str, tables[-1].frame)
    if isinstance(lags, Mapping):
        lags = {column_in(files, "predictor", name, names): lag for name, lag in lags.items()}
    withheld = {column_in(files, "predictor", name, names) for name in listed(hindsight)}
    return [_described(table, [*_ENGINE_NAMES, *assets], lags, withheld) for table in tables]


def tied(data: Dataset, files: Sequence[File], added: Sequence[Predictors | None]) -> Dataset:
    """``data`` has the predictors ``added`` from these files, some of which are made of others."""
    for file, known in zip(files, added, strict=True):
        if file.timed and known:
            data = with_ratios_tied(data, map(str, known.frame))
    return data


def _named_apart(file: Predictors, taken: set[str]) -> Predictors:
    """An earlier file keeps a name that two share, and a later one's is numbered: cpi_2."""
    empty = file.frame.columns[np.isnan(file.frame.to_numpy(float)).all(axis=0)]
    frame = file.frame.drop(columns=empty) if len(empty) else file.frame
    ours, renamed = numbered(list(map(str, frame)), taken)
    # The frame carries the publisher's marks.
    return Predictors(frame.rename(columns=ours), source=file.source + renamed)


def _described(
    file: Predictors, taken: list[str], lags: Lags | None, withheld: set[str]
) -> Predictors | None:
    ours = {name: f"{name}_column" if name in taken else name for name in map(str, file.frame)}
    if not ours:
        return None
    if isinstance(lags, Mapping):
        lags = {ours[name]: lag for name, lag in lags.items() if name in ours}
    frame = file.frame.rename(columns=ours)
    by_day = frame if is_daily(frame.index) else None
    frame = frame if by_day is None else by_month(by_day)
    hindsight = [ours[name] for name in ours if name in withheld]
    lags = 0 if lags is None else lags
    return Predictors(frame, lags, hindsight, source=file.source, by_day=by_day)
