"""A paper's figures, each with a panel per predictor."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from backtest import Chart, r2_by_start
from backtest.extending import Tracks, style
from strategies.paper.layout import Rows
from strategies.paper.study import Study

_MOST_PANELS = 40
Panel = tuple[str, "pd.Series[float]"]


def predictors(rows: Rows, recessions: pd.Series[Any] | None) -> list[Chart]:
    when = "as seen at the end" if rows.plan.revised else "as known at each close"
    note = f"Each predictor {when}, or each ready-made forecast."
    return _charts("The predictors", note, rows, lambda study: study.values.dropna(), recessions)


def squared_errors(rows: Rows, recessions: pd.Series[Any] | None) -> list[Chart]:
    def saved(study: Study) -> pd.Series[float]:
        losses = Tracks(study.result.record).losses
        return pd.Series(np.cumsum(losses.rival - losses.own), study.result.index[losses.scored])

    note = "A line rises while the forecast is more accurate than its rival."
    return _charts("Cumulative squared-error difference", note, rows, saved, recessions, zero=True)


def start_dates(rows: Rows) -> list[Chart]:
    def r2(study: Study) -> pd.Series[float]:
        return 100 * r2_by_start(study.result)

    note = "In percent. Each point scores the same forecasts from that date to the end."
    return _charts("Out-of-sample R² by start date", note, rows, r2, None, zero=True)


def _charts(
    title: str,
    note: str,
    rows: Rows,
    line: Callable[[Study], pd.Series[float]],
    shaded: pd.Series[Any] | None,
    *,
    zero: bool = False,
) -> list[Chart]:
    names = [", ".join(name) if rows.by_asset else name for name in rows.index]
    panels = list(zip(names, map(line, rows.studies), strict=True))
    pages = math.ceil(len(panels) / _MOST_PANELS)
    each, charts = math.ceil(len(panels) / pages), []
    across = 1 if each == 1 else 2 if each <= 6 else 3 if each <= 15 else 4 if each <= 28 else 5
    for page in range(pages):
        own = panels[page * each : (page + 1) * each]
        down = math.ceil(len(own) / across)
        charts.append(
            Chart(
                title if pages == 1 else f"{title}, {page + 1} of {pages}",
                partial(_draw, own, shaded, zero, across),
                note=note + (" Recessions are grey." if shaded is not None else ""),
                grid=(down, across),
                height=down * (3.0, 2.0, 1.55, 1.25, 1.05)[across - 1],
            )
        )
    return charts


def _draw(
    panels: Sequence[Panel], shaded: pd.Series[Any] | None, zero: bool, across: int, grid: Any
) -> None:
    size, letters, cells = 10 - 0.75 * across, 96 // across, np.ravel(grid)
    for axes in cells[len(panels) :]:
        axes.remove()
    for axes, (name, line) in zip(cells, panels, strict=False):
        index = pd.PeriodIndex(line.index)
        # Gaps in a series stay gaps.
        every = pd.period_range(index[0], index[-1], freq=index.freq)
        time = style.years(every)
        axes.plot(time, line.reindex(every), color=style.BLUE, lw=0.8)
        if zero:
            axes.axhline(0, color=style.GREY, lw=0.6)
        if shaded is not None:
            style.shade(axes, time, shaded.reindex(every).eq(1).to_numpy())
        name = style.short(name)
        axes.set_title(name if len(name) <= letters else f"{name[: letters - 3]}...", y=1.0, pad=3,
                       fontsize=size + 1)  # fmt: skip
        axes.locator_params(axis="x", nbins=8 - across, integer=True, steps=[1, 2, 4, 5, 10])
        axes.locator_params(axis="y", nbins=3)
        axes.yaxis.set_major_formatter("{x:zg}")
        axes.xaxis.set_major_formatter("{x:g}")
        axes.tick_params(labelsize=size, length=2, pad=1.5)
        axes.grid(False)
