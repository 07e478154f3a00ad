"""``monthly_orders``: the steps of the routine, in order."""

from __future__ import annotations

import datetime

import numpy as np
import pandas as pd

from backtest import __version__
from backtest.data.calendar import Calendar, Date
from backtest.data.dataset import Dataset
from backtest.datasets.reading import periods
from backtest.datasets.reading.cells import FilePath, as_path
from backtest.datasets.reading.numbers import DecimalMark
from backtest.engine.run import run
from backtest.engine.settings import Cost
from backtest.errors import DataError, SettingsError, require, require_choice
from backtest.files import require_writable
from backtest.fingerprint import fingerprint
from backtest.orders.account import account_of
from backtest.orders.changes import change_in, data_hash, differing
from backtest.orders.holdings import read_holdings
from backtest.orders.journal import Entry, append, read_journal, standing
from backtest.orders.prices import Prices, quotes_of
from backtest.orders.real_holdings import WithHoldings
from backtest.orders.report import Orders
from backtest.orders.shares import order_table
from backtest.plugins.base import Strategy
from backtest.results.result import Result


def monthly_orders(
    strategy: Strategy,
    data: Dataset,
    holdings: FilePath,
    *,
    prices: Prices | None = None,
    fractional: bool = False,
    keep_cash: bool = False,
    opening: bool = False,
    allow_missing: bool = False,
    journal: FilePath | None = None,
    redo: bool = False,
    start: Date | None = None,
    cost: Cost = 0.0,
    decimal: DecimalMark | None = None,
    today: str | datetime.date | None = None,
) -> Orders:
    """The orders that take the account in the file ``holdings`` to the strategy's next weights.

    ``prices`` are files with unadjusted closes, or a price for each ticker. They come before
    those in the holdings. Shares are whole unless ``fractional``. The strategy sees the account's
    weights as ``history.held``; for an ``opening`` it sees the backtest's own.
    If the data's bill is a fund, the bills are held in it. With ``keep_cash`` it is never bought.
    A predictor with no value at the last close is refused, unless you ``allow_missing`` ones.

    The decision is added to the file ``journal``, whose earlier ones are made again and compared.
    ``redo`` lets other holdings change a decision already made this month. ``start`` and ``cost``
    are those of ``run``. The data must reach the last month completed before ``today``.

    >>> import pandas as pd
    >>> from backtest import Dataset, monthly_orders
    >>> from strategies import ConstantWeights
    >>> months = pd.period_range("2022-01", "2024-12", freq="M")
    >>> returns = pd.DataFrame({"SPY": [0.03, -0.01] * 18, "IEF": [0.0, 0.01] * 18}, months)
    >>> account = pd.DataFrame({"Symbol": ["SPY"], "Quantity": [100]})
    >>> account.to_csv("holdings.csv", index=False)
    >>> orders = monthly_orders(
    ...     ConstantWeights({"SPY": 0.6, "IEF": 0.4}), Dataset(returns, 0.002), "holdings.csv",
    ...     prices={"SPY": 500.0, "IEF": 100.0}, today="2025-01-02",
    ... )
    >>> orders.table["shares"][["SPY", "IEF"]].astype(int).to_dict()
    {'SPY': -40, 'IEF': 200}
    """
    require_choice("decimal", decimal, (None, ".", ","))
    day, path = day_of(today), None if journal is None else as_path(journal)
    require(path or not redo, "redo (--redo) needs a journal.")
    past = {} if path is None else standing(read_journal(path))
    if path is not None:
        require_writable(path)
    rows = read_holdings(holdings, decimal)
    on_paper = run(strategy, data, start=start, cost=cost)
    position = on_paper.next  # It refuses inputs that end early, and names them.
    month = _last_close(data.calendar, day)
    close = str(month)
    position.require_whole(allow_missing)
    if max(past, default=close) > close:
        raise DataError(f"The journal reaches {max(past)}, but the data stop in {close}.")
    recent = {
        ticker: quote
        for ticker, quote in quotes_of(prices, day).items()
        if quote.date is None or quote.date.asfreq("M") >= month
    }
    account = account_of(rows, data.assets, recent, data.provenance.bill_fund)

    held = None if opening else account.weights
    shown = {one: entry.held for one, entry in past.items()} | {close: held}
    by_row = {data.calendar.last_row(one) + 1: own for one, own in shown.items() if own}
    for_real = run(WithHoldings(strategy, by_row), data, start=start, cost=cost)

    def decided(one: str) -> dict[str, float] | None:
        return _weights_at(for_real if shown[one] else on_paper, one)

    table = order_table(
        on_paper if opening else for_real, account, fractional=fractional, keep_cash=keep_cash
    )
    weights, orders = decided(close) or {}, _listed(table)
    first = None if start is None else str(on_paper.index[0])
    code = fingerprint((strategy, first, on_paper.record.market.cost, __version__))
    # Prices are often restated between two runs, which must not hide a second trade.
    follows_holdings = differing(weights, _weights_at(on_paper, close) or {})
    repeats = ("holdings", "data and holdings") if follows_holdings else ("holdings",)
    changes = []
    for one, entry in sorted(past.items()):
        moved = one == close and entry.held != held
        if change := change_in(entry, decided(one), data, code, other_holdings=moved):
            changes.append(change)
            if change.cause in repeats and orders and not redo:
                raise SettingsError(
                    f"The close of {close} was decided on {entry.made}, and these holdings change "
                    "that decision. If you have traded since, the rule would trade twice in a "
                    "month. To decide again all the same, say redo=True (--redo)."
                )
    entry = Entry(
        close, str(day.date()), on_paper.name, code, data_hash(data, close), held, weights, orders,
        list(on_paper.suspects),
    )  # fmt: skip
    added = path is not None and append(path, entry)
    fund = data.provenance.bill_fund
    idle = None if keep_cash or account.bill_fund or fund in data.assets else fund
    return Orders(table, on_paper, account, entry, changes, path, len(past), added, idle)


def day_of(today: str | datetime.date | None) -> pd.Timestamp:
    if today is None:
        return periods.today()
    try:
        return pd.Timestamp(datetime.date.fromisoformat(str(today)[:10]))
    except ValueError:
        raise SettingsError(f"today takes a day such as 2025-03-31, not {today!r}.") from None


def _last_close(calendar: Calendar, day: pd.Timestamp) -> pd.Period:
    """The month in which the data end, if that is the right one to trade on."""
    month, now = pd.Period(ordinal=int(calendar.ends[-1]), freq="M"), day.to_period("M")
    if month + calendar.months < now:
        raise DataError(
            f"The last whole month of the data is {month}, and today is {day.date()}, so the "
            f"orders would be out of date. Update the files to the end of {now - 1}."
        )
    if month > now:
        raise DataError(f"The data run to {month}, which is after today, {day.date()}.")
    return month


def _weights_at(result: Result, close: str) -> dict[str, float] | None:
    market = result.record.market
    row = market.calendar.last_row(close) + 1
    if row < 0:
        return None
    last = row == market.calendar.length
    weights = result.next.weights if last else result.weights.iloc[row]
    return dict(zip(market.assets, np.atleast_1d(weights).tolist(), strict=True))


def _listed(table: pd.DataFrame) -> list[dict[str, object]]:
    """The orders as the journal keeps them."""
    placed = table.loc[table["order"].isin(["buy", "sell"]), ["shares", "price", "trade"]]
    rows = placed.round(6).reset_index().to_dict("records")
    return [{str(name): None if pd.isna(one) else one for name, one in r.items()} for r in rows]
