"""Helpers with which every suite finds its files, builds its strategies and writes its report."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from backtest import Chart, Comparison, Report, Section, Signal, Timing
from backtest.extending import (
    Request,
    comparison_cautions,
    comparison_settings,
    local_copies,
    picked_from,
    source_named,
    style,
    verdict,
)
from strategies import MeanVariance


def at_hand(source: str) -> bool:
    """Whether there is a local copy of a source's file."""
    return bool(local_copies(source_named(source)))


def vintage(wanted: str, newest: str = "goyal-welch") -> str:
    return wanted if at_hand(wanted) else newest


def timed(signals: Mapping[str, Signal]) -> dict[str, Timing]:
    return {name: Timing(signal, MeanVariance()) for name, signal in signals.items()}


def stand_in(request: Request, wanted: str) -> list[str]:
    """A caution if the newest Goyal-Welch file had to replace the one that a paper used."""
    if request.data or at_hand(wanted):
        return []
    source = source_named(wanted)
    return [
        f"{source.file} was not found, so Goyal and Welch's newest file stands in. Its series "
        f"have been revised, which moves our figures. Get the older file from {source.page}."
    ]


def other_months(comparison: Comparison, published: str) -> list[str]:
    """A caution if the run does not cover the months of the published figures."""
    ours = str(next(iter(comparison.values())).record.market.calendar)
    return [f"The published figures are for {published}, and ours for {ours}."] * (
        ours != published
    )


def suite_report(
    request: Request,
    comparison: Comparison,
    title: str,
    answer: Sequence[str],
    sections: Sequence[Section],
    cautions: Iterable[str] = (),
    settings: Mapping[str, str] | None = None,
) -> Report:
    """A suite's report, with how the user's entries did, the runs' cautions and the settings."""
    entries = {name: comparison[name] for name in request.entries}
    picks = picked_from(entries) if entries else {}
    entered = [
        f'Your entry "{name}": {" ".join(verdict(result, picks[name]))}'
        for name, result in entries.items()
    ]
    own = comparison_cautions(comparison, on_fits=False)
    options = ", ".join(f"{name}={value}" for name, value in request.options.items())
    closing = comparison_settings(comparison, {"Options of the suite": options, **(settings or {})})
    return Report(title, [*answer, *entered], [*sections, closing], [*cautions, *own])


def dots_chart(
    title: str, one: pd.DataFrame, other: pd.DataFrame, first: str, second: str
) -> Chart:
    """Two figures for each row, joined by a line, in a panel for each column."""
    return Chart(
        title,
        partial(_draw_dots, one, other),
        note=f"Open circles are {first}, and filled circles {second}.",
        grid=(1, len(one.columns)),
        height=1.2 + 0.19 * len(one),
    )


def _draw_dots(one: pd.DataFrame, other: pd.DataFrame, panels: Any) -> None:
    rows = np.arange(len(other))
    for axes, column in zip(panels, other.columns, strict=True):
        if axes is not panels[0]:
            axes.sharex(panels[0])
        axes.axvline(0, color=style.GREY, linewidth=0.8)
        axes.hlines(rows, other[column], one[column], color=style.BLUE)
        axes.plot(one[column], rows, "o", color=style.BLUE, markerfacecolor="white", ms=5)
        axes.plot(other[column], rows, "o", color=style.BLUE, ms=5)
        names = [style.short(name) if axes is panels[0] else "" for name in other.index]
        axes.set_yticks(rows, names)
        axes.set(title=column, ylim=(len(rows) - 0.5, -0.5))
        axes.margins(x=0.08)
        style.percent_axis(axes, "x")
