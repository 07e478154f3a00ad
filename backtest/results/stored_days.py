"""Values by day in a file that has a row per period: each row holds its period's days, padded."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np

from backtest.arrays import Flags, Floats, Ints
from backtest.data.days import Days


def by_period(values: Floats, days: Days) -> Floats:
    filled = _filled(days.stops - days.starts)
    padded = np.full((*filled.shape, *values.shape[1:]), np.nan)
    padded[filled] = values
    return padded.reshape(len(padded), -1)


def by_day(padded: Floats, stops: Ints) -> Floats:
    """The inverse of ``by_period``, as days by columns."""
    filled = _filled(np.diff(stops, prepend=0))
    return padded.reshape(*filled.shape, -1)[filled]


def columns_of(days: Days) -> dict[str, Floats]:
    dates, returns = (by_period(one, days) for one in (days.dates.astype(float), days.returns))
    return {"dates": dates, "returns": returns}


def days_in(columns: Mapping[str, Floats]) -> Days | None:
    if not columns:
        return None
    stops = np.cumsum(np.isfinite(columns["dates"]).sum(axis=1))
    dates = by_day(columns["dates"], stops).ravel().astype(np.int64).astype("datetime64[D]")
    return Days(dates, by_day(columns["returns"], stops), stops)


def _filled(counts: Ints) -> Flags:
    return np.arange(counts.max()) < counts[:, None]
