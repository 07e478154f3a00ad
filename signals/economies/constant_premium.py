"""Campbell-Shiller prices set by learners who always demand the same premium."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from backtest.extending import Floats, takes_presets
from signals.economies.learning import Learning, LearningSolution
from signals.economies.numerics import linearisation
from signals.economies.parameters import choice, parameter
from signals.economies.solution import Paths


@takes_presets
@dataclass(frozen=True, kw_only=True, repr=False)
class ConstantPremium(Learning):
    """Investors expect a log excess return of ``premium``; prices move with believed growth.

    ``discount`` is Campbell and Shiller's rho. Dividends are the only thing consumed. With
    ``fading=False`` investors forget nothing, and the gain falls over the sample.

    ``bill_rate`` is the quarterly log bill rate. ``growth`` and ``volatility`` describe quarterly
    growth, ``gain`` is the quarterly weight on a surprise, and ``period`` the months between
    trades.

    >>> from signals.economies import ConstantPremium
    >>> premia = ConstantPremium().premia([0.001, 0.002])  # two beliefs about growth
    >>> print(premia.objective.round(4))
    [0.0101 0.0073]
    """

    volatility: float = parameter(0.06, above=0)
    premium: float = parameter(0.012)
    bill_rate: float = parameter(0.0025)
    discount: float = parameter(0.99, above=0, below=1)
    fading: bool = choice(True, False)

    def _solve(self, months: int) -> ConstantPremiumSolution:
        return ConstantPremiumSolution(self)


class ConstantPremiumSolution(LearningSolution):
    def __init__(self, economy: ConstantPremium) -> None:
        super().__init__(economy, bool(economy.fading))
        self.premium = economy.premium * self.quarters
        self.bill = economy.bill_rate * self.quarters
        self.discount = economy.discount**self.quarters
        self.constant = linearisation(math.log(self.discount / (1 - self.discount)))[0]

    def bill_rate(self, belief: Floats, gain: Floats) -> Floats:
        return np.full_like(belief, self.bill)

    def exposure(self, gain: Floats) -> Floats:
        return np.asarray(1 + self.discount * self.next_gain(gain) / (1 - self.discount))

    def price_of_risk(self, gain: Floats) -> Floats:
        """The price of risk in the lognormal discount factor that prices the bill and market."""
        risk = self.exposure(gain) * np.sqrt(1 + gain) * self.volatility
        return np.asarray((self.premium / risk + risk / 2) / self.volatility)

    def run(self, start: Floats, shocks: Floats) -> Paths:
        growth, states = self._experience(start, shocks)
        prices = (self.constant + states[0] - self.premium - self.bill) / (1 - self.discount)
        return Paths(
            states=states,
            shocks=shocks,
            log_return=self.constant + self.discount * prices[:, 1:] - prices[:, :-1] + growth,
            log_bill=np.full_like(growth, self.bill),
            log_price=prices[:, 1:],
            consumption_growth=growth,
            payout_growth=growth,
        )
