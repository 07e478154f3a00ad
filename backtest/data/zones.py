"""From stamps with a time of day to local days. Tokyo's midnight is the day before in UTC."""

from __future__ import annotations

import numpy as np
import pandas as pd

from backtest.errors import DataError

_DAY, _HOUR = pd.Timedelta(days=1), pd.Timedelta(hours=1)
# No zone is more than 14 hours ahead of UTC, and all are whole quarters of an hour from it.
_EARLIEST_MIDNIGHT, _ZONE_STEP = 10 * _HOUR, _HOUR / 4
_FRIDAY, _SATURDAY, _SUNDAY = 4, 5, 6
_IN_PANDAS = (
    "Convert the index to its own zone, as in tz_convert('Asia/Tokyo'), or call "
    "tz_localize(None) if the dates are right as they stand."
)


def local_days(stamps: pd.DatetimeIndex, name: str, remedy: str = _IN_PANDAS) -> pd.DatetimeIndex:
    """The day that each stamp stands for. Refused if UTC leaves the month in doubt."""
    clock = stamps if stamps.tz is None else stamps.tz_localize(None)
    if not (clock.to_numpy().view(np.int64) % (_DAY // pd.Timedelta(1, clock.unit))).any():
        return clock
    days = clock.normalize()
    times = clock - days
    late = (times >= _EARLIEST_MIDNIGHT) & (times % _ZONE_STEP == pd.Timedelta(0))
    # London's winter midnights are UTC's own, and a live quote may end the table.
    if not late.any() or (~late & (clock != days)).sum() > 1:
        return days
    in_utc = stamps.tz is not None and clock.equals(stamps.tz_convert(None))
    counts = np.bincount(days[late].day_of_week, minlength=7)
    month_ends = np.asarray(days.day == days.days_in_month)[late]
    if not month_ends.all():
        # A week from Sunday to Thursday is a day early. But Riyadh trades on those very days,
        # so without a zone only the last hours of the day settle it.
        early_week = counts[_SUNDAY] and not counts[_FRIDAY] + counts[_SATURDAY]
        if early_week and (in_utc or clock[late].hour.min() >= 21):
            return days.where(~late, days + _DAY)
        if counts[_FRIDAY] and not counts[_SATURDAY] + counts[_SUNDAY]:
            return days
    if in_utc and month_ends.any():
        raise DataError(
            f"{name}: {stamps[late][month_ends][0]} is in UTC, and may be the midnight that "
            f"begins the next month in the data's own time zone. {remedy}"
        )
    return days
