"""Asset prices with fading memory (Nagel and Xu), and levered dividends valued strip by strip."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from backtest.extending import Floats, require, require_count, takes_presets
from signals.beliefs import convert_gain
from signals.economies.epstein_zin import EpsteinZin, WealthSolution
from signals.economies.learning import Premia
from signals.economies.numerics import autoregress, hermite
from signals.economies.parameters import choice, parameter
from signals.economies.recalibration import Training
from signals.economies.solution import Paths

_NEGLIGIBLE = 36.0  # a term this far below another, in logs, is lost in rounding
_RUNAWAY = 200.0  # a log price ratio whose square would soon overflow


@takes_presets
@dataclass(frozen=True, kw_only=True, repr=False)
class FadingMemory(EpsteinZin):
    """Investors forget at a constant rate, so they never stop learning, and fear what they learn.

    The model is after Nagel and Xu (2022). Dividend growth is ``leverage`` times consumption growth
    plus noise of ``dividend_volatility``, and each quarter closes the share ``cointegration`` of
    the gap between log dividends and log consumption. With ``claim="consumption"`` the market is
    the wealth portfolio instead.

    Investors have Epstein-Zin utility, with a quarterly ``discount`` factor and ``risk_aversion``.
    ``growth`` and ``volatility`` describe quarterly growth, ``gain`` is the quarterly weight on a
    surprise, and ``period`` the months between trades.

    >>> from signals.economies import FadingMemory
    >>> premia = FadingMemory().premia([0.001, 0.002])  # two beliefs about growth
    >>> print(premia.objective.round(4))
    [0.0083 0.0036]
    """

    discount: float = parameter(0.9967, above=0, below=1, search=(0.98, 0.9999))
    risk_aversion: float = parameter(4.0, above=0, search=(1.0, 15.0))
    claim: str = choice("dividends", "consumption")
    leverage: float = parameter(3.0, above=0)
    cointegration: float = parameter(0.001, at_least=0.0001, below=1, search=(0.0005, 0.01))
    dividend_volatility: float = parameter(0.01, at_least=0)

    def _solve(self, months: int) -> WealthSolution:
        return LeveredSolution(self) if self.claim == "dividends" else WealthSolution(self, True)

    def _measured(self, training: Training) -> dict[str, float]:
        require(self.claim == "dividends", "Only the dividend claim has a dp to recalibrate to.")
        volatility = training.sd("consumption_growth") / 2
        levered = (training.sd("payout_growth") / 2) ** 2 - self.dividend_volatility**2
        return {
            "growth": training.mean("consumption_growth") / 4,
            "volatility": volatility,
            "leverage": math.sqrt(max(levered, 0)) / volatility,
        }

    def strip(self, maturity: float, belief: ArrayLike) -> Premia:
        """One period's premia on the dividend due in ``maturity`` periods, which may be inf."""
        if maturity != math.inf:
            require_count("maturity", maturity)
        solution = self.learning()
        require(isinstance(solution, LeveredSolution), "Strips belong to claim='dividends'.")
        assert isinstance(solution, LeveredSolution)
        return solution.strip_premia(np.asarray(maturity, float), np.asarray(belief, float))


