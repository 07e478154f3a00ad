"""The record that passes from a signal to a rule, for one period and for a run of them."""

from __future__ import annotations

import copy
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from backtest.arrays import Floats


@dataclass(frozen=True, slots=True)
class Forecast:
    """A forecast of the excess return.

    ``mean`` is a number, or one per asset, with ``variance`` a number or a covariance matrix. With
    ``portfolio`` (one weight per asset) both describe that portfolio. ``details`` are named values
    to keep in ``Result.details``. ``fallback`` says why a simpler model had to be used.

    >>> from backtest import Forecast, Signal, Timing, datasets, run
    >>> from strategies import MeanVariance
    >>> class Steady(Signal):
    ...     def forecast(self, history):
    ...         return Forecast(mean=0.006, variance=0.004)
    >>> strategy = Timing(Steady(), MeanVariance(risk_aversion=3), variance="forecast")
    >>> print(f"{run(strategy, datasets.sample()).next.weights:.2f}")
    0.50
    """

    mean: Any
    variance: Any = None
    portfolio: Any = None
    details: Mapping[str, Any] | None = None
    fallback: str | None = None

    def copy(self) -> Forecast:
        """One that shares no array or list with this."""
        mean, variance, portfolio = map(_detached, (self.mean, self.variance, self.portfolio))
        details = self.details and {name: _detached(value) for name, value in self.details.items()}
        return Forecast(mean, variance, portfolio, details, self.fallback)


@dataclass(frozen=True, eq=False)
class ForecastPath:
    """Forecasts for consecutive rows from ``first`` on; row n is forecast from n rows of history.

    Arrays have the shapes of ``Forecast`` behind a leading axis. ``fallbacks`` is keyed by row.
    """

    first: int
    mean: Floats
    variance: Floats | None = None
    portfolio: Floats | None = None
    details: Mapping[str, NDArray[Any]] = field(default_factory=dict)
    fallbacks: Mapping[int, str] = field(default_factory=dict)

    @classmethod
    def stack(cls, first: int, forecasts: Sequence[Forecast]) -> ForecastPath:
        details = [forecast.details or {} for forecast in forecasts]
        names = dict.fromkeys(name for month in details for name in month)
        return cls(
            first,
            np.array([forecast.mean for forecast in forecasts], dtype=float),
            _stack_optional([forecast.variance for forecast in forecasts]),
            _stack_optional([forecast.portfolio for forecast in forecasts]),
            {name: _column([month.get(name, np.nan) for month in details]) for name in names},
            {first + i: one.fallback for i, one in enumerate(forecasts) if one.fallback},
        )

    def __len__(self) -> int:
        return len(self.mean)

    @property
    def stop(self) -> int:
        return self.first + len(self.mean)

    def at(self, row: int) -> Forecast:
        """One forecast, copied so that it leads to no other."""
        i = row - self.first
        return Forecast(
            _item(self.mean, i),
            None if self.variance is None else _item(self.variance, i),
            None if self.portfolio is None else _item(self.portfolio, i),
            {name: _item(values, i) for name, values in self.details.items()},
            self.fallbacks.get(row),
        )

    def rows(self, first: int, stop: int | None = None) -> ForecastPath:
        """The part from ``first``, or from its own start if that is later, up to ``stop``."""
        first = max(first, self.first)
        stop = max(first, self.stop if stop is None else stop)
        if first == self.first and stop == self.stop:
            return self
        part = slice(first - self.first, stop - self.first)
        return ForecastPath(
            first,
            self.mean[part],
            None if self.variance is None else self.variance[part],
            None if self.portfolio is None else self.portfolio[part],
            {name: values[part] for name, values in self.details.items()},
            {row: why for row, why in self.fallbacks.items() if first <= row < stop},
        )


def ready_part(path: ForecastPath) -> ForecastPath:
    """A path without its first rows in which no asset has a forecast."""
    return path.rows(path.first + rows_until_ready(path.mean))


def rows_until_ready(values: Floats) -> int:
    """The number of leading rows that are all NaN."""
    if len(values) == 0 or values.flat[0] == values.flat[0]:
        return 0
    missing = np.isnan(values).ravel()
    cell = int(missing.argmin())
    return len(values) if missing[cell] else cell // (len(missing) // len(values))


def _detached(value: Any) -> Any:
    return value if value is None or isinstance(value, float) else copy.copy(value)


def _item(values: NDArray[Any], i: int) -> Any:
    if values.ndim > 1:
        return values[i].copy()
    value = values.item(i)
    return value if type(value) is float else copy.copy(value)


def _stack_optional(values: list[Any]) -> Floats | None:
    example = next((value for value in values if value is not None), None)
    if example is None:
        return None
    missing = np.full(np.shape(example), np.nan)
    return np.array([missing if value is None else value for value in values], dtype=float)


def _column(values: list[Any]) -> NDArray[Any]:
    if all(isinstance(value, float | int | np.number | np.bool_) for value in values):
        return np.array(values, dtype=float)
    return np.fromiter(values, dtype=object, count=len(values))
