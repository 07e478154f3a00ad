"""A strategy that is shown what an account really held."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np

from backtest.plugins.base import Strategy, Weights, describe
from backtest.plugins.held import show_held
from backtest.plugins.history import History


class WithHoldings(Strategy):
    """``strategy``, for which ``history.held`` is ``held[len(history)]`` wherever that is given."""

    def __init__(self, strategy: Strategy, held: Mapping[int, Mapping[str, float]]) -> None:
        self.strategy, self._held = strategy, held

    def __repr__(self) -> str:
        return describe(self.strategy)

    def weights(self, history: History) -> Weights | None:
        if (real := self._held.get(len(history))) is not None:
            returns = np.atleast_1d(history.returns[-1])
            # An asset that no longer trades cannot be kept, so it counts as sold.
            held = np.where(returns > -1, [real.get(one, 0.0) for one in history.assets], 0.0)
            show_held(history, held)
        return self.strategy.weights(history)
