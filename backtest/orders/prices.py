"""The prices at which shares are counted."""

from __future__ import annotations

import math
from collections.abc import Collection, Mapping, Sequence
from typing import Any, NamedTuple

import pandas as pd

from backtest.datasets.own import tickers
from backtest.datasets.own.files import File, first_table, listed
from backtest.datasets.reading.cells import FilePath, as_path
from backtest.datasets.reading.names import CLOSES, key
from backtest.errors import DataError, require_positive


class Quote(NamedTuple):
    """A price of one share, and the day or month that it closed, if known."""

    price: float
    date: pd.Period | None = None


Prices = FilePath | Sequence[FilePath] | Mapping[str, float | Quote]


def quotes_of(prices: Prices | None, today: pd.Timestamp) -> dict[str, Quote]:
    if not isinstance(prices, Mapping | pd.Series):
        return last_closes(listed(prices), today)
    quotes = {str(t): one if isinstance(one, Quote) else Quote(one) for t, one in prices.items()}
    for ticker, quote in quotes.items():
        require_positive(f"The price of {ticker}", quote.price)
    return quotes


def last_closes(
    paths: Collection[FilePath], today: pd.Timestamp, *, labelled: bool = False, **reading: Any
) -> dict[str, Quote]:
    """Each ticker's latest unadjusted close up to ``today``, also from a month that is not over.

    A column headed by a ticker alone may be an index or adjusted, so ``labelled`` leaves it out.
    """
    quotes: dict[str, Quote] = {}
    for path in paths:
        for source in tickers.files_in(path) if tickers.is_folder(path) else [as_path(path)]:
            table = first_table(source, **reading)
            table.require_clear_dates()
            members = table.members
            if len(members) < 2:
                named = [(tickers.ticker_of(source, table), table)]
                file: File = tickers.merged(named, table.place)
                members, frame = file.members, file.known.frame
            else:
                frame = table.frame
            columns = {ticker: _close(fields) for ticker, fields in members.items()}
            if not labelled and not any(columns.values()):
                columns = {str(name): str(name) for name in frame}
            dates = frame.index
            frame = frame[
                (dates.start_time if isinstance(dates, pd.PeriodIndex) else dates) <= today
            ]
            for ticker, column in columns.items():
                if column in frame and len(closes := frame[column].dropna()):
                    quotes[ticker] = _last(ticker, closes, table.place)
    return quotes


def _close(fields: Mapping[str, str]) -> str | None:
    by_key = {key(field): column for field, column in fields.items()}
    return next((by_key[name] for name in CLOSES if name in by_key), None)


def _last(ticker: str, closes: pd.Series[float], place: str) -> Quote:
    price, date = float(closes.iloc[-1]), closes.index[-1]
    if not 0 < price < math.inf:
        raise DataError(f"{place}: the last close of {ticker} is {price:g}, which is not a price.")
    return Quote(price, date if isinstance(date, pd.Period) else date.to_period("D"))
