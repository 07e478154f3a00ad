"""When each asset began and ceased to trade, as far as a history shows."""

from __future__ import annotations

import numpy as np

from backtest.arrays import Ints
from backtest.plugins.history import History


def listing(history: History) -> tuple[Ints, Ints]:
    """For each asset, the row of its first return and the row after its last.

    Both are ``len(history)`` for an asset that has had no return yet.
    """
    rows, count = len(history), len(history.assets)
    returns = history.returns.reshape(rows, count)
    if rows == 0 or not np.isnan(returns[0] + returns[-1]).any():
        return np.zeros(count, np.int64), np.full(count, rows)
    traded = ~np.isnan(returns)
    starts = np.where(traded.any(axis=0), traded.argmax(axis=0), rows)
    return starts, starts + traded.sum(axis=0)
