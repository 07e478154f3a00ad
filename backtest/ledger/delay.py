"""What a delay in trading does to the returns that weights are judged by."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from backtest.arrays import Floats
from backtest.ledger.book import Ledger
from backtest.ledger.market import Market


def constant_earnings(weights: Sequence[float], market: Market) -> Floats:
    """Each asset's part of the excess return of ``weights`` that are restored each period for free,
    as late as the market trades. An asset is held while it exists."""
    prompt: Floats = np.array(weights) * np.nan_to_num(market.returns - market.risk_free[:, None])
    if not market.days_late:
        return prompt
    free = replace(market, cost=0 * market.cost, borrowing_spread=0.0, fee=0.0, short_cost=0.0)
    ledger = Ledger.of(np.array(weights) * ~np.isnan(market.returns), free)
    assert ledger.earned is not None
    # After ruin nothing is left to drift, so the weights count as they stand.
    return np.where(np.isnan(ledger.net)[:, None], prompt, ledger.earned)


def excess_between_trades(market: Market) -> Floats:
    """Each asset's excess return from a period's late trade to the next, periods by assets.

    The opening position is taken at once, and the last is held to the close.
    """
    days = market.days
    assert days is not None
    starts, counts = days.starts, days.stops - days.starts
    waits = np.minimum(market.days_late, counts)
    waits[0] = 0
    trades = starts + waits
    bills = np.repeat((1 + market.risk_free) ** (1 / counts), counts)
    # An idle last day stands for the stretch after a trade at the very end.
    growth = np.ones((len(bills) + 1, 1 + len(market.assets)))
    growth[:-1, 0], growth[:-1, 1:] = bills, 1 + np.nan_to_num(days.returns)
    held = np.multiply.reduceat(growth, trades)
    return np.where(np.isnan(market.returns), np.nan, held[:, 1:] - held[:, :1])
