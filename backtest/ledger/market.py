"""What there was to earn in a run, and the terms on which it trades."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from backtest.arrays import Floats
from backtest.data.calendar import Calendar
from backtest.data.days import Days
from backtest.data.panel import Panel
from backtest.errors import SettingsError


@dataclass(frozen=True, eq=False)
class Market:
    """``cost`` is one-way, for each asset. The spread, ``fee`` and ``short_cost`` are yearly."""

    calendar: Calendar
    assets: tuple[str, ...]
    returns: Floats
    risk_free: Floats
    cost: Floats
    borrowing_spread: float
    fee: float = 0.0
    short_cost: float = 0.0
    days_late: int = 0
    days: Days | None = None

    @classmethod
    def of(
        cls,
        panel: Panel,
        first: int,
        cost: Floats,
        borrowing_spread: float,
        fee: float = 0.0,
        short_cost: float = 0.0,
        days_late: int = 0,
    ) -> Market:
        market = cls(
            panel.layout.calendar.rows(first, len(panel)),
            panel.layout.assets,
            np.array(panel.returns[first:], order="C"),
            panel.risk_free[first:].copy(),
            cost, float(borrowing_spread), fee, short_cost, days_late,
            None if panel.days is None else panel.days.rows(first, len(panel)),
        )  # fmt: skip
        if days_late:
            market._require_time_to_trade()
        return market

    def for_benchmark(self) -> Market:
        """The fee is the manager's, so what the manager is measured against does not pay it."""
        return replace(self, fee=0.0) if self.fee else self

    def _require_time_to_trade(self) -> None:
        assert self.days is not None
        counts = np.diff(self.days.stops)
        if len(counts) and counts.min() < self.days_late:
            raise SettingsError(
                f"days_late={self.days_late} would put a trade after the next decision: "
                f"{self.calendar.period(int(counts.argmin()) + 1)} has {counts.min()} trading days."
            )
