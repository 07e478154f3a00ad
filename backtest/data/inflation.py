"""The inflation of each period, for real returns. It is read after the fact, never by a plugin."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from backtest.arrays import Floats
from backtest.data.calendar import Calendar
from backtest.data.column import Column, known_at

_RATES = ("infl", "inflation")
_PRICE_INDICES = ("cpi", "cpiaucsl", "cpiaucns", "pcepi")
# A yearly rate, or one in percent, read as each month's own would stray further from the bill.
_WIDEST_YEARLY_GAP = 0.10
# The variance of changes over that of levels, at an autocorrelation of 0.9.
_SMOOTHEST = 0.2


class Inflation(NamedTuple):
    """``rates`` has one for each period, NaN where the ``column`` gives none."""

    column: str
    rates: Floats

    def during(self, periods: Calendar, dated: Calendar) -> Inflation | None:
        rates = known_at(periods, self.rates, dated, 0, "last")
        return None if np.isnan(rates).all() else Inflation(self.column, rates)


def inflation_among(
    columns: Mapping[str, Column], closes: Calendar, risk_free: Floats
) -> Inflation | None:
    """From the first column that is named as inflation or as a price index, and is one."""
    names = {name.lower(): name for name in columns}
    for key in (key for key in (*_RATES, *_PRICE_INDICES) if key in names):
        column = columns[names[key]].unlagged()
        # What is derived from a late series is dated by its publication, not by what it describes.
        if any(column.inputs.values()):
            continue
        logs = _log_rates(column, closes, is_rate=key in _RATES)
        known = np.isfinite(logs)
        if known.any() and _plausible(logs[known], risk_free[known], closes):
            return Inflation(names[key], np.where(known, np.expm1(logs), np.nan))
    return None


def _log_rates(column: Column, closes: Calendar, *, is_rate: bool) -> Floats:
    """A quarter's or a year's inflation is spread evenly over its months."""
    dated, values = column.dated, column.values
    with np.errstate(divide="ignore", invalid="ignore"):
        logs = np.log1p(values) if is_rate else np.diff(np.log(values), prepend=np.nan)
    # Prices that halve or double in a month are those of a column of something else.
    if (np.abs(logs) > 0.7 * dated.months).any() or (is_rate and _overlaps(logs, dated)):
        return np.full(closes.length, np.nan)
    months = Calendar(dated.first_end - dated.months + 1, 1, dated.length * dated.months)
    return known_at(closes, np.repeat(logs / dated.months, dated.months), months, 0, "sum")


def _overlaps(logs: Floats, dated: Calendar) -> bool:
    """Twelve-month rates share eleven months with their neighbours, and so move too smoothly."""
    known = logs[np.isfinite(logs)]
    if dated.months > 1 or len(known) < 36 or np.ptp(known) < 1e-9:
        return False
    return bool(np.diff(known).var() < _SMOOTHEST * known.var())


def _plausible(logs: Floats, risk_free: Floats, closes: Calendar) -> bool:
    return bool(abs((logs - risk_free).mean()) * closes.periods_per_year < _WIDEST_YEARLY_GAP)
