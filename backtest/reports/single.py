"""The report of one result."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import pandas as pd

from backtest.document.parts import Chart, Section
from backtest.document.report import Report
from backtest.document.table import shown
from backtest.reports import figures, leaks, luck, timing_measures, verdict
from backtest.reports.labels import NO_BREAK_EVEN, RECESSION_NAMES
from backtest.reports.table import Table
from backtest.scores.run import Run

_HEADLINE = [
    "mean_return", "volatility", "sharpe", "cer", "max_drawdown", "wealth", "turnover", "switches",
    "break_even_cost", "cer_gain", "r2_oos", "clark_west_p",
]  # fmt: skip
SCORE_NOTE = (
    "CER is the certainty-equivalent return, and CER gain its lead over the same rule fed the "
    "rival forecast. The break-even cost equates final wealth with the benchmark's; it is not "
    "risk-adjusted, so it rewards mere leverage. " + NO_BREAK_EVEN
)
ADDED_SECTIONS: dict[Callable[[Any], Section | None], None] = {}


def add_section(section: Callable[[Any], Section | None]) -> None:
    """Add ``section(result)`` to the full report of every result, unless it gives None."""
    ADDED_SECTIONS[section] = None


def headline(result: Run) -> Report:
    """The answer and a short table."""
    return _report(result, [Section("", [_score_table(result, _HEADLINE, "")])])


def brief_report(result: Run) -> Report:
    """Every score, and the position to hold now."""
    return _report(result, _numbers(result))


def result_report(result: Run) -> Report:
    # No test of skill means anything for a run that looks leaked.
    judges = [] if result.suspects else [luck.section, timing_measures.section]
    tests = filter(None, [section(result) for section in (*judges, *ADDED_SECTIONS)])
    appendix = [*_fallbacks(result), settings_section(result)]
    return _report(
        result, [*_numbers(result), *_pictures(result), *tests, *_periods(result), *appendix]
    )


def _report(result: Run, sections: list[Section]) -> Report:
    scores = result.summary()
    answer = [*verdict.verdict(result, scores), verdict.position(result)]
    title = f"{result.name}, {result.record.market.calendar}"
    return Report(title, answer, sections, verdict.cautions(result, scores))


def _score_table(result: Run, names: list[str] | None, note: str) -> Table:
    frame = pd.DataFrame(
        {"strategy": leaks.shown_scores(result), "benchmark": result.benchmark_summary()}
    )
    frame = (frame.loc[names] if names else frame).dropna(how="all")
    return Table("Scores", frame, note=f"{terms(result)} {note}".strip())


def terms(result: Run) -> str:
    setup = result.record.setup
    return (
        f"Benchmark: {setup.benchmark}. One-way cost: {_cost(result)}. "
        f"Risk aversion: {setup.risk_aversion:g}."
    )


def _cost(result: Run) -> str:
    costs = dict.fromkeys(f"{cost * 1e4:g}" for cost in sorted(result.record.market.cost))
    cheapest, *others = costs
    return f"{cheapest} to {others[-1]} bp" if others else f"{cheapest} bp"


def _numbers(result: Run) -> list[Section]:
    sections = [Section("Scores", [_score_table(result, None, SCORE_NOTE)])]
    if not isinstance(result.record.upcoming, str):
        upcoming, assets = result.next, list(result.record.market.assets)
        frame = pd.DataFrame({"held": upcoming.held, "weight": upcoming.weights}, assets)
        if isinstance(upcoming.forecast, pd.Series) or len(assets) == 1:
            frame["forecast"] = upcoming.forecast
        table = Table("Next position", frame.dropna(axis=1, how="all"), default=".2%")
        sections.append(Section(f"Position for {upcoming.date}", [table], appendix=True))
    return sections


def _pictures(result: Run) -> list[Section]:
    record = result.record
    earned = [
        Chart("Wealth, on a log scale", partial(figures.wealth, result), height=3.4),
        Chart("Drawdown", partial(figures.drawdown, result), height=2.4),
        Chart("Weights", partial(figures.weights, result), height=2.4),
        Chart("Calendar-year returns", partial(figures.calendar_years, result), height=2.6),
    ]
    sections = [Section("What it earned", earned)]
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
    index, wanted = result.index, ["periods", "sharpe", "cer_vs_benchmark", "cer_gain", "r2_oos"]
    if len(index) < 24:
        return []
    middle = len(index) // 2
    rows = {
        f"{first} to {last}": result.summary(start=first, end=last)
        for first, last in ((index[0], index[middle - 1]), (index[middle], index[-1]))
    }
    details = result.details
    splits = [name for name in result.record.labels if name.lower() in RECESSION_NAMES]
    for name in [*splits, *(["state"] if "state" in details else [])]:
        rows |= {f"{name} = {shown(v, 'g')}": row for v, row in result.split(name).iterrows()}
    frame = pd.DataFrame(rows).T[wanted].dropna(axis=1, how="all")
    steady = Section("Was it steady?", [Table("Parts of the run", frame)])
    return [steady] if frame.shape[1] > 1 else []


def settings_section(result: Run) -> Section:
    read = result.record.setup.read
    own = {
        "Strategy": result.record.setup.strategy,
        "Columns read": "not recorded" if read is None else ", ".join(read) or "none",
        "Periods on a fallback": str(len(result.fallbacks) or "none"),
    }
    return Section("Settings", [settings_table(result, own)], appendix=True)


def settings_table(result: Run, more: Mapping[str, str]) -> Table:
    setup, market = result.record.setup, result.record.market
    lagged = [f"{name} {lag}" for name, lag in setup.lags.items() if lag]
    lagged = [*lagged[:30], f"and {len(lagged) - 30} more"] if len(lagged) > 30 else lagged
    settings = {
        **more,
        "Periods earned": f"{market.calendar} ({market.calendar.length})",
        "Benchmark": setup.benchmark,
        "Rival forecast": setup.rival or "the historical mean",
        "One-way cost": _cost(result),
        "Borrowing spread": f"{market.borrowing_spread:.2%} a year",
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
