"""What the rules that modify another rule share."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

from backtest import Allocation, History
from backtest.extending import (
    Floats,
    ForecastPath,
    Identity,
    Mandate,
    PathAllocation,
    frozen,
    require,
    require_plugin,
)
from strategies.rules.batches import Batch, Swept
from strategies.rules.inner import limits_of
from strategies.rules.wrapped import is_strategy, wrapped

Memory = TypeVar("Memory")


@frozen
class Wrapper(PathAllocation):
    """Modifies the weights of ``rule``, which may be a built-in or a user's own.

    Given a strategy in place of a rule, it makes a strategy.
    """

    rule: Allocation
    reads_holdings = False

    def __new__(cls, *given: Any, **named: Any) -> Any:
        if given and is_strategy(given[0]):
            return wrapped(cls, *given, **named)
        if not given and is_strategy(named.get("rule")):
            return wrapped(cls, named.pop("rule"), **named)
        require("variance" not in named, "Around a rule, give the variance to Timing.")
        return super().__new__(cls)

    def __post_init__(self) -> None:
        require_plugin(self.rule, Allocation)

    @property
    def risk_aversion(self) -> float | None:
        return getattr(self.rule, "risk_aversion", None)

    @property
    def uses_variance(self) -> bool:  # type: ignore[override]
        return getattr(self.rule, "uses_variance", True)

    def mandate(self, assets: tuple[str, ...], history: History) -> Mandate:
        return limits_of(self.rule, assets, history)

    def batch(self, swept: Swept, count: int) -> Batch | None:
        """Many variants of this rule, and of the one inside it, for a sweep on one asset."""
        inside = {key[5:]: values for key, values in swept.items() if key.startswith("rule.")}
        own = {key: values for key, values in swept.items() if not key.startswith("rule.")}
        inner = getattr(self.rule, "batch", lambda *_: None)(inside, count)
        return self.batch_around(inner, own) if isinstance(inner, Batch) else None

    def batch_around(self, inner: Batch, swept: Swept) -> Batch | None:
        return None


def covariances(forecasts: ForecastPath) -> Floats:
    """A matrix for each row, even for one asset."""
    require(forecasts.variance is not None, "This rule needs a forecast with a variance.")
    count = forecasts.mean[0].size
    return np.asarray(forecasts.variance).reshape(-1, count, count)


def memory_of(
    rule: Allocation, forecasts: ForecastPath, history: History, blank: Callable[[], Memory]
) -> Memory:
    """What a rule has learned earlier in the run. A whole path starts from ``blank()``."""
    if len(forecasts) > 1:
        return blank()
    asked: set[int] = history.state((set, Identity(rule)), set)
    require(
        forecasts.first not in asked,
        "it learns from its earlier answers, so it can be asked only once at each close. "
        "Give each signal an instance of its own.",
    )
    asked.add(forecasts.first)
    return history.state((memory_of, Identity(rule)), blank)


def just_earned(values: Floats, forecasts: ForecastPath) -> Floats:
    """For each forecast, the row of ``values`` that had just closed; NaN before the data."""
    known = values[max(forecasts.first - 1, 0) : forecasts.stop - 1]
    rows = np.full((len(forecasts), *values.shape[1:]), np.nan)
    rows[len(rows) - len(known) :] = known
    return rows.reshape(len(rows), -1)
