"""Habit formation (Campbell and Cochrane 1999). The state is the log surplus consumption ratio."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from backtest.extending import Floats, Ints, kernel, takes_presets
from signals.economies.economy import Economy
from signals.economies.numerics import correlated, hermite, interpolate, locate, with_normal_density
from signals.economies.parameters import choice, parameter
from signals.economies.recalibration import Training
from signals.economies.solution import Paths, Solution

_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(40)
_CONSUMPTION_SHOCK = with_normal_density(8 * _NODES, _WEIGHTS)
_MOST_SWEEPS, _MOST_STRIPS = 100_000, 20_000
_RUNAWAY = 25.0  # a log price ratio that no finite solution passes through


@takes_presets
@dataclass(frozen=True, kw_only=True, repr=False)
class Habit(Economy):
    """Habit formation, solved on the 17-point grid that gives the published figures.

    The model is Campbell and Cochrane's (1999). Those figures owe much to the grid's error;
    ``ConvergedHabit`` solves the same model accurately. Parameters are annual and the model runs
    monthly. ``claim`` is "consumption", or "dividends" for a payout with its own
    ``dividend_volatility`` and ``correlation`` with consumption.

    ``growth`` and ``volatility`` are those of consumption, ``bill_rate`` is the constant real rate,
    ``persistence`` that of surplus consumption, and ``curvature`` that of utility.

    >>> from signals.economies import Habit
    >>> prior = Habit().prior("dp", months=12)
    >>> print(f"{prior.coefficients[1]:.2f}")  # the slope of a year's log excess return on dp
    0.19
    """

    growth: float = parameter(0.0189)
    volatility: float = parameter(0.015, above=0)
    bill_rate: float = parameter(0.0094)
    persistence: float = parameter(0.87, above=0, below=1, search=(0.5, 0.97))
    curvature: float = parameter(2.0, above=0, search=(0.5, 10.0))
    claim: str = choice("consumption", "dividends")
    dividend_volatility: float = parameter(0.112, above=0)
    correlation: float = parameter(0.2, at_least=-1, at_most=1)
    calibrated_through: str | None = "1995-12"

    @classmethod
    def alternative(cls) -> Self:
        """The authors' second specification: the dividend claim."""
        return cls(claim="dividends")

    def _solve(self, months: int) -> HabitSolution:
        return HabitSolution(self)

    def _measured(self, training: Training) -> dict[str, float]:
        measured = {
            "growth": training.mean("consumption_growth"),
            "volatility": training.sd("consumption_growth"),
            "bill_rate": training.mean("real_bill_rate"),
        }
        if self.claim == "dividends":
            measured["dividend_volatility"] = training.sd("payout_growth")
            measured["correlation"] = training.correlation()
        return measured

    def _prices(self, model: HabitSolution) -> tuple[Floats, Floats]:
        """A grid of states, and on it the fixed point of the Euler equation."""
        top = model.highest
        grid = np.sort(top + np.append(np.log(np.arange(1, 14) / 13), -0.01 * np.arange(1, 5)))
        valuation = model.valuation(grid)
        prices = np.zeros(len(grid))
        for _ in range(_MOST_SWEEPS):
            prices, before = _discounted(prices, 1.0, *valuation), prices
            if np.abs(prices - before).max() < 1e-10:
                return grid, prices
            self._require_finite(prices)
        raise self._failure(f"did not converge in {_MOST_SWEEPS:,} sweeps: prices may be infinite")

    def _require_finite(self, log_prices: Floats) -> None:
        if not log_prices.max() < _RUNAWAY:
            raise self._failure(
                "has no equilibrium: payouts grow faster than they are discounted, so prices are "
                "infinite. Lower growth or raise bill_rate"
            )


@takes_presets
@dataclass(frozen=True, kw_only=True, repr=False)
class ConvergedHabit(Habit):
    """Habit formation, solved accurately as a sum of dividend strips on 2,000 states.

    ``growth``, ``volatility``, ``bill_rate``, ``persistence``, ``curvature``, ``claim``,
    ``dividend_volatility`` and ``correlation`` are those of ``Habit``.

    >>> from signals.economies import ConvergedHabit
    >>> print(f"{ConvergedHabit().moments()['mean_excess']:.1%}")
    3.9%
    """

    def _prices(self, model: HabitSolution) -> tuple[Floats, Floats]:
        # Prices depend on states far below any that a simulation visits.
        grid = model.states_down_to(-300.0, 2_000)
        valuation = model.valuation(grid)
        strip, total = np.zeros(len(grid)), np.zeros(len(grid))
        for _ in range(_MOST_STRIPS):
            strip = _discounted(strip, 0.0, *valuation)
            self._require_finite(strip)
            term = np.exp(strip)
            total += term
            if (term < 1e-8 * total).all():
                return grid, np.log(total)
        raise self._failure(f"did not converge in {_MOST_STRIPS:,} strips: prices may be infinite")


