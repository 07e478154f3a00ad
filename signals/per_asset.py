"""A different signal for each asset."""

from __future__ import annotations

import copy
from collections.abc import Mapping
from dataclasses import KW_ONLY, replace
from typing import Any

import numpy as np

from backtest import History, SettingsError, Signal
from backtest.extending import (
    ForecastPath,
    OneAsset,
    describe,
    forecasts_of,
    frozen,
    is_built_in,
    listing,
    require,
    unknown_name,
)
from signals.composite import Composite


@frozen
class PerAsset(Composite):
    """Forecasts each asset with the signal that ``by_asset`` names for it, or else ``default``.

    Each signal sees a one-asset history that begins with its asset's first return, so any
    one-asset signal will do. The other assets' returns are columns of it, under their names. The
    signals must share a target and a horizon.

    >>> import numpy as np
    >>> import pandas as pd
    >>> from backtest import Dataset, Timing, run
    >>> from signals import HistoricalMean, PerAsset, Regression
    >>> from strategies import MeanVariance
    >>> noise = np.random.default_rng(0).normal(0.005, [0.04, 0.02], (120, 2))
    >>> months = pd.period_range("2000-01", periods=120, freq="M")
    >>> data = Dataset(pd.DataFrame(noise, months, ["stocks", "bonds"]), risk_free=0.002)
    >>> signal = PerAsset({"stocks": Regression("bonds")}, default=HistoricalMean())
    >>> run(Timing(signal, MeanVariance()), data).next.forecast.round(4).to_dict()
    {'stocks': -0.0034, 'bonds': 0.0049}
    """

    by_asset: Any
    _: KW_ONLY
    default: Signal | None = None

    def __post_init__(self) -> None:
        named = self.by_asset.items() if isinstance(self.by_asset, Mapping) else self.by_asset
        require(
            isinstance(self.by_asset, Mapping | tuple) and (named or self.default),
            "PerAsset takes a dict of signals by asset, such as {'stocks': Regression('dp')}.",
        )
        pairs = tuple((str(asset), signal) for asset, signal in named)
        self.adopt([signal for _, signal in pairs] + ([self.default] if self.default else []))
        self.store(by_asset=pairs)

    def __repr__(self) -> str:
        named = ", ".join(f"{asset!r}: {describe(signal)}" for asset, signal in self.by_asset)
        default = "" if self.default is None else f", default={describe(self.default)}"
        return f"PerAsset({{{named}}}{default})"

    def forecast_path(self, history: History, first: int) -> ForecastPath:
        views = history.state(self, lambda: self._views(history))
        paths = [view.forecast_path(history, first) for view in views]
        if len(paths) == 1:
            return paths[0]
        # Only an asset that starts late may be without a forecast once the run has begun.
        on_time = [path.first for path, view in zip(paths, views, strict=True) if view.start == 0]
        first = max(on_time, default=min(path.first for path in paths))
        rows = len(history) + 1 - first
        mean = np.full((rows, len(paths)), np.nan)
        details: dict[str, Any] = {}
        fallbacks: dict[int, str] = {}
        for column, (asset, whole) in enumerate(zip(history.assets, paths, strict=True)):
            path = whole.rows(first)
            waiting = rows - len(path)
            mean[waiting:, column] = path.mean
            for name, values in path.details.items():
                details[f"{asset}: {name}"] = np.concatenate([np.full(waiting, np.nan), values])
            for row, why in path.fallbacks.items():
                fallbacks[row] = ". ".join(filter(None, [fallbacks.get(row), f"{asset}: {why}"]))
        return ForecastPath(first, mean, details=details, fallbacks=fallbacks)

    def _views(self, history: History) -> list[_View]:
        named: dict[str, Any] = dict.fromkeys(history.assets, self.default) | dict(self.by_asset)
        for asset in named.keys() - set(history.assets):
            raise SettingsError(unknown_name("asset", asset, history.assets))
        missing = [asset for asset in history.assets if named[asset] is None]
        require(
            not missing,
            f"There is no signal for {', '.join(missing)}. Name one, or give a default.",
        )
        return [_View(asset, named[asset]) for asset in history.assets]


class _View:
    """One asset's own history, and the signal that reads it."""

    def __init__(self, asset: str, signal: Signal) -> None:
        self.asset = asset
        # A user's signal may learn on ``self``, and may have been given for several assets.
        self.signal = signal if is_built_in(signal) else copy.deepcopy(signal)
        self.start = 0
        self._own: OneAsset | None = None

    def forecast_path(self, history: History, first: int) -> ForecastPath:
        if self._own is None:
            self.start = int(listing(history)[0][history.assets.index(self.asset)])
            if self.start == len(history):
                return ForecastPath(len(history) + 1, np.empty(0))
            self._own = OneAsset(history, self.asset, self.start)
        path = forecasts_of(self.signal, self._own.at(history), max(first - self.start, 1))
        require(path.portfolio is None, f"The signal for {self.asset} forecasts a portfolio.")
        fallbacks = {row + self.start: why for row, why in path.fallbacks.items()}
        return replace(path, first=path.first + self.start, fallbacks=fallbacks)
