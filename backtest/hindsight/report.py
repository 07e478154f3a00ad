"""The report of ``hindsight_value``."""

from __future__ import annotations

import textwrap
from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from backtest.document import style
from backtest.document.parts import Chart, Section
from backtest.document.report import Report
from backtest.reports import many, verdict
from backtest.reports.cautions import cautions
from backtest.reports.score_tables import terms
from backtest.reports.table import Table
from backtest.scores.run import Run
from backtest.scores.runs import Runs
from backtest.scores.table import SCORES

REAL_TIME = "real time"
REVISED = "leak: revised data"
FULL_SAMPLE = "leak: also full-sample fits"
UNLAGGED = "leak: also no publication lags"
TITLE = "From real time to hindsight"

Leaked = Mapping[str, list[str]]
_SHOWN = ["r2_oos", "cer_vs_benchmark", "sharpe"]
_MOST_NAMED = 4
# For each leak: its name in a sentence, and why it may have nothing to act on.
_LEAKS = {
    REVISED: ("revised data", "no column read has vintages, so revisions cannot be measured"),
    FULL_SAMPLE: ("full-sample fits", "no feature or regime is refitted"),
    UNLAGGED: ("ignoring publication lags", "no column read has a lag"),
}


def headline(runs: Runs[Run], leaked: Leaked) -> Report:
    return _report(runs, leaked, [Section("", [table(runs, leaked)])])


def full(runs: Runs[Run], leaked: Leaked) -> Report:
    main = Section(TITLE, [table(runs, leaked), chart(runs)])
    return _report(runs, leaked, [main, many.comparison_settings(runs)])


def table(runs: Runs[Run], leaked: Leaked) -> Table:
    said = [
        f"{name.capitalize()}: {_listed(leaked[step]) or idle}."
        for step, (name, idle) in _LEAKS.items()
    ]
    note = f"Each leak is added to the last. {' '.join(said)} {terms(runs[REAL_TIME])}"
    return Table(TITLE, _scores(runs), note=note)


def chart(runs: Runs[Run]) -> Chart:
    scores = _scores(runs).drop(columns="sharpe", errors="ignore")
    note = "Only the first bar could have been earned."
    draw = partial(_bars, scores)
    return Chart("What each leak adds", draw, note=note, grid=(1, scores.shape[1] or 1), height=2.2)


def _scores(runs: Runs[Run]) -> pd.DataFrame:
    return runs.summary()[_SHOWN].dropna(axis=1, how="all").rename_axis("run")


def _bars(scores: pd.DataFrame, panels: Any) -> None:
    rows = np.arange(len(scores))
    colours = [style.BLUE if name == REAL_TIME else style.GREY for name in scores.index]
    for axes, name in zip(np.ravel(panels), scores, strict=False):
        axes.barh(rows, scores[name], color=colours, height=0.6)
        axes.axvline(0, color=style.GREY, linewidth=0.8)
        axes.set_yticks(rows, [textwrap.fill(step, 16) for step in scores.index])
        axes.set(title=SCORES[str(name)].label, ylim=(len(rows) - 0.5, -0.5))
        style.percent_axis(axes, "x")


def _report(runs: Runs[Run], leaked: Leaked, sections: list[Section]) -> Report:
    real = runs[REAL_TIME]
    judged = " ".join(verdict.verdict(real))
    answer = [_worth(runs, leaked), f"In real time, {judged[0].lower()}{judged[1:]}"]
    title = f"What hindsight is worth, {real.record.market.calendar}"
    return Report(title, answer, sections, cautions(real))


def _worth(runs: Runs[Run], leaked: Leaked) -> str:
    if not any(leaked.values()):
        return f"None of the leaks applies: {'; '.join(idle for _, idle in _LEAKS.values())}."
    complete = _scores(runs).drop(columns="sharpe", errors="ignore").dropna(axis=1)
    if complete.empty:
        return "The leaks cannot be valued, since one of the runs is ruined or too short."
    scores, benchmark = complete.iloc[:, 0], runs[REAL_TIME].record.setup.benchmark
    subject = "out-of-sample R²" if scores.name == "r2_oos" else f"CER lead over {benchmark}"
    steps = scores.diff()
    parts = [
        f"{steps[step]:+.2%} from {name}" for step, (name, _) in _LEAKS.items() if leaked[step]
    ]
    return (
        f"With every leak, its {subject} would be {scores.iloc[-1]:+.2%} instead of "
        f"{scores.iloc[0]:+.2%}: {', '.join(parts)}. No investor could have had that."
    )


def _listed(names: list[str]) -> str:
    more = f" and {len(names) - _MOST_NAMED} more" if len(names) > _MOST_NAMED else ""
    return ", ".join(names[:_MOST_NAMED]) + more
