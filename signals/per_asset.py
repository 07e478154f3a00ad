"""A different signal for each asset."""

from __future__ import annotations

import copy
from collections.abc import Mapping
from dataclasses import KW_ONLY, replace
from typing import Any

import numpy as np

from backtest import History, SettingsError, Signal
from backtest.extending import (
    Floats,
    ForecastPath,
    Layout,
    PathSignal,
    describe,
    forecasts_of,
    frozen,
    offers_path,
    require,
    require_plugin,
    target_of,
    unknown_name,
)

_OWN_COLUMNS = {"returns": 0, "excess": 1, "log_excess": 2, "risk_free": 3}


@frozen
class PerAsset(PathSignal):
    """Forecasts each asset with the signal that ``by_asset`` names for it, or else ``default``.

    Each signal sees a one-asset history that begins with its asset's first return, so any
    one-asset signal will do. The other assets' returns are columns of it, under their names. The
    signals must share a target and a horizon.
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
        members = [signal for _, signal in pairs] + ([self.default] if self.default else [])
        for member in members:
            require_plugin(member, Signal)
        aims = {target_of(member) for member in members}
        require(len(aims) == 1, "PerAsset needs signals with one target and one horizon.")
        target, horizon = aims.pop()
        self.store(by_asset=pairs, target=target, horizon=horizon)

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
    """One asset's own history, filled as the whole one grows, and the signal that reads it."""

    def __init__(self, asset: str, signal: Signal) -> None:
        self.asset = asset
        # A user's signal may learn on ``self``, and may have been given for several assets.
        self.signal = signal if offers_path(signal) else copy.deepcopy(signal)
        self.start = 0
        self._own: History | None = None

    def forecast_path(self, history: History, first: int) -> ForecastPath:
        if self._own is None:
            self.start = int(np.isnan(self._column(history.returns, history)).sum())
            if self.start == len(history):
                return ForecastPath(len(history) + 1, np.empty(0))
            self._own = self._open(history)
        self._catch_up(history, self._own)
        path = forecasts_of(self.signal, self._own, max(first - self.start, 1))
        require(path.portfolio is None, f"The signal for {self.asset} forecasts a portfolio.")
        fallbacks = {row + self.start: why for row, why in path.fallbacks.items()}
        return replace(path, first=path.first + self.start, fallbacks=fallbacks)

    def _column(self, returns: Floats, history: History) -> Floats:
        return returns if returns.ndim == 1 else returns[:, history.assets.index(self.asset)]

    def _open(self, history: History) -> History:
        whole = history.layout
        # A predictor keeps its name even if an asset or a kind of return has the same one.
        self._shared = [
            name
            for name, position in whole.columns.items()
            if position > whole.risk_free or name not in (*_OWN_COLUMNS, self.asset)
        ]
        positions = {name: i for i, name in enumerate(self._shared, len(_OWN_COLUMNS))}
        calendar = whole.calendar.rows(self.start, whole.calendar.length)
        columns = {self.asset: 0, **_OWN_COLUMNS, **positions}
        shape = calendar.length, len(_OWN_COLUMNS) + len(positions)
        self._buffer = np.full(shape, np.nan, order="F")
        return History(Layout(calendar, (self.asset,), columns, whole.withheld), self._buffer, 0)

    def _catch_up(self, history: History, own: History) -> None:
        known = len(own)
        kinds = (history.returns, history.excess, history.log_excess)
        series = [self._column(kind, history) for kind in kinds]
        series += [history.risk_free, *(history[name] for name in self._shared)]
        own._rows = len(history) - self.start
        for column, values in enumerate(series):
            self._buffer[known : len(own), column] = values[self.start + known :]
