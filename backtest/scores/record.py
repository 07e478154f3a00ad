"""The plain data behind a result: all that scores, reports and saved files draw on."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from numpy.typing import NDArray

from backtest import __version__
from backtest.arrays import Floats
from backtest.ledger import Ledger, Market


@dataclass(frozen=True)
class Setup:
    """What was run, against what, on which data."""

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


@dataclass(frozen=True)
class Upcoming:
    """The decision for the period after the run."""

    forecast: float | list[float] | None
    weights: list[float]
    fallback: str | None


@dataclass(frozen=True, eq=False)
class Record:
    """``rival`` is the same rule fed the rival forecast. ``labels`` can split the periods.

    ``fallbacks`` is keyed by position. ``upcoming`` is the error message if the strategy could not
    decide at the last close.
    """

    setup: Setup
    market: Market
    ledger: Ledger
    passive: Ledger
    rival: Ledger | None
    predictions: Predictions | None
    fallbacks: Mapping[int, str]
    labels: Mapping[str, Floats]
    upcoming: Upcoming | str

    @property
    def forecasts(self) -> Floats | None:
        return None if self.predictions is None else self.predictions.mean


@dataclass(frozen=True, eq=False)
class Draft:
    """The strategy's own part of a record. ``finish`` adds what it is compared with."""

    market: Market
    ledger: Ledger
    forecasts: Floats
    finish: Callable[[], Record]
