"""The one step from daily rows to months, and what it would hide."""

from __future__ import annotations

from collections.abc import Collection, Iterator

import numpy as np
import pandas as pd

from backtest.data.provenance import Pause
from backtest.data.values import Units
from backtest.datasets.own.gaps import Gap
from backtest.datasets.reading.periods import by_month, is_weekly
from backtest.errors import DataError

# New York's exchange has not been closed for longer since 1914.
_LONGEST_CLOSURE = np.timedelta64(14, "D")
_LARGEST_TYPICAL_DAY = 0.05
_STALEST_CLOSE = 3


def into_months(
    days: pd.DataFrame, prices: Collection[str], returns: Collection[str], units: Units | None
) -> tuple[pd.DataFrame, list[Gap]]:
    """Whole months, and the gaps in these columns of ``prices`` and ``returns``."""
    index = pd.DatetimeIndex(days.index)
    gaps = list(_stale_closes(days[list(prices)], index))
    names = [*prices, *returns]
    for column, known in enumerate(days[names].notna().to_numpy().T):
        name, dates = names[column], index if known.all() else index[known]
        gaps += _closures(name, dates, priced=column < len(prices))
        if column >= len(prices):
            gaps += _missing_days(days[name].loc[dates[0] : dates[-1]], units)
    return by_month(days, returns), gaps


def _closures(name: str, dates: pd.DatetimeIndex, *, priced: bool) -> Iterator[Gap]:
    if len(dates) < 2:
        raise DataError(f"{name!r} has too few values.")
    steps = np.diff(dates.to_numpy())
    if 2 * np.count_nonzero(steps > np.timedelta64(1, "D")) >= len(steps) and is_weekly(dates):
        raise DataError(
            f"{name!r} does not have a value for each trading day, and weeks do not add up "
            "to months. Use daily or monthly data."
        )
    for row in np.flatnonzero(steps > _LONGEST_CLOSURE).tolist():
        last, resumed = dates[row], dates[row + 1]
        why = f"{name!r} has no value between {last.date()} and {resumed.date()}."
        yield Gap(last + pd.offsets.BDay() if priced else last, resumed, why)


def _stale_closes(prices: pd.DataFrame, index: pd.DatetimeIndex) -> Iterator[Gap]:
    """A month's last price may be a few of the table's trading days old, but no more."""
    months = index.to_period("M")
    closes = np.flatnonzero(np.append(months[1:] != months[:-1], True))
    weekdays = np.cumsum(index.day_of_week < 5)
    rows = np.where(prices.notna(), np.arange(len(index), dtype=np.int32)[:, None], np.int32(-1))
    latest = np.maximum.reduceat(rows, np.append(0, closes[:-1] + 1))
    stale = (latest >= 0) & (weekdays[closes][:, None] - weekdays[latest] > _STALEST_CLOSE)
    for month, column in np.argwhere(stale):
        close, since = index[closes[month]], index[latest[month, column] + 1]
        why = (
            f"{prices.columns[column]!r} has no price from {since.date()} to {close.date()}, so "
            "an old one would close the month."
        )
        yield Gap(close, close.to_period("M") + 1, why)


def pauses_in(prices: pd.DataFrame) -> Iterator[Pause]:
    """Stretches without a price that are too long to close a month, wherever they fall."""
    days = pd.DatetimeIndex(prices.index)
    weekdays = np.flatnonzero(days.day_of_week < 5)
    for name, known in zip(prices, prices.notna().to_numpy().T, strict=True):
        priced = np.flatnonzero(known[weekdays])
        missing = np.diff(priced) - 1
        for at in np.flatnonzero(missing > _STALEST_CLOSE):
            first, last = days[weekdays[[priced[at] + 1, priced[at + 1] - 1]]].to_period("D")
            yield Pause(str(name), first, last, int(missing[at]))


def _missing_days(returns: pd.Series[float], units: Units | None) -> Iterator[Gap]:
    name = returns.name
    if returns.min() < -1 or (units != "decimal" and returns.abs().median() > _LARGEST_TYPICAL_DAY):
        looks, remedy = ("percent", "units='percent' (--units percent)")
        if returns.min() > 0:
            looks, remedy = "prices", "kind='prices' (--kind prices)"
        raise DataError(
            f"{name!r} looks like {looks}, not daily returns. Declare it with {remedy}."
        )
    for day in returns.index[returns.isna()]:
        yield Gap(
            day, day, f"{name!r} has no return on {day.date()}, and a gap is never read as zero."
        )
