"""Limits on weights, as users state them: one for all assets, or a dict by asset."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from backtest import History, SettingsError
from backtest.extending import (
    Floats,
    ForecastPath,
    frozen_weights,
    is_number,
    require,
    unknown_name,
)

Bounds = Any
"""A (lowest, highest) pair, or a dict of pairs by asset; kept as tuples, so that it hashes."""


class _Unstated(tuple[float, float]):
    """Bounds that nobody stated. Copies and pickles of them are still the very same object."""

    def __reduce__(self) -> str:
        return "DEFAULT_BOUNDS"


DEFAULT_BOUNDS = _Unstated((0.0, 1.5))


def is_by_asset(setting: Any) -> bool:
    """Whether a frozen setting is made of (asset, value) pairs."""
    first = setting[0] if isinstance(setting, tuple) and setting else None
    return isinstance(first, tuple) and len(first) == 2 and isinstance(first[0], str)


def checked_pair(name: str, pair: Any) -> tuple[float, float]:
    if isinstance(pair, tuple) and len(pair) == 2:
        lowest, highest = pair
        ordered = is_number(lowest) and is_number(highest) and lowest <= highest
        if ordered and lowest < math.inf and highest > -math.inf:
            return float(lowest), float(highest)
    raise SettingsError(f"{name} must be two numbers, (lowest, highest), not {pair!r}.")


def checked_bounds(bounds: Bounds) -> Bounds:
    kept = bounds if type(bounds) is tuple else frozen_weights(bounds)
    if not is_by_asset(kept):
        return checked_pair("bounds", kept)
    return tuple((asset, checked_pair(f"The bounds of {asset!r}", pair)) for asset, pair in kept)


def lone_pair(bounds: Bounds) -> tuple[float, float]:
    """The checked bounds of a rule that sees one asset."""
    if isinstance(bounds[0], tuple):
        require(len(bounds) == 1, "bounds name several assets, but the rule sees only one.")
        bounds = bounds[0][1]
    return bounds[0], bounds[1]


def by_name(name: str, setting: Any, assets: Sequence[str]) -> Mapping[str, Any]:
    """A frozen setting's value for each asset that has one."""
    if not is_by_asset(setting):
        return dict.fromkeys(assets, setting)
    for asset, _ in setting:
        if asset not in assets:
            raise SettingsError(f"{name}: {unknown_name('asset', asset, assets)}")
    return dict(setting)


def bounds_of(bounds: Bounds, assets: Sequence[str]) -> tuple[Floats, Floats]:
    """Every asset's lowest and highest weight."""
    pairs = by_name("bounds", bounds, assets)
    missing = [asset for asset in assets if asset not in pairs]
    require(not missing, f"bounds lack a (lowest, highest) pair for {', '.join(missing)}.")
    lowest, highest = np.array([pairs[asset] for asset in assets]).T.copy()
    return lowest, highest


def assets_seen(forecasts: ForecastPath, history: History) -> tuple[str, ...]:
    """The names that a rule's weights refer to: the assets, or the portfolio that is forecast."""
    return history.assets if forecasts.portfolio is None else ("portfolio",)
