"""The report of one result."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from backtest.document.parts import Chart, Section
from backtest.document.report import Report
from backtest.document.table import shown
from backtest.reports import (
    committee,
    figures,
    holdings,
    leaks,
    luck,
    sources,
    timing_measures,
    trading_days,
    verdict,
)
from backtest.reports import score_tables as tables
from backtest.reports.cautions import cautions
from backtest.reports.labels import RECESSION_NAMES
from backtest.reports.score_tables import terms
from backtest.reports.table import Table
from backtest.scores.factors import Factors
from backtest.scores.run import Run

ADDED_SECTIONS: dict[Callable[[Any], Section | None], None] = {}


def add_section(section: Callable[[Any], Section | None]) -> None:
    """Add ``section(result)`` to the full report of every result, unless it gives None."""
    ADDED_SECTIONS[section] = None


def headline(result: Run) -> Report:
    """The answer and a short table."""
    return _report(result, [Section("", [_main_table(_scores(result), terms(result))])])


def brief_report(result: Run, factors: Factors | None = None) -> Report:
    """Every score, and the position to hold now."""
    further = [*trading_days.sections(result), *sources.factor_sections(result, factors)]
    return _report(result, [*_numbers(result), *further])


def result_report(result: Run, factors: Factors | None = None) -> Report:
    explained = sources.factor_sections(result, factors)
    # No test of skill means anything for a run that looks leaked.
    judges = [] if result.suspects else [luck.section, timing_measures.section]
    tests = filter(None, [section(result) for section in (*judges, *ADDED_SECTIONS)])
    appendix = [*_fallbacks(result), settings_section(result)]
    record = [_earned(result), committee.falls(result), _held(result), *explained]
    evidence = [*trading_days.sections(result), *_pictures(result), *tests, *_periods(result)]
    return _report(result, [*_numbers(result), *record, *evidence, *appendix])


def _report(result: Run, sections: list[Section]) -> Report:
    answer = [*verdict.verdict(result), verdict.position(result)]
    title = f"{result.name}, {result.record.market.calendar}"
    return Report(title, answer, sections, cautions(result))


def _scores(result: Run) -> pd.DataFrame:
    both = np.column_stack([scores := leaks.shown_scores(result), result.benchmark_summary()])
    return pd.DataFrame(both, scores.index, ["strategy", "benchmark"])


def _main_table(scores: pd.DataFrame, note: str) -> Table:
    table = _table("Scores", scores, ["cer", *tables.MAIN_SCORES], note)
    return replace(table, whole=scores.dropna(how="all"))


def _table(title: str, scores: pd.DataFrame, names: Sequence[str], note: str) -> Table:
    part = scores.loc[list(names)]
    known: Any = part.notna().to_numpy()
    return Table(title, part.iloc[known.any(axis=1), known.any(axis=0)], note=note)


def _numbers(result: Run) -> list[Section]:
    scores, further = _scores(result), [name for name in tables.further_scores() if name != "cer"]
    found = [
        _main_table(scores, f"{terms(result)} {tables.MAIN_NOTE}"),
        _table(tables.RISK_TITLE, scores, tables.RISK_SCORES, tables.RISK_NOTE),
        _table(tables.LEAD_TITLE, scores, tables.LEAD_SCORES, tables.LEAD_NOTE),
        _table(tables.RIVAL_TITLE, scores, tables.RIVAL_SCORES, tables.rival_note([result])),
        replace(_table(tables.FURTHER_TITLE, scores, further, tables.FURTHER_NOTE), folded=True),
    ]
    sections = [Section("Scores", [table for table in found if not table.frame.empty])]
    if not isinstance(result.record.upcoming, str):
        upcoming, assets = result.next, list(result.record.market.assets)
        frame = pd.DataFrame({"held": upcoming.held, "weight": upcoming.weights}, assets)
        if isinstance(upcoming.forecast, pd.Series) or len(assets) == 1:
            frame["forecast"] = upcoming.forecast
        table = committee.positions_table("Next position", frame.dropna(axis=1, how="all"), ".2%")
        sections.append(Section(f"Position for {upcoming.date}", [table], appendix=True))
    return sections


def _earned(result: Run) -> Section:
    wealth = Chart("Wealth, on a log scale", partial(figures.wealth, result), height=3.4)
    parts = [*committee.real(result), *committee.years(result), *committee.rolling(result)]
    return Section("What it earned", [wealth, *parts])


def _held(result: Run) -> Section:
    charts = [Chart("Weights", partial(figures.weights, result), height=2.4)]
    if len(result.record.market.assets) > figures.MOST_LINES:
        charts = [holdings.heat_map(result), replace(charts[0], title="Total weight", height=1.8)]
    return Section("What it held", [*charts, *sources.asset_tables(result)])


def _pictures(result: Run) -> list[Section]:
    record, sections = result.record, []
    if record.predictions is not None:
        target = f"{record.predictions.target} excess return over {record.predictions.horizon}"
        average = ", averaged over assets" if record.predictions.mean.ndim > 1 else ""
        periods = "period" if record.predictions.horizon == 1 else "periods"
        forecast = [
            Chart(
                "Forecasts",
                partial(figures.forecasts, result),
                note=f"Forecasts of the {target} {periods}{average}.",
            ),
            Chart(
                "Cumulative squared-error difference",
                partial(figures.squared_errors, {"Signal": result}),
                note=f"The line rises while the signal is more accurate than {record.setup.rival}.",
            ),
        ]
        sections.append(Section("What it forecast", forecast))
    if result.returns.min() > -1:
        cost = Chart("Gain against trading cost", partial(figures.gain_against_cost, result))
        sections.append(Section("What trading may cost", [cost]))
    return sections


def _periods(result: Run) -> list[Section]:
    index, wanted = (
        result.index,
        ["periods", "sharpe", "cer_vs_benchmark", "cer_from_timing", "cer_gain", "r2_oos"],
    )
    if len(index) < 24:
        return []
    middle = len(index) // 2
    rows = {
        f"{first} to {last}": result.summary(start=first, end=last)
        for first, last in ((index[0], index[middle - 1]), (index[middle], index[-1]))
    }
    made = result.record.predictions
    splits = [name for name in result.record.labels if name.lower() in RECESSION_NAMES]
    for name in [*splits, *([] if made is None or made.states is None else ["state"])]:
        rows |= {f"{name} = {shown(v, 'g')}": row for v, row in result.split(name).iterrows()}
    frame = pd.DataFrame(rows).T[wanted].dropna(axis=1, how="all")
    note = f"{terms(result)} {tables.rival_note([result]) if made else ''}".strip()
    steady = Section("Was it steady?", [Table("Parts of the run", frame, note=note)])
    return [steady] if frame.shape[1] > 1 else []


def settings_section(result: Run) -> Section:
    """The appendix that lists a run's settings and what it read."""
    read = result.record.setup.read
    own = {
        "Strategy": result.record.setup.strategy,
        "Columns read": "not recorded" if read is None else ", ".join(read) or "none",
        **vintages_read([result]),
        "Periods on a fallback": str(len(result.fallbacks) or "none"),
    }
    return Section("Settings", [settings_table(result, own)], appendix=True)


