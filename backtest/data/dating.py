"""Which period a date stands for, however it is spelt. Doubt never picks the earlier period."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from backtest.data.zones import local_days
from backtest.errors import DataError

Months = NDArray[np.int64]
_MONTHLY = pd.PeriodDtype("M")


def period_ends(index: pd.Index[Any], name: str) -> tuple[Months, int]:
    """The last month of each label's period, and the months in a period."""
    dated, months, opening = _read(index, name)
    return dated + (months - 1) * opening, months


def require_clear_dates(index: pd.Index[Any], name: str) -> None:
    """For returns no reading is the safe one: dated too late, they would follow their forecasts."""
    dated, months, opening = _read(index, name)
    if opening and not _opens_calendar_period(int(dated[0]), months):
        raise DataError(
            f"{name}: the rows are {months} months apart, and {str(index[0])[:10]} could be the "
            "start or the end of its period. Date each row by its period's last day."
        )


def months_early(ends: Months, months: int) -> int:
    """How early a column is dated that fills only each quarter's or year's first row of a table.

    The table's rows are ``months`` months long, and the column fills those with these ``ends``.
    """
    if len(ends) < 3 or ends[1] - ends[0] == months:
        return 0
    spacing = _spacing(ends)
    coarser = spacing > months and _opens_calendar_period(int(ends[0]) - months + 1, spacing)
    return spacing - months if coarser else 0


def _opens_calendar_period(month: int, months: int) -> bool:
    return bool(month % np.gcd(months, 12) == 0)


def _read(index: pd.Index[Any], name: str) -> tuple[Months, int, bool]:
    """Each label's month, the months in a period, and whether those months open their periods."""
    index = _dates(index, name)
    if isinstance(index, pd.PeriodIndex):
        monthly = index.dtype == _MONTHLY
        dated = np.asarray((index if monthly else index.asfreq("M", "END")).view("int64"))
        span = 1 if monthly else int(dated[0] - index[0].asfreq("M", "start").ordinal) + 1
        if span > 1:
            return dated, span, False
    else:
        dated = index.to_numpy().astype("M8[M]").astype(np.int64)
    if (months := _spacing(dated)) == 1:
        return dated, 1, False
    closing = isinstance(index, pd.DatetimeIndex) and (index.days_in_month - index.day < 7).all()
    # March, June, September and December close a period. Any other month may be its first.
    return dated, months, not closing and bool(dated[0] % 3 != 2)


def _dates(index: pd.Index[Any], name: str) -> pd.PeriodIndex | pd.DatetimeIndex:
    if len(index) == 0:
        raise DataError(f"{name}: there are no rows.")
    if index.inferred_type in ("date", "datetime"):
        zoned = any(getattr(date, "tzinfo", None) for date in index)
        index = pd.DatetimeIndex(index, dtype=None if zoned else "M8[us]")
    if not isinstance(index, pd.PeriodIndex | pd.DatetimeIndex):
        raise DataError(
            f"{name}: the index must hold dates or periods, not values like {index[0]!r}. "
            "datasets.read_table reads the usual spellings of months from a file."
        )
    if index.hasnans:
        raise DataError(f"{name}: row {int(np.argmax(index.isna())) + 1} has no date.")
    if isinstance(index, pd.DatetimeIndex):
        return local_days(index, name)
    if index.freqstr.lstrip("0123456789")[0] in "MQY":
        return index
    return last_days(index)


def last_days(periods: pd.PeriodIndex) -> pd.DatetimeIndex:
    """In seconds: the nanoseconds of ``to_timestamp`` in pandas 2 span only 1678 to 2261."""
    days = np.asarray(periods.asfreq("D", "END").astype("int64"), "M8[D]")
    return pd.DatetimeIndex(days.astype("M8[s]"))


def _spacing(dated: Months) -> int:
    """Months per period. Two rows alone are a gap unless a quarter or a year apart."""
    if (np.diff(dated) == 1).any():
        return 1
    steps = np.diff(np.unique(dated))
    step = int(np.gcd.reduce(steps))
    if len(steps) < 2:
        return step if step in (3, 12) else 1
    return step if step % 3 == 0 else 1
