"""Accounts that close their months on different days, added up by day into calendar months."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from backtest.arrays import Floats, lean_kernel
from backtest.data.days import Days
from backtest.ledger.book import Ledger
from backtest.ledger.daily import Daily, compound_within
from backtest.ledger.market import Market


def in_tranches(accounts: Sequence[tuple[Floats, Market]], market: Market) -> Ledger:
    """Each account gets an equal share when ``market`` opens, and keeps what it makes.

    An account is its market and its weights, with a last row for the period after that market.
    The ledger's weights are what the accounts hold together as each period opens.
    """
    days = market.days
    assert days is not None
    starts, counts = days.starts, days.stops - days.starts
    bill = np.repeat((1 + market.risk_free) ** (1 / counts), counts)
    excess = np.nan_to_num(1 + days.returns - bill[:, None])
    holdings = np.zeros(excess.shape)
    sums, first = np.zeros((4, len(bill))), days.dates[0]
    for weights, own in accounts:
        own = _carried_on(own, days)
        assert own.days is not None
        daily, skipped = Daily(Ledger.of(weights, own), own), own.days.dates.searchsorted(first)
        _add_account(
            daily.holdings[skipped:], daily.left_by_charges[skipped:],
            daily.left_by_trades[skipped:], daily.turnover[skipped:], excess, bill, holdings, sums,
        )  # fmt: skip
    opening, gross, net, traded = sums
    with np.errstate(invalid="ignore"):
        holdings = np.nan_to_num(holdings / opening[:, None])
        gross, net, traded = gross / opening, net / opening, np.nan_to_num(traded / gross)
    # A day's excess return is earned on what the period has made so far, and then earns the bill.
    earned = holdings * excess / bill[:, None]
    made = 1 + earned.sum(axis=1)
    compound_within(made, days.stops)
    so_far = np.append(1.0, made[:-1])
    so_far[starts] = 1.0
    return Ledger(
        holdings[starts],
        _compounded(gross, days),
        np.add.reduceat(traded, starts),
        _compounded(net, days),
        earned=np.add.reduceat(earned * so_far[:, None], starts) * (1 + market.risk_free[:, None]),
        by_day=net - 1,
    )


@lean_kernel
def _add_account(
    held: Floats,
    left_by_charges: Floats,
    left_by_trades: Floats,
    turnover: Floats,
    excess: Floats,
    bill: Floats,
    holdings: Floats,
    sums: Floats,
) -> None:
    """Add an account that starts from 1 to each day's ``holdings``, in money, and to ``sums``.

    Those are its value at the open, before the day's trade and after it, and the value traded.
    """
    wealth = 1.0
    for day in range(len(bill)):
        growth = bill[day]
        for asset in range(excess.shape[1]):
            holdings[day, asset] += wealth * held[day, asset]
            growth += held[day, asset] * excess[day, asset]
        sums[0, day] += wealth
        wealth *= max(growth, 0.0) * left_by_charges[day]
        sums[1, day] += wealth
        sums[3, day] += wealth * turnover[day]
        wealth *= left_by_trades[day]
        sums[2, day] += wealth
        if not wealth > 0.0:
            return


def _compounded(growth: Floats, days: Days) -> Floats:
    """Each period's return: -1 in the one that ends in ruin, and NaN after it."""
    found = np.multiply.reduceat(np.nan_to_num(growth), days.starts) - 1
    return np.where(np.isnan(growth[days.starts]), np.nan, found)


def _carried_on(market: Market, days: Days) -> Market:
    """With one more period, which begins with those of ``days`` that come after the market's.

    Idle days fill it to the length of the last, so that yearly charges keep their pace.
    """
    own = market.days
    assert own is not None
    later = days.returns[days.dates.searchsorted(own.dates[-1], "right") :]
    if not len(later):
        return market
    count = max(len(later), len(days.dates) - int(days.starts[-1]), market.days_late)
    returns = np.zeros((count, len(market.assets)))
    returns[: len(later)] = np.nan_to_num(later)
    return replace(
        market,
        calendar=replace(market.calendar, length=market.calendar.length + 1),
        returns=np.vstack([market.returns, np.prod(1 + returns, axis=0) - 1]),
        risk_free=np.append(market.risk_free, market.risk_free[-1]),
        days=Days(
            np.concatenate([own.dates, np.full(count, days.dates[-1])]),
            np.vstack([own.returns, returns]),
            np.append(own.stops, own.stops[-1] + count),
        ),
    )
