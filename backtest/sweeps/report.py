"""The report of a sweep: its best variant, and whether that survives having been picked."""

from __future__ import annotations

import math
from dataclasses import replace
from functools import partial
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from backtest.document import style
from backtest.document.parts import Chart, Section
from backtest.document.report import Report, report_format
from backtest.document.table import shown
from backtest.inference import selection
from backtest.reports import leaks, verdict
from backtest.reports.heat_map import heat_map, setting_text, ticks
from backtest.reports.many import MAIN_SCORES
from backtest.reports.single import settings_section, terms
from backtest.reports.table import Table
from backtest.results.result import Result
from backtest.scores.table import SCORES, score_named
from backtest.sweeps.finished import Sweep, contenders
from backtest.sweeps.grid import Axis, Level

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_LISTED = 20
_MOST_FOR_SLOW_TESTS = 100
_MOST_TICKS = 8
_NAMES = {"cer": "CER", "sharpe": "Sharpe ratio"}


def sweep_report(sweep: Sweep, by: str) -> Report:
    rivals = contenders(sweep.grid)
    rivals = rivals[sweep.table["error"].isna().to_numpy()[rivals]]
    ranked = sweep.table[by].iloc[rivals].dropna().sort_values(ascending=False, kind="stable")
    cautions = [sweep.failures] if sweep.failures else []
    title = f"A sweep of {len(sweep.table):,} variants"
    if ranked.empty:
        answer = [f"No variant{_held_fixed(sweep)} has a {_NAMES[by]}: each failed or was ruined."]
        listed = _listing(sweep, "The first variants", sweep.table.index)
        return Report(title, answer, [Section("", [listed]), *_failures(sweep)], cautions)
    row = int(ranked.index[0])
    best = sweep.result(row)
    scores = best.summary()
    answer = [
        f"The highest {_NAMES[by]}{_held_fixed(sweep)} is "
        f"{shown(ranked.iloc[0], score_named(by).format)}, in row {row}{_choices(sweep, row)}.",
        f"Taken as if it were the only one tried: {' '.join(verdict.verdict(best, scores)[:2])}",
    ]
    listed = _listing(
        sweep, f"Highest {_NAMES[by]}", ranked.index, terms(best), tested=not best.suspects
    )
    sections = [Section("The best variants", [listed])]
    if best.suspects:
        answer[1:] = leaks.withheld(best)
    elif len(rivals) > 1:
        said, tests = _selection(sweep, row, best, by, sweep.table["sharpe"].iloc[rivals])
        answer.insert(1, said)
        sections.append(Section("Skill or luck", [tests]))
    sections += [*_charts(sweep, by), *_failures(sweep), settings_section(best)]
    title = f"{title}, {best.record.market.calendar}"
    return Report(title, answer, sections, [*cautions, *verdict.cautions(best, scores)])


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
    metrics = list(sweep.scorer.metrics)
    metrics = list(MAIN_SCORES) if metrics == list(SCORES) else metrics
    if not tested:
        metrics = [name for name in metrics if name not in SCORES or SCORES[name].format != "p"]
    part = sweep.table.loc[rows[:_MOST_LISTED]].rename_axis("row")
    settings = part[[axis.column for axis in sweep.grid.stated]].map(setting_text)
    if len(rows) > _MOST_LISTED:
        note = f"The first {_MOST_LISTED} of {len(rows):,}. {note}".strip()
    return Table(title, settings.join(part[metrics].dropna(axis=1, how="all")), note=note)


def _selection(
    sweep: Sweep, row: int, best: Result, by: Any, sharpes: pd.Series[float]
) -> tuple[str, Table]:
    """Every variant is tested against the best one's benchmark, from its net returns alone."""
    record, benchmark = best.record, best.record.setup.benchmark
    field = {
        str(other): Result(replace(record, ledger=replace(record.ledger, net=net)))
        for other, net in {**sweep.returns, row: record.ledger.net}.items()
    }
    own: Any = selection.adjusted_p_values(field, by).loc[str(row)]
    lead, adjusted = float(own["lead"]), float(own["adjusted_p"])
    passive = best.benchmark_summary()["sharpe"]
    deflated = selection.deflated_sharpe(best, sharpes, benchmark=float(np.nan_to_num(passive)))
    found = {
        "Variants tried": (len(sharpes), ",.0f"),
        f"Its lead in {_NAMES[by]} over the benchmark": (lead, "+.2%" if by == "cer" else "+.3f"),
        "Bootstrap p of that lead, alone": (own["p"], "p"),
        "The same, allowing for the search": (adjusted, "p"),
        "Its Sharpe ratio": (deflated.sharpe, ".3f"),
        "Sharpe ratio that the luckiest would reach": (deflated.hurdle, ".3f"),
        "Deflated Sharpe ratio": (deflated.probability, ".3f"),
    }
    note = (
        "The deflated Sharpe ratio is the confidence that the true ratio is above what the "
        "luckiest of so many variants would reach if none were better than the benchmark."
    )
    if len(sharpes) <= _MOST_FOR_SLOW_TESTS:
        found["p that no variant beats the benchmark (SPA)"] = (selection.spa(field, by), "p")
        members = selection.confidence_set(field, by).dropna()
        size = (members >= 0.1).sum() if len(members) else math.nan
        found["Variants in the 90% confidence set"] = (size, ",.0f")
    if len(sharpes) > len(sweep.scorer.kept):
        note += (
            f" The p-values allow for it and {len(sweep.scorer.kept)} variants drawn at random, so "
            "they are somewhat too small; the deflated ratio counts every variant."
        )
    table = Table(
        "Does the best survive having been picked?",
        pd.DataFrame({"value": {name: value for name, (value, _) in found.items()}}),
        formats={name: spec for name, (_, spec) in found.items()},
        note=note,
    )
    return _survival(len(sharpes), benchmark, lead, adjusted, deflated.probability), table


def _survival(trials: int, benchmark: str, lead: float, p_value: float, deflated: float) -> str:
    if lead <= 1e-12:
        return f"Even the best of the {trials:,} does not beat {benchmark}."
    if math.isnan(p_value):
        return f"Whether it beats {benchmark} by more than luck cannot be tested on these months."
    passes = (p_value < verdict.LEVEL) + (deflated >= 1 - verdict.LEVEL)
    outcome = ("does not survive", "passes only one of two tests for", "survives")[passes]
    return (
        f"Its lead over {benchmark} {outcome} having been picked from {trials:,}: "
        f"{verdict.p_text(p_value)} allowing for the search, and a deflated Sharpe ratio of "
        f"{shown(deflated, '.2f')} where 0.95 is needed."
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
            pd.Index(list(axis.labels()), dtype=object, name=axis.key, tupleize_cols=False)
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
        axes.set_xticks(*ticks(list(axis.labels()), _MOST_TICKS, letters))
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
