"""One series as it stood on one day, and all such releases as its vintages."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pandas as pd

from backtest.arrays import Floats
from backtest.data.calendar import Calendar, month_named
from backtest.data.revisions import Revisions
from backtest.data.values import on_calendar
from backtest.datasets.reading.periods import by_month, is_daily
from backtest.datasets.reading.sheet import MAX_CELLS
from backtest.errors import DataError


class Stamp(NamedTuple):
    """Which series and vintage a column of numbers is. ``label`` names it in messages."""

    series: str
    day: np.datetime64
    label: str

    @property
    def month(self) -> int:
        return int(self.day.astype("M8[M]").astype(np.int64))


class Release(NamedTuple):
    stamp: Stamp
    dated: Calendar
    values: Floats


def last_day(month: int) -> np.datetime64:
    return np.datetime64(int(month) + 1, "M") - np.timedelta64(1, "D")


def releases_in(frame: pd.DataFrame, stamps: Sequence[Stamp], place: str) -> Iterator[Release]:
    """A release for each column of a table whose rows are the periods described."""
    dated, _, values = on_calendar(by_month(frame) if is_daily(frame.index) else frame, place)
    # Copies, so that each can be freed once it is in its series' matrix.
    return (Release(stamp, dated, one.copy()) for stamp, one in zip(stamps, values.T, strict=True))


def require_size(vintages: int, periods: int, name: str) -> None:
    if vintages * periods > MAX_CELLS:
        raise DataError(
            f"{name} is too large: {vintages:,} vintages of {periods:,} periods pass the limit of "
            f"{MAX_CELLS:,} values for a series."
        )


def require_whole(releases: Sequence[Release], advice: str) -> None:
    """Refuse a series whose vintages hold only what was new in each."""
    counts = [np.isfinite(one.values).sum() for one in sorted(releases, key=_day)]
    periods = np.isfinite([one.values for one in releases]).any(axis=0).sum()
    if len(counts) > 2 and 2 * max(counts[1:]) < periods:
        raise DataError(
            f"{max(releases, key=_day).stamp.label} has {counts[-1]} of the {periods} periods, so "
            f"the vintages seem to hold only new and revised values. {advice}"
        )


def revisions_of(releases: Sequence[Release], more_months: Sequence[int] = ()) -> Revisions | None:
    """The last release of each month, or None if none has a value.

    In ``more_months`` there was a vintage too, whether or not it had this series.
    """
    ordered = sorted(releases, key=_day)
    dated = _spanning(ordered)
    for release in ordered:
        _require_past(release)
    for one, other in pairwise(ordered):
        if one.stamp.day == other.stamp.day:
            _require_equal(one, other, dated)
    months = np.unique([*(one.stamp.month for one in ordered), *more_months])
    require_size(len(months), dated.length, ordered[0].stamp.series)
    values = np.full((len(months), dated.length), np.nan)
    for release in ordered:
        values[np.searchsorted(months, release.stamp.month)] = _placed(release, dated)
    return None if np.isnan(values).all() else Revisions.of(values, dated, months)


def _day(release: Release) -> np.datetime64:
    return release.stamp.day


def _spanning(releases: Sequence[Release]) -> Calendar:
    first, usual = releases[0].stamp, releases[0].dated
    for stamp, dated, _ in releases:
        if dated.months != usual.months or (dated.first_end - usual.first_end) % usual.months:
            raise DataError(
                f"{stamp.label} has other periods ({dated}) than {first.label} ({usual})."
            )
    start = min(one.dated.first_end for one in releases)
    stop = max(one.dated.first_end + one.dated.length * usual.months for one in releases)
    return Calendar(start, usual.months, (stop - start) // usual.months)


def _placed(release: Release, dated: Calendar) -> Floats:
    values = np.full(dated.length, np.nan)
    start = (release.dated.first_end - dated.first_end) // dated.months
    values[start : start + release.dated.length] = release.values
    return values


def _require_past(release: Release) -> None:
    """A vintage that is dated too early would leak, and shows it by knowing later periods."""
    stamp, dated, values = release
    begun = max((stamp.month - dated.first_end - 1) // dated.months + 2, 0)
    for row in np.flatnonzero(~np.isnan(values[begun:]))[-1:]:
        raise DataError(
            f"{stamp.label} is the vintage of {month_named(stamp.month)}, but has a value for "
            f"{dated.period(begun + row)}, which had not begun. Correct the vintage's date, or "
            "remove its projections."
        )


def _require_equal(one: Release, other: Release, dated: Calendar) -> None:
    first, second = _placed(one, dated), _placed(other, dated)
    for row in np.flatnonzero((first != second) & ~(np.isnan(first) & np.isnan(second)))[:1]:
        raise DataError(
            f"{one.stamp.label} and {other.stamp.label} are both the vintage of "
            f"{month_named(one.stamp.month)}, but give {first[row]:g} and {second[row]:g} for "
            f"{dated.period(row)}. Keep one."
        )
