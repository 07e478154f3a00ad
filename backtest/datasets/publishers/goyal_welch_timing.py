"""When Goyal and Welch's series became known, and the ratios built from what was known."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import Literal

import numpy as np
import pandas as pd

from backtest.data.calendar import place_rows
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
    built = list(map(str, _built(sheet, sheet)))
    names = [*built, *(str(name) for name in sheet if name not in INGREDIENTS)]
    if "ygap" in sheet and "ygap" not in built:
        # Without the earnings in it, it cannot be rebuilt and has to wait for them.
        names, usual = [*names, "ygap"], usual | {"ygap": usual.get("e12", 0)}
    named, least = _stated(lags, names)
    own = {name: named.get(name, usual.get(name, 0)) for name in names}
    final = {name: max(lag, least) for name, lag in own.items()}
    months = place_rows(sheet.index, "The sheet")[0].months
    uneven = [name for name in names if final[name] % months and name not in built]
    finer = pd.DataFrame() if monthly is None else _same_series(sheet[uneven], monthly)

    def parts(frame: pd.DataFrame, lags: Mapping[str, int]) -> list[Predictors]:
        frames = [frame.drop(columns=list(finer)), finer]
        return [_marked(one, lags) for one in frames if not one.empty]

    known = pd.concat([_published(part, sheet) for part in parts(sheet, own)], axis=1)
    frame = pd.DataFrame({**dict(sheet.items()), **dict(_built(known, sheet).items())})
    frame = frame[names].dropna(axis=1, how="all")
    remarks = {
        name: [
            _AS_FILED * (timing == "as_filed" and name in PAYOUT_LAGS and name not in named),
            _SHORTENED * (own[name] < usual.get(name, 0)),
            "" if name in finer else _delay_in_effect(final[name], months),
        ]
        for name in names
    }
    return [replace(part, notes=_notes(part, remarks)) for part in parts(frame, final)]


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


def _marked(frame: pd.DataFrame, lags: Mapping[str, int]) -> Predictors:
    return Predictors(
        frame,
        {name: lag for name, lag in lags.items() if lag and name in frame},
        tuple(name for name in HINDSIGHT if name in frame),
        {name: rule for name, rule in RULES.items() if name in frame},
    )


def _published(series: Predictors, sheet: pd.DataFrame) -> pd.DataFrame:
    """What was known of the series at the close of each of the sheet's periods."""
    calendar, rows = place_rows(sheet.index, "The sheet")
    columns = series.columns_on(calendar)
    known = {name: one.published(calendar)[rows] for name, one in columns.items()}
    return pd.DataFrame(known, sheet.index)


def _same_series(sheet: pd.DataFrame, monthly: pd.DataFrame) -> pd.DataFrame:
    """The monthly columns that give the sheet's values, so that an edited sheet is respected."""
    shared = monthly[[name for name in sheet if name in monthly]]
    if shared.empty:
        return shared
    aggregated = _published(_marked(shared, {}), sheet)
    agrees = np.isclose(aggregated, sheet[list(shared)], rtol=1e-3, atol=1e-6)
    same = (agrees | sheet[list(shared)].isna().to_numpy()).all(axis=0)
    return shared[list(shared.columns[same])]


def _built(known: pd.DataFrame, filed: pd.DataFrame) -> pd.DataFrame:
    """The ratios and spreads of the ``known`` values, for which the sheet has the series."""
    levels = ["price", "d12", "e12"]
    series = known.reindex(columns=["lty", "tbl", "baa", "aaa", "corpr", "ltr"])
    logs, filed_logs = (
        one.where(one > 0).apply(np.log)
        for one in (known.reindex(columns=levels), filed.reindex(columns=levels))
    )
    earnings_price = logs["e12"] - logs["price"]
    columns = {
        "dp": logs["d12"] - logs["price"],
        "dy": logs["d12"] - logs["price"].shift(),
        "ep": earnings_price,
        "de": logs["d12"] - logs["e12"],
        "tms": series["lty"] - series["tbl"],
        "dfy": series["baa"] - series["aaa"],
        "dfr": series["corpr"] - series["ltr"],
    }
    if "ygap" in filed:
        # It is ep less a bond yield that the file does not list, so only its ep is replaced.
        columns["ygap"] = filed["ygap"] + (
            earnings_price - (filed_logs["e12"] - filed_logs["price"])
        )
    return pd.DataFrame(
        {name: values for name, values in columns.items() if set(INGREDIENTS[name]) <= set(filed)}
    )


def _delay_in_effect(lag: int, months: int) -> str:
    if lag % months == 0:
        return ""
    return (
        f"The sheet has one value every {months} months, so a publication lag of {lag} "
        f"month{'s' * (lag > 1)} is in effect a delay of {-(-lag // months) * months}."
    )


def _notes(part: Predictors, remarks: Mapping[str, list[str]]) -> dict[str, str]:
    """What is said of a series is also said of the columns built from it."""
    notes = {}
    for name in map(str, part.frame):
        series = (name, *INGREDIENTS.get(name, ()))
        said = (remark for one in series for remark in remarks.get(one, ()))
        if note := " ".join(dict.fromkeys(filter(None, said))):
            notes[name] = note
    return notes
