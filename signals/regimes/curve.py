"""The state of the yield curve."""

from __future__ import annotations

from dataclasses import KW_ONLY

import numpy as np

from backtest import History
from backtest.extending import Floats, frozen, require, require_count
from signals.features.base import Growing, trailing
from signals.regimes.base import PathRegime


@frozen
class InvertedCurve(PathRegime):
    """Aarab's down state: 1 if the term spread in ``column`` was zero or negative in any of the
    ``months`` before this one, else 0. It is unknown if a missing value could decide it.

    >>> from backtest import datasets
    >>> from signals import InvertedCurve, real_time
    >>> data = datasets.sample().derive(tms=lambda frame: 0.08 - frame["tbl"])  # a made-up spread
    >>> values = real_time(InvertedCurve("tms", months=9), data)
    >>> print(values.value_counts().sort_index().tolist())  # months in each state
    [960, 140]
    """

    column: str = "tms"
    _: KW_ONLY
    months: int = 9

    def __post_init__(self) -> None:
        require(isinstance(self.column, str), f"{self.column!r} is not the name of a column.")
        require_count("months", self.months)

    def states(self, history: History) -> Floats:
        return history.cache(self, Growing).extend(history, self._since)

    def _since(self, history: History, start: int) -> Floats:
        count = history.layout.calendar.periods_in(self.months)
        before = trailing(history[self.column], start, count + 1)[:, :-1]
        otherwise = np.where(np.isnan(before).any(axis=1), np.nan, 0.0)
        return np.where((before <= 0).any(axis=1), 1.0, otherwise)
