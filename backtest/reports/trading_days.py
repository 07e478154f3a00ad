"""What the day on which a strategy decides, and that on which it trades, do to its result."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import pandas as pd

from backtest.document import style
from backtest.document.parts import Chart, Deferred, Section
from backtest.progress import track
from backtest.reports.score_tables import days_text, terms
from backtest.reports.table import Table
from backtest.scores.record import DayEffects
from backtest.scores.run import Run
from backtest.scores.runs import Runs

TITLE = "Does the day matter?"
RANGE_NOTE = (
    "Each column is ranked on its own. Each closing day has its own months, over which the "
    "benchmark is measured too."
)
# Each row of a comparison takes some two dozen further runs.
_MOST_RERUN = 20


def sections(result: Run) -> list[Section]:
    """Nothing for data without days."""
    effects = result.record.day_effects()
    if effects is None:
        return []
    late, traded = result.record.market.days_late, _by_delay(result, effects)
    rows = {
        f"{'As run:' if days == late else 'Traded'} {days_text(days)}": scores
        for days, scores in traded.items()
    }
    said, closing = [], by_closing_day(effects.closing)
    if len(traded) > 1:
        prompt, delayed = (scores["growth"] for scores in traded.values())
        said.append(
            f"Trading {days_text(max(traded))}, and not at the close, takes growth from "
            f"{prompt:.2%} a year to {delayed:.2%}."
        )
    charts = []
    if len(closing) > 1:
        rows |= extremes(closing)
        said.append(spread(closing))
        if effects.closing_from:
            said.append(_begin_later(effects))
        charts.append(chart(closing))
    if effects.why_not:
        said.append(f"Not every variation could be run on these months: {effects.why_not}")
    note = f"{RANGE_NOTE if charts else ''} {terms(result)}".strip()
    table = Table("The day of the decision and of the trade", pd.DataFrame(rows).T, note=note)
    return [Section(TITLE, [" ".join(said), table, *charts])]


def comparison_sections(comparison: Runs[Run]) -> list[Section]:
    """A row for each strategy. Nothing for data without days."""
    if all(run.record.market.days is None for run in comparison.values()):
        return []
    return [Section(TITLE, Deferred(partial(_growth_by_day, comparison)))]


def _growth_by_day(comparison: Runs[Run]) -> list[str | Table]:
    best = comparison.ranking().index[:_MOST_RERUN]
    chosen = [(name, run) for name, run in comparison.items() if name in best]
    rows, said = {}, []
    for name, run in track(chosen, "Trying other days"):
        if (effects := run.record.day_effects()) is None:
            continue
        row = {days_text(days).capitalize(): one for days, one in _by_delay(run, effects).items()}
        if len(closing := by_closing_day(effects.closing)) > 1:
            row |= {"Lowest closing day": closing.min(), "Highest closing day": closing.max()}
            if effects.closing_from:
                said.append(_begin_later(effects))
        rows[name] = {label: scores["growth"] for label, scores in row.items()}
        if effects.why_not:
            said.append(f'Not every variation of "{name}" could be run: {effects.why_not}')
    if not rows:
        return ["These results were not rerun on other days."]
    if len(chosen) < len(comparison):
        said.insert(0, f"{len(rows)} of the {len(comparison)}: those with the highest CER.")
    note = "Closing days end each month 0 to 20 trading days early, and trade as late as the run."
    note = " ".join([note, *dict.fromkeys(said), terms(*comparison.values())])
    frame = pd.DataFrame(list(rows.values()), pd.Index(list(rows), name="strategy"))
    return [Table("Growth a year, by day", frame, default=".2%", note=note)]


def _by_delay(result: Run, effects: DayEffects) -> dict[int, pd.Series[float]]:
    """Scores by days late: at the close, and then with the run's own delay or else one day's."""
    late = result.record.market.days_late
    found = {late: result.summary()[list(DayEffects.SCORES)]}
    if effects.retimed is not None:
        found[0 if late else 1] = pd.Series(effects.retimed)
    return {days: found[days] for days in sorted(found)}


def _begin_later(effects: DayEffects) -> str:
    return f"Closing days begin in {effects.closing_from}: an early close loses the first month."


def by_closing_day(scores: Sequence[Mapping[str, float] | None]) -> pd.DataFrame:
    found = {days: dict(one) for days, one in enumerate(scores) if one is not None}
    return pd.DataFrame.from_dict(found, orient="index").rename_axis("days_early")


def extremes(closing: pd.DataFrame) -> dict[str, pd.Series[float]]:
    label = f"of {len(closing)} closing days"
    return {
        f"Lowest {label}": closing.min(),
        f"Median {label}": closing.median(),
        f"Highest {label}": closing.max(),
    }


def spread(closing: pd.DataFrame) -> str:
    growth, lead = closing["growth"], closing["cer_vs_benchmark"]
    return (
        f"Depending on which of {len(closing)} trading days ends the month, growth is "
        f"{growth.min():.2%} to {growth.max():.2%} a year, a gap of "
        f"{100 * (growth.max() - growth.min()):.2f} points. The strategy beats its benchmark in "
        f"certainty-equivalent return on {int((lead > 0).sum()) or 'none'} of them."
    )


def chart(closing: pd.DataFrame, tranches: float | None = None) -> Chart:
    note = "The rule is the same at every point. Only the day on which its month ends differs."
    draw = partial(_draw, closing["growth"], tranches)
    return Chart("Growth a year, by closing day", draw, note=note, height=2.6)


def _draw(growth: pd.Series[float], tranches: float | None, axes: Any) -> None:
    axes.plot(growth.index, growth, "o", color=style.BLUE, markersize=4, label="One closing day")
    level, label = (growth.median(), "Median") if tranches is None else (tranches, "Equal tranches")
    axes.axhline(level, color=style.GREY, lw=0.8, label=label)
    axes.margins(0.02, 0.1)
    axes.set(xlabel="Trading days before the month's last")
    axes.locator_params(axis="x", integer=True, steps=[1, 2, 5, 10])
    style.percent_axis(axes)
    style.legend(axes)
