"""Telling the plugins that ask for it what trading costs in this run, and who the investor is."""

from __future__ import annotations

from typing import Any, TypeVar

from backtest.plugins.authorship import plugins_in
from backtest.plugins.baselines import frozen_weights
from backtest.plugins.isolation import fresh

Owner = TypeVar("Owner")


def wants_cost(plugin: object, parts: list[object] | None = None) -> list[object]:
    """The parts of a plugin that ask for the run's cost."""
    return [part for part in parts or plugins_in(plugin) if getattr(part, "wants_cost", False)]


def at_cost(plugin: Owner, cost: Any) -> Owner:
    """A copy in which those parts have this ``cost``."""
    priced = fresh(plugin)
    for part in wants_cost(priced):
        vars(part)["cost"] = frozen_weights(cost)
    return priced


def wants_aversion(plugin: object, parts: list[object] | None = None) -> list[object]:
    """The parts of a plugin that ask for the risk aversion that scores the run."""
    return [part for part in parts or plugins_in(plugin) if getattr(part, "wants_aversion", False)]


def at_aversion(plugin: Owner, aversion: float) -> Owner:
    """A copy in which those parts have it as ``scoring_aversion``."""
    told = fresh(plugin)
    for part in wants_aversion(told):
        vars(part)["scoring_aversion"] = aversion
    return told
