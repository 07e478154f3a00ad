"""A strategy inside another one, which may have holdings of its own."""

from __future__ import annotations

from collections.abc import Hashable
from typing import Any

import numpy as np

from backtest.arrays import Floats
from backtest.errors import PluginError
from backtest.plugins.answers import blame, checked_weights
from backtest.plugins.base import Strategy
from backtest.plugins.closed import without_closed
from backtest.plugins.history import History
from backtest.plugins.paths import PathStrategy, offers_path


def weights_of(strategy: Strategy, history: History, first: int) -> Floats:
    """The weights of a strategy inside a whole-path plugin, as rows by assets; NaN until ready.

    If the strategy offers no path then neither does its owner, so ``first`` is the last row.
    """
    shape = len(history) + 1 - first, len(history.assets)
    try:
        if first < len(history) and isinstance(strategy, PathStrategy) and offers_path(strategy):
            path = np.asarray(strategy.weight_path(history, first), dtype=float)
            if path.shape[:1] != shape[:1] or path.size != shape[0] * shape[1]:
                raise PluginError(f"weight_path must give the shape {shape}, not {path.shape}.")
            return path.reshape(shape)
        answer = strategy.weights(history)
        return np.full(shape, np.nan if answer is None else checked_weights(answer, history.assets))
    except Exception as error:
        raise blame(error, strategy, history.layout.calendar, first)  # noqa: B904


class Sleeve:
    """A strategy's own account, kept on paper. Its owner keeps it in ``history.state``.

    While the strategy is asked, ``history.held`` is what its own last answer has drifted to, and
    ``history.state`` is its own too. ``before`` is the answer that came before the latest ones.
    """

    def __init__(self, history: History) -> None:
        self.before = self._chosen = np.full(len(history.assets), np.nan)
        self._states: dict[Hashable, Any] = {}

    def weights(self, strategy: Strategy, history: History, first: int) -> Floats:
        """As ``weights_of``. It must be asked once at every close, or once for them all."""
        owners = history._chosen, history._states, history._late
        history._chosen, history._states = np.nan_to_num(self._chosen), self._states
        history._late = 0, 0
        try:
            path = without_closed(weights_of(strategy, history, first), history, first)
        finally:
            history._chosen, history._states, history._late = owners
        self.before, self._chosen = self._chosen, path[-1].copy()
        return path
