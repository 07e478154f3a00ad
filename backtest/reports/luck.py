"""Could it be luck? The tests of one result, and their charts."""

from __future__ import annotations

import math
from functools import partial
from typing import TYPE_CHECKING

import pandas as pd

from backtest.document import style
from backtest.document.parts import Chart, Section
from backtest.inference.forecasts import r2_by_start
from backtest.inference.intervals import intervals
from backtest.inference.stability import DateSearch, any_start_test, fluctuation_test
from backtest.reports.table import Table
from backtest.scores.run import Run
from backtest.scores.tracks import Tracks

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def section(result: Run) -> Section:
    """The tests of skill, charts of when the forecast worked, and the precision of the lead."""
    tracks = Tracks(result.record)
    rows = {"Positions": (tracks.timing.t, tracks.timing.p)}
    charts = []
    if result.record.predictions is not None:
        start, window = any_start_test(result), fluctuation_test(result)
        rows |= {
            "Forecasts": (tracks.forecast_timing.t, tracks.forecast_timing.p),
            f"Forecasts, from the best start ({start.date})": (start.statistic, start.p),
            f"Accuracy, in the best window (to {window.date})": (window.statistic, window.p),
        }
        charts += [start_chart(result)] if r2_by_start(result).count() > 1 else []
        charts += [] if math.isnan(window.p) else [fluctuation_chart(window)]
    tests = pd.DataFrame(rows.values(), list(rows), ["statistic", "p"]).dropna()
    note = "All are one-sided." + (
        " Forecasts get the timing test of their departures from the rival, and accuracy gets "
        "Giacomini and Rossi's fluctuation test. Each p allows for its own search over dates."
    ) * (len(rows) > 1)
    table = Table("Tests of skill", tests, formats={"p": "p"}, default=".2f", note=note)
    tested = "There is no timing to test." if tests.empty else table
    return Section("Could it be luck?", [tested, *charts, *_intervals(result)])


def _intervals(result: Run) -> list[Table]:
    found = intervals(result).loc[["sharpe", "cer"], ["difference", "low", "high"]].dropna()
    rows = {"sharpe": "Sharpe ratio", "cer": "CER"}
    table = Table(
        "Differences a year, with 95% intervals",
        found.rename(index=rows),
        formats={"Sharpe ratio": "+.3f", "CER": "+.2%"},
        note=f"Over {result.record.setup.benchmark}, from a studentised block bootstrap of the "
        "returns after costs. They include exposure, so they do not measure skill.",
    )
    return [] if found.empty else [table]


def fluctuation_chart(test: DateSearch) -> Chart:
    """The statistics of a ``fluctuation_test`` over time, with its critical value."""

    def draw(axes: Axes) -> None:
        time = style.years(pd.PeriodIndex(test.statistics.index))
        axes.plot(
            time, test.statistics, color=style.BLUE, label="Squared error saved, as a t-ratio"
        )
        axes.axhline(test.critical, color=style.RED, lw=1, ls="--", label="5% critical value")
        axes.axhline(0, color=style.GREY, lw=0.8)
        axes.set(xlabel="Last period of the window")
        style.time_axis(axes)
        style.legend(axes)

    note = "Where the line crosses the dashes, the forecast beat its rival by more than luck."
    return Chart("Fluctuation test", draw, note=note, height=2.8)


def start_chart(result: Run) -> Chart:
    """The out-of-sample R² from each start date to the end of the run."""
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
