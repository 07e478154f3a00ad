"""Prospect theory (Barberis, Huang and Santos 2001, Economy II).

The investor's benchmark over the price, z, is below one after gains and above one after losses.
The state is ln(z - 1 + memory), which falls one for one with the log return.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from backtest.extending import Floats, kernel, takes_presets
from signals.economies.economy import Economy
from signals.economies.numerics import correlated, hermite, interpolate, locate, with_normal_density
from signals.economies.parameters import parameter
from signals.economies.recalibration import Training
from signals.economies.solution import Paths, Solution

# Utility has a kink, which Gauss-Hermite nodes integrate badly.
_DIVIDEND_SHOCK = with_normal_density(np.linspace(-6, 6, 241))
_STATES_BELOW_ONE, _STATES_ABOVE_ONE = 103, 97
_MOST_NEWTON_STEPS, _MOST_SECANT_STEPS = 200, 60
_MOST_OUTSIDE = 0.01
_RUNAWAY = 15.0  # a log price ratio that no finite solution passes through


@takes_presets
@dataclass(frozen=True, kw_only=True, repr=False)
class ProspectTheory(Economy):
    """Investors who feel each period's gains and losses, and fear losses more after losing.

    The model is Barberis, Huang and Santos's (2001). ``narrow_framing`` (b0) weighs those feelings
    against consumption, ``loss_sensitivity`` (k) is how fast past losses raise ``loss_aversion``,
    and ``memory`` (eta) how slowly the benchmark follows the price. Growth, volatility and
    ``discount`` are annual. The model is solved anew for each period up to a year; more frequent
    evaluation makes it a different, more fearful economy.

    ``growth`` and ``volatility`` describe consumption; ``dividend_growth``, ``dividend_volatility``
    and ``correlation`` describe dividends. ``curvature`` is that of the utility of consumption.

    >>> from signals.economies import ProspectTheory
    >>> data = ProspectTheory().simulate(years=50, months=12, seed=1)
    >>> print(len(data.returns), data.returns.index[0])
    50 2101
    """

    growth: float = parameter(0.0184)
    volatility: float = parameter(0.0379, at_least=0)
    dividend_growth: float = parameter(0.0184)
    dividend_volatility: float = parameter(0.12, above=0)
    correlation: float = parameter(0.15, at_least=-1, at_most=1)
    discount: float = parameter(0.98, above=0)
    curvature: float = parameter(1.0, at_least=0)
    loss_aversion: float = parameter(2.25, at_least=1)
    loss_sensitivity: float = parameter(8.0, at_least=0, search=(0.0, 30.0))
    narrow_framing: float = parameter(100.0, at_least=0)
    memory: float = parameter(0.9, above=0, below=1, search=(0.5, 0.97))
    calibrated_through: str | None = "1995-12"

    @classmethod
    def alternative(cls) -> Self:
        """The authors' calibration whose average loss aversion matches experiments."""
        return cls(loss_sensitivity=3.0)

    def _period(self, months: int) -> int:
        return math.gcd(months, 12)

    def _solve(self, months: int) -> ProspectTheorySolution:
        return ProspectTheorySolution(self, months)

    def _measured(self, training: Training) -> dict[str, float]:
        growth, volatility = training.mean("consumption_growth"), training.sd("consumption_growth")
        patience = self.curvature * growth - (self.curvature * volatility) ** 2 / 2
        return {
            "growth": growth,
            "volatility": volatility,
            "dividend_growth": training.mean("payout_growth"),
            "dividend_volatility": training.sd("payout_growth"),
            "correlation": training.correlation(),
            "discount": math.exp(patience - training.mean("real_bill_rate")),
        }


