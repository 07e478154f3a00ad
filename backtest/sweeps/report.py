"""The report of a sweep: its best variant, and whether that survives having been picked."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from backtest.arrays import Ints
from backtest.document import style
from backtest.document.parts import Chart, Section
from backtest.document.report import Report, report_format
from backtest.document.table import shown
from backtest.inference.deflated import deflated_sharpe
from backtest.reports import verdict
from backtest.reports.cautions import comparison_cautions
from backtest.reports.heat_map import heat_map, setting_text, ticks
from backtest.reports.score_tables import MAIN_SCORES, terms
from backtest.reports.single import settings_section
from backtest.reports.table import Table
from backtest.results.result import Result
from backtest.scores.table import SCORES, score_named
from backtest.scores.tracks import Tracks
from backtest.statistics.step_down import luckiest_p
from backtest.sweeps.finished import Sweep, contenders
from backtest.sweeps.grid import Axis, Level

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_LISTED = 20
_MOST_INVESTORS_JUDGED = 6
_MOST_TICKS = 8
_DRAWS = 2000
_NAMES = {"cer": "CER", "sharpe": "Sharpe ratio"}


def sweep_report(sweep: Sweep, by: str) -> Report:
    tried = contenders(sweep.grid)
    tried = tried[sweep.table["error"].isna().to_numpy()[tried]]
    ranked = sweep.table[by].iloc[tried].dropna().sort_values(ascending=False, kind="stable")
    said = list(filter(None, [sweep.cut_short, sweep.failures]))
    title = f"A sweep of {len(sweep.table):,} variants"
    if ranked.empty:
        answer = [f"No variant{_held_fixed(sweep)} has a {_NAMES[by]}: each failed or was ruined."]
        listed = _listing(sweep, "The first variants", sweep.table.index)
        return Report(title, answer, [Section("", [listed]), *_failures(sweep)], said)
    # One investor's CER cannot be ranked against another's, but their Sharpe ratios can.
    aversions = sweep.risk_aversions[ranked.index]
    places = np.unique(aversions, return_index=True)[1] if by == "cer" else np.zeros(1, int)
    winners, several = ranked.index[places], len(places) > 1
    shown_winners = winners[
        np.linspace(0, len(winners) - 1, min(len(winners), _MOST_INVESTORS_JUDGED), dtype=int)
    ]
    judged = {int(row): sweep.result(int(row)) for row in shown_winners}
    answer, tests = [], {}
    if several:
        answer.append(
            f"Each variant is scored with its own investor's risk aversion, of which there are "
            f"{len(winners):,}, so each investor has a winner. To rank them all as one investor "
            "would, state risk_aversion."
        )
    for row, best in judged.items():
        whose = f" for a risk aversion of {sweep.risk_aversions[row]:g}" * several
        picked = verdict.Picked(len(tried), _adjusted_p(sweep, row, best, len(tried)))
        value = shown(ranked[row], score_named(by).format)
        highest = f"The highest {_NAMES[by]}{whose}{_held_fixed(sweep)} is {value}, in row {row}"
        first, *rest = [f"{highest}{_choices(sweep, row)}.", *verdict.verdict(best, picked)]
        answer += [" ".join([first, *rest[:2]])] if several else [first, *rest]
        if not best.suspects:
            tests[f"row {row}" if several else "value"] = _tests(sweep, best, picked, tried)
    heading = "Each investor's highest CER" if several else f"Highest {_NAMES[by]}"
    note = terms(best).rpartition(" Risk aversion")[0] if several else terms(best)
    listed = _listing(
        sweep, heading, winners if several else ranked.index, note, tested=bool(tests)
    )
    sections = [Section("The best variants", [listed])]
    if tests and len(tried) > 1:
        sections.append(Section("Skill or luck", [_test_table(tests)]))
    sections += [*_charts(sweep, by), *_failures(sweep), settings_section(best)]
    title = f"{title}, {best.record.market.calendar}"
    said += comparison_cautions({f"Row {row}": one for row, one in judged.items()})
    return Report(title, answer, sections, list(dict.fromkeys(said)))


def with_every_variant(report: Report, sweep: Sweep) -> Report:
    """For programs, not readers: the whole table comes first, where a CSV file takes it from."""
    whole = Table("Variants", sweep.table.rename_axis("row"))
    return replace(report, sections=[Section("Variants", [whole], True), *report.sections])


def write_report(report: Report, sweep: Sweep, path: str | PathLike[str]) -> Path:
    is_data = report_format(path) in (".csv", ".json")
    return (with_every_variant(report, sweep) if is_data else report).write(path)


def _choices(sweep: Sweep, row: int) -> str:
    chosen = [_stated(sweep, axis, row) for axis in sweep.grid.stated if not axis.of_run]
    return f": {', '.join(chosen)}" if chosen else ""


def _held_fixed(sweep: Sweep) -> str:
    fixed = [_stated(sweep, axis, 0) for axis in sweep.grid.at(Level.SPAN, Level.LEDGER)]
    return f" at {' and '.join(fixed)}" if fixed else ""


def _stated(sweep: Sweep, axis: Axis, row: int) -> str:
    return f"{axis.key}={setting_text(sweep.table[axis.column].iloc[row])}"


def _listing(
    sweep: Sweep, title: str, rows: pd.Index[Any], note: str = "", *, tested: bool = True
) -> Table:
    if all(axis.of_run for axis in sweep.grid.stated):
        title, rows, note = "Variants", sweep.table.index, ""
    metrics = [name for name in sweep.scorer.metrics if name in sweep.table]
    metrics = [name for name in metrics if name not in (axis.column for axis in sweep.grid.stated)]
    metrics = ["cer", *MAIN_SCORES] if set(SCORES) <= set(metrics) else metrics
    if not tested:
        metrics = [name for name in metrics if name not in SCORES or SCORES[name].format != "p"]
    part = sweep.table.loc[rows[:_MOST_LISTED]].rename_axis("row")
    settings = part[[axis.column for axis in sweep.grid.stated]].map(setting_text)
    if len(rows) > _MOST_LISTED:
        note = f"The first {_MOST_LISTED} of {len(rows):,}. {note}".strip()
    return Table(title, settings.join(part[metrics].dropna(axis=1, how="all")), note=note)


def _adjusted_p(sweep: Sweep, row: int, best: Result, tried: int) -> float:
    """The p-value of a winner's timing test, allowing for every variant that was tried."""
    test = Tracks(best.record).timing
    others = [bets for other, bets in sweep.bets.items() if other != row]
    if math.isnan(test.guarded_t) or not others:
        return test.p
    return luckiest_p(
        np.array([test.earned, *others]), tried / len(sweep.scorer.kept), test.guarded_t, _DRAWS, 0
    )


