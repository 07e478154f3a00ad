"""Many variants of a rule on one asset, as arrays with an entry for each, so that a sweep need
make no object for any of them."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np

from backtest import History
from backtest.extending import Flags, Floats, ForecastPath, Ints, lean_kernel
from strategies.rules.inner import wanted_by

Swept = Mapping[str, Any]
"""An array for each swept setting, with a row for each variant. NaN stands for None."""
Fill = Callable[[Ints, Floats], object]
"""Writes the weights of some variants, a row each and a column per period."""


class Range(NamedTuple):
    """A ``Mandate`` for one asset."""

    lowest: Floats
    highest: Floats
    gross: Floats
    policy: Floats
    budget: Floats
    """A year's tracking error."""

    @classmethod
    def free(cls, count: int) -> Range:
        most = np.full(count, np.inf)
        return cls(-most, most, most, np.zeros(count), most)

    def of(self, variants: Ints) -> Range:
        return Range(*(values[variants] for values in self))


class Batch(NamedTuple):
    """``valid`` marks the variants that the constructor is sure to accept, and ``prepare`` does
    the work that they share. ``stated`` leaves out the ``limits`` that are mere defaults.

    The weights of one that ``remembers`` depend on when it began.
    """

    valid: Flags
    prepare: Callable[[ForecastPath, History], Fill]
    limits: Range
    stated: Range
    risk_aversion: Floats | None = None
    remembers: bool = False
    restraints: tuple[Any, ...] = ()
    """Its limits on trading, innermost first, which apply to the weights of ``unrestrained``."""
    unrestrained: Batch | None = None

    @classmethod
    def unlimited(cls, valid: Flags, prepare: Callable[[ForecastPath, History], Fill]) -> Batch:
        free = Range.free(len(valid))
        return cls(valid, prepare, free, free)


def settings(rule: Any, swept: Swept, count: int, **shapes: tuple[int, ...]) -> list[Floats] | None:
    """Each variant's value of the settings named; None if others are swept, or not as numbers."""
    if any(values.shape[1:] != shapes.get(name) for name, values in swept.items()):
        return None
    found = []
    for name, shape in shapes.items():
        try:
            values = np.asarray(swept[name] if name in swept else getattr(rule, name), float)
        except (TypeError, ValueError):
            return None
        if name not in swept and values.shape not in ((), shape):
            return None
        found.append(np.array(np.broadcast_to(values, (count, *shape))))
    return found


def is_positive(values: Floats) -> Flags:
    return (values > 0) & (values < np.inf)


def is_whole(swept: Swept, name: str) -> bool:
    """Whether a count was given as whole numbers, as its constructor insists."""
    return name not in swept or swept[name].dtype.kind in "iu"


def repeated(rule: Any) -> Callable[[ForecastPath, History], Fill]:
    """For variants that all have the weights of this rule."""

    def prepare(forecasts: ForecastPath, history: History) -> Fill:
        wanted = wanted_by(rule, forecasts, history).T
        return lambda variants, weights: np.copyto(weights, wanted)

    return prepare


def reach_of(forecasts: ForecastPath, history: History) -> Floats:
    """For each period, the weight that has a volatility of 1 a year."""
    if forecasts.variance is None:
        return np.ones(len(forecasts))
    return np.asarray((history.periods_per_year * np.maximum(forecasts.variance, 1e-100)) ** -0.5)


@lean_kernel
def clipped(value: float, lowest: float, highest: float) -> float:
    """NaN stays NaN."""
    value = lowest if value < lowest else value
    return highest if value > highest else value


@lean_kernel
def within(
    weight: float, wanted: float, lowest: float, highest: float, policy: float, reach: float
) -> float:
    """``keep_within`` for one asset, whose limits are an interval. It may be ``reach`` from the
    ``policy``."""
    reach = clipped(reach, abs(wanted - policy), np.inf)
    lowest = clipped(lowest, policy - reach, wanted)
    highest = clipped(clipped(highest, -np.inf, policy + reach), wanted, np.inf)
    return clipped(weight, lowest, highest)
