"""From dated rows to one row a period, leaving out a month that is not over."""

from __future__ import annotations

import re
from collections.abc import Collection, Hashable
from typing import Any

import numpy as np
import pandas as pd

from backtest.arrays import Flags, Ints
from backtest.data.calendar import place_rows
from backtest.data.zones import local_days
from backtest.datasets.reading.names import closing_column
from backtest.errors import DataError

_LONGEST_WEEKEND = 4
_EVENT = re.compile(r"(.* )?(dividends?|(stock )?splits?|capital gains|volume)", re.IGNORECASE)


def is_daily(index: pd.Index[Any]) -> bool:
    """Whether the rows are days or weeks, as opposed to months that happen to be dated by a day."""
    return isinstance(index, pd.DatetimeIndex) and len(index) > 1 and 0 < _usual_gap(index) < 20


def _usual_gap(days: pd.DatetimeIndex) -> float:
    ticks: Ints = np.sort(days.to_numpy().view(np.int64))
    return float(np.median(ticks[1:] - ticks[:-1])) * (
        pd.Timedelta(1, days.unit) / pd.Timedelta(days=1)
    )


def in_order(frame: pd.DataFrame, place: str) -> pd.DataFrame:
    """Oldest first: by day if daily, else on a PeriodIndex. No date may repeat."""
    if isinstance(frame.index, pd.DatetimeIndex):
        frame = frame.set_axis(local_days(frame.index, place))
    frame = frame.sort_index(kind="stable").rename_axis("date")
    if isinstance(frame.index, pd.DatetimeIndex):
        frame = _without_event_rows(frame, frame.index)
    index = frame.index
    if index.has_duplicates:
        repeated = str(index[index.duplicated()][0]).removesuffix(" 00:00:00")
        raise DataError(
            f"{place}: {repeated} appears more than once. A table needs one row for each date "
            "and one column for each series."
        )
    if is_daily(index):
        return frame
    if isinstance(index, pd.DatetimeIndex):
        frame = frame[_finished(index)]
    calendar, rows = place_rows(frame.index, place)
    return frame.set_axis(calendar.index[rows])


def without_gaps(frame: pd.DataFrame) -> pd.DataFrame:
    """With an empty row for each skipped period, so that a shift never reaches across one."""
    return frame.reindex(place_rows(frame.index, "The table")[0].index)


def _without_event_rows(frame: pd.DataFrame, days: pd.DatetimeIndex) -> pd.DataFrame:
    """A dividend or a split may have a row of its own, with no price, in another row's period."""
    present = frame.notna().to_numpy()
    if present.all():
        return frame
    events = np.array([bool(_EVENT.fullmatch(str(name))) for name in frame])
    priced = closing_column(str(name).split(" ")[-1] for name in frame)
    filled = np.asarray(present[:, ~events if priced else slice(None)].any(axis=1))
    if filled.all():
        return frame
    periods = days.to_period("D" if is_daily(days[filled]) else "M")
    return frame[filled | ~periods.isin(periods[filled])]


def _finished(days: pd.DatetimeIndex) -> Flags:
    """The rows to keep, if a live quote stands below rows dated at months' ends or starts.

    In mid-month it shows that its month is not over, even if that has a row of its own.
    """
    kept, last, before = np.ones(len(days), bool), days[-1], days[-25:-1]
    if len(days) < 3:
        return kept
    latest = before.day.max()
    at_starts = latest <= _LONGEST_WEEKEND and last.day > (1 if latest == 1 else 5)
    # The first trading day of a month is not always the first.
    at_starts &= len(before) > 5 or not _opens_month(last, days)
    near_ends = np.mean(before.days_in_month - before.day < 7) > 0.8
    if at_starts or (near_ends and np.mean([_closes_month(day, days) for day in before]) > 0.8):
        same_month = np.asarray(days.to_period("M") == last.to_period("M"))
        kept[:-1] = ~same_month[:-1] | (not at_starts)
        kept[-1] = _closes_month(last, days)
    return kept


def today() -> pd.Timestamp:
    return pd.Timestamp.now().normalize()


def is_over(period: pd.Period, last_day: pd.Timestamp | None) -> bool:
    """The current period is over once a file has its last trading day, and that day has come."""
    if period != today().to_period(period.freqstr):
        return True
    if last_day is None or last_day > today() or last_day.month != period.end_time.month:
        return False
    return _closes_month(last_day, pd.DatetimeIndex([last_day]))


def _closes_month(day: pd.Timestamp, days: pd.DatetimeIndex) -> bool:
    rest = (day.replace(day=n) for n in range(day.day + 1, day.days_in_month + 1))
    return not any(_is_trading_day(later, days) for later in rest)


def _opens_month(day: pd.Timestamp, days: pd.DatetimeIndex) -> bool:
    return not any(_is_trading_day(day.replace(day=n), days) for n in range(1, day.day))


def _is_trading_day(day: pd.Timestamp, days: pd.DatetimeIndex) -> bool:
    """Weekdays, less the holidays that can fall at the turn of a month."""
    if day.weekday() > 4 or _is_holiday(day):
        return False
    if (day.month, day.day) == (12, 31):
        # Some exchanges close on New Year's Eve. Earlier years show whether this one does.
        decembers = days[(days.month == 12) & (days.year < day.year)]
        decembers = decembers[(decembers.day_of_week + 31 - decembers.day) % 7 < 5]
        return len(decembers) == 0 or bool((decembers.day == 31).any())
    return True


def _is_holiday(day: pd.Timestamp) -> bool:
    """New Year's Day or the Monday after it, Good Friday, Memorial Day or Labor Day."""
    date, monday = (day.month, day.day), day.weekday() == 0
    on_mondays = date == (1, 2) or ((5, 25) <= date <= (5, 31)) or (9, 1) <= date <= (9, 7)
    good_friday = day.month in (3, 4) and pd.offsets.Easter().is_on_offset(day + pd.offsets.Day(2))
    return date == (1, 1) or (monday and on_mondays) or good_friday


def by_month(days: pd.DataFrame, compounded: Collection[Hashable] = ()) -> pd.DataFrame:
    """Whole months of daily rows. Returns are ``compounded``; others keep their last value."""
    index = local_days(pd.DatetimeIndex(days.index), "The table")
    months = index.to_period("M")
    monthly = days.groupby(months).last()
    if names := list(compounded):
        monthly[pd.Index(names)] = (1 + days[names]).groupby(months).prod(min_count=1) - 1
    # A series may begin or end before the table does.
    known, partial = days.notna().to_numpy(), np.zeros(monthly.shape, bool)
    returns = days.columns.isin(names)
    for column in np.flatnonzero(known.any(axis=0) & (returns | ~known[-1])):
        own = index[known[:, column]]
        if returns[column] and not _opens_month(own[0], index):
            partial[monthly.index.get_loc(own[0].to_period("M")), column] = True
        ends_early = own[-1] != index[-1] and is_daily(own) and not is_weekly(own)
        if ends_early and not _closes_month(own[-1], index):
            partial[monthly.index.get_loc(own[-1].to_period("M")), column] = True
    monthly = monthly.mask(partial) if partial.any() else monthly
    return monthly if _closes_month(index[-1], index) else monthly.iloc[:-1]


def is_weekly(days: pd.DatetimeIndex) -> bool:
    return _usual_gap(days) > _LONGEST_WEEKEND
