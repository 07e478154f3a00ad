"""When the forecasts worked: in recessions, in sub-periods, and from which start dates."""

from __future__ import annotations

from contextlib import suppress
from functools import partial
from typing import Any

import pandas as pd

from backtest import DataError, Dataset, any_start_test, datasets, r2_by_start
from backtest.extending import RECESSION_NAMES, JournalTable, require, unknown_name
from strategies.paper.family import Test
from strategies.paper.layout import Cells, P, Rows, frame_of, tested_table
from strategies.paper.slopes import Spans, halves
from strategies.paper.study import Study

_STARTS_LISTED = 7


def recessions_in(data: Dataset, given: str | pd.Series[Any] | None) -> pd.Series[Any] | None:
    """As given, or else the data's own column, or else the NBER's for Goyal and Welch's market."""
    if given is None:
        given = next((name for name in data.lags if name.lower() in RECESSION_NAMES), None)
    if given is None and data.source.startswith("Goyal and Welch"):
        with suppress(DataError):
            given = datasets.fred("USREC").frame.iloc[:, 0]
    if given is None:
        return None
    if isinstance(given, str):
        if given not in data.lags:
            raise DataError(f"recessions: {unknown_name('column', given, data.lags)}")
        given = data.predictors[given]
    require(
        isinstance(given, pd.Series) and given.dropna().isin([0, 1]).all(),
        "recessions is a column or a Series that is 1 in recessions and otherwise 0.",
    )
    known = Dataset(data.returns, data.risk_free, units="decimal")
    return known.join(given.astype(float).rename("recession"), lags=0).predictors["recession"]


def by_kind_of_period(
    rows: Rows, recessions: pd.Series[Any] | None, spans: Spans | None
) -> JournalTable:
    def cells(study: Study, **chosen: Any) -> Cells:
        scores = study.result.summary(**chosen)
        return {"R²": scores["r2_oos"], "CER gain": scores["cer_gain"], "n": scores["periods"]}

    def within(label: str, study: Study) -> Cells:
        index, calendar = study.result.index, study.result.record.market.calendar
        first, last = (spans or halves(index))[label]
        covered = index[max(calendar.first_row(first), 0) : max(calendar.last_row(last) + 1, 0)]
        return cells(study, start=covered[0], end=covered[-1]) if len(covered) > 1 else {}

    groups = {}
    if recessions is not None:
        states = {"Expansions": 0, "Recessions": 1}
        groups = {name: partial(cells, where=recessions == on) for name, on in states.items()}
    names = spans or halves(rows.studies[0].result.index)
    frame = frame_of(rows, groups | {name: partial(within, name) for name in names}, "Splitting")
    note = (
        "The out-of-sample R² and the CER gain a year of the same forecasts in parts of the run, "
        f"at a risk aversion of {rows.plan.risk_aversions[0]:g} and a cost of "
        f"{rows.plan.costs[0] * 1e4:g} bp. n counts the periods."
    )
    note += "" if spans else " The halves are those of each row's own forecasts."
    note += " No recession dates were at hand." if recessions is None else ""
    title = "Recessions and sub-periods"
    return JournalTable(title, frame, formats={"n": ",d"}, default=".2%", note=note)


def by_start_date(rows: Rows) -> JournalTable:
    curves = {study: r2_by_start(study.result) for study in rows.studies}
    dates = sorted({date for curve in curves.values() for date in curve.index})
    # Round years, as many as fit.
    for years in (1, 2, 5, 10, 20, 50):
        firsts = {date.year: date for date in reversed(dates) if date.year % years == 0}
        if len(firsts) <= _STARTS_LISTED:
            break

    def listed(study: Study) -> Cells:
        return {str(firsts[year]): curves[study].get(firsts[year]) for year in sorted(firsts)}

    def searched(study: Study) -> Cells:
        test = any_start_test(study.result, draws=study.plan.draws, seed=study.plan.seed)
        return {"R² above 0": share_positive(curves[study]), P: Test(test.p)}

    frame = frame_of(rows, {"R² from": listed, "All starts": searched}, "Trying start dates")
    note = (
        "The out-of-sample R² of the same forecasts from each date to the end, and the share of "
        "all start dates from which it is positive. The p-value tests that the forecasts "
        "anticipated returns from some start date, and allows for picking the best."
    )
    formats = {"R² from": ".2%", "R² above 0": ".0%"}
    return tested_table("Start dates", frame.astype(float), formats, note)


def share_positive(r2: pd.Series[float]) -> float:
    return float((r2 > 0).mean())
