"""Learners with Epstein-Zin utility and a unit elasticity of substitution, who hold all wealth."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from backtest.extending import Floats, takes_presets
from signals.economies.learning import Learning, LearningSolution
from signals.economies.parameters import choice, parameter
from signals.economies.solution import Paths


@takes_presets
@dataclass(frozen=True, kw_only=True, repr=False)
class EpsteinZin(Learning):
    discount: float = parameter(0.9967, above=0, below=1)
    risk_aversion: float = parameter(4.0, above=0)


@takes_presets
@dataclass(frozen=True, kw_only=True, repr=False)
class AnticipatedUtility(EpsteinZin):
    """Investors keep learning, yet price assets as if today's belief were certain for ever.

    They have Epstein-Zin utility, with a quarterly ``discount`` factor and ``risk_aversion``. With
    ``fading`` they forget at a constant rate. ``growth`` and ``volatility`` describe quarterly
    growth, ``gain`` is the quarterly weight on a surprise, and ``period`` the months between
    trades.

    >>> from signals.economies import AnticipatedUtility
    >>> premia = AnticipatedUtility().premia([0.001, 0.002])  # two beliefs about growth
    >>> print(premia.objective.round(4))
    [ 0.0007 -0.0003]
    """

    gain: float = parameter(0.025, above=0, at_most=1)
    fading: bool = choice(False, True)

    def _solve(self, months: int) -> WealthSolution:
        return AnticipatedSolution(self, bool(self.fading))


@takes_presets
@dataclass(frozen=True, kw_only=True, repr=False)
class PricedUncertainty(EpsteinZin):
    """Investors forget nothing, and fear the revisions that their beliefs have yet to undergo.

    They have Epstein-Zin utility, with a quarterly ``discount`` factor and ``risk_aversion``.
    ``growth`` and ``volatility`` describe quarterly growth, ``gain`` is the quarterly weight on a
    surprise, and ``period`` the months between trades.

    >>> from signals.economies import PricedUncertainty
    >>> premia = PricedUncertainty().premia([0.001, 0.002])  # two beliefs about growth
    >>> print(premia.objective.round(4))
    [0.0021 0.0011]
    """

    gain: float = parameter(0.025, above=0, at_most=1)

    def _solve(self, months: int) -> WealthSolution:
        return WealthSolution(self, fading=False)


class WealthSolution(LearningSolution):
    """The market is the claim to consumption, whose price is a constant multiple of it."""

    def __init__(self, economy: EpsteinZin, fading: bool) -> None:
        super().__init__(economy, fading)
        self.discount, self.risk_aversion = economy.discount**self.quarters, economy.risk_aversion
        self.duration = self.discount / (1 - self.discount)

    def _utility_exposure(self, gain: Floats) -> Floats:
        """A growth surprise moves lifetime utility directly, and through the belief."""
        return np.asarray(1 + self.duration * self.doubt(self.next_gain(gain)))

    def _utility_variance(self, gain: Floats) -> Floats:
        return np.asarray(
            (self._utility_exposure(gain) * self.volatility) ** 2 * (1 + self.doubt(gain))
        )

    def log_utility(self, belief: float, gain: float) -> float:
        """Lifetime utility over consumption, summed until later periods no longer count."""
        later = np.arange(math.ceil(40 * (1 + self.duration)))
        gains = np.full(len(later), gain) if self.fading else gain / (1 + gain * later)
        risk = self.discount ** (later + 1) @ self._utility_variance(gains)
        return float(self.duration * belief + (1 - self.risk_aversion) * risk / 2)

    def price_of_risk(self, gain: Floats) -> Floats:
        aversion = 1 + (self.risk_aversion - 1) * self._utility_exposure(gain)
        return np.asarray(aversion * np.sqrt(1 + self.doubt(gain)))

    def bill_rate(self, belief: Floats, gain: Floats) -> Floats:
        caution = (self.price_of_risk(gain) * self.volatility) ** 2
        caution = caution - (1 - self.risk_aversion) ** 2 * self._utility_variance(gain)
        return belief - math.log(self.discount) - caution / 2

    def exposure(self, gain: Floats) -> Floats:
        return np.ones_like(gain)

    def run(self, start: Floats, shocks: Floats) -> Paths:
        growth, states = self._experience(start, shocks)
        before = states[:, :, :-1]
        return Paths(
            states=states,
            shocks=shocks,
            log_return=growth - math.log(self.discount),
            log_bill=self.bill_rate(before[0], self.gains(before)),
            log_price=np.full_like(growth, math.log(self.duration)),
            consumption_growth=growth,
            payout_growth=growth,
        )


class AnticipatedSolution(WealthSolution):
    def doubt(self, gain: Floats) -> Floats:
        return np.zeros_like(gain)
