"""From amounts of money to numbers of shares."""

from __future__ import annotations

import numpy as np
import pandas as pd

from backtest.arrays import Floats
from backtest.orders.account import Account
from backtest.results.result import Result

_FRACTIONS = 10_000
_ROUNDING = 1e-6
_HALF_A_CENT = 0.005


def order_table(
    result: Result, account: Account, *, fractional: bool, keep_cash: bool = False
) -> pd.DataFrame:
    """A row for each ticker and one for cash. Tickers other than assets pay the highest cost."""
    positions, count = account.positions, len(account.assets)
    held, price, owned = (positions[name].to_numpy(float) for name in ("value", "price", "shares"))
    rates, others = result.record.market.cost, held[count:]
    rates = np.append(rates, np.full(len(others), rates.max()))
    cash, exits = account.cash or 0.0, rates[count:] * np.abs(others)
    liquid = cash + float(others.sum() - exits.sum())
    ideal = result.trades(held[:count], cash=liquid, allow_missing=True)
    # The bill fund stays unless the bills would not even cover the cost of selling it.
    stays = False
    if account.bill_fund and others[0] >= 0:
        with_fund = result.trades(held[:count], cash=liquid + float(exits[0]))
        if stays := with_fund["target"].iloc[-1] > exits[0] + _HALF_A_CENT:
            ideal = with_fund
    weights = np.append(ideal["weight"].iloc[:-1], np.zeros(len(others)))
    wanted = np.append(ideal["trade"].iloc[:-1], -others)

    step, bills = 1 / _FRACTIONS if fractional else 1.0, float(ideal["weight"].iloc[-1])
    shares = _rounded(wanted, price, owned, weights, rates, step)
    trade = np.where(
        np.isnan(price), np.where(weights == 0, -held, wanted.round(2)), shares * price
    )
    if stays:
        trade[count] = 0.0
        left = cash - trade.sum() - rates @ np.abs(trade)
        room = 0.0 if keep_cash else max(ideal["target"].iloc[-1] - held[count], 0.0)
        amount = _of_the_fund(min(left, room), price[count] * step, rates[count])
        trade[count] = max(amount, -held[count])
        shares[count] = round(trade[count] / price[count], 8)
        weights[count] = min(bills, held[count] / account.total) if keep_cash else bills
        bills -= weights[count]
    costs = rates * np.abs(trade)
    spent = trade.sum() + costs.sum()
    table = positions[["price", "source"]].assign(
        order=np.select([trade > 0, trade < 0], ["buy", "sell"], "hold"),
        shares=shares + 0.0, trade=trade + 0.0, cost=costs, shares_held=owned, held=held,
        weight=weights,
    )  # fmt: skip
    name = ideal.index[-1]
    while name in table.index:
        name += " (bills)"
    rest = {"trade": 0.0 - spent, "cost": 0.0, "held": cash, "weight": bills}
    table = pd.concat([table, pd.DataFrame(rest, [name])]).rename_axis("ticker")
    after = table["held"] + table["trade"]
    table["weight_held"], table["weight_after"] = table["held"] / account.total, after / after.sum()
    return table[
        ["order", "shares", "price", "source", "trade", "cost", "shares_held", "held",
         "weight_held", "weight", "weight_after"]
    ]  # fmt: skip


def _of_the_fund(spare: float, lot: float, rate: float) -> float:
    """The most that ``spare`` cash buys or, if it is negative, the least sale that covers it."""
    lot = 2 * _HALF_A_CENT if np.isnan(lot) else lot
    return float(np.floor(spare / (1 + np.sign(spare) * rate) / lot + _ROUNDING) * lot)


def _rounded(
    wanted: Floats, price: Floats, owned: Floats, weights: Floats, rates: Floats, step: float
) -> Floats:
    """Multiples of ``step`` that spend no more than the ``wanted`` amounts do, costs included.

    Every trade is rounded toward zero. If the smaller sales then leave the purchases short of
    cash, those that fall furthest short are rounded up. A position that ends is sold whole.
    """

    def outlay(amounts: Floats) -> float:
        return float(np.sum(amounts + rates * np.abs(amounts), where=~np.isnan(price)))

    exact = np.where(weights == 0, -owned, wanted / price)
    steps = exact / step
    shares = np.where(weights == 0, exact, np.trunc(steps + np.sign(steps) * _ROUNDING) * step)
    for asset in np.argsort((exact - shares) * price):
        if outlay(shares * price) <= outlay(exact * price) + _ROUNDING:
            break
        if shares[asset] > exact[asset] + _ROUNDING * step:
            # A fraction of a share that is left is sold, but never more than is owned.
            shares[asset] = max(
                shares[asset] - step, -owned[asset] if weights[asset] > 0 else -np.inf
            )
    return np.where(np.isnan(price), np.nan, shares)
