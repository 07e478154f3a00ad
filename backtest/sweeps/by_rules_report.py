"""The report of signals by rules."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from backtest.document import style
from backtest.document.parts import Chart, Section
from backtest.document.report import Report
from backtest.reports import many
from backtest.reports.heat_map import heat_map
from backtest.reports.score_tables import terms
from backtest.reports.table import Table
from backtest.scores.table import score_named
from backtest.sweeps.by_rules_scores import PairScores

_MAPPED = ("cer_gain", "cer_vs_benchmark", "sharpe", "turnover")
_PANELS_ACROSS = 2
_GAIN_NOTE = "The gain is over the same rule fed the rival forecast."


def headline(grid: PairScores) -> Report:
    brief = many.headline(grid.comparison)
    return _titled(grid, brief, [Section("", [_score_table(grid, "cer_gain")])])


def grid_report(grid: PairScores) -> Report:
    """The comparison's own report, with the grid's sections after its scores."""
    whole = many.comparison_report(grid.comparison)
    scores, *rest = (replace(section, appendix=True) for section in whole.sections)
    maps: list[Table | Chart] = [
        heat_map(score_named(score).label, grid.table(score), score) for score in _MAPPED
    ]
    maps += [_score_table(grid, score) for score in ("cer_gain", "sharpe")]
    by_cost = _traced(
        "CER gain against cost",
        grid.gain_by_cost.rename(columns=lambda cost: round(cost * 1e4, 6)),
        "One-way cost, basis points",
        f"{_GAIN_NOTE} Both pay the cost.",
    )
    by_aversion = _traced(
        "CER gain against risk aversion",
        grid.gain_by_risk_aversion,
        "Risk aversion",
        "Each investor scores with their own risk aversion, and so does a rule that has one.",
    )
    sections = [Section("Signals by rules", maps), *by_cost, *by_aversion]
    return _titled(grid, whole, [scores, *sections, *rest])


def _titled(grid: PairScores, report: Report, sections: list[Section]) -> Report:
    gains = grid.table("cer_gain")
    calendar = next(iter(grid.comparison.values())).record.market.calendar
    answer = list(report.answer)
    leaked = {signal for signal, rule in grid.gain_by_cost.index if grid[signal, rule].suspects}
    if len(judged := gains.drop(index=list(leaked)).dropna(how="all")):
        always = [str(name) for name in judged.index[(judged > 1e-12).all(axis=1)]]
        answer.append(
            f"Signals with a CER gain under every rule, luck or not: {', '.join(always)}."
            if always
            else "No signal has a CER gain under every rule."
        )
    title = f"Signals by rules, {len(gains)} by {gains.shape[1]}, {calendar}"
    return Report(title, answer, sections, report.cautions)


def _score_table(grid: PairScores, score: str) -> Table:
    known, frame = score_named(score), grid.table(score)
    note = terms(next(iter(grid.comparison.values())))
    note = f"{_GAIN_NOTE} {note}" if score == "cer_gain" else note
    formats = dict.fromkeys(frame.columns, known.format)
    return Table(known.label, frame, formats=formats, note=note)


def _traced(title: str, gains: pd.DataFrame, across: str, note: str) -> list[Section]:
    if gains.empty:
        return []
    panels = len(gains.index.unique("rule"))
    shape = (-(-panels // _PANELS_ACROSS), min(panels, _PANELS_ACROSS))
    draw = partial(_draw_panels, gains, across)
    chart = Chart(title, draw, note=note, grid=shape, height=0.9 + 2.3 * shape[0])
    formats = dict.fromkeys(gains.columns, score_named("cer_gain").format)
    table = Table(title, gains, formats=formats, note=f"Columns: {across.lower()}.")
    return [Section(title, [chart, table])]


def _draw_panels(gains: pd.DataFrame, across: str, axes: Any) -> None:
    """A panel per rule and a line per signal, on one scale."""
    rules, panels = gains.index.unique("rule"), np.ravel(axes)
    for panel in panels[1:]:
        panel.sharey(panels[0])
    for rule, panel in zip(rules, panels, strict=False):
        lines = panel.plot(gains.columns, gains.xs(rule, level="rule").T, marker="o", markersize=3)
        panel.axhline(0, color=style.GREY, linewidth=0.8)
        panel.set(title=style.short(rule), xlabel=across)
        style.percent_axis(panel)
    for spare in panels[len(rules) :]:
        spare.remove()
    labels = [style.short(signal) for signal in gains.index.unique("signal")]
    columns = max(1, 100 // (max(map(len, labels)) + 8))
    panels[0].figure.legend(lines, labels, loc="outside lower center", ncols=columns)
