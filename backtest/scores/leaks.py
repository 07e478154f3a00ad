"""The leak screen of a run: the columns that it read, its forecasts and its weights."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from backtest.arrays import Floats
from backtest.ledger import Ledger
from backtest.scores.record import Record
from backtest.scores.table import SCORES
from backtest.scores.tracks import Tracks
from backtest.statistics.leak_screen import FEWEST_PERIODS, screen_pairs, threshold

FORECAST, WEIGHTS = "forecast", "weights"
_LEFT = ("cer_vs_benchmark", "r2_oos")


@dataclass(frozen=True)
class Leaks:
    """What fails the screen, each with its rank correlation with the next return.

    The user has released those in ``cleared``. A run is not ``screened`` if it is too short.
    """

    suspects: Mapping[str, float]
    cleared: Mapping[str, float]
    screened: bool

    @classmethod
    def of(cls, record: Record) -> Leaks:
        columns, released = record.suspect_columns().failing, set(record.setup.cleared)
        failing, screened = dict(columns), record.market.calendar.length > FEWEST_PERIODS + 1
        # A released column explains why the forecasts and weights made from it are so good.
        if screened and not released & columns.keys():
            failing |= _failing_decisions(record)
        return cls(
            {name: value for name, value in failing.items() if name not in released},
            {name: value for name, value in failing.items() if name in released},
            screened,
        )


def what_is_left(record: Record) -> dict[str, float]:
    """The scores that a report gives of a run that has been delayed."""
    tracks = Tracks(record)
    return {name: float(SCORES[name].of(tracks)) for name in _LEFT}


def acted_on_late(record: Record) -> Record:
    """The run with each forecast and weight used one period after it was made."""

    def late(values: Floats) -> Floats:
        return np.concatenate([values[:1], values[:-1]])

    made = record.predictions
    return replace(
        record,
        ledger=Ledger.of(late(record.ledger.weights), record.market),
        predictions=None if made is None else replace(made, mean=late(made.mean)),
    )


def _failing_decisions(record: Record) -> dict[str, float]:
    market, found = record.market, {}
    excess = market.returns - market.risk_free[:, None]
    pairs = {WEIGHTS: (record.ledger.weights, excess)}
    if record.predictions is not None:
        pairs = {FORECAST: (record.predictions.mean, record.next_outcomes()), **pairs}
    for name, both in pairs.items():
        decided, earned = (values.reshape(len(values), -1).T for values in both)
        # What is held in a period was known at the close of the one before.
        known = np.column_stack([decided[:, 1:], np.full(len(decided), np.nan)])
        screened = screen_pairs(known, earned, market.calendar.months)
        if (failing := screened.limit > threshold(market.calendar.months)).any():
            found[name] = float(screened.correlation[failing].max())
    return found
