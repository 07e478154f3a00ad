"""A ledger followed from day to day."""

from __future__ import annotations

import math
from functools import cached_property

import numpy as np

from backtest.arrays import Flags, Floats, Ints, lean_kernel
from backtest.ledger.book import Ledger
from backtest.ledger.market import Market


class Daily:
    """Arrays have a row for each of the market's days."""

    def __init__(self, ledger: Ledger, market: Market) -> None:
        assert market.days is not None
        self._ledger, self._market, self._days = ledger, market, market.days
        self._starts = self._days.starts
        self._counts = self._days.stops - self._starts

    @classmethod
    def of(cls, ledger: Ledger, market: Market) -> Daily | None:
        """None if there are no days, or if the ledger is a series of returns that has none."""
        known = market.days is not None and (ledger.has_weights or ledger.by_day is not None)
        return cls(ledger, market) if known else None

    @property
    def holdings(self) -> Floats:
        """The weights going into each day."""
        return self._followed[1]

    @property
    def turnover(self) -> Floats:
        return self._on_trade_days(self._ledger.turnover, 0.0)

    @property
    def left_by_trades(self) -> Floats:
        """The share of wealth that the cost of each day's trade leaves."""
        with np.errstate(all="ignore"):
            return self._on_trade_days((1 + self._ledger.net) / (1 + self._ledger.gross), 1.0)

    @property
    def left_by_charges(self) -> Floats:
        """The share that yearly charges leave. A period's compound evenly over its days."""
        left, before = 1 + self._ledger.gross, self._followed[0][self._days.stops - 1]
        ratio = np.divide(left, before, out=np.ones(len(left)), where=(left > 0) & (before > 0))
        return np.repeat(ratio ** (1 / self._counts), self._counts)

    def wealth(self, rows: slice | Flags = slice(None)) -> Floats:
        """The growth of 1 over the days of these periods. It stays at zero after ruin."""
        chosen, net = np.zeros(len(self._counts), bool), self._ledger.net
        chosen[rows] = True
        found = np.empty(self._counts[rows].sum())
        _chain(self._within(), net, self._days.stops, chosen, found)
        return found

    def _within(self) -> Floats:
        """The value of 1 held from the open of each day's period."""
        ledger, stops = self._ledger, self._days.stops
        if ledger.by_day is not None:
            within = 1 + ledger.by_day
            compound_within(within, stops)
        else:
            within = self.left_by_charges * self.left_by_trades
            compound_within(within, stops)
            within *= self._followed[0]
        return within

    def _on_trade_days(self, values: Floats, otherwise: float) -> Floats:
        late, found = self._market.days_late, np.full(len(self._days.dates), otherwise)
        waits = np.minimum(late, self._counts) if late else self._counts
        found[self._starts + waits - 1] = np.where(np.isfinite(values), values, otherwise)
        return found

    @cached_property
    def _followed(self) -> tuple[Floats, Floats]:
        ledger, days = self._ledger, self._days
        opening = placed = np.ascontiguousarray(ledger.weights)
        if ledger.held is not None and ledger.placed is not None:
            opening, placed = np.vstack([opening[:1], ledger.held[:-1]]), ledger.placed
        values, holdings = np.empty(len(days.dates)), np.empty(days.returns.shape)
        _follow(
            opening, placed, days.returns, days.stops, self._market.risk_free,
            self._market.days_late, np.empty(opening.shape[1]), values, holdings,
        )  # fmt: skip
        return values, holdings


@lean_kernel
def compound_within(growth: Floats, stops: Ints) -> None:
    """Turn each day's growth into that since its period opened."""
    for row in range(len(stops)):
        for day in range((stops[row - 1] if row else 0) + 1, stops[row]):
            growth[day] *= growth[day - 1]


@lean_kernel
def _chain(within: Floats, net: Floats, stops: Ints, chosen: Flags, wealth: Floats) -> None:
    """Fill ``wealth``, opening each of the ``chosen`` periods with what the last one left."""
    opening, filled = 1.0, 0
    for row in range(len(stops)):
        if chosen[row]:
            for day in range(stops[row - 1] if row else 0, stops[row]):
                wealth[filled] = opening * within[day] if within[day] > 0.0 else 0.0
                filled += 1
            if net[row] > -1.0:
                opening *= 1.0 + net[row]
            else:
                opening = wealth[filled - 1] = 0.0


@lean_kernel
def _follow(
    opening: Floats,
    placed: Floats,
    returns: Floats,
    stops: Ints,
    risk_free: Floats,
    days_late: int,
    money: Floats,
    values: Floats,
    holdings: Floats,
) -> None:
    """Fill the last two arrays. ``values`` start each period from 1, and bear no charges."""
    for row in range(len(stops)):
        first = stops[row - 1] if row else 0
        bill = (1.0 + risk_free[row]) ** (1.0 / (stops[row] - first))
        cash = value = 1.0
        for day in range(first, stops[row]):
            if day == first or day == first + days_late:
                source = opening if day == first else placed
                cash = value
                for asset in range(len(money)):
                    money[asset] = source[row, asset]
                    cash -= money[asset]
            cash *= bill
            before, value = value, cash
            for asset in range(len(money)):
                holdings[day, asset] = money[asset] / before
                if not math.isnan(returns[day, asset]):
                    money[asset] *= 1.0 + returns[day, asset]
                value += money[asset]
            values[day] = value
