"""What a day's delay, and the choice of closing day, do to a run."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import cache

from backtest.data.calendar import Date
from backtest.data.dataset import Dataset
from backtest.engine.settings import Settings
from backtest.errors import BacktestError
from backtest.progress import track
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

    @cache
    def scores(
        days_early: int | None, days_late: int, start: Date | None
    ) -> dict[str, float] | None:
        try:
            changed = data if days_early is None else closing_early(data, days_early)
            tracks = Tracks(rerun(changed, replace(settings, days_late=days_late, start=start)))
        except BacktestError as error:
            reasons.append(str(error))
            return None
        return {name: float(SCORES[name].of(tracks)) for name in DayEffects.SCORES}

    retimed = scores(None, 0 if settings.days_late else 1, settings.start)
    assert settings.start is not None
    first, said = data.calendar.first_row(settings.start), len(reasons)
    # An early close loses a period or two, so a run that began as soon as it could begins later.
    starts = [data.calendar.period(row) for row in range(first, first + 3)]
    start = next(
        (one for one in starts if scores(CLOSING_DAYS[-1], settings.days_late, one)), starts[0]
    )
    if scores(CLOSING_DAYS[-1], settings.days_late, start):
        del reasons[said:]
    days_early = track(CLOSING_DAYS, "Trying other days")
    closing = [scores(days, settings.days_late, start) for days in days_early]
    moved = "" if start == starts[0] else str(start)
    return DayEffects(retimed, closing, reasons[0] if reasons else "", moved)