def vintages_read(results: Collection[Run]) -> dict[str, str]:
    """Which of the predictors read were as they stood at each close, and which as they are now."""
    setups = [result.record.setup for result in results]
    kinds = {
        "Read as real-time vintages": {name for one in setups for name in one.real_time},
        "Read as revised series": {name for one in setups for name in one.revised},
    }
    if not any(kinds.values()):
        return {}
    return {kind: ", ".join(sorted(names)) or "none" for kind, names in kinds.items()}


def settings_table(result: Run, more: Mapping[str, str]) -> Table:
    setup, market = result.record.setup, result.record.market
    lagged = [f"{name} {lag}" for name, lag in setup.lags.items() if lag]
    lagged = [*lagged[:30], f"and {len(lagged) - 30} more"] if len(lagged) > 30 else lagged
    settings = {
        **more,
        "Periods earned": f"{market.calendar} ({market.calendar.length})",
        "Benchmark": setup.benchmark,
        **({"Rival forecast": setup.rival} if setup.rival else {}),
        "One-way cost": tables.cost_text(result),
        "Borrowing spread": f"{market.borrowing_spread:.2%} a year",
        **tables.further_terms(result),
        "Risk aversion of the CER": f"{setup.risk_aversion:g}",
        "Data": f"{setup.data_source or 'supplied by the user'}; {setup.data_span}",
        "Data hash": setup.data_hash,
        "Publication lags, months": ", ".join(lagged) or "none",
        "Released by the user": ", ".join(setup.cleared or setup.released) or "nothing",
        "Version": f"equity-timing {setup.version}",
    }
    return Table("Settings", pd.Series(settings).to_frame("value"))


def _fallbacks(result: Run) -> list[Section]:
    reasons = result.fallbacks
    if reasons.empty:
        return []
    rows = pd.Series(result.index.get_indexer(reasons.index), reasons.index)
    runs = ((rows.diff() != 1) | (reasons != reasons.shift())).cumsum()
    frame = pd.DataFrame(
        [
            (f"{run.index[0]} to {run.index[-1]}", len(run), run.iloc[0])
            for _, run in reasons.groupby(runs)
        ],
        columns=["when", "periods", "why"],
    ).set_index("when")
    return [Section("Fallbacks", [Table("Fallbacks", frame)], appendix=True)]
