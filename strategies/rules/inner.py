"""Asking the rule inside a wrapper for its limits and its weights."""

from __future__ import annotations

import numpy as np

from backtest import Allocation, History, PluginError
from backtest.extending import (
    Floats,
    ForecastPath,
    Mandate,
    PathAllocation,
    blame,
    checked_weights,
    mandate_of,
    offers_path,
    require_positive,
)
from strategies.bounds import DEFAULT_BOUNDS, assets_seen, bounds_of, checked_bounds


def limits_of(plugin: object, assets: tuple[str, ...], history: History) -> Mandate:
    """The mandate of a rule or strategy, or else the limits that its attributes state."""
    if callable(getattr(plugin, "mandate", None)):
        return mandate_of(plugin, assets, history)
    return stated_limits(plugin, assets)


def stated_limits(rule: object, assets: tuple[str, ...]) -> Mandate:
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
