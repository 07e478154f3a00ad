"""Daily closing prices, such as MeasuringWorth's Dow or an export from Yahoo Finance."""

from __future__ import annotations

import pandas as pd

from backtest.datasets.locating import path_of
from backtest.datasets.reading.cells import FilePath
from backtest.datasets.reading.names import closing_column, matching
from backtest.datasets.reading.periods import is_daily
from backtest.datasets.reading.tables import tables_in
from backtest.errors import DataError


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
    column = column or closing_column(names)
    if column is None and len(names) > 1:
        raise DataError(f"{path.name}: say which column holds the close: {', '.join(names)}.")
    prices = frame[matching("column", column, names) if column else names[0]].dropna()
    check_prices(prices)
    return prices


def check_prices(prices: pd.Series[float]) -> None:
    """Raise ``DataError`` at the first price that is not positive."""
    if (prices <= 0).any():
        date = prices[prices <= 0].index[0]
        raise DataError(
            f"{prices.name!r} is {prices[date]:g} in {str(date)[:10]}, which is not a price."
        )
