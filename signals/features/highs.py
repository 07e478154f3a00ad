"""Li and Yu's (2012) anchors: how near an index is to its past highs."""

from __future__ import annotations

import pandas as pd

from backtest import DataError, Predictors
from backtest.extending import by_month, check_prices, in_order, is_daily

_YEAR = pd.Timedelta(weeks=52)


def nearness_to_highs(prices: pd.Series[float], *, prefix: str = "") -> Predictors:
    """Monthly predictors from daily ``prices``, at each month's last close (Li and Yu 2012).

    ``near_52_week_high`` and ``near_record_high`` divide the close by the highest close of the last
    52 weeks and of all days so far. ``at_record_high`` is 1 if the close is that record, and
    ``record_within_year`` if the two highs are equal. The first 52 weeks are left empty. ``prefix``
    goes before each column's name.

    >>> import pandas as pd
    >>> from signals import nearness_to_highs
    >>> prices = pd.Series(100.0, pd.bdate_range("2020-01-01", "2021-06-30"))
    >>> prices["2021-06":] = 90.0
    >>> nearness_to_highs(prices).frame["near_52_week_high"].tail(2).tolist()
    [1.0, 0.9]
    """
    if not isinstance(prices, pd.Series) or not is_daily(prices.index):
        raise DataError("nearness_to_highs takes a Series of daily closes; see daily_prices.")
    closes = in_order(prices.dropna().to_frame(), "The prices").iloc[:, 0]
    check_prices(closes)
    year, record = closes.rolling(_YEAR).max(), closes.cummax()
    days = pd.DataFrame(
        {
            "near_52_week_high": closes / year,
            "near_record_high": closes / record,
            "at_record_high": closes == record,
            "record_within_year": year == record,
        },
        dtype=float,
    )
    days[days.index < days.index[0] + _YEAR] = float("nan")
    return Predictors(by_month(days).add_prefix(prefix), source="Nearness to past daily highs")