class ProspectTheorySolution(Solution):
    """Log prices on a grid of states, and the benchmark's drift that makes the median z one."""

    burn_in, trailing_dividends = 500, False

    def __init__(self, economy: ProspectTheory, months: int) -> None:
        self.economy, self.months = economy, months
        e, years = economy, months / 12
        self.growth, self.volatility = e.growth * years, e.volatility * math.sqrt(years)
        self.payout_growth = e.dividend_growth * years
        self.payout_volatility = e.dividend_volatility * math.sqrt(years)
        self.discount = e.discount**years
        self.bill_rate = e.curvature * self.growth - (e.curvature * self.volatility) ** 2 / 2
        self.bill_rate -= math.log(self.discount)
        # Interpolating prices errs every period, so shorter periods need closer states.
        density = 1 if months == 12 else 2
        self.even = density * _STATES_BELOW_ONE  # the state at which z is one
        steps = np.arange(-self.even, density * _STATES_ABOVE_ONE + 1) / self.even
        self.grid = math.log(e.memory) + math.log(6) * steps  # z from 0.25 to 5 by default
        self.benchmarks = np.exp(self.grid) + 1 - e.memory
        self.rules, self.axes = (_DIVIDEND_SHOCK, hermite(1)), (self.grid,)
        self.log_prices = np.full(len(self.grid), math.log(15 / years))
        self._find_drift(years)

    def _find_drift(self, years: float) -> None:
        """Secant steps on the share of time spent with prior gains."""
        self.log_drift = self.bill_rate + 0.05 * years
        gap, step = self._time_shares()[0] - 0.5, 0.002
        for _ in range(_MOST_SECANT_STEPS):
            self.log_drift += step
            gains, outside = self._time_shares()
            gap, before = gains - 0.5, gap
            if abs(gap) < 1e-8:
                if outside > _MOST_OUTSIDE:
                    raise self.economy._failure(
                        f"cannot be solved accurately: its state is off the grid {outside:.0%} of "
                        "the time. Lower dividend_volatility or memory"
                    )
                return
            # A faster drift always means fewer gains, whatever rounding says far from the root.
            slope = min((gap - before) / step, -1e-9)
            step = float(np.clip(-gap / slope, -0.02, 0.02))
        raise self.economy._failure("did not converge: no drift balances prior gains and losses")

    def _time_shares(self) -> tuple[float, float]:
        """How often the investor has prior gains, and how often the state is at the grid's ends."""
        from scipy.special import ndtr

        self._find_prices()
        ladder = self._ladder(self.log_prices)
        edges = np.append((ladder[1:] + ladder[:-1]) / 2, ladder[self.even])
        below = ndtr((edges - self._reach()[:, None]) / self.payout_volatility)
        moves = np.diff(below[:, :-1], prepend=0, append=1)
        stationary = np.linalg.solve(np.eye(len(moves)) - moves.T + 1, np.ones(len(moves)))
        return float(stationary @ below[:, -1]), float(stationary[0] + stationary[-1])

    def _find_prices(self) -> None:
        """Newton's method on the Euler equations, cut short where it would fold the ladder."""
        for _ in range(_MOST_NEWTON_STEPS):
            errors, jacobian = self._euler_equations()
            step = np.linalg.solve(jacobian, -errors)
            size = np.abs(step).max()
            if size < 1e-9:
                return
            step *= min(1.0, 0.5 / size)
            if not (math.isfinite(size) and np.abs(self.log_prices).max() < _RUNAWAY):
                raise self.economy._failure(
                    "has no equilibrium: prices are infinite or zero. Check dividend_growth "
                    "against discount"
                )
            while np.diff(self._ladder(self.log_prices + step)).min() <= 0:
                step /= 2
            self.log_prices = self.log_prices + step
        raise self.economy._failure(
            "did not converge: prices may fall so fast after losses that no equilibrium exists"
        )

    def _ladder(self, log_prices: Floats) -> Floats:
        """Next period's state is the one at which this increasing function equals ``_reach``."""
        return np.asarray(self.grid + np.logaddexp(0, log_prices))

    def _reach(self) -> Floats:
        """For each state, the ladder's value next period if dividends bring no surprise."""
        carried = np.log(self.economy.memory * self.benchmarks) + self.log_drift
        return np.asarray(carried + self.log_prices - self.payout_growth)

    def _euler_equations(self) -> tuple[Floats, Floats]:
        """The error in each state's Euler equation, and its derivatives in the log prices."""
        e, (shocks, weights) = self.economy, _DIVIDEND_SHOCK
        count, spacing, z = len(self.grid), self.grid[1] - self.grid[0], self.benchmarks[:, None]
        ladder = self._ladder(self.log_prices)
        cell, position = locate(ladder, self._reach()[:, None] - self.payout_volatility * shocks)
        gross = e.memory * z * np.exp(self.log_drift - self.grid[cell] - spacing * position)

        bill, risk = math.exp(self.bill_rate), e.curvature * e.correlation * self.volatility
        marginal_utility = np.exp(-risk * shocks - risk**2 / 2) / bill
        cushion = np.minimum(z, 1) * bill
        aversion = e.loss_aversion + e.loss_sensitivity * np.maximum(z - 1, 0)
        pain = np.where(gross < cushion, aversion, 1.0)
        feeling = pain * (gross - cushion) + cushion - bill
        framing = e.narrow_framing * self.discount
        errors = (marginal_utility * gross + framing * feeling) @ weights - 1

        # A higher price today lowers the return; a higher one in the state reached raises it.
        response = weights * (marginal_utility + framing * pain) * gross
        response *= spacing / np.diff(ladder)[cell]
        entry = (cell + count * np.arange(count)[:, None]).ravel()
        later = np.bincount(entry, (response * (1 - position)).ravel(), count**2)
        later += np.bincount(entry + 1, (response * position).ravel(), count**2)
        jacobian = later.reshape(count, count) / (1 + np.exp(-self.log_prices))
        return errors, jacobian - np.diag(response.sum(axis=1))

    def start(self, random: np.random.Generator) -> Floats:
        return np.array([math.log(self.economy.memory)])

    def run(self, start: Floats, shocks: Floats) -> Paths:
        e, surprises = self.economy, self.payout_volatility * shocks[0]
        ladder = self._ladder(self.log_prices)
        states = _states(start[0], surprises, self.grid, self._reach(), ladder)
        prices = interpolate(self.grid, self.log_prices, states)
        payout = self.payout_growth + surprises
        consumption_shock = correlated(shocks[0], shocks[1], e.correlation)
        growth = self.growth + self.volatility * consumption_shock
        return Paths.of_prices(states[None], shocks, prices, self.bill_rate, growth, payout)

    def log_discount_factor(self, paths: Paths) -> Floats:
        """Marginal utility of consumption. It prices bills; stocks also cost the pain of losses."""
        return math.log(self.discount) - self.economy.curvature * paths.consumption_growth


@kernel
def _states(
    start: Floats, surprises: Floats, grid: Floats, reach: Floats, ladder: Floats
) -> Floats:
    samples, periods = surprises.shape
    states = np.empty((samples, periods + 1))
    spacing, last = grid[1] - grid[0], len(grid) - 2
    for i in range(samples):
        states[i, 0] = start[i]
        for t in range(periods):
            place = (states[i, t] - grid[0]) / spacing
            cell = min(max(int(place), 0), last)
            height = (
                reach[cell] + (place - cell) * (reach[cell + 1] - reach[cell]) - surprises[i, t]
            )
            while cell > 0 and ladder[cell] > height:
                cell -= 1
            while cell < last and ladder[cell + 1] < height:
                cell += 1
            position = (height - ladder[cell]) / (ladder[cell + 1] - ladder[cell])
            states[i, t + 1] = grid[cell] + spacing * position
    return states
