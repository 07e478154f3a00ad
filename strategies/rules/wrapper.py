"""What the rules that modify another rule share."""

from __future__ import annotations

from collections.abc import Callable
from typing import TypeVar

import numpy as np

from backtest import Allocation, History, PluginError
from backtest.extending import (
    Floats,
    ForecastPath,
    Identity,
    Mandate,
    PathAllocation,
    blame,
    checked_weights,
    frozen,
    mandate_of,
    offers_path,
    require,
    require_plugin,
    require_positive,
)
from strategies.bounds import DEFAULT_BOUNDS, assets_seen, bounds_of, checked_bounds

Memory = TypeVar("Memory")


@frozen
class Wrapper(PathAllocation):
    """Modifies the weights of ``rule``, which may be a built-in or a user's own."""

    rule: Allocation

    def __post_init__(self) -> None:
        require_plugin(self.rule, Allocation)

    @property
    def risk_aversion(self) -> float | None:
        return getattr(self.rule, "risk_aversion", None)

    @property
    def uses_variance(self) -> bool:  # type: ignore[override]
        return getattr(self.rule, "uses_variance", True)

    def mandate(self, assets: tuple[str, ...], history: History) -> Mandate:
        if callable(getattr(self.rule, "mandate", None)):
            return mandate_of(self.rule, assets, history)
        return stated_limits(self.rule, assets)


def stated_limits(rule: Allocation, assets: tuple[str, ...]) -> Mandate:
    """What a rule's attributes ``bounds`` and ``max_leverage`` say, if it has them."""
    mandate = Mandate.free(len(assets))
    bounds, cap = getattr(rule, "bounds", None), getattr(rule, "max_leverage", None)
    if bounds is not None and bounds is not DEFAULT_BOUNDS:
        lowest, highest = bounds_of(checked_bounds(bounds), assets)
        mandate = mandate._replace(lowest=lowest, highest=highest)
    if cap is not None and cap != np.inf:
        require_positive("max_leverage", cap)
        mandate = mandate._replace(gross=float(cap))
    return mandate


def wanted_by(rule: Allocation, forecasts: ForecastPath, history: History) -> Floats:
    """A wrapped rule's weights, as rows by assets.

    If the rule offers no whole path then neither does its wrapper, so there is only one row.
    """
    assets = assets_seen(forecasts, history)
    try:
        if isinstance(rule, PathAllocation) and offers_path(rule):
            path = np.asarray(rule.weight_path(forecasts, history), dtype=float)
            if path.shape[:1] != (len(forecasts),) or path.size != len(forecasts) * len(assets):
                raise PluginError(
                    f"weight_path must give the shape {forecasts.mean.shape}, not {path.shape}."
                )
            return path.reshape(len(forecasts), len(assets))
        wanted = np.full((1, len(assets)), np.nan)
        answer = rule.weights(forecasts.at(forecasts.first), history)
        if answer is not None:
            wanted[0] = checked_weights(answer, assets)
    except Exception as error:
        raise blame(error, rule, history.layout.calendar, len(history))  # noqa: B904
    return wanted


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
