"""Long-run risk (Bansal and Yaron 2004). The states are expected growth and its variance."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from backtest.extending import Floats, require, takes_presets
from signals.economies.economy import Economy
from signals.economies.numerics import autoregress, hermite, linearisation
from signals.economies.parameters import parameter
from signals.economies.recalibration import Training
from signals.economies.solution import Paths, Solution

_LEAST_VARIANCE = 1e-12


@takes_presets
@dataclass(frozen=True, kw_only=True, repr=False)
class LongRunRisk(Economy):
    """Epstein-Zin investors facing a persistent trend in growth and changing volatility.

    The model is Bansal and Yaron's (2004), and its parameters are monthly. ``trend_volatility`` and
    ``dividend_volatility`` are multiples of consumption's ``volatility``; ``leverage`` is the
    dividend's exposure to the trend, and ``substitution`` the elasticity of intertemporal
    substitution. The solution is log-linear.

    ``growth`` and ``dividend_growth`` are means. ``persistence`` is the trend's, and
    ``variance_persistence`` and ``variance_volatility`` describe the variance. ``discount`` and
    ``risk_aversion`` are the investors'.

    >>> from signals.economies import LongRunRisk
    >>> data = LongRunRisk(risk_aversion=7.5).simulate(years=50, seed=1)
    >>> print(len(data.returns), data.returns.index[0])
    600 2101-01
    """

    discount: float = parameter(0.998, above=0, search=(0.99, 1.002))
    risk_aversion: float = parameter(10.0, above=0, search=(1.5, 20.0))
    substitution: float = parameter(1.5, above=0)
    growth: float = parameter(0.0015)
    volatility: float = parameter(0.0078, above=0)
    persistence: float = parameter(0.979, at_least=0, below=1, search=(0.9, 0.995))
    trend_volatility: float = parameter(0.044, at_least=0)
    variance_persistence: float = parameter(0.987, at_least=0, below=1)
    variance_volatility: float = parameter(0.0000023, at_least=0)
    dividend_growth: float = parameter(0.0015)
    dividend_volatility: float = parameter(4.5, above=0)
    leverage: float = parameter(3.0, search=(1.0, 6.0))
    calibrated_through: str | None = "1998-12"

    def __post_init__(self) -> None:
        super().__post_init__()
        require(self.substitution != 1, "LongRunRisk's solution needs substitution other than 1.")

    @classmethod
    def alternative(cls) -> Self:
        """The authors' second calibration: risk aversion of 7.5."""
        return cls(risk_aversion=7.5)

    def _solve(self, months: int) -> LongRunRiskSolution:
        return LongRunRiskSolution(self)

    def _measured(self, training: Training) -> dict[str, float]:
        """Monthly volatilities at which a year's growth varies as much as in the sample."""
        apart = np.abs(np.subtract.outer(np.arange(12), np.arange(12)))
        trend = self.trend_volatility**2 / (1 - self.persistence**2)
        trend *= (self.persistence**apart).sum()
        volatility = training.sd("consumption_growth") / math.sqrt(12 + trend)
        own = (training.sd("payout_growth") / volatility) ** 2 - self.leverage**2 * trend
        return {
            "growth": training.mean("consumption_growth") / 12,
            "volatility": volatility,
            "variance_volatility": self.variance_volatility * (volatility / self.volatility) ** 2,
            "dividend_growth": training.mean("payout_growth") / 12,
            "dividend_volatility": math.sqrt(max(own / 12, 0.01)),
        }


class Claim(NamedTuple):
    """A log price-payout ratio linear in the states, and the linearisation of its return."""

    level: float
    on_trend: float
    on_variance: float
    constant: float
    slope: float

    def log_price(self, states: Floats) -> Floats:
        return np.asarray(self.level + self.on_trend * states[0] + self.on_variance * states[1])

    def log_return(self, log_prices: Floats, growth: Floats) -> Floats:
        return self.constant + self.slope * log_prices[:, 1:] - log_prices[:, :-1] + growth


