"""A claimed predictor, the periods on which it is judged, and how it is run."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, TypeVar

import numpy as np
import pandas as pd

import backtest
from backtest import DataError, Dataset, Result, Section, Signal, Timing, insample
from backtest.extending import Date, hindsight_error, require, unknown_name
from backtest.insample import Fit
from signals import Regression
from strategies import MeanVariance

EXTRA_LAGS = (0, 1, 2)
_TRAINING_MONTHS = 240
_FEWEST_FORECASTS = 24
Value = TypeVar("Value")


class Finding(NamedTuple):
    """One check: whether it ``passed`` (None if it could not be made), and why."""

    check: str
    passed: bool | None
    evidence: str
    section: Section


@dataclass(frozen=True)
class Claim:
    """``data`` are cut to the column's span, so that the historical mean learns from the same
    periods as the regression. ``whole`` goes further back. ``start`` is the first period forecast.
    """

    data: Dataset
    whole: Dataset
    column: str
    sign: int
    start: Date | None
    cost: float
    risk_aversion: float
    draws: int
    seed: int

    @classmethod
    def of(cls, data: Dataset, column: str, end: Date | None, **settings: Any) -> Claim:
        require(len(data.assets) == 1, "The referee judges a predictor of one asset's return.")
        if column not in data.lags:
            raise DataError(unknown_name("predictor", column, data.lags))
        if column in data.panel.layout.withheld:
            raise hindsight_error(column)
        data = data.between(None, end)
        values = data.published()[column].dropna()
        if values.nunique() < 2:
            raise DataError(f"{column!r} does not vary while there are returns ({data.calendar}).")
        after = data.calendar.period(data.calendar.last_row(values.index[-1]) + 1)
        whole = data.between(None, after)
        claim = cls(whole.between(values.index[0]), whole, column, **settings)
        start = claim._default_start() if claim.start is None else claim.start
        if len(claim.data) - claim.data.calendar.first_row(start) < _FEWEST_FORECASTS:
            raise DataError(
                f"{column!r} covers {claim.data.calendar}, which leaves too few forecasts. "
                f"It needs five years and 20 periods to learn from, then {_FEWEST_FORECASTS} more."
            )
        return replace(claim, start=start)

    def _default_start(self) -> pd.Period:
        """After twenty years or half the sample, and late enough for the longest extra lag."""
        calendar, latest = self.data.calendar, self.delayed(EXTRA_LAGS[-1])
        ready = attempt(lambda: self.run(data=latest))
        usual = min(calendar.periods_in(_TRAINING_MONTHS), len(self.data) // 2)
        return calendar.period(max(usual, len(self.data) - (len(ready.index) if ready else 0)))

    def delayed(self, months: int) -> Dataset:
        return self.data.delay(self.column, months=months)

    def strategy(self, signal: Signal | None = None) -> Timing:
        rule = MeanVariance(risk_aversion=self.risk_aversion)
        return Timing(signal or regression(self.column), rule)

    def run(
        self, signal: Signal | None = None, data: Dataset | None = None, **changes: Any
    ) -> Result:
        settings: dict[str, Any] = {"start": self.start, "cost": self.cost, **changes}
        return backtest.run(self.strategy(signal), data or self.data, **settings)

    def fit(self, data: Dataset | None = None, **changes: Any) -> Fit:
        """In sample, per standard deviation of the column."""
        settings: dict[str, Any] = {"draws": self.draws, "seed": self.seed, **changes}
        signs = {self.column: self.sign}
        return insample.regression(
            data or self.data, self.column, standardize=True, signs=signs, **settings
        )

    def slope(self, data: Dataset | None = None, **changes: Any) -> pd.Series[float]:
        """The column's row of ``fit``, with the R²."""
        fit = self.fit(data, **changes)
        row: pd.Series[float] = pd.concat([fit.terms.iloc[1], fit.samples.iloc[0]])
        return row


def regression(*columns: str, **settings: Any) -> Regression:
    return Regression(columns, target="log", **settings)


def attempt(compute: Callable[[], Value]) -> Value | None:
    """None for a variation that the data are too short for, or in which the column is redundant."""
    try:
        return compute()
    except DataError:
        return None


def rows(
    computes: Mapping[Any, Callable[[], pd.Series[float]]], columns: list[str]
) -> pd.DataFrame:
    """A row for each variation, which is blank if it cannot be computed."""
    found = [attempt(compute) for compute in computes.values()]
    values = [[np.nan] * len(columns) if row is None else row[columns].to_list() for row in found]
    return pd.DataFrame(values, list(computes), columns)
