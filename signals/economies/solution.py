"""A solved economy: the law that turns states and shocks into prices and returns."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np

from backtest.extending import Floats
from signals.economies.numerics import Quadrature


@dataclass(frozen=True, eq=False)
class Paths:
    """Histories in logs, one row each, one column for each of the economy's periods.

    ``states`` and ``shocks`` have a leading axis for the variable. ``states`` has one column more
    than the rest, because it begins with the starting state. ``log_price`` is the price over
    one period's payout, at the close.
    """

    states: Floats
    shocks: Floats
    log_return: Floats
    log_bill: Floats
    log_price: Floats
    consumption_growth: Floats
    payout_growth: Floats

    @classmethod
    def of_prices(
        cls,
        states: Floats,
        shocks: Floats,
        log_prices: Floats,
        log_bill: Floats | float,
        consumption_growth: Floats,
        payout_growth: Floats,
    ) -> Paths:
        """Paths with exact returns, from log price-payout ratios that include the opening one."""
        closing = log_prices[:, 1:]
        returns = np.log1p(np.exp(closing)) - log_prices[:, :-1] + payout_growth
        bill = np.full_like(returns, log_bill)
        return cls(states, shocks, returns, bill, closing, consumption_growth, payout_growth)


class Solution(ABC):
    months: int
    """The length of the economy's period."""
    burn_in: int
    """Periods after which the starting state is forgotten."""
    trailing_dividends: bool
    """Whether dp sums a year's dividends, or annualises the current one."""
    rules: tuple[Quadrature, ...]
    """For each shock, a quadrature rule that is accurate for returns."""
    axes: tuple[Floats, ...]
    """For each state variable, a grid that covers the values it takes."""

    @abstractmethod
    def start(self, random: np.random.Generator) -> Floats:
        """The state from which one history begins."""

    @abstractmethod
    def run(self, start: Floats, shocks: Floats) -> Paths:
        """Histories from ``start`` [variable, row] under standard normal [shock, row, period]."""

    @abstractmethod
    def log_discount_factor(self, paths: Paths) -> Floats:
        """The log of the stochastic discount factor realised in each period."""

    def observables(self, states: Floats, periods: int) -> dict[str, Floats]:
        """Further predictors, at the close of blocks of ``periods`` periods."""
        return {}

    def expectations(self, states: Floats, periods: int) -> dict[str, Floats]:
        """What a survey of the economy's investors would report at those closes."""
        return {}
