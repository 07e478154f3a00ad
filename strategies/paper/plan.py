"""The choices that every predictor of a paper shares."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from backtest import RollingVariance, Signal, Timing, Variance
from backtest.extending import (
    Date,
    Target,
    cost_per_asset,
    require,
    require_choice,
    require_count,
    require_draws,
    require_plugin,
)
from strategies import MeanVariance

# With fewer, no bootstrap p-value could fall below 5%.
_FEWEST_DRAWS = 50


@dataclass(frozen=True)
class Plan:
    """The settings of ``paper``. The first risk aversion and cost are those of the main runs."""

    horizons: Sequence[int] = (1,)
    target: Target = "log"
    start: Date | None = None
    risk_aversions: Sequence[float] = (3.0,)
    costs: Sequence[float] = (0.0,)
    bounds: tuple[float, float] = (0.0, 1.5)
    variance: Variance = field(default_factory=RollingVariance)
    newey_west: int | Mapping[int, int] | None = None
    rival: Callable[[Target, int], Signal] | None = None
    revised: bool = False
    draws: int = 1000
    seed: int = 0

    def __post_init__(self) -> None:
        for name in ("horizons", "risk_aversions", "costs"):
            values = getattr(self, name)
            require(0 < len(values) == len(set(values)), f"{name} needs values, each given once.")
        for horizon in self.horizons:
            require_count("A horizon", horizon)
            if (lags := self.lags(horizon)) is not None:
                require_count("newey_west", lags, least=0)
        for aversion in self.risk_aversions:
            MeanVariance(risk_aversion=aversion, bounds=self.bounds)
        for cost in self.costs:
            cost_per_asset(cost, ("asset",))
        require_choice("target", self.target, ("log", "simple"))
        require_choice("revised", self.revised, (False, True))
        require_plugin(self.variance, Variance)
        require(
            self.rival is None or (callable(self.rival) and not isinstance(self.rival, Signal)),
            "rival is a function that makes a signal from a target and a horizon.",
        )
        require_draws(self.draws, self.seed, least=_FEWEST_DRAWS)

    def lags(self, horizon: int) -> int | None:
        """Of Newey-West errors; None leaves each test its own default."""
        if not isinstance(self.newey_west, Mapping):
            return self.newey_west
        require(horizon in self.newey_west, f"newey_west has no lags for the horizon {horizon}.")
        return self.newey_west[horizon]

    def strategy(self, signal: Signal, risk_aversion: float | None = None) -> Timing:
        aversion = self.risk_aversions[0] if risk_aversion is None else risk_aversion
        rule = MeanVariance(risk_aversion=aversion, bounds=self.bounds)
        return Timing(signal, rule, self.variance)


def several(values: Any) -> tuple[Any, ...]:
    """One value or many, as a tuple."""
    one = isinstance(values, str) or not hasattr(values, "__iter__")
    return (values,) if one else tuple(values)
