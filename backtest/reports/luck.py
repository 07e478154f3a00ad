"""Could it be luck? The sections on one result, and on the best of several."""

from __future__ import annotations

import math
from collections.abc import Mapping
from functools import partial
from typing import TYPE_CHECKING

import pandas as pd

from backtest.document import style
from backtest.document.parts import Chart, Section
from backtest.inference.forecasts import forecast_tests, r2_by_start
from backtest.inference.intervals import intervals
from backtest.inference.selection import adjusted_p_values, confidence_set
from backtest.reports import leaks
from backtest.reports.table import Table
from backtest.reports.verdict import LEVEL, p_text
from backtest.scores.run import Run

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_SET_DRAWS = 1000
_SET_LEVEL = 0.1


def section(result: Run) -> Section:
    """Intervals for the result's leads, tests of its forecasts, and R² by start date."""
    parts: list[str | Table | Chart] = [_intervals(result)]
    if result.record.predictions is not None:
        tests = forecast_tests(result).dropna(how="all").dropna(axis=1, how="all")
        if not tests.empty:
            note = (
                "High values favour the signal. Clark-West is also the t-test of encompassing; it "
                "rejects too often if a predictor is very persistent and moves with returns. "
                "backtest.bootstrap gives p-values for all four that allow for this."
            )
            title = f"Forecasts against {result.record.setup.rival}"
            parts.append(Table(title, tests, formats={"p": "p"}, default=".2f", note=note))
        if r2_by_start(result).count() > 1:
            parts.append(start_chart(result))
    return Section("Could it be luck?", parts)


def _intervals(result: Run) -> Table | str:
    setup, found = result.record.setup, intervals(result).dropna()
    if found.empty:
        return (
            "There are no confidence intervals: the run is too short, was ruined, or earned the "
            "same as its benchmark."
        )
    rows = {
        "sharpe": f"Sharpe ratio over {setup.benchmark}",
        "cer": f"CER over {setup.benchmark}",
        "sharpe_gain": f"Sharpe ratio over the rule fed {setup.rival}",
        "cer_gain": f"CER over the rule fed {setup.rival}",
    }
    formats = {text: "+.2%" if name.startswith("cer") else "+.3f" for name, text in rows.items()}
    return Table(
        "Differences a year, with 95% intervals",
        found.rename(index=rows),
        formats={**formats, "p": "p"},
        note="A studentised block bootstrap of the returns after costs; p is one-sided. The "
        "opening and the scores give the normal approximation instead.",
    )


def start_chart(result: Run) -> Chart:
    return Chart(
        "Out-of-sample R² against the start date",
        partial(_draw_r2_by_start, r2_by_start(result)),
        note="Each point scores the same forecasts from that date to the end.",
        height=2.6,
    )


def _draw_r2_by_start(r2: pd.Series[float], axes: Axes) -> None:
    axes.plot(style.years(pd.PeriodIndex(r2.index)), r2, color=style.BLUE)
    axes.axhline(0, color=style.GREY, lw=0.8)
    axes.set(xlabel="First period scored", ylabel="Out-of-sample R²")
    style.percent_axis(axes)
    style.time_axis(axes)


def survival(comparison: Mapping[str, Run]) -> str:
    """Whether the highest CER survives having been picked. It does without importing arch."""
    comparison = leaks.unsuspected(comparison)
    if not comparison:
        return "Every strategy looks leaked, so there is no winner to test."
    found = adjusted_p_values(comparison)
    cers = pd.Series({name: result.summary()["cer"] for name, result in comparison.items()})
    if cers.isna().all() or not (found["lead"] > 1e-12).any():
        return "No strategy leads its benchmark in CER, so there is no winner to test."
    best = str(cers[found["lead"] > 1e-12].idxmax())
    p_value, count = found["adjusted_p"][best], found["adjusted_p"].count()
    if math.isnan(p_value):
        return f'The run is too short or too even to test whether the lead of "{best}" is luck.'
    survives = "survives" if p_value < LEVEL else "does not survive"
    how = (
        f"having been picked from {count} strategies (adjusted {p_text(p_value)})"
        if count > 1
        else f"a test for luck ({p_text(p_value)})"
    )
    benchmark = comparison[best].record.setup.benchmark
    return f'The lead of "{best}" over {benchmark} {survives} {how}.'


def selection(comparison: Mapping[str, Run]) -> tuple[str, Section]:
    """The sentence of ``survival``, and the tables behind it."""
    sentence, title = survival(comparison), "Does the best survive having been picked?"
    comparison = leaks.unsuspected(comparison)
    if not comparison or (leads := adjusted_p_values(comparison))["adjusted_p"].isna().all():
        return sentence, Section(title, [sentence])
    kept = confidence_set(comparison, draws=_SET_DRAWS)
    by_cer = _adjusted("In CER over the benchmark", leads, "cer_vs_benchmark", kept)
    # The first step of the step-down is Hansen's test.
    parts: list[str | Table] = [
        "Hansen's test that no strategy beats its benchmark in CER gives "
        f"{p_text(leads['adjusted_p'].min())}. {(kept >= _SET_LEVEL).sum()} of the "
        f"{len(kept)} cannot be told from the best with {1 - _SET_LEVEL:.0%} confidence. Only the "
        "strategies here are allowed for, not others tried before.",
        by_cer,
    ]
    accuracy = adjusted_p_values(comparison, "r2_oos").dropna()
    if not accuracy.empty:
        parts.append(_adjusted("In accuracy over the rival forecast", accuracy, "r2_oos"))
        parts.append(
            "These ask whether a forecast was more accurate after paying for its own estimation, "
            "a higher bar than Clark and West's."
        )
    return sentence, Section(title, parts)


def _adjusted(
    title: str, found: pd.DataFrame, score: str, kept: pd.Series[float] | None = None
) -> Table:
    frame = found.set_axis([score, "p alone", "p adjusted"], axis=1)
    note = "One-sided, from a block bootstrap. Adjusted: for having tried every strategy here."
    if kept is not None:
        frame["Confidence set p"] = kept
        note += f" The model confidence set holds those whose p is {_SET_LEVEL} or more."
    return Table(title, frame, default="p", note=note)
