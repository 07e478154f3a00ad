"""What a report says of a run that fails the leak screen, or that the screen could not judge."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping

import numpy as np
import pandas as pd

from backtest.scores.leaks import FORECAST, WEIGHTS, acted_on_late, what_is_left
from backtest.scores.run import Run
from backtest.scores.table import SCORES
from backtest.statistics.leak_screen import FEWEST_PERIODS

_DECISIONS = {FORECAST: "its forecasts", WEIGHTS: "its weights"}


def withheld(run: Run) -> list[str]:
    """The sentences that take the place of a verdict, for a run that has suspects."""
    record, suspects = run.record, run.leaks.suspects
    # A suspect column is the cause, and the forecasts and weights only follow from it.
    named = {name: value for name, value in suspects.items() if name not in _DECISIONS} or suspects
    period = "month" if record.market.calendar.months == 1 else "period"
    left, how = record.suspect_columns().delayed, f"With {_listed(named)} one {period} later"
    if left is None:
        left, how = what_is_left(acted_on_late(record)), f"Acting on it one {period} later"
    quoted, flags = ", ".join(map(repr, named)), " ".join(f"--release {name}" for name in named)
    return [
        f"No verdict on skill: this run looks leaked. The next {period}'s return follows "
        f"{_listed(named)} more closely than it follows any honest predictor (rank correlation "
        f"{max(named.values()):.2f}), which points to a wrong date or to hindsight in the data.",
        f"{how}, {_change(record.setup.benchmark, what_is_left(record), left)}",
        f"If it really was known in time, data.release({quoted}) restores the verdict ({flags}).",
    ]


def unsuspected(runs: Mapping[str, Run]) -> dict[str, Run]:
    return {name: run for name, run in runs.items() if not run.suspects}


def shown_scores(run: Run) -> pd.Series[float]:
    """The summary for a table, which gives no p-values of a run that looks leaked."""
    scores = run.summary()
    if not run.suspects:
        return scores
    return scores.mask(np.array([score.format == "p" for score in SCORES.values()]))


def cautions(run: Run) -> list[str]:
    found = []
    if run.leaks.cleared:
        found.append(
            f"The leak screen flags {_listed(run.leaks.cleared)}, which the user released. The "
            "verdict holds only if that really was known in time."
        )
    if not run.leaks.screened:
        found.append(
            f"The forecasts and weights were not screened for leaks, which takes more than "
            f"{FEWEST_PERIODS + 1} periods."
        )
    return found


def _listed(names: Iterable[str]) -> str:
    *others, last = (_DECISIONS.get(name, f"the column {name!r}") for name in names)
    return f"{', '.join(others)} and {last}" if others else last


def _change(benchmark: str, before: Mapping[str, float], after: Mapping[str, float]) -> str:
    subjects = {
        "cer_vs_benchmark": f"its yearly lead over {benchmark} in certainty-equivalent return",
        "r2_oos": "its out-of-sample R²",
    }
    changes = [
        f"{subject} goes from {before[score]:+.2%} to {after[score]:+.2%}"
        for score, subject in subjects.items()
        if not math.isnan(before[score] + after[score])
    ]
    return f"{', and '.join(changes) or 'it is ruined or cannot be scored'}."
