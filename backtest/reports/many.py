"""The report of a comparison."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from typing import Any

import pandas as pd

from backtest.document.parts import Chart, Section
from backtest.document.report import Report
from backtest.reports import figures, leaks, luck, verdict
from backtest.reports.single import SCORE_NOTE, settings_table, terms
from backtest.reports.table import Table
from backtest.scores.run import Run
from backtest.scores.runs import Runs

MAIN_SCORES = (
    "sharpe", "cer", "cer_gain", "r2_oos", "clark_west_p", "max_drawdown", "switches",
    "break_even_cost",
)  # fmt: skip
_OTHER_SCORES = (
    "mean_return", "volatility", "wealth", "turnover", "cer_vs_benchmark", "cer_vs_benchmark_p",
    "information_ratio", "r2_oos_own_sample", "break_even_cost_cer",
)  # fmt: skip


def comparison_table(
    comparison: Runs[Run], title: str = "Scores", scores: Sequence[str] = MAIN_SCORES
) -> Table:
    """A row per strategy, in the order given, with the scores that apply to any."""
    rows = [leaks.shown_scores(run) for run in comparison.values()]
    summary = pd.DataFrame(rows, pd.Index(list(comparison), name="strategy"))
    frame = summary[[*scores, *(["ruined"] if summary["ruined"].any() else [])]]
    return Table(title, frame.dropna(axis=1, how="all"), note=terms(_first(comparison)))


def headline(comparison: Runs[Run]) -> Report:
    return _report(comparison, [Section("", [comparison_table(comparison)])])


def brief_report(comparison: Runs[Run]) -> Report:
    more = Section(
        "More scores", [comparison_table(comparison, "More scores", _OTHER_SCORES)], True
    )
    sections = [Section("", [comparison_table(comparison)]), more]
    return _report(comparison, sections, [luck.survival(comparison)])


def comparison_report(comparison: Runs[Run]) -> Report:
    more = comparison_table(comparison, "More scores", _OTHER_SCORES)
    scores = Section("Scores", [comparison_table(comparison), more, SCORE_NOTE])
    survival, selection = luck.selection(comparison)
    sections = [scores, charts(comparison), selection, comparison_settings(comparison)]
    return _report(comparison, sections, [survival])


def comparison_settings(comparison: Runs[Run], more: Mapping[str, str] | None = None) -> Section:
    """The terms and the data of the runs, after any ``more`` settings, and what each one is."""
    rows = {name: (r.record.setup.strategy, len(r.fallbacks)) for name, r in comparison.items()}
    columns = ["definition", "periods on a fallback"]
    defined = pd.DataFrame(list(rows.values()), pd.Index(list(rows), name="strategy"), columns)
    with_rival = max(comparison.values(), key=lambda result: bool(result.record.setup.rival))
    strategies = Table("Strategies", defined, default="d", folded=True)
    return Section("Settings", [settings_table(with_rival, more or {}), strategies], appendix=True)


def charts(comparison: Runs[Run], always: Iterable[str] = ()) -> Section:
    """Wealth and accuracy over time, for those named ``always`` and those with the highest CER."""
    ranked = [*always, *comparison.ranking().index]
    if len(comparison) > figures.MOST_LINES:
        # A line that lies on another would take the place of one that can be seen.
        twins = comparison.returns[ranked].T.duplicated()
        ranked = list(twins.index[~twins])
    drawn = {name: r for name, r in comparison.items() if name in ranked[: figures.MOST_LINES]}
    which = "those entered, and then the highest CER" if always else "those with the highest CER"
    note = f"{len(drawn)} of the {len(comparison)}: {which}." * (len(drawn) < len(comparison))
    parts = [
        Chart("Wealth, on a log scale", partial(figures.wealth_lines, drawn), note=note, height=4.2)
    ]
    if any(result.record.predictions is not None for result in drawn.values()):
        note = "A line rises while its signal is more accurate than the rival forecast."
        draw = partial(figures.squared_errors, drawn)
        parts.append(Chart("Cumulative squared-error difference", draw, note=note, height=3.8))
    return Section("Over time", parts)


def comparison_cautions(found: Mapping[str, Iterable[str]]) -> list[str]:
    """Each strategy's cautions, said once, with the names of those they concern unless all."""
    owners: dict[str, list[str]] = {}
    for name, cautions in found.items():
        for caution in cautions:
            owners.setdefault(caution, []).append(name)
    return [
        caution if len(names) == len(found) else f"{'; '.join(names)}: {caution}"
        for caution, names in owners.items()
    ]


def _report(comparison: Runs[Run], sections: list[Section], more: Sequence[str] = ()) -> Report:
    summary, calendar = comparison.summary(), _first(comparison).record.market.calendar
    rows: Any = summary.T
    cautions = comparison_cautions({k: verdict.cautions(r, rows[k]) for k, r in comparison.items()})
    if len(comparison) == 1:
        only = _first(comparison)
        answer = [*verdict.verdict(only, only.summary()), *more]
        return Report(f"{only.name}, {calendar}", answer, sections, cautions)
    title = f"{len(comparison)} strategies compared, {calendar}"
    return Report(title, [*_answer(comparison, summary), *more], sections, cautions)


def _answer(comparison: Runs[Run], summary: pd.DataFrame) -> list[str]:
    answer = [
        f'"{name}": {" ".join(leaks.withheld(run))}'
        for name, run in comparison.items()
        if run.suspects
    ]
    judged = leaks.unsuspected(comparison)
    if not judged:
        return answer
    summary, others = summary.loc[list(judged)], " others" * bool(answer)
    benchmarks = {result.record.setup.benchmark for result in judged.values()}
    benchmark = benchmarks.pop() if len(benchmarks) == 1 else "their benchmark"
    winners = int((summary["cer_vs_benchmark"] > 1e-12).sum())
    answer.append(
        f"{winners or 'None'} of the {len(summary)}{others} beat {benchmark} in "
        f"certainty-equivalent return (CER), {verdict.costs(_first(comparison))}."
    )
    if summary["cer"].notna().any():
        best = str(summary["cer"].idxmax())
        answer.append(f'The highest CER is that of "{best}". {verdict.briefly(comparison[best])}')
    return answer


def _first(comparison: Runs[Run]) -> Run:
    return next(iter(comparison.values()))