def _tests(sweep: Sweep, best: Result, picked: verdict.Picked, tried: Ints) -> list[float]:
    scores, deflated = best.summary(), deflated_sharpe(best, sweep.table["sharpe"].iloc[tried])
    timing = scores["timing_t"], scores["timing_p"], picked.timing_p
    return [picked.tried, *timing, deflated.sharpe, deflated.hurdle, deflated.probability]


def _test_table(tests: Mapping[str, list[float]]) -> Table:
    formats = {
        "Variants tried": ",.0f",
        "Timing t": ".2f",
        "Timing p, as if it alone had been tried": "p",
        "Timing p, allowing for the search": "p",
        "Its Sharpe ratio": ".3f",
        "Sharpe ratio that the luckiest would reach": ".3f",
        "Deflated Sharpe ratio": ".3f",
    }
    return Table(
        "Does the best survive having been picked?",
        pd.DataFrame(tests, list(formats)),
        formats=formats,
        note="The deflated Sharpe ratio is the confidence that the true ratio is above what the "
        "luckiest of so many variants would reach if none were better than the benchmark, or "
        "than the best one's mean weights held constant.",
    )


def _charts(sweep: Sweep, by: str) -> list[Section]:
    grid, label = sweep.grid, score_named(by).label
    scores = pd.Series(sweep.table[by].to_numpy())
    varied = [axis for axis in grid.stated if len(axis) > 1]
    places = {axis: grid.position(axis, grid.rows) for axis in varied}
    charts = []
    if len(varied) > 1:
        down, across = varied[:2]
        cells = scores.groupby([places[down], places[across]]).median().unstack()
        cells.index, cells.columns = (
            pd.Index(
                axis.labels(np.arange(len(axis))).tolist(),
                dtype=object,
                name=axis.key,
                tupleize_cols=False,
            )
            for axis in (down, across)
        )
        note = "The median over the other settings." if len(varied) > 2 else ""
        charts.append(heat_map(label, cells, by, note))
    for axis in varied:
        spread = scores.groupby(places[axis]).agg(["min", "median", "max"])
        note = "The median over the other settings, and their range." if len(varied) > 1 else ""
        draw = partial(_draw_profile, axis, spread, score_named(by).format)
        charts.append(Chart(f"{label} against {axis.key}", draw, note=note, height=2.4))
    return [Section("How the settings matter", charts)] if charts else []


def _draw_profile(axis: Axis, spread: pd.DataFrame, spec: str, axes: Axes) -> None:
    numbers = axis.numbers
    is_scale = numbers is not None and numbers.ndim == 1 and np.isfinite(numbers).all()
    x = np.asarray(numbers if is_scale else np.arange(len(axis)))
    # A screen cannot show more points than this, and the page would carry them all.
    order = np.argsort(x, kind="stable")[:: -(-len(x) // 500)]
    low, middle, high = spread.to_numpy()[order].T
    if is_scale:
        axes.fill_between(x[order], low, high, color=style.SHADE, linewidth=0)
        axes.plot(x[order], middle, marker="o" if len(x) <= 30 else "", markersize=3)
    else:
        axes.vlines(x[order], low, high, color=style.GREY, linewidth=0.8)
        axes.plot(x[order], middle, "o")
        letters = 100 // min(len(x), _MOST_TICKS)
        axes.set_xticks(*ticks(axis.labels(np.arange(len(axis))).tolist(), _MOST_TICKS, letters))
        axes.set_xlim(-0.5, len(x) - 0.5)
    axes.set_xlabel(style.short(axis.key))
    if spec.endswith("%"):
        style.percent_axis(axes)


def _failures(sweep: Sweep) -> list[Section]:
    failed = sweep.table["error"].dropna().rename_axis("row").reset_index()
    if failed.empty:
        return []
    counts = failed.groupby("error", sort=False)["row"].agg(["size", "min"])
    frame = counts.set_axis(["variants", "first row"], axis=1).head(_MOST_LISTED)
    return [Section("Failed variants", [Table("Failed variants", frame, default=".0f")])]
