"""From the forms a file may take (percent, prices, one plus the return) to decimal returns."""

from __future__ import annotations

import numpy as np
import pandas as pd

from backtest.data.calendar import place_rows
from backtest.data.values import ENOUGH_TO_JUDGE, Units, refuse_decimals
from backtest.datasets.own.roles import says_percent
from backtest.datasets.reading.periods import is_daily
from backtest.errors import DataError

_TRADING_DAYS_A_MONTH = 21


def months_of(table: pd.DataFrame | pd.Series[float]) -> float:
    """The months that one row covers."""
    if is_daily(table.index):
        return 1 / _TRADING_DAYS_A_MONTH
    return place_rows(table.index, "The table")[0].months


def in_percent(returns: pd.DataFrame, units: Units | None, months: float) -> list[str]:
    """Which of these returns, over periods of ``months`` months, are in percent.

    A header's percent sign is not enough: a spreadsheet shows 0.012 as 1.2% under such a header.
    """
    names = list(map(str, returns))
    if units is None:
        marked = list(filter(says_percent, names))
        return (
            marked if marked and (returns[marked].abs().median() > 0.25 * months**0.5).any() else []
        )
    if units == "decimal" or not names:
        return []
    refuse_decimals(returns, months)
    if len(returns) >= ENOUGH_TO_JUDGE and (returns.min() > 0.5).all():
        raise DataError(
            f"{names[0]!r} never falls, so it looks like prices, not returns in percent. "
            "Declare it with kind='prices' (--kind prices)."
        )
    return names


def check_falls(returns: pd.Series[float], place: str) -> None:
    """The only column of a file is taken as returns, so files in the wrong order would pass."""
    if returns.count() >= ENOUGH_TO_JUDGE and returns.min() > 0:
        raise DataError(
            f"{place}: {returns.name!r} never falls, so it does not look like returns. Name the "
            "file of returns first. Prices are declared with kind='prices' (--kind prices)."
        )
    judged = returns.count() >= ENOUGH_TO_JUDGE
    # Returns change by more than they vary. This is an autocorrelation above 0.75.
    if judged and returns.diff().var() < returns.var() / 2:
        raise DataError(
            f"{place}: {returns.name!r} stays close to its last value, so it looks like a "
            "predictor. Name the file of returns first. If it does hold returns, say "
            "returns='NAME' (--returns NAME)."
        )


def check_not_gross(values: pd.DataFrame) -> None:
    """One plus the return would pass for a price that never strays from 1."""
    for name, column in zip(values, values.to_numpy().T, strict=True):
        own = column[~np.isnan(column)]
        positive = len(own) >= ENOUGH_TO_JUDGE and 0 < own.min() < 1.05
        # A price is close to the one before it. A return is not.
        if (
            positive
            and abs(np.median(own) - 1) < 0.05
            and np.diff(own).var(ddof=1) > own.var(ddof=1)
        ):
            raise DataError(f"{name!r} looks like one plus the return. Subtract 1 from it.")