class HabitSolution(Solution):
    months, burn_in, trailing_dividends = 1, 1_200, True

    def __init__(self, economy: Habit) -> None:
        self.curvature = economy.curvature
        self.growth, self.bill_rate = economy.growth / 12, economy.bill_rate / 12
        self.volatility = economy.volatility / math.sqrt(12)
        self.persistence = economy.persistence ** (1 / 12)
        own_risk = economy.claim == "dividends"
        self.correlation = economy.correlation if own_risk else 1.0
        self.payout_volatility = (
            economy.dividend_volatility if own_risk else economy.volatility
        ) / math.sqrt(12)
        surplus = self.volatility * math.sqrt(self.curvature / (1 - self.persistence))
        if surplus >= 1:
            raise economy._failure(
                "has no equilibrium: habit would be negative. Lower volatility, curvature or "
                "persistence"
            )
        self.steady = math.log(surplus)
        self.highest = self.steady + (1 - surplus**2) / 2
        self.log_patience = (
            self.curvature * (self.growth - (1 - self.persistence) / 2) - self.bill_rate
        )
        self.rules = (_CONSUMPTION_SHOCK, hermite(5))[: 1 + own_risk]
        above = self.highest + np.linspace(0.005, 0.1, 20)
        self.axes = (np.append(self.states_down_to(self.steady - 25, 800), above),)
        self.grid, self.log_prices = economy._prices(self)

    def states_down_to(self, lowest: float, count: int) -> Floats:
        """States spaced evenly in their sensitivity to a shock."""
        first, last = (math.sqrt(1 - 2 * (end - self.steady)) for end in (lowest, self.highest))
        return np.asarray(self.steady + (1 - np.linspace(first, last, count) ** 2) / 2)

    def valuation(self, grid: Floats) -> tuple[Ints, Floats, Floats]:
        """For each state and shock: where the state moves, and the value of the payout there."""
        nodes, weights = _CONSUMPTION_SHOCK
        shocks = np.tile(nodes, len(grid))[:, None]
        states = self._surplus(np.repeat(grid, len(nodes)), shocks)
        # The payout's own shock is not priced, and integrates out.
        payout = self.growth + self.correlation * self.payout_volatility * shocks
        payout += (1 - self.correlation**2) * self.payout_volatility**2 / 2
        values = np.exp(self._log_discount(states, shocks) + payout).reshape(len(grid), -1)
        return (*locate(grid, states[:, 1].reshape(values.shape)), values * weights)

    def start(self, random: np.random.Generator) -> Floats:
        return np.array([self.steady])

    def run(self, start: Floats, shocks: Floats) -> Paths:
        states = self._surplus(start[0], shocks[0])
        prices = interpolate(self.grid, self.log_prices, states)
        payout_shock = correlated(shocks[0], shocks[-1], self.correlation)
        payout = self.growth + self.payout_volatility * payout_shock
        growth = self.growth + self.volatility * shocks[0]
        return Paths.of_prices(states[None], shocks, prices, self.bill_rate, growth, payout)

    def log_discount_factor(self, paths: Paths) -> Floats:
        return self._log_discount(paths.states[0], paths.shocks[0])

    def _log_discount(self, states: Floats, shocks: Floats) -> Floats:
        surplus_growth = np.diff(states) + self.growth + self.volatility * shocks
        return np.asarray(self.log_patience - self.curvature * surplus_growth)

    def _surplus(self, start: Floats, shocks: Floats) -> Floats:
        surprises = self.volatility * shocks
        return _surplus(start, surprises, self.steady, self.highest, self.persistence)


@kernel
def _surplus(
    start: Floats, surprises: Floats, steady: float, highest: float, persistence: float
) -> Floats:
    samples, periods = surprises.shape
    states = np.empty((samples, periods + 1))
    scale = math.exp(-steady)
    for i in range(samples):
        states[i, 0] = state = start[i]
        for t in range(periods):
            gap = state - steady
            sensitivity = scale * math.sqrt(1 - 2 * gap) - 1 if state < highest else 0.0
            states[i, t + 1] = state = steady + persistence * gap + sensitivity * surprises[i, t]
    return states


@kernel
def _discounted(
    log_prices: Floats, payout: float, cell: Ints, position: Floats, values: Floats
) -> Floats:
    """The log value of receiving ``payout`` and the interpolated price a month from now."""
    result = np.empty(len(log_prices))
    for i in range(len(log_prices)):
        total = 0.0
        for j in range(cell.shape[1]):
            low, high = log_prices[cell[i, j]], log_prices[cell[i, j] + 1]
            total += values[i, j] * (payout + math.exp(low + position[i, j] * (high - low)))
        result[i] = math.log(total)
    return result
