"""The report of a comparison."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial

import pandas as pd

from backtest.document.parts import Chart, Section
from backtest.document.report import Report
from backtest.reports import figures, leaks, side_by_side, trading_days, verdict
from backtest.reports import score_tables as tables
from backtest.reports.cautions import comparison_cautions
from backtest.reports.score_tables import terms
from backtest.reports.single import settings_table, vintages_read
from backtest.reports.table import Table
from backtest.scores.run import Run
from backtest.scores.runs import Runs
from backtest.scores.table import SCORES


def comparison_table(
    comparison: Runs[Run], title: str = "Scores", scores: Sequence[str] = tables.MAIN_SCORES
) -> Table:
    """A row per strategy, in the order given, with the scores that apply to any."""
    return _table(title, _summary(comparison), scores, terms(*comparison.values()))


def headline(comparison: Runs[Run]) -> Report:
    return _report(comparison, [Section("", [comparison_table(comparison)])])


def brief_report(comparison: Runs[Run]) -> Report:
    main, *others = _score_tables(comparison)
    return _report(comparison, [Section("", [main]), Section("More scores", others, True)])


def comparison_report(comparison: Runs[Run]) -> Report:
    main, *others = _score_tables(comparison)
    marked = side_by_side.with_benchmarks(comparison, _summary(comparison))
    main = replace(main, frame=marked[main.frame.columns])
    drawn, note = _drawn(comparison)
    title = figures.drawdown_title(next(iter(drawn.values())))
    falls = Chart(title, partial(figures.drawdown_lines, drawn), note=note, height=3.6)
    sections = [
        Section("Scores", [main, *others]),
        charts(comparison),
        Section("Drawdowns", [falls, *side_by_side.worst_falls(comparison)]),
        side_by_side.calendar_years(comparison),
        *trading_days.comparison_sections(comparison),
        side_by_side.positions(comparison),
        comparison_settings(comparison),
    ]
    return _report(comparison, sections)


def skill_tables(comparison: Runs[Run]) -> list[Table]:
    """Where each lead comes from, and how each forecast did, with p-values allowing for all."""
    summary, judged = _summary(comparison), leaks.unsuspected(comparison)
    lead: Sequence[str] = tables.LEAD_SCORES
    rival: Sequence[str] = tables.RIVAL_SCORES
    adjusted = ""
    if len(judged) > 1:
        picks = pd.DataFrame(verdict.picked_from(judged).values(), list(judged))
        summary[["Timing p, adjusted", "Forecast p, adjusted"]] = picks[["timing_p", "forecast_p"]]
        lead, rival = (*lead, "Timing p, adjusted"), (*rival, "Forecast p, adjusted")
        adjusted = " Adjusted: for having tried every strategy here, but no others before them."
    notes = (
        f"{terms(*comparison.values())} {tables.LEAD_NOTE}",
        tables.rival_note(comparison.values()),
    )
    found = [
        _table(tables.LEAD_TITLE, summary, ("cer_vs_benchmark", *lead), notes[0] + adjusted),
        _table(tables.RIVAL_TITLE, summary.dropna(subset="r2_oos"), rival, notes[1] + adjusted),
    ]
    return [table for table in found if not table.frame.empty]


def _score_tables(comparison: Runs[Run]) -> list[Table]:
    summary, note = _summary(comparison), terms(*comparison.values())
    main = _table("Scores", summary, tables.MAIN_SCORES, f"{note} {tables.MAIN_NOTE}")
    further = [name for name in tables.further_scores() if name not in ("periods", "ruined")]
    marked = side_by_side.with_benchmarks(comparison, summary)
    return [
        replace(main, whole=summary.dropna(axis=1, how="all")),
        _table(tables.RISK_TITLE, marked, tables.RISK_SCORES, tables.RISK_NOTE),
        *skill_tables(comparison),
        replace(_table(tables.FURTHER_TITLE, summary, further, tables.FURTHER_NOTE), folded=True),
    ]


def _summary(comparison: Runs[Run]) -> pd.DataFrame:
    rows = [leaks.shown_scores(run).to_numpy() for run in comparison.values()]
    return pd.DataFrame(rows, pd.Index(list(comparison), name="strategy"), list(SCORES))


def _table(title: str, summary: pd.DataFrame, scores: Sequence[str], note: str) -> Table:
    frame = summary[[*scores, *(["ruined"] if summary["ruined"].any() else [])]]
    return Table(title, frame.dropna(axis=1, how="all"), default="p", note=note)


def comparison_settings(comparison: Runs[Run], more: Mapping[str, str] | None = None) -> Section:
    """The terms and the data of the runs, after any ``more`` settings, and what each one is."""
    rows = {name: (r.record.setup.strategy, len(r.fallbacks)) for name, r in comparison.items()}
    columns = ["definition", "periods on a fallback"]
    defined = pd.DataFrame(list(rows.values()), pd.Index(list(rows), name="strategy"), columns)
    with_rival = max(comparison.values(), key=lambda result: bool(result.record.setup.rival))
    strategies = Table("Strategies", defined, default="d", folded=True)
    settings = settings_table(with_rival, {**(more or {}), **vintages_read(comparison.values())})
    return Section("Settings", [settings, strategies], appendix=True)


def _drawn(comparison: Runs[Run], always: Iterable[str] = ()) -> tuple[dict[str, Run], str]:
    """The runs that get a line in a chart, and a note if that is not all of them."""
    ranked = [*always, *comparison.ranking().index]
    if len(comparison) > figures.MOST_LINES:
        # A line that lies on another would take the place of one that can be seen.
        twins = comparison.returns[ranked].T.duplicated()
        ranked = list(twins.index[~twins])
    drawn = {name: r for name, r in comparison.items() if name in ranked[: figures.MOST_LINES]}
    which = "those entered, and then the highest CER" if always else "those with the highest CER"
    note = f"{len(drawn)} of the {len(comparison)}: {which}." * (len(drawn) < len(comparison))
    return drawn, note


def charts(comparison: Runs[Run], always: Iterable[str] = ()) -> Section:
    """Wealth and accuracy over time, for those named ``always`` and those with the highest CER."""
    drawn, note = _drawn(comparison, always)
    parts = [
        Chart("Wealth, on a log scale", partial(figures.wealth_lines, drawn), note=note, height=4.2)
    ]
    if any(result.record.predictions is not None for result in drawn.values()):
        note = "A line rises while its signal is more accurate than the rival forecast."
        draw = partial(figures.squared_errors, drawn)
        parts.append(Chart("Cumulative squared-error difference", draw, note=note, height=3.8))
    return Section("Over time", parts)


def _report(comparison: Runs[Run], sections: list[Section]) -> Report:
    first, *others = comparison.values()
    calendar, cautions = first.record.market.calendar, comparison_cautions(comparison)
    if not others:
        return Report(f"{first.name}, {calendar}", verdict.verdict(first), sections, cautions)
    title = f"{len(comparison)} strategies compared, {calendar}"
    return Report(title, verdict.best_of(comparison), sections, cautions)
