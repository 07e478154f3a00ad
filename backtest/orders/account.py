"""An account: its holdings matched with the strategy's assets, and valued."""

from __future__ import annotations

import math
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

import pandas as pd

from backtest.datasets.reading.names import ADJUSTED_CLOSES, CLOSES, key
from backtest.errors import DataError
from backtest.orders.prices import Quote

# Brokers mark the money-market fund that settles trades with two stars.
_CASH = re.compile(
    r".*\b(cash|money market|sweep|pending activity)\b.*|.*\*\*|usd|eur|gbp|chf|cad|aud|jpy|\$",
    re.IGNORECASE,
)
_NO_TICKERS = {*ADJUSTED_CLOSES, *CLOSES, "market", "return", "returns", "ret"}
# The smallest common split is three for two.
_LARGEST_GAP = 1.4


@dataclass(frozen=True, eq=False)
class Account:
    """``positions`` has the shares, price, source of that price and value of each ticker.

    The ``assets`` come first, held or not, and then the ``bill_fund``, if it is listed or has a
    price. ``cash`` is None if the file has no row for it.
    """

    assets: tuple[str, ...]
    positions: pd.DataFrame
    cash: float | None
    bill_fund: str | None

    @property
    def total(self) -> float:
        return float(self.positions["value"].sum()) + (self.cash or 0.0)

    @property
    def weights(self) -> dict[str, float]:
        return {one: float(self.positions["value"][one]) / self.total for one in self.assets}

    @property
    def unknown(self) -> list[str]:
        """The holdings that are neither assets nor the bill fund."""
        return [one for one in self.positions.index[len(self.assets) :] if one != self.bill_fund]


def account_of(
    rows: pd.DataFrame,
    assets: tuple[str, ...],
    quotes: Mapping[str, Quote],
    bill_fund: str | None = None,
) -> Account:
    """``rows`` are those of ``read_holdings``. Several of one ticker are added up."""
    fund = bill_fund if bill_fund and not _spelling(bill_fund, assets) else None
    known = (*assets, fund) if fund else assets
    lots: dict[str, list[tuple[float, float, float]]] = {asset: [] for asset in known}
    cash = None
    for place, ticker, shares, value, price in rows.itertuples():
        if price <= 0 and shares:
            raise DataError(f"{place}: the price of {ticker} is {price:g}.")
        # A bond or an option is not quoted per unit held, so its value is the better guide.
        if shares and value / shares > 0:
            price = value / shares
        asset = _spelling(ticker, known)
        if not asset and _CASH.fullmatch(ticker) and (" " in ticker or not abs(price - 1) > 0.01):
            cash = (cash or 0.0) + (shares if math.isnan(value) else value)
            continue
        if not asset:
            _require_distinct(place, ticker, known)
        name = asset or _spelling(ticker, lots) or ticker
        lots.setdefault(name, []).append((shares, value, price))
    if len(assets) == 1 and key(assets[0]) in _NO_TICKERS and not lots[assets[0]]:
        raise DataError(
            f"The data call their asset {assets[0]!r}, which is no ticker. Name it after its file, "
            "as in returns='SPY' (--returns SPY), or give it that name in the holdings."
        )
    if fund and not lots[fund] and not _spelling(fund, quotes):
        # Nothing shows that it can be bought: it may be an index.
        known, fund = assets, None
    valued = {
        ticker: _valued(ticker, own, quotes.get(_spelling(ticker, quotes) or ""))
        for ticker, own in lots.items()
    }
    kept = {ticker: row for ticker, row in valued.items() if ticker in known or row[-1]}
    positions = pd.DataFrame(kept.values(), list(kept), ["shares", "price", "source", "value"])
    account = Account(assets, positions, cash, fund)
    if not 0 < account.total < math.inf:
        raise DataError(f"Holdings and cash must sum to a positive value, not {account.total:g}.")
    return account


def _spelling(ticker: str, known: Collection[str]) -> str | None:
    """brk.b is BRK-B."""
    if ticker in known:
        return ticker
    return next((one for one in known if key(one) == key(ticker)), None)


def _require_distinct(place: str, ticker: str, assets: Sequence[str]) -> None:
    """Otherwise "SPY US Equity" would be sold to buy SPY."""
    own = set(re.findall(r"\w+", ticker.casefold()))
    for asset in assets:
        other = set(re.findall(r"\w+", asset.casefold()))
        if own <= other or other <= own:
            raise DataError(
                f"{place}: {ticker!r} may be the data's {asset!r}. If it is, write it that way. "
                "If not, give it a name that is clearly another."
            )


def _valued(
    ticker: str, lots: Sequence[tuple[float, float, float]], quote: Quote | None
) -> tuple[float, float, str | None, float]:
    price = next((price for _, _, price in lots if price > 0), math.nan)
    source = "holdings" if price > 0 else None
    stated = price
    if quote is not None:
        if max(price / quote.price, quote.price / price) > _LARGEST_GAP:
            raise DataError(
                f"A share of {ticker} is worth {price:,.2f} in the holdings and {quote.price:,.2f} "
                "in the prices. One of them is out of date, from before a split or in another "
                "currency."
            )
        price, source = quote.price, "given" if quote.date is None else str(quote.date)
    count = worth = 0.0
    for shares, value, _ in lots:
        if math.isnan(shares):
            value = 0.0 if math.isnan(value) else value
            shares = value / (stated if stated > 0 else price) if value else 0.0
        elif shares and math.isnan(price):
            raise DataError(
                f"{ticker} is held in shares, and has no recent unadjusted close. Add a column of "
                "prices or values to the holdings, or name a file with prices= (--prices)."
            )
        count += shares
        worth += shares * price if price > 0 else value if math.isnan(shares) else 0.0
    return count, price, source, worth