class LongRunRiskSolution(Solution):
    months, burn_in, trailing_dividends = 1, 1_200, True

    def __init__(self, economy: LongRunRisk) -> None:
        self.economy = e = economy
        self.theta = theta = (1 - e.risk_aversion) / (1 - 1 / e.substitution)
        self.variance_drift = (1 - e.variance_persistence) * e.volatility**2
        self.wealth = wealth = self._consistent(self._wealth_claim, "consumption")
        # The log discount factor's constant, its loading on variance, and two prices of risk.
        drift = wealth.constant + (wealth.slope - 1) * wealth.level
        drift += wealth.slope * wealth.on_variance * self.variance_drift
        self.level = theta * math.log(e.discount) - e.risk_aversion * e.growth + (theta - 1) * drift
        self.on_variance = (
            (1 - theta) * wealth.on_variance * (1 - wealth.slope * e.variance_persistence)
        )
        self.trend_risk = (1 - theta) * wealth.slope * wealth.on_trend * e.trend_volatility
        self.variance_risk = (1 - theta) * wealth.slope * wealth.on_variance
        self.market = self._consistent(self._dividend_claim, "dividend")

        # Shocks to the trend, variance, dividends and consumption. The last moves no return.
        self.rules = (hermite(5), hermite(5), hermite(5), hermite(1))
        trend = e.trend_volatility * e.volatility / math.sqrt(1 - e.persistence**2)
        variance = e.variance_volatility / math.sqrt(1 - e.variance_persistence**2)
        self.axes = (
            np.linspace(-1, 1, 25) * (6 * trend + 1e-6),
            np.linspace(_LEAST_VARIANCE, e.volatility**2 + 6 * variance, 25),
        )

    def _consistent(self, claim_at: Callable[[float], Claim], payout: str) -> Claim:
        """The claim whose mean log price is the point around which it was linearised."""
        from scipy.optimize import brentq

        def gap(mean: float) -> float:
            claim = claim_at(mean)
            return claim.level + claim.on_variance * self.economy.volatility**2 - mean

        for low in range(-2, 14):
            if gap(low) > 0 >= gap(low + 1):
                return claim_at(brentq(gap, low, low + 1, xtol=1e-14))
        raise self.economy._failure(
            f"has no equilibrium: the {payout} claim has no finite, positive price. Check "
            "discount and the growth rates, which are monthly"
        )

    def _wealth_claim(self, mean: float) -> Claim:
        e, (constant, slope) = self.economy, linearisation(mean)
        tilt = 1 - 1 / e.substitution
        on_trend = tilt / (1 - slope * e.persistence)
        risk = tilt**2 + (slope * on_trend * e.trend_volatility) ** 2
        on_variance = self.theta * risk / (2 * (1 - slope * e.variance_persistence))
        level = math.log(e.discount) + tilt * e.growth + constant
        level += slope * on_variance * self.variance_drift
        level += self.theta * (slope * on_variance * e.variance_volatility) ** 2 / 2
        return Claim(level / (1 - slope), on_trend, on_variance, constant, slope)

    def _dividend_claim(self, mean: float) -> Claim:
        e, (constant, slope) = self.economy, linearisation(mean)
        on_trend = (e.leverage - 1 / e.substitution) / (1 - slope * e.persistence)
        risk = (slope * on_trend * e.trend_volatility - self.trend_risk) ** 2
        risk += e.risk_aversion**2 + e.dividend_volatility**2
        on_variance = (self.on_variance + risk / 2) / (1 - slope * e.variance_persistence)
        level = self.level + constant + e.dividend_growth
        level += slope * on_variance * self.variance_drift
        level += ((slope * on_variance - self.variance_risk) * e.variance_volatility) ** 2 / 2
        return Claim(level / (1 - slope), on_trend, on_variance, constant, slope)

    def start(self, random: np.random.Generator) -> Floats:
        return np.array([0.0, self.economy.volatility**2])

    def run(self, start: Floats, shocks: Floats) -> Paths:
        e = self.economy
        news = self.variance_drift + e.variance_volatility * shocks[1]
        variance = autoregress(start[1], e.variance_persistence, news, _LEAST_VARIANCE)
        volatility = np.sqrt(variance[:, :-1])
        news = e.trend_volatility * volatility * shocks[0]
        trend = autoregress(start[0], e.persistence, news, -math.inf)
        states = np.array([trend, variance])
        prices = self.market.log_price(states)
        payout = e.dividend_growth + e.leverage * trend[:, :-1]
        payout += e.dividend_volatility * volatility * shocks[2]
        bill = trend[:, :-1] / e.substitution
        bill -= self.level + (self.variance_risk * e.variance_volatility) ** 2 / 2
        caution = self.on_variance + (e.risk_aversion**2 + self.trend_risk**2) / 2
        return Paths(
            states=states,
            shocks=shocks,
            log_return=self.market.log_return(prices, payout),
            log_bill=bill - caution * variance[:, :-1],
            log_price=prices[:, 1:],
            consumption_growth=e.growth + trend[:, :-1] + volatility * shocks[3],
            payout_growth=payout,
        )

    def log_discount_factor(self, paths: Paths) -> Floats:
        e, growth = self.economy, paths.consumption_growth
        wealth_return = self.wealth.log_return(self.wealth.log_price(paths.states), growth)
        impatience = math.log(e.discount) - growth / e.substitution
        return self.theta * impatience + (self.theta - 1) * wealth_return
