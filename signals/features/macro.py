"""Stationary predictors from a trending level, such as production or payrolls."""

from __future__ import annotations

import math
from dataclasses import KW_ONLY

import numpy as np

from backtest import DataError, History
from backtest.extending import Floats, frozen, kernel, require, require_choice, require_count
from signals.features.base import Feature, PathFeature

_HIGHEST_DEGREE = 5
# The share of a series' size below which what a trend leaves is rounding.
_ROUNDING = 1e-13


@frozen
class Growth(PathFeature):
    """The change in the log of ``column`` over the last ``months``.

    On vintages both values come from today's, so a change of base does not show as growth.

    >>> from backtest import datasets
    >>> from signals import Growth, real_time
    >>> values = real_time(Growth("dfy", months=12), datasets.sample())
    >>> print(f"{values.iloc[-1]:.4f}")
    0.3567
    """

    column: str
    _: KW_ONLY
    months: int = 12

    def __post_init__(self) -> None:
        _require_name(self.column)
        require_count("months", self.months)

    def values(self, history: History) -> Floats:
        return self.of_pasts(history[self.column][None], history).ravel()

    def of_pasts(self, pasts: Floats, history: History) -> Floats:
        """The feature for each row of ``pasts``, which is the column as one close saw it."""
        step = history.layout.calendar.months
        require(
            self.months % step == 0,
            f"The periods are {step} months long, so months must be a multiple of {step}.",
        )
        logs, back = _logs(pasts, self.column, history), self.months // step
        growth = np.full(pasts.shape, np.nan)
        growth[:, back:] = logs[:, back:] - logs[:, :-back]
        return growth


@frozen
class Detrended(Feature):
    """What is left of ``column``, or of its ``log``, after a polynomial trend of ``degree``.

    The trend is fitted again at every close, to all values so far, which revises the whole past.
    A quadratic trend in log production gives Cooper and Priestley's (2009) output gap.

    >>> from backtest import datasets
    >>> from signals import Detrended, real_time
    >>> values = real_time(Detrended("dfy", degree=2), datasets.sample())
    >>> print(f"{values.iloc[-1]:.4f}")
    -0.0029
    """

    column: str
    _: KW_ONLY
    degree: int = 1
    log: bool = False

    def __post_init__(self) -> None:
        _require_name(self.column)
        require_count("degree", self.degree, least=0)
        require(self.degree <= _HIGHEST_DEGREE, f"degree must be at most {_HIGHEST_DEGREE}.")
        require_choice("log", self.log, (False, True))

    def values(self, history: History) -> Floats:
        return self.of_pasts(history[self.column][None], history).ravel()

    def of_pasts(self, pasts: Floats, history: History) -> Floats:
        """The feature for each row of ``pasts``, which is the column as one close saw it."""
        left = _logs(pasts, self.column, history) if self.log else np.array(pasts, order="C")
        _remove_trends(left, int(self.degree))
        return left


def _require_name(column: object) -> None:
    require(isinstance(column, str), f"column is the name of a column, not {column!r}.")


def _logs(pasts: Floats, column: str, history: History) -> Floats:
    if (pasts <= 0).any():
        past, row = np.argwhere(pasts <= 0)[0]
        raise DataError(
            f"{column!r} is {pasts[past, row]:g} in {history.layout.calendar.period(row)}, so it "
            "has no logarithm. This feature needs a level that is always positive."
        )
    return np.asarray(np.log(pasts, order="C"))


@kernel
def _remove_trends(series: Floats, degree: int) -> None:
    """In place, row by row. The polynomials are made orthogonal, so no digits are lost."""
    length = series.shape[1]
    rows = np.empty(length, np.int64)
    time, left, current, previous = np.empty((4, length))
    for values in series:
        count, size = 0, 0.0
        for row in range(length):
            if math.isfinite(values[row]):
                rows[count], time[count], left[count] = row, row, values[row]
                current[count], previous[count] = 1.0, 0.0
                size += values[row] ** 2
                count += 1
        if count < degree + 2:
            values[:] = np.nan
            continue
        earlier_norm = remainder = 1.0
        for _ in range(degree + 1):
            norm = centre = along = remainder = 0.0
            for i in range(count):
                norm += current[i] ** 2
                centre += time[i] * current[i] ** 2
                along += left[i] * current[i]
            slope, centre, ratio = along / norm, centre / norm, norm / earlier_norm
            for i in range(count):
                left[i] -= slope * current[i]
                remainder += left[i] ** 2
                following = (time[i] - centre) * current[i] - ratio * previous[i]
                previous[i], current[i] = current[i], following
            earlier_norm = norm
        on_the_trend = remainder <= _ROUNDING**2 * size
        for i in range(count):
            values[rows[i]] = 0.0 if on_the_trend else left[i]
