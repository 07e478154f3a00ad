"""When Goyal and Welch's series became known, and the ratios built from what was known."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Literal

import numpy as np
import pandas as pd

from backtest.arrays import Floats
from backtest.data.calendar import place_rows
from backtest.data.column import Column
from backtest.data.dataset import Dataset
from backtest.data.predictors import Lags, Predictors
from backtest.datasets.publishers.goyal_welch_columns import (
    HINDSIGHT,
    INGREDIENTS,
    LAGS,
    PAYOUT_LAGS,
    RULES,
    our_name,
)
from backtest.datasets.reading.tables import matching
from backtest.errors import require, require_choice, require_count

Timing = Literal["published", "as_filed"]

_AS_FILED = (
    'Dividends and earnings are dated as filed (timing="as_filed"), as in the literature. That '
    "is up to six months before they were published."
)
_SHORTENED = "The lag was set shorter than the usual delay in publication."


def dated(
    sheet: pd.DataFrame, monthly: pd.DataFrame | None, timing: Timing, lags: Lags | None
) -> list[Predictors]:
    """The columns of a sheet with their timing, and then any that ``monthly`` gives sooner.

    On an annual sheet a lag of one month would cost a whole year. A series that the monthly sheet
    has too is taken from there, so that each close sees its latest published value.
    """
    require_choice("timing", timing, ("published", "as_filed"))
    usual = LAGS | PAYOUT_LAGS if timing == "published" else LAGS
    filed = dict(zip(map(str, sheet), sheet.to_numpy().T, strict=True))
    built = [name for name, series in INGREDIENTS.items() if set(series) <= filed.keys()]
    names = [*built, *(name for name in filed if name not in INGREDIENTS)]
    if "ygap" in sheet and "ygap" not in built:
        # Without the earnings in it, it cannot be rebuilt and has to wait for them.
        names, usual = [*names, "ygap"], usual | {"ygap": usual.get("e12", 0)}
    named, least = _stated(lags, names)
    own = {name: named.get(name, usual.get(name, 0)) for name in names}
    final = {name: max(lag, least) for name, lag in own.items()}
    months = place_rows(sheet.index, "The sheet")[0].months
    uneven = [name for name in names if final[name] % months and name not in built]
    finer = pd.DataFrame() if monthly is None else _same_series(sheet[uneven], monthly)

    needed = {series for name in built for series in INGREDIENTS[name]}
    known = _published(_marked(sheet[sorted(needed)], own), sheet)
    if not finer.empty:
        known |= _published(_marked(finer, own), sheet)
    every = filed | _built(known, sheet)
    kept = [name for name in names if name not in finer and not np.isnan(every[name]).all()]
    frame = pd.DataFrame({name: every[name] for name in kept}, sheet.index)
    remarks = {
        name: [
            _AS_FILED * (timing == "as_filed" and name in PAYOUT_LAGS and name not in named),
            _SHORTENED * (own[name] < usual.get(name, 0)),
            "" if name in finer else _delay_in_effect(final[name], months),
        ]
        for name in names
    }
    return [_marked(one, final, _notes(one, remarks)) for one in (frame, finer) if not one.empty]


def with_ratios_tied(data: Dataset, names: Iterable[str]) -> Dataset:
    """So that ``delay`` moves a ratio or spread with its series, as it does a derived column.

    ``names`` are those of the file's columns in ``data``, where one that was taken has a suffix.
    """
    ours = {re.sub(r"_(\d+|column)$", "", name): name for name in reversed(list(names))}
    columns = dict(data._columns)
    for built in INGREDIENTS.keys() & ours.keys():
        series = [ours[one] for one in INGREDIENTS[built] if one in ours and one != built]
        made = columns[ours[built]]
        inputs = Column.derived(made.values, data.calendar, {n: columns[n] for n in series}).inputs
        columns[ours[built]] = replace(made, inputs=inputs)
    return data._with(_columns=columns)


def _stated(lags: Lags | None, names: list[str]) -> tuple[dict[str, int], int]:
    """The user's lags by column, and the least lag that they ask of every column."""
    if isinstance(lags, Mapping):
        named = {matching("predictor", our_name(name), names): lag for name, lag in lags.items()}
        for name, lag in named.items():
            require_count(f"The publication lag of {name!r}", lag, least=0)
        return named, 0
    require(
        lags is None or isinstance(lags, int | np.integer),
        "lags takes months, as in lags=1 or lags={'e12': 3}.",
    )
    require_count("lags", lags or 0, least=0)
    return {}, lags or 0


