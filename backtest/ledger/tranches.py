"""Accounts that close their months on different days, added up by day into calendar months."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from backtest.arrays import Floats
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
    opening, gross, net, traded = np.zeros((4, len(bill)))
    for weights, own in accounts:
        own = _carried_on(own, days)
        assert own.days is not None
        daily, skipped = Daily(Ledger.of(weights, own), own), own.days.dates < days.dates[0]
        shown = slice(skipped.sum(), skipped.sum() + len(bill))
        held = daily.holdings[shown]
        growth = np.fmax(bill + np.vecdot(held, excess), 0.0) * daily.left_by_charges[shown]
        wealth = np.cumprod(growth * daily.left_by_trades[shown])
        before = np.append(1.0, wealth[:-1])
        holdings += np.where(before[:, None] > 0, before[:, None] * held, 0.0)
        opening += before
        gross += before * growth
        net += wealth
        traded += before * growth * daily.turnover[shown]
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
    later = days.returns[days.dates > own.dates[-1]]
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
            np.append(own.dates, np.repeat(days.dates[-1], count)),
            np.vstack([own.returns, returns]),
            np.append(own.stops, own.stops[-1] + count),
        ),
    )
