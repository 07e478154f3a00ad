"""What a reader must know before trusting a verdict."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

import numpy as np

from backtest.reports import leaks
from backtest.scores.run import Run
from backtest.scores.table import SCORES
from backtest.scores.tracks import Tracks

_MOST_NAMED = 8
# Sizes at which a number was more likely meant as percent.
_HUGE_WEIGHT, _HUGE_COST = 20, 0.05
# How many times the size of returns a typical forecast may be.
_HUGE_FORECAST = 2


def cautions(run: Run) -> list[str]:
    """The sentences that qualify a run's verdict."""
    return [*_on_the_inputs(run), *_on_the_fit(run), *_notes([run])]


def comparison_cautions(runs: Mapping[str, Run], *, on_fits: bool = True) -> list[str]:
    """Each run's cautions, said once, after the names of those that they concern unless all."""
    owners: dict[str, list[str]] = {}
    for name, run in runs.items():
        for caution in [*_on_the_inputs(run), *(_on_the_fit(run) if on_fits else [])]:
            owners.setdefault(caution, []).append(name)
    said = [
        caution if len(names) == len(runs) else f"{_listed(names, '; ')}: {caution}"
        for caution, names in owners.items()
    ]
    return [*said, *_notes(runs.values())]


def _on_the_inputs(run: Run) -> list[str]:
    setup = run.record.setup
    found = [*_on_units(run), *leaks.cautions(run), *setup.cautions]
    if setup.released:
        found.append(
            f"Columns made with hindsight were released to plugins: "
            f"{_listed(list(setup.released), ', ')}. A strategy that reads them could not have "
            "been run in real time."
        )
    return found


def _on_units(run: Run) -> list[str]:
    record, found = run.record, []
    if np.abs(record.ledger.weights).max() >= _HUGE_WEIGHT:
        found.append(
            f"A weight is {_HUGE_WEIGHT} times wealth or more. Weights are decimals: 0.6 holds 60%."
        )
    if (cost := record.market.cost.max()) >= _HUGE_COST:
        found.append(
            f"Trading costs {cost:.0%} of the amount traded. Costs are decimals: 0.001 is 0.1%."
        )
    if (made := record.predictions) is not None:
        scored = np.isfinite(made.mean + made.actual)
        own, actual = (np.abs(one[scored]) for one in (made.mean, made.actual))
        if scored.any() and np.median(own) > _HUGE_FORECAST * actual.mean() > 0:
            found.append(
                f"A typical forecast is {np.median(own):,.0%} in size, and a typical outcome "
                f"{actual.mean():.1%}. A forecast is an excess return in decimals (0.01 is 1%), "
                "not a percentage, a score or the predictor itself."
            )
    return found


def _on_the_fit(run: Run) -> list[str]:
    found, tracks = [], Tracks(run.record)
    if count := len(run.record.fallbacks):
        found.append(
            f"In {count} of {tracks.periods} periods the signal fell back on a simpler model."
        )
    r2, own_sample = (SCORES[name].of(tracks) for name in ("r2_oos", "r2_oos_own_sample"))
    if r2 * own_sample < 0:
        found.append(
            "The sign of R² depends on the mean's sample: against the mean of the periods that "
            f"the signal learned from, it is {own_sample:+.2%}."
        )
    return found


def _notes(runs: Iterable[Run]) -> list[str]:
    """Each note on the timing of the columns read, once, after the names of those columns."""
    columns: dict[str, dict[str, None]] = {}
    for run in runs:
        for name, note in run.record.setup.notes.items():
            columns.setdefault(note, {})[name] = None
    return [f"{_listed(list(names), ', ')}: {note}" for note, names in columns.items()]


def _listed(names: list[str], between: str) -> str:
    more = f" and {len(names) - _MOST_NAMED} more" if len(names) > _MOST_NAMED else ""
    return between.join(names[:_MOST_NAMED]) + more
