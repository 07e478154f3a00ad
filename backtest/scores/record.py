"""The plain data behind a result: all that scores, reports and saved files draw on."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

from backtest import __version__
from backtest.arrays import Floats
from backtest.data.inflation import Inflation
from backtest.ledger import Ledger, Market
from backtest.plugins.pairs import MAX_STATES

Value = TypeVar("Value")


@dataclass(frozen=True)
class Setup:
    """What was run, against what, on which data.

    ``read`` names the columns that the strategy read, if that was recorded. ``cleared`` holds all
    that the user released, and ``released`` the hindsight columns among them. ``notes`` has a
    sentence on the timing of some of the columns read. Of the predictors read, ``real_time`` are
    those with vintages, and ``revised`` those that hold their latest values.
    """

    name: str
    strategy: str
    benchmark: str
    rival: str
    risk_aversion: float
    data_source: str
    data_span: str
    data_hash: str
    lags: Mapping[str, int]
    released: tuple[str, ...]
    cautions: tuple[str, ...]
    version: str = __version__
    read: tuple[str, ...] | None = None
    cleared: tuple[str, ...] = ()
    notes: Mapping[str, str] = field(default_factory=dict)
    real_time: tuple[str, ...] = ()
    revised: tuple[str, ...] = ()


@dataclass(frozen=True)
class SuspectColumns:
    """The columns read that fail the leak screen, each with its correlation with the next return.

    ``delayed`` holds scores of the same run with those columns published a period later.
    """

    failing: Mapping[str, float] = field(default_factory=dict)
    delayed: Mapping[str, float] | None = None


@dataclass(frozen=True)
class DayEffects:
    """Scores of the same run ``retimed``, and ``closing`` each month 0 to 20 days early.

    Retimed, a run at the close trades a day late, and a late run trades at the close.
    None stands for a variation that could not be run on the same months, and ``why_not`` says why.
    ``closing_from`` is the first period of the closing days, if that is later than the run's.
    """

    SCORES: ClassVar = ("growth", "cer_vs_benchmark", "sharpe", "max_drawdown_daily", "wealth")

    retimed: Mapping[str, float] | None
    closing: Sequence[Mapping[str, float] | None]
    why_not: str = ""
    closing_from: str = ""


class Later(Generic[Value]):
    """A value that is worked out when it is first asked for, or pickled."""

    def __init__(self, value: Value | Callable[[], Value]) -> None:
        self._value = value

    def __call__(self) -> Value:
        if callable(self._value):
            self._value = self._value()
        return self._value

    def __reduce__(self) -> tuple[type, tuple[Value]]:
        return Later, (self(),)


_NO_SUSPECTS = Later(SuspectColumns())
_NO_INFLATION: Later[Inflation | None] = Later(None)
NO_DAY_EFFECTS: Later[DayEffects | None] = Later(None)


@dataclass(frozen=True, eq=False)
class Predictions:
    """Forecasts beside the rival's and the outcome, by the first period forecast.

    ``actual`` is NaN where the horizon runs past the end.
    """

    target: str
    horizon: int
    mean: Floats
    rival: Floats
    actual: Floats
    details: Mapping[str, NDArray[Any]]
    portfolio: Floats | None = None

    @property
    def states(self) -> Floats | None:
        """The detail called "state", if it is a regime's: small whole numbers, or NaN."""
        states = self.details.get("state")
        if states is None or states.dtype.kind not in "fiub" or states.ndim > 1:
            return None
        return states if np.isin(states[~np.isnan(states)], range(MAX_STATES)).all() else None

    def until(self, stop: int) -> Predictions:
        """Without the outcomes that reach past the first ``stop`` periods."""
        actual = self.actual.copy()
        actual[max(stop - self.horizon + 1, 0) :] = np.nan
        return replace(self, actual=actual)


@dataclass(frozen=True)
class Upcoming:
    """The decision for the period after the run, and the predictors ``missing`` at that close."""

    forecast: float | list[float] | None
    weights: list[float]
    fallback: str | None
    missing: list[str] = field(default_factory=list)


@dataclass(frozen=True, eq=False)
class Record:
    """``rival`` is the same rule fed the rival forecast. ``labels`` can split the periods.

    ``fallbacks`` is keyed by position. ``upcoming`` is the error message if the strategy could not
    decide at the last close.
    """

    setup: Setup
    market: Market
    ledger: Ledger
    benchmark: Ledger
    rival: Ledger | None
    predictions: Predictions | None
    fallbacks: Mapping[int, str]
    labels: Mapping[str, Floats]
    upcoming: Upcoming | str
    suspect_columns: Later[SuspectColumns] = _NO_SUSPECTS
    inflation: Later[Inflation | None] = _NO_INFLATION
    day_effects: Later[DayEffects | None] = NO_DAY_EFFECTS

    @property
    def forecasts(self) -> Floats | None:
        return None if self.predictions is None else self.predictions.mean

    def next_outcomes(self) -> Floats:
        """One period's excess return of whatever was forecast, shaped like the forecasts."""
        made, market = self.predictions, self.market
        assert made is not None
        if made.horizon == 1:
            return made.actual
        returns, bill = market.returns, market.risk_free[:, None]
        with np.errstate(divide="ignore"):
            excess = np.log1p(returns) - np.log1p(bill) if made.target == "log" else returns - bill
        if made.portfolio is not None:
            excess = (made.portfolio * excess).sum(axis=1, where=made.portfolio != 0)
        return np.reshape(excess, made.mean.shape)

    def at_cost(self, cost: Floats) -> Record:
        """The same weights, settled again at another cost for each asset."""
        market = replace(self.market, cost=cost)
        own, benchmark = Ledger.of(self.ledger.weights, market), self.benchmark
        if benchmark.has_weights:
            benchmark = Ledger.of(benchmark.weights, market.for_benchmark())
        rival = None if self.rival is None else Ledger.of(self.rival.weights, market)
        return replace(
            self, market=market, ledger=own, benchmark=benchmark, rival=rival,
            day_effects=NO_DAY_EFFECTS,
        )  # fmt: skip


@dataclass(frozen=True, eq=False)
class Draft:
    """The strategy's own part of a record. ``finish`` adds what it is compared with."""

    market: Market
    ledger: Ledger
    forecasts: Floats
    finish: Callable[[], Record]
