"""The ledger of one set of weights."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from backtest.arrays import Floats
from backtest.data.calendar import Calendar
from backtest.errors import DataError
from backtest.ledger.late import settle_late
from backtest.ledger.market import Market
from backtest.ledger.prompt import drift, settle, settle_each


@dataclass(frozen=True, eq=False)
class Ledger:
    """One row per period earned. After ruin nothing is held, and returns and turnover are NaN.

    ``weights`` are those decided. ``gross`` is after yearly charges, but before trading costs.
    The rest is set only where trades fall inside periods: what each asset added to the excess
    return (``earned``), the value in each just after the trade (``placed``, of 1 at the period's
    open), and the weights at the close (``held``). ``by_day`` is each day's net return, where that
    does not follow from the weights.
    """

    weights: Floats
    gross: Floats
    turnover: Floats
    net: Floats
    earned: Floats | None = None
    placed: Floats | None = None
    held: Floats | None = None
    by_day: Floats | None = None

    @classmethod
    def of(cls, weights: Floats, market: Market) -> Ledger:
        periods, per_year = market.calendar.length, market.calendar.periods_per_year
        chosen = np.array(weights[:periods], order="C")
        found = np.empty((3, 1, periods))
        gross, turnover, net = found[0, 0], found[1, 0], found[2, 0]
        spread, short_cost = market.borrowing_spread / per_year, market.short_cost / per_year
        if market.days_late:
            assert market.days is not None
            earned, placed, held = np.zeros((3, *chosen.shape))
            ledger = cls(chosen, gross, turnover, net, earned, placed, held)
            settled = settle_late(
                chosen, market.returns, market.risk_free, market.days.returns, market.days.stops,
                market.days_late, market.cost, spread, short_cost, market.fee / per_year,
                gross, turnover, net, earned, placed, held,
            )  # fmt: skip
        elif len(market.assets) == 1:
            ledger, placed = cls(chosen, gross, turnover, net), chosen
            terms = np.array((market.cost[0], spread, short_cost, market.fee / per_year))
            settled = settle_each(
                chosen.reshape(1, -1), market.returns.reshape(1, -1), market.risk_free,
                terms.reshape(4, 1), found,
            )  # fmt: skip
        else:
            ledger, placed = cls(chosen, gross, turnover, net), chosen
            settled = settle(
                chosen, market.returns, market.risk_free, market.cost, spread, short_cost,
                market.fee / per_year, gross, turnover, net,
            )  # fmt: skip
        if math.isnan(gross[settled - 1]):
            row = settled - 1
            raise no_return_error(
                placed[row], market.returns[row], market.assets, market.calendar, row
            )
        chosen[settled:] = 0.0
        return ledger

    @classmethod
    def of_returns(cls, net: Floats, by_day: Floats | None, market: Market) -> Ledger:
        """A series of returns, whose weights are unknown and which pays nothing."""
        weights = np.full(market.returns.shape, np.nan)
        return cls(weights, net, np.zeros(len(net)), net, by_day=by_day)

    @property
    def has_weights(self) -> bool:
        return not math.isnan(self.weights.flat[0])

    def last_held(self, market: Market) -> Floats:
        """The weights at the last close, after drift."""
        if self.held is not None:
            return np.array(self.held[-1])
        held = np.empty(len(market.assets))
        drift(self.weights, market.returns, market.risk_free, len(self.net) - 1, held)
        return held


def no_return_error(
    weights: Floats, returns: Floats, assets: tuple[str, ...], calendar: Calendar, row: int
) -> DataError:
    asset = assets[int(np.argmax((weights != 0) & np.isnan(returns)))]
    return DataError(f"{asset!r} is held in {calendar.period(row)}, when it has no return.")
