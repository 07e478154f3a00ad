"""Daily closing prices, such as MeasuringWorth's Dow or an export from Yahoo Finance."""

from __future__ import annotations

from collections.abc import Mapping

import pandas as pd

from backtest.data.values import ENOUGH_TO_JUDGE
from backtest.datasets.locating import path_of
from backtest.datasets.reading.cells import FilePath
from backtest.datasets.reading.names import closing_column, key, matching
from backtest.datasets.reading.periods import is_daily
from backtest.datasets.reading.tables import tables_in
from backtest.errors import DataError

_CENT = 0.01


def daily_prices(
    source: FilePath, column: str | None = None, *, day_first: bool | None = None
) -> pd.Series[float]:
    """Closing prices by day, from a file or the sources "dow" and "sp500".

    ``column`` is by default the adjusted close, else the close, else the only column. ``day_first``
    is that of ``read_table``.

    >>> import pandas as pd
    >>> from backtest.datasets import daily_prices
    >>> table = pd.DataFrame({"Date": ["2020-01-30", "2020-01-31"], "Close": [101.5, 99.0]})
    >>> table.to_csv("fund.csv", index=False)
    >>> daily_prices("fund.csv").tolist()
    [101.5, 99.0]
    """
    path = path_of(source)
    frame = next(tables_in(path, day_first=day_first)).frame
    if not is_daily(frame.index):
        raise DataError(f"{path.name} does not have a row for each day.")
    names = list(map(str, frame))
    column = column or sure_close(frame, {name: name for name in names}, path.name)
    if column is None and len(names) > 1:
        raise DataError(f"{path.name}: say which column holds the close: {', '.join(names)}.")
    prices = frame[matching("column", column, names) if column else names[0]].dropna()
    check_prices(prices)
    return prices


def sure_close(frame: pd.DataFrame, fields: Mapping[str, str], place: str) -> str | None:
    """The column with the adjusted close, else the close. ``fields`` gives each field's column.

    A Price beside a Close may be the adjusted close, or a last trade. Only its values can tell.
    """
    field = closing_column(fields)
    close = None if field is None else fields[field]
    price = next((fields[one] for one in fields if key(one) == "price"), None)
    if key(field) != "close" or price is None or price not in frame or close not in frame:
        return close
    if adds_dividends(frame[price], frame[close]):
        return price
    if (frame[price] - frame[close]).abs().max() > 0:
        raise DataError(
            f"{place}: {price!r} and {close!r} differ, and nothing shows which includes dividends. "
            "Name the one that you mean (--returns, --risk-free), or rename it Adj Close."
        )
    return close


def adds_dividends(price: pd.Series[float], close: pd.Series[float]) -> bool:
    """Whether ``price`` gains on ``close`` over the years, and never loses but by rounding."""
    ratio = (price / close).dropna()
    rounding = _CENT / max(min(price.min(), close.min(), 100), _CENT)
    steady = len(ratio) >= ENOUGH_TO_JUDGE and (ratio / ratio.cummax()).min() > 1 - 2 * rounding
    return bool(steady and ratio.iloc[-1] / ratio.iloc[0] > 1 + 10 * rounding)


def check_prices(prices: pd.Series[float]) -> None:
    """Raise ``DataError`` at the first price that is not positive."""
    if (prices <= 0).any():
        date = prices[prices <= 0].index[0]
        raise DataError(
            f"{prices.name!r} is {prices[date]:g} in {str(date)[:10]}, which is not a price."
        )
