"""In-sample slopes: by horizon, with controls, and in sub-periods."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cache, partial
from typing import Any

import pandas as pd

from backtest import Dataset
from backtest.extending import HINDSIGHT, Date, JournalTable
from signals import Feature
from strategies.paper.entries import independent
from strategies.paper.layout import Cells, P, Rows, frame_of, months, tested_table
from strategies.paper.study import Study, values_of

Spans = Mapping[str, tuple[Date, Date]]
_FORMATS = {"Slope": ".2%", "t": ".2f", "R²": ".2%"}


def alone(rows: Rows) -> JournalTable:
    frame = rows.by_horizon(_cells, "Fitting in sample")
    return _table("In-sample slopes", frame, rows, "Each predictor by itself, on its own span.")


def with_controls(rows: Rows, controls: Mapping[str, str | Feature]) -> JournalTable:
    @cache
    def values(data: Dataset) -> pd.DataFrame:
        revised = rows.plan.revised
        return pd.DataFrame({k: values_of(v, data, revised=revised) for k, v in controls.items()})

    def cells(horizon: int, study: Study) -> Cells:
        own = [k for k, v in controls.items() if k == study.name or v == study.subject]
        others = values(study.whole).drop(columns=own).where(study.values.notna(), axis=0)
        return _cells(horizon, study, controls={k: others[k] for k in independent(others)})

    about = (
        f"Each predictor beside the controls ({', '.join(controls)}), in the periods that have "
        "them all. R² is that of the whole regression. A blank row repeats the controls."
    )
    frame = rows.by_horizon(cells, "Fitting with controls")
    return _table("In-sample slopes with controls", frame, rows, about)


def by_sub_period(rows: Rows, spans: Spans | None) -> JournalTable:
    """In the ``spans``, or else in each half of a predictor's own."""

    def cells(label: str, study: Study) -> Cells:
        first, last = (spans or halves(study.data.calendar.index[1:]))[label]
        return _cells(study.horizons[0], study, start=first, end=last)

    names = spans or halves(rows.studies[0].data.calendar.index)
    frame = frame_of(rows, {name: partial(cells, name) for name in names}, "Fitting sub-periods")
    about = f"At a horizon of {months(rows.plan.horizons[0], rows.studies[0])}."
    about += "" if spans else " The halves are those of each predictor's own span."
    return _table("In-sample slopes by sub-period", frame, rows, about)


def halves(periods: pd.PeriodIndex) -> Spans:
    middle = (len(periods) + 1) // 2
    return {
        "First half": (periods[0], periods[middle - 1]),
        "Second half": (periods[middle], periods[-1]),
    }


def _cells(horizon: int, study: Study, **changes: Any) -> Cells:
    row, test = study.slope(horizon, **changes)
    return {
        "Slope": row["coefficient"] / horizon,
        "t": row["newey_west_t"],
        "R²": row["r2"],
        P: test,
    }


def _table(title: str, frame: pd.DataFrame, rows: Rows, about: str) -> JournalTable:
    signed = [f"{one.name} {one.sign:+d}" for one in rows.studies if one.sign]
    sides = "two-sided"
    if signed:
        sides = f"one-sided for the stated signs ({', '.join(dict.fromkeys(signed))})"
        sides += ", and otherwise two-sided" * (len(signed) < len(rows.studies))
    note = (
        f"{about} The slope is the {rows.plan.target} excess return a period for one standard "
        "deviation of the predictor, with its Newey-West t-ratio in parentheses. The p-value is "
        f"from a wild bootstrap of the IVX t-ratio, which allows for persistence; it is {sides}. "
        f"{HINDSIGHT}"
    )
    if rows.plan.revised:
        note += " Predictors are as seen at the end of the sample, so the p-values are nominal."
    return tested_table(title, frame, _FORMATS, note, starred="Slope", under={"Slope": "(t)"})
