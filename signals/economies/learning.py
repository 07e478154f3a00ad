"""What the economies in which investors learn about mean growth have in common."""

from __future__ import annotations

import math
from abc import abstractmethod
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from backtest.extending import Floats, kernel, require, require_choice, require_count, takes_presets
from signals.beliefs import convert_gain, learn
from signals.economies.economy import Economy
from signals.economies.numerics import hermite
from signals.economies.outlook import outlook
from signals.economies.parameters import parameter
from signals.economies.solution import Paths, Solution

LONG_TERM_YEARS = 5
PERIODS = (1, 3, 6, 12)


@takes_presets
@dataclass(frozen=True, kw_only=True, repr=False)
class Learning(Economy):
    """Growth is i.i.d. normal, and investors know its volatility but not its mean.

    Parameters are quarterly, whatever the ``period`` (in months) at which investors update and
    trade. With fading memory ``gain`` is constant; otherwise it is the gain at the start of the
    sample, when investors have seen ``1 / gain`` quarters. The defaults are illustrative.
    """

    growth: float = parameter(0.0045)
    volatility: float = parameter(0.0135, above=0)
    gain: float = parameter(0.018, above=0, at_most=1)
    period: int = 1
    calibrated_through: str | None = "2019-12"

    def __post_init__(self) -> None:
        super().__post_init__()
        require_count("period", self.period)
        require_choice("period", self.period, PERIODS)

    def _period(self, months: int) -> int:
        return self.period

    def premia(self, belief: ArrayLike, *, gain: ArrayLike | None = None) -> Premia:
        """Prices for one ``period``, given the believed mean growth and its gain per period."""
        return self.learning().premia(belief, gain)

    def learning(self) -> LearningSolution:
        """The solution at the economy's own ``period``."""
        solution = self.solve(self.period)
        assert isinstance(solution, LearningSolution)
        return solution


class Premia(NamedTuple):
    """Per period and in logs. A premium is ln E[R] less ``bill_rate``.

    ``exposure`` is the return's response to a growth surprise, and so also minus the slope of the
    objective premium on the belief.
    """

    bill_rate: Floats
    subjective: Floats
    objective: Floats
    exposure: Floats


class LearningSolution(Solution):
    """The first state is the belief. With full memory the second is its gain."""

    burn_in, trailing_dividends = 0, False
    leverage = 1.0
    """The response of payout growth to the growth that investors learn about."""

    def __init__(self, economy: Learning, fading: bool) -> None:
        self.months, self.fading = economy.period, fading
        self.quarters = economy.period / 3
        self.growth = economy.growth * self.quarters
        self.volatility = economy.volatility * math.sqrt(self.quarters)
        if fading:
            self.gain = convert_gain(economy.gain, from_months=3, to_months=self.months)
            self.belief_spread = self.volatility * math.sqrt(self.gain / (2 - self.gain))
        else:
            self.gain = economy.gain * self.quarters
            self.belief_spread = self.volatility * math.sqrt(self.gain)
        self.rules = (hermite(9),)
        self.axes = (self.growth + self.belief_spread * np.linspace(-6, 6, 61),)
        if not fading:
            self.axes += (self.gain * np.linspace(0, 1, 121) ** 2,)

    @abstractmethod
    def bill_rate(self, belief: Floats, gain: Floats) -> Floats: ...

    @abstractmethod
    def price_of_risk(self, gain: Floats) -> Floats:
        """The log discount factor falls by this times volatility times the perceived shock."""

    @abstractmethod
    def exposure(self, gain: Floats) -> Floats:
        """The market return's response to a growth surprise."""

    def doubt(self, gain: Floats) -> Floats:
        """The variance that investors attach to mean growth, over the variance of growth."""
        return gain

    def next_gain(self, gain: Floats) -> Floats:
        return gain if self.fading else gain / (1 + gain)

    def gains(self, states: Floats) -> Floats:
        return np.broadcast_to(self.gain, states[0].shape) if self.fading else states[1]

    def premia(self, belief: ArrayLike, gain: ArrayLike | None = None) -> Premia:
        require(gain is None or not self.fading, "With fading memory the gain is the economy's.")
        beliefs, gains = np.broadcast_arrays(
            np.asarray(belief, float), np.asarray(self.gain if gain is None else gain, float)
        )
        require(
            gain is None or ((gains > 0) & (gains <= 1)).all(),
            f"gain must lie in (0, 1], not {gain!r}.",
        )
        return self._premia(beliefs, gains, self.exposure(gains))

    def _premia(self, belief: Floats, gain: Floats, exposure: Floats) -> Premia:
        """The premia of a lognormal return whose only priced risk is growth."""
        doubt, variance = self.doubt(gain), self.volatility**2
        subjective = exposure * self.price_of_risk(gain) * np.sqrt(1 + doubt) * variance
        error = exposure * (self.growth - belief) - exposure**2 * doubt * variance / 2
        return Premia(self.bill_rate(belief, gain), subjective, subjective + error, exposure)

    def start(self, random: np.random.Generator) -> Floats:
        belief = random.normal(self.growth, self.belief_spread)
        return np.array([belief] if self.fading else [belief, self.gain])

    def _experience(self, start: Floats, shocks: Floats) -> tuple[Floats, Floats]:
        """Growth, and the states of learning that it leads to."""
        growth = self.growth + self.volatility * shocks[0]
        states = _learn_rows(growth, start[0].copy(), self.gains(start).copy(), self.fading)
        return growth, states[: 1 if self.fading else 2]

    def log_discount_factor(self, paths: Paths) -> Floats:
        before = paths.states[:, :, :-1]
        belief, gain = before[0], self.gains(before)
        shock = (paths.consumption_growth - belief) / np.sqrt(1 + self.doubt(gain))
        price = self.price_of_risk(gain)
        return np.asarray(-paths.log_bill - (price * self.volatility) ** 2 / 2 - price * shock)

    def perceived(self, states: Floats, draws: Floats) -> Floats:
        """Standard normal draws, turned into the shocks that investors think possible."""
        spread = np.sqrt(1 + self.doubt(self.gains(states)))
        growth_shock = (states[0] - self.growth) / self.volatility + spread * draws[0]
        return np.array([growth_shock, *draws[1:]])

    def expected_payout_growth(self, states: Floats, periods: int) -> Floats:
        """The total that investors expect over the next ``periods`` periods."""
        return np.asarray(periods * states[0])

    def observables(self, states: Floats, periods: int) -> dict[str, Floats]:
        return {"belief": periods * states[0]}

    def expectations(self, states: Floats, periods: int) -> dict[str, Floats]:
        long_term = self.expected_payout_growth(states, LONG_TERM_YEARS * 12 // self.months)
        return {
            "subjective_excess": outlook(self, states, periods, self.perceived)[0],
            "long_term_growth": long_term / LONG_TERM_YEARS,
        }


@kernel
def _learn_rows(growth: Floats, beliefs: Floats, gains: Floats, fading: bool) -> Floats:
    states = np.empty((2, len(growth), growth.shape[1] + 1))
    for i in range(len(growth)):
        states[0, i, 0], states[1, i, 0] = beliefs[i], gains[i]
        learn(growth[i], beliefs[i], gains[i], fading, states[0, i, 1:], states[1, i, 1:])
    return states
