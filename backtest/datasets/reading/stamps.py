"""Dates that are written with a time of day, which may belong to another time zone."""

from __future__ import annotations

import re
from zoneinfo import available_timezones

import numpy as np
import pandas as pd
from pyarrow import compute

from backtest.data.zones import local_days
from backtest.datasets.reading.columns import Texts, characters, distinct
from backtest.datasets.reading.dates import plain_texts
from backtest.errors import SettingsError, unknown_name

_CLOCK = re.compile(r"(\d\d?):(\d\d)(?::(\d\d))?[\d.]* ?([ap]m)? ?(z|utc|gmt|[-+][\d:]+)?")
_UTC = re.compile(r"z|utc|gmt|[-+][0:]+", re.IGNORECASE)
_SAY_ZONE = (
    "Say which zone with time_zone='Asia/Tokyo' (--time-zone Asia/Tokyo), or 'UTC' if the dates "
    "are right as they stand."
)


def require_zone(time_zone: str | None) -> None:
    if time_zone is not None and time_zone not in (known := available_timezones()):
        raise SettingsError(unknown_name("time zone", time_zone, sorted(known)))


def in_own_zone(
    days: pd.DatetimeIndex, cells: Texts, place: str, time_zone: str | None
) -> pd.DatetimeIndex:
    """The local days of ``cells``, whose dates as written are ``days``.

    A time with an offset is local already. One with none is taken as UTC if ``time_zone`` is given.
    """
    if b":" not in characters(cells):
        return days
    times = compute.extract_regex(plain_texts(cells), r"[t ](?P<time>\d\d?:\d\d.*)").flatten()[0]
    codes, written = distinct(times)
    clocks = list(map(_CLOCK.fullmatch, written))
    zones = [clock[5] if clock else None for clock in clocks]
    if not any(clocks) or any(zone and not _UTC.fullmatch(zone) for zone in zones):
        return days
    stamps = days + np.array([_seconds(clock) if clock else 0 for clock in clocks], "m8[s]")[codes]
    if time_zone is None:
        return local_days(stamps.tz_localize("UTC") if any(zones) else stamps, place, _SAY_ZONE)
    local = stamps.tz_localize("UTC").tz_convert(time_zone).tz_localize(None).normalize()
    # Midnight with no zone is how a spreadsheet writes a plain date.
    return local.where((stamps != days) | any(zones), days)


def _seconds(clock: re.Match[str]) -> int:
    hour = int(clock[1])
    if clock[4]:
        hour = hour % 12 + 12 * (clock[4].casefold() == "pm")
    return 3600 * hour + 60 * int(clock[2]) + int(clock[3] or 0)
