"""From the next period's weights to the orders for a real account."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
import pandas as pd

from backtest.errors import BacktestError, SettingsError, is_number, require
from backtest.ledger import Market
from backtest.plugins.answers import per_asset


def trades(market: Market, wanted: Any, holdings: Any, cash: float) -> pd.DataFrame:
    """What to buy (+) and sell (-) to reach the ``wanted`` weights, a row per asset and for cash.

    ``holdings`` are the values now held, in any currency: a number for one asset, or one per asset,
    or a dict by asset. The run's costs are paid from the account, so the targets are shares of
    what remains, and the trades and costs sum to zero. The header names the period they are for.
    """
    try:
        held = np.atleast_1d(per_asset(holdings, market.assets, "holding", absent=0.0))
    except BacktestError as error:
        raise SettingsError(f"holdings: {error}") from None
    require(is_number(cash), f"cash must be a number, not {cash!r}.")
    total = float(held.sum() + cash)
    require(0 < total < math.inf, f"Holdings and cash must sum to a positive value, not {total:g}.")
    weights = np.atleast_1d(np.asarray(wanted, dtype=float))
    # The costs depend on the trades and the trades on what the costs leave. Between sign changes
    # that is linear, so Newton's method ends within a step per asset.
    left = total
    for _ in range(len(held) + 1):
        charged = market.cost * np.sign(weights * left - held)
        left = (total + charged @ held) / (1 + charged @ weights)
    require(left > 0, "The cost of these trades would take the whole account.")
    shares, now = np.append(weights, 1 - weights.sum()), np.append(held, cash)
    trade = shares * left - now
    name = "cash"
    while name in market.assets:
        name += " (bills)"
    table = pd.DataFrame(
        {
            "held": now,
            "weight": shares,
            "target": shares * left,
            "trade": trade,
            "cost": np.append(market.cost, 0.0) * np.abs(trade),
        },
        [*market.assets, name],
    )
    return table.rename_axis(columns=f"for {market.calendar.period(market.calendar.length)}")