class LeveredSolution(WealthSolution):
    """The second state is the room for growth: how far investors expect log dividends to rise,
    relative to their trend, before they settle at their long-run ratio to consumption.

    The strip due in n periods costs exp(level[n] + (1 - (1 - cointegration)^n) room) dividends.
    """

    trailing_dividends = True

    def __init__(self, economy: FadingMemory) -> None:
        from scipy.interpolate import CubicSpline

        super().__init__(economy, fading=True)
        self.burn_in = 12 // self.months  # the start is stationary, but dp needs a year
        self.leverage = economy.leverage
        self.pull = convert_gain(economy.cointegration, from_months=3, to_months=self.months)
        self.noise = economy.dividend_volatility * math.sqrt(self.quarters)
        self.room_exposure = (self.leverage - 1) * (self.gain / self.pull - 1)

        self.room_on_belief, room = self._stationary_room()
        self.room_spread = math.sqrt(
            max(room**2 - (self.room_on_belief * self.belief_spread) ** 2, 0)
        )
        room += 1e-6  # without leverage or noise it is always zero, but grids need a width
        self.rules += (hermite(3),)
        self.axes += (room * np.linspace(-6, 6, 121),)

        grid = room * np.linspace(-9, 9, 361)
        self._value_strips(economy, grid[-1])
        prices = np.array([self._log_price(state) for state in grid])
        if not np.abs(prices).max() < _RUNAWAY:
            raise economy._failure("has prices too large or small to compute. Lower leverage")
        self.log_price = CubicSpline(grid, prices)

    def _stationary_room(self) -> tuple[float, float]:
        """The long-run slope of the room for growth on the belief, and its standard deviation."""
        memory, stay, exposure = 1 - self.gain, 1 - self.pull, self.room_exposure
        beliefs, growth = self.belief_spread**2, self.volatility**2
        covariance = exposure * (self.gain * growth - memory * beliefs) / (1 - memory * stay)
        news = exposure**2 * (beliefs + growth) - 2 * stay * exposure * covariance + self.noise**2
        return covariance / beliefs, math.sqrt(news / (1 - stay**2))

    def _value_strips(self, economy: FadingMemory, most_room: float) -> None:
        """Chain one-period valuations: forgetting rules out valuing many periods at once."""
        if (far := self._level_changes(np.array(math.inf))) >= 0:
            raise economy._failure(
                "has no equilibrium: distant dividends are worth more than near ones, so prices "
                "are infinite. Lower leverage or gain, or raise cointegration"
            )
        maturities = np.arange(1.0, _NEGLIGIBLE / self.pull + 2)
        levels = np.cumsum(self._level_changes(maturities))
        # Later strips differ only by a constant ratio, so the last stands for them all.
        levels[-1] -= math.log(-math.expm1(far))
        loadings = 1 - (1 - self.pull) ** maturities
        counts = levels + loadings * most_room > (levels - loadings * most_room).max() - _NEGLIGIBLE
        self.maturities, self.levels = maturities[counts], levels[counts]
        self.loadings = loadings[counts]

    def _level_changes(self, maturities: Floats) -> Floats:
        gain = np.array(self.gain)
        premia = self.strip_premia(maturities, np.array(0.0))
        variance = premia.exposure**2 * (1 + gain) * self.volatility**2
        variance += ((1 - self.pull) ** (maturities - 1) * self.noise) ** 2
        return np.asarray(variance / 2 - premia.bill_rate - premia.subjective)

    def strip_premia(self, maturity: Floats, belief: Floats) -> Premia:
        exposure = self.leverage + (1 - (1 - self.pull) ** (maturity - 1)) * self.room_exposure
        return self._premia(belief, np.array(self.gain), exposure)

    def _log_price(self, room: float) -> float:
        strips = self.levels + self.loadings * room
        return float(strips.max() + np.log(np.exp(strips - strips.max()).sum()))

    def premia(self, belief: ArrayLike, gain: ArrayLike | None = None) -> Premia:
        """The market's premia, as a portfolio of strips, at the mean room for growth."""
        bills = super().premia(belief, gain).bill_rate
        weights = np.exp(self.levels - self._log_price(0.0))

        def market(belief: float) -> tuple[float, float, float]:
            strips = self.strip_premia(self.maturities, np.array(belief))
            subjective, objective = np.log(np.exp([strips.subjective, strips.objective]) @ weights)
            return subjective, objective, strips.exposure @ weights

        return Premia(bills, *np.vectorize(market, otypes="ddd")(belief))

    def start(self, random: np.random.Generator) -> Floats:
        (belief,) = super().start(random)
        room = random.normal(self.room_on_belief * (belief - self.growth), self.room_spread)
        return np.array([belief, room])

    def run(self, start: Floats, shocks: Floats) -> Paths:
        growth, (beliefs,) = self._experience(start, shocks)
        belief, noise = beliefs[:, :-1], self.noise * shocks[1]
        surprise = growth - belief
        room = autoregress(
            start[1], 1 - self.pull, self.room_exposure * surprise - noise, -math.inf
        )
        payout = belief + self.pull * room[:, :-1] + self.leverage * surprise + noise
        prices = self.log_price(room)
        bill = self.bill_rate(belief, np.array(self.gain))
        return Paths.of_prices(np.array([beliefs, room]), shocks, prices, bill, growth, payout)

    def expected_payout_growth(self, states: Floats, periods: int) -> Floats:
        return np.asarray(periods * states[0] + (1 - (1 - self.pull) ** periods) * states[1])
