"""What a day's delay, and the choice of closing day, do to a run."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

from backtest.data.dataset import Dataset
from backtest.engine.settings import Settings
from backtest.errors import BacktestError
from backtest.scores.record import DayEffects, Record
from backtest.scores.table import SCORES
from backtest.scores.tracks import Tracks

CLOSING_DAYS = range(21)


def closing_early(data: Dataset, days: int) -> Dataset:
    """It keeps the hash of the data given. Hashing the same days anew would take a fifth longer."""
    closing = data.closing(days_early=days)
    closing.fingerprint = data.fingerprint
    return closing


def day_effects(
    rerun: Callable[[Dataset, Settings], Record], data: Dataset, settings: Settings
) -> DayEffects:
    """A variation that cannot be run on the same months is left out, and the first reason kept."""
    reasons: list[str] = []

    def scores(days_early: int | None, days_late: int) -> dict[str, float] | None:
        try:
            changed = data if days_early is None else closing_early(data, days_early)
            tracks = Tracks(rerun(changed, replace(settings, days_late=days_late)))
        except BacktestError as error:
            reasons.append(str(error))
            return None
        return {name: float(SCORES[name].of(tracks)) for name in DayEffects.SCORES}

    later = scores(None, settings.days_late + 1)
    closing = [scores(days, settings.days_late) for days in CLOSING_DAYS]
    return DayEffects(later, closing, reasons[0] if reasons else "")
