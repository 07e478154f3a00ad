"""Helpers with which every suite finds its files, builds its strategies and writes its report."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from backtest import Chart, Comparison, Dataset, Report, Result, Section, Signal, Strategy, Timing
from backtest.extending import (
    LEVEL,
    Request,
    best_of,
    charts,
    comparison_cautions,
    comparison_settings,
    comparison_table,
    local_copies,
    picked_from,
    skill_tables,
    source_named,
    style,
    verdict,
)
from strategies import BuyAndHold, MeanVariance

HOLD = "buy and hold"
RIVAL_SCORES = ["r2_oos", "forecast_p", "cer_gain"]
_MOST_ROWS_IN_A_TERMINAL = 20
_FURTHER_SCORES = ("cer", "volatility", "max_drawdown", "break_even_cost")


def at_hand(source: str) -> bool:
    """Whether there is a local copy of a source's file."""
    return bool(local_copies(source_named(source)))


def vintage(wanted: str, newest: str = "goyal-welch") -> str:
    return wanted if at_hand(wanted) else newest


def timed(signals: Mapping[str, Signal]) -> dict[str, Timing]:
    return {name: Timing(signal, MeanVariance()) for name, signal in signals.items()}


def with_benchmark(line_up: Mapping[str, Strategy]) -> dict[str, Strategy]:
    return {**line_up, HOLD: BuyAndHold()}


def log_premium(data: Dataset) -> pd.Series[float]:
    return pd.Series(((1 + data.returns) / (1 + data.risk_free)).apply("log"))


def months_of(comparison: Comparison) -> str:
    return str(next(iter(comparison.values())).record.market.calendar)


def unsuspected(runs: Mapping[str, Result]) -> dict[str, Result]:
    """The runs that pass the leak screen. No others are tested for skill."""
    return {name: run for name, run in runs.items() if not run.suspects}


def rival_scores(comparison: Comparison) -> pd.DataFrame:
    """The scores against the rival forecast, with no p-value for a run that looks leaked."""
    return comparison_table(comparison, scores=RIVAL_SCORES).frame.reindex(columns=RIVAL_SCORES)


def forecast_verdict(runs: Mapping[str, Result], name: str) -> str:
    """What the verdict says of one run's forecasts, allowing for all the runs."""
    if runs[name].suspects:
        return f'"{name}". It looks leaked, so its forecasts are not judged.'
    return f'"{name}". {verdict(runs[name], picked_from(unsuspected(runs))[name])[-1]}'


def passing_forecasts(runs: Mapping[str, Result]) -> str:
    """Which forecasts pass the verdict's test, allowing for all the runs."""
    judged = unsuspected(runs)
    picks = picked_from(judged) if judged else {}
    p_values = pd.Series({name: one.forecast_p for name, one in picks.items()}, dtype=float)
    passed = ", ".join(f'"{name}"' for name in p_values.index[p_values < LEVEL])
    tried = max((one.tried for one in picks.values()), default=0)
    return f"Allowing for the {tried} tried, {passed or 'none'} passed the forecast test."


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
    ours = months_of(comparison)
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
    """A suite's report, with any suspects first, the user's entries, cautions and settings."""
    suspects = [
        f'"{name}": {" ".join(verdict(run))}' for name, run in comparison.items() if run.suspects
    ]
    entries = unsuspected({name: comparison[name] for name in request.entries})
    picks = picked_from(entries) if entries else {}
    entered = [
        f'Your entry "{name}": {" ".join(verdict(result, picks[name]))}'
        for name, result in entries.items()
    ]
    own = comparison_cautions(comparison, on_fits=False)
    options = ", ".join(f"{name}={value}" for name, value in request.options.items())
    closing = comparison_settings(comparison, {"Options of the suite": options, **(settings or {})})
    # An answer that comes from best_of names the suspects too.
    said = list(dict.fromkeys([*suspects, *answer, *entered]))
    return Report(title, said, [*sections, closing], [*cautions, *own])


def judged_report(
    request: Request,
    comparison: Comparison,
    subject: str,
    answer: Sequence[str],
    sections: Sequence[Section],
    cautions: Iterable[str] = (),
    settings: Mapping[str, str] | None = None,
    *,
    table: str = "As strategies",
) -> Report:
    """A ``suite_report`` with the verdict on the line-up, its main ``table``, tests and charts."""
    lead, *tests = best_of(unsuspected(comparison) or comparison)
    further = comparison_table(comparison, "Further scores", _FURTHER_SCORES)
    hidden = len(comparison) > _MOST_ROWS_IN_A_TERMINAL and not request.entries
    parts = [
        *sections,
        Section(table, [comparison_table(comparison, table)], appendix=hidden),
        charts(comparison, request.entries),
        Section("Tests of skill", [*skill_tables(comparison), further], appendix=True),
    ]
    parts.sort(key=lambda section: section.appendix)
    title, said = f"{subject}, {months_of(comparison)}", [*answer, f"{table}: {lead}", *tests]
    return suite_report(request, comparison, title, said, parts, cautions, settings)


def draw_lines(lines: Mapping[str, pd.Series[float]], axes: Any, *, legend: bool = True) -> None:
    """Decimals over time, shown in percent."""
    for name, line in lines.items():
        axes.plot(style.years(pd.PeriodIndex(line.index)), line.to_numpy(), label=name)
    style.percent_axis(axes)
    style.time_axis(axes)
    if legend:
        style.legend(axes)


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
