"""Holding each asset while its price is above its moving average."""

from __future__ import annotations

from dataclasses import KW_ONLY
from typing import Any

import numpy as np

from backtest import History
from backtest.extending import (
    Floats,
    PathStrategy,
    checked_weights,
    closed_by,
    frozen,
    frozen_weights,
    require_count,
    thawed_weights,
)
from strategies.portfolios.universe import periods_of, seasoned, trailing


@frozen
class TrendFollowing(PathStrategy):
    """Faber's (2007) rule: hold an asset while its price is above the mean of its last ``months``
    closes, this one included, and otherwise keep its share in bills. Prices include dividends.

    ``mix`` gives the shares, as for ``ConstantWeights``, and the rule then waits for all the assets
    in it. By default they are equal among the assets that have that many closes and still trade.

    >>> from backtest import datasets, run
    >>> from strategies import TrendFollowing
    >>> run(TrendFollowing(months=10), datasets.sample()).weights["2009-03":"2009-08"].tolist()
    [0.0, 0.0, 0.0, 1.0, 1.0, 1.0]
    """

    mix: Any = None
    _: KW_ONLY
    months: int = 10

    def __post_init__(self) -> None:
        self.store(mix=frozen_weights(self.mix))
        require_count("months", self.months, least=2)

    def weight_path(self, history: History, first: int) -> Floats:
        steps = periods_of(self.months, history, least=2) - 1
        if steps > len(history):
            return np.full((len(history) + 1 - first, len(history.assets)), np.nan)
        # Each earlier close, as a multiple of the latest.
        with np.errstate(divide="ignore"):
            earlier = 1 / np.cumprod(1 + trailing(history.returns, first, steps), axis=2)
        average, begun = earlier.mean(axis=2), seasoned(history, first, steps)
        average[closed_by(history, first)] = np.nan
        if self.mix is None:
            shares = 1 / np.isfinite(average).sum(axis=1, keepdims=True).clip(1)
            ready = begun.any(axis=1)
        else:
            shares = np.atleast_1d(checked_weights(thawed_weights(self.mix), history.assets))
            ready = begun[:, shares != 0].all(axis=1)
        return np.where(np.reshape(ready, (-1, 1)), shares * (average < 1), np.nan)
