"""From dated rows to one row a period, leaving out a month that is not over."""

from __future__ import annotations

import re
from collections.abc import Collection, Hashable
from functools import cache
from typing import Any

import numpy as np
import pandas as pd
from pandas.tseries import holiday

from backtest.arrays import Flags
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
    return float(np.median(np.diff(np.sort(days.to_numpy())) / np.timedelta64(1, "D")))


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
    events = np.array([bool(_EVENT.fullmatch(str(name))) for name in frame])
    priced = closing_column(str(name).split(" ")[-1] for name in frame)
    present = frame.notna().to_numpy()[:, ~events if priced else slice(None)]
    filled = np.asarray(present.any(axis=1))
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
    if at_starts or np.mean([_closes_month(day, days) for day in before]) > 0.8:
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
    rest = [day.replace(day=n) for n in range(day.day + 1, day.days_in_month + 1)]
    return not any(_is_trading_day(later, days) for later in rest)


def _opens_month(day: pd.Timestamp, days: pd.DatetimeIndex) -> bool:
    return not any(_is_trading_day(day.replace(day=n), days) for n in range(1, day.day))


def _is_trading_day(day: pd.Timestamp, days: pd.DatetimeIndex) -> bool:
    """Weekdays, less the holidays that can fall at the turn of a month."""
    if day.weekday() > 4 or day.normalize() in _holidays(day.year):
        return False
    if (day.month, day.day) == (12, 31):
        # Some exchanges close on New Year's Eve. Earlier years show whether this one does.
        decembers = days[(days.month == 12) & (days.year < day.year)]
        decembers = decembers[(decembers.day_of_week + 31 - decembers.day) % 7 < 5]
        return len(decembers) == 0 or bool((decembers.day == 31).any())
    return True


@cache
def _holidays(year: int) -> set[pd.Timestamp]:
    if not pd.Timestamp.min.year < year < pd.Timestamp.max.year:
        return set()
    new_year = holiday.Holiday(
        "New Year's Day", month=1, day=1, observance=holiday.sunday_to_monday
    )
    rules = new_year, holiday.GoodFriday, holiday.USMemorialDay, holiday.USLaborDay
    return {day for rule in rules for day in rule.dates(f"{year}-01-01", f"{year}-12-31")}


def by_month(days: pd.DataFrame, compounded: Collection[Hashable] = ()) -> pd.DataFrame:
    """Whole months of daily rows. Returns are ``compounded``; others keep their last value."""
    index = local_days(pd.DatetimeIndex(days.index), "The table")
    months = index.to_period("M")
    monthly = days.groupby(months).last()
    for name in compounded:
        monthly[name] = (1 + days[name]).groupby(months).prod(min_count=1) - 1
    # A series may begin or end before the table does.
    for name, column in days.items():
        own = index[column.notna().to_numpy()]
        if name in compounded and len(own) and not _opens_month(own[0], index):
            monthly.loc[own[0].to_period("M"), name] = np.nan
        if not len(own) or own[-1] == index[-1]:
            continue
        if is_daily(own) and not is_weekly(own) and not _closes_month(own[-1], index):
            monthly.loc[own[-1].to_period("M"), name] = np.nan
    return monthly if _closes_month(index[-1], index) else monthly.iloc[:-1]


def is_weekly(days: pd.DatetimeIndex) -> bool:
    return _usual_gap(days) > _LONGEST_WEEKEND