def _marked(
    frame: pd.DataFrame, lags: Mapping[str, int], notes: Mapping[str, str] | None = None
) -> Predictors:
    return Predictors(
        frame,
        {name: lag for name, lag in lags.items() if lag and name in frame},
        tuple(name for name in HINDSIGHT if name in frame),
        {name: rule for name, rule in RULES.items() if name in frame},
        notes=notes or {},
    )


def _published(series: Predictors, sheet: pd.DataFrame) -> dict[str, Floats]:
    """What was known of the series at the close of each of the sheet's periods."""
    calendar, rows = place_rows(sheet.index, "The sheet")
    columns = series.columns_on(calendar)
    return {name: one.published(calendar)[rows] for name, one in columns.items()}


def _same_series(sheet: pd.DataFrame, monthly: pd.DataFrame) -> pd.DataFrame:
    """The monthly columns that give the sheet's values, so that an edited sheet is respected."""
    shared = monthly[[name for name in sheet if name in monthly]]
    if shared.empty:
        return shared
    aggregated = pd.DataFrame(_published(_marked(shared, {}), sheet))
    agrees = np.isclose(aggregated, sheet[list(shared)], rtol=1e-3, atol=1e-6)
    same = (agrees | sheet[list(shared)].isna().to_numpy()).all(axis=0)
    return shared[list(shared.columns[same])]


def _built(known: Mapping[str, Floats], filed: pd.DataFrame) -> dict[str, Floats]:
    """The ratios and spreads of the ``known`` values. Those that lack a series are NaN."""
    series = defaultdict(lambda: np.full(len(filed), np.nan), known)
    price, dividends, earnings = (_log(series[name]) for name in ("price", "d12", "e12"))
    columns = {
        "dp": dividends - price,
        "dy": dividends - np.append(np.nan, price[:-1]),
        "ep": earnings - price,
        "de": dividends - earnings,
        "tms": series["lty"] - series["tbl"],
        "dfy": series["baa"] - series["aaa"],
        "dfr": series["corpr"] - series["ltr"],
    }
    if {"ygap", "e12"} <= set(filed):
        # It is ep less a bond yield that the file does not list, so only its ep is replaced.
        gap, filed_earnings, filed_price = filed[["ygap", "e12", "price"]].to_numpy().T
        columns["ygap"] = gap + (columns["ep"] - (_log(filed_earnings) - _log(filed_price)))
    return columns


def _log(levels: Floats) -> Floats:
    return np.log(np.where(levels > 0, levels, np.nan))


def _delay_in_effect(lag: int, months: int) -> str:
    if lag % months == 0:
        return ""
    return (
        f"The sheet has one value every {months} months, so a publication lag of {lag} "
        f"month{'s' * (lag > 1)} is in effect a delay of {-(-lag // months) * months}."
    )


def _notes(frame: pd.DataFrame, remarks: Mapping[str, list[str]]) -> dict[str, str]:
    """What is said of a series is also said of the columns built from it."""
    notes = {}
    for name in map(str, frame):
        series = (name, *INGREDIENTS.get(name, ()))
        said = (remark for one in series for remark in remarks.get(one, ()))
        if note := " ".join(dict.fromkeys(filter(None, said))):
            notes[name] = note
    return notes
