"""What a dataset's assets and its bill earn, by period and by day."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from backtest.arrays import Flags, Floats
from backtest.data.calendar import Calendar, month_named
from backtest.data.closures import flat_to_the_close, last_months
from backtest.data.column import Column, known_at
from backtest.data.days import Days
from backtest.data.values import Units, checked_returns, checked_risk_free
from backtest.errors import DataError


@dataclass(frozen=True, eq=False)
class Earned:
    """``last_months`` has the month of the last return of each asset that closes."""

    calendar: Calendar
    assets: tuple[str, ...]
    returns: Floats
    risk_free: Floats
    days: Days | None = None
    last_months: Mapping[str, int] = field(default_factory=dict)

    @classmethod
    def checked(
        cls,
        returns: pd.Series[float] | pd.DataFrame,
        risk_free: pd.Series[float] | float,
        units: Units | None,
    ) -> Earned:
        calendar, assets, values = checked_returns(returns, units)
        bill = checked_risk_free(risk_free, calendar, units)
        ended = last_months(calendar, assets, values)
        return cls(calendar, tuple(assets), values, bill, last_months=ended)

    @property
    def closed(self) -> dict[str, int]:
        """Those of ``last_months`` that have come by the last close."""
        end = self.calendar.first_end + self.calendar.months * (self.calendar.length - 1)
        return {asset: month for asset, month in self.last_months.items() if month <= end}

    @property
    def remarks(self) -> list[str]:
        ended = [f"{asset} after {month_named(month)}" for asset, month in self.closed.items()]
        listed = ", ".join(ended[:5]) + f" and {len(ended) - 5} more" * (len(ended) > 5)
        said = f"There are no returns for {listed}. Such an asset is sold at its last close."
        return [said] if ended else []

    def rows(self, start: int, stop: int) -> Earned:
        return replace(
            self,
            calendar=self.calendar.rows(start, stop),
            returns=self.returns[start:stop],
            risk_free=self.risk_free[start:stop],
            days=self.days and self.days.rows(start, stop),
        )

    def alone(self, asset: str) -> Earned:
        own = [self.assets.index(asset)]
        days = self.days and replace(self.days, returns=self.days.returns[:, own])
        return Earned(self.calendar, (asset,), self.returns[:, own], self.risk_free, days)

    def in_blocks(self, blocks: Calendar) -> Earned:
        def compounded(returns: Floats) -> Floats:
            return known_at(blocks, returns, self.calendar, 0, "compound")

        stops = (blocks.ends - self.calendar.first_end) // self.calendar.months + 1
        days, first = self.days, int(stops[0]) - blocks.months // self.calendar.months
        returns = flat_to_the_close(self.returns, stops)
        return replace(
            self,
            calendar=blocks,
            returns=np.column_stack([compounded(asset) for asset in returns.T]),
            risk_free=compounded(self.risk_free),
            days=days and days.regrouped(days.before(first), days.stops[stops - 1]),
        )

    def closing(self, days: Days, days_early: int) -> Earned:
        """From its own ``days``, without the first periods, which would begin before them."""
        edges = np.append(0, days.stops)
        dropped = int(np.searchsorted(edges, days_early))
        if dropped >= self.calendar.length:
            raise DataError(f"The data ({self.calendar}) are too short to close so early.")
        moved = edges[dropped:] - days_early
        early = days.regrouped(int(moved[0]), moved[1:])
        accrued = np.interp(moved, edges, np.append(0, np.log1p(self.risk_free).cumsum()))
        calendar, returns = self.calendar.rows(dropped, self.calendar.length), early.compounded()
        ended = last_months(calendar, self.assets, returns)
        return Earned(calendar, self.assets, returns, np.expm1(np.diff(accrued)), early, ended)

    def with_future(self, rows: int, alter: Callable[[Floats, Flags], Floats]) -> Earned:
        close = self.calendar.first_end + self.calendar.months * (rows - 1)

        def altered(values: Floats) -> Floats:
            return Column(values, self.calendar).with_future(close, alter).values

        returns = np.column_stack([altered(one) for one in self.returns.T])
        if days := self.days and self.days.with_future(rows, alter):
            returns[max(rows, 0) :] = days.compounded()[max(rows, 0) :]
        return replace(self, returns=returns, risk_free=altered(self.risk_free), days=days)
