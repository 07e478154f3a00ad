"""The report of ``closing_days``. It gives the spread, and names no winner."""

from __future__ import annotations

import pandas as pd

from backtest.document.parts import Chart, Section
from backtest.document.report import Report
from backtest.reports import leaks, many, trading_days
from backtest.reports.cautions import cautions
from backtest.reports.score_tables import terms
from backtest.reports.table import Table
from backtest.scores.record import DayEffects
from backtest.scores.run import Run
from backtest.scores.runs import Runs
from backtest.scores.table import SCORES
from backtest.scores.tracks import Tracks

TRANCHES = "equal tranches"


def label(days_early: int) -> str:
    return f"{days_early} day{'s' * (days_early != 1)} early"


def headline(runs: Runs[Run]) -> Report:
    scores = _scores(runs)
    return _report(runs, scores, [Section("", [_range(runs, scores)])])


def full(runs: Runs[Run]) -> Report:
    scores = _scores(runs)
    each = Table("Each closing day", scores.rename_axis("closing"))
    main = Section(trading_days.TITLE, [_range(runs, scores), chart(runs), each])
    return _report(runs, scores, [main, many.comparison_settings(runs)])


def chart(runs: Runs[Run]) -> Chart:
    scores = _scores(runs)
    return trading_days.chart(_days(scores), float(scores["growth"][TRANCHES]))


def _scores(runs: Runs[Run]) -> pd.DataFrame:
    tracks = [Tracks(run.record) for run in runs.values()]
    found = {name: [float(SCORES[name].of(one)) for one in tracks] for name in DayEffects.SCORES}
    return pd.DataFrame(found, list(runs))


def _days(scores: pd.DataFrame) -> pd.DataFrame:
    return scores.drop(TRANCHES).reset_index(drop=True)


def _range(runs: Runs[Run], scores: pd.DataFrame) -> Table:
    rows = {
        "At the month's last close": scores.iloc[0],
        **trading_days.extremes(_days(scores)),
        TRANCHES.capitalize(): scores.loc[TRANCHES],
    }
    note = f"{trading_days.RANGE_NOTE} {terms(runs[TRANCHES])}"
    return Table("How much the day matters", pd.DataFrame(rows).T, note=note)


def _report(runs: Runs[Run], scores: pd.DataFrame, sections: list[Section]) -> Report:
    usual, growth = runs[label(0)], scores["growth"]
    answer = [
        trading_days.spread(_days(scores)),
        f"The month's last close gave {growth.iloc[0]:.2%}. Equal tranches, one on each day, gave "
        f"{growth[TRANCHES]:.2%}, and depend on no choice of day. The best day is known only in "
        "hindsight, so read the gap as uncertainty about the result.",
    ]
    if usual.suspects:
        answer = leaks.withheld(usual)
    title = f"{usual.record.setup.strategy} by closing day, {usual.record.market.calendar}"
    return Report(title, answer, sections, cautions(usual))
