"""Built-ins: frozen settings that can deliver a whole run at once.

Each implements one method, for any stretch of rows. The event loop calls it for one row at a time.
The engine may instead call it once, with the complete history, if ``offers_path`` says so.
"""

from __future__ import annotations

import dataclasses
from abc import abstractmethod
from typing import Any, Protocol, TypeVar, dataclass_transform

import numpy as np

from backtest.arrays import Flags, Floats, Ints
from backtest.plugins.answers import ask_signal
from backtest.plugins.base import Allocation, Plugin, Signal, Strategy, Variance, Weights
from backtest.plugins.forecast import Forecast, ForecastPath
from backtest.plugins.history import History

Class = TypeVar("Class", bound=type)
_BUILT_INS: set[type] = set()


@dataclass_transform(frozen_default=True, field_specifiers=(dataclasses.field,))
def frozen(cls: Class) -> Class:
    """Make a frozen dataclass and vouch for it. Subclasses are not vouched for."""
    _BUILT_INS.add(dataclasses.dataclass(frozen=True, repr=False)(cls))
    return cls


def offers_path(plugin: object) -> bool:
    """Whether a plugin may be given the complete history: nothing in it is a user's code."""
    return type(plugin) in _BUILT_INS and isinstance(plugin, WholePath) and plugin.is_causal()


class WholePath(Plugin):
    def is_causal(self) -> bool:
        """Whether its result for each row uses only the rows before, whatever history it gets."""
        return all(map(_is_causal, vars(self).values()))

    def store(self, **settings: object) -> None:
        """Normalise settings in ``__post_init__``: lists become tuples, so that they hash."""
        vars(self).update(settings)


def _is_causal(setting: object) -> bool:
    if isinstance(setting, _PLAIN):
        return True
    if isinstance(setting, tuple):
        return all(map(_is_causal, setting))
    if isinstance(setting, Plugin):
        return offers_path(setting)
    # Frozen records such as priors are data. Any other object may hold a user's code.
    return dataclasses.is_dataclass(setting) and not any(
        hasattr(setting, method) for method in _PLUGIN_METHODS
    )


_PLAIN = (str, int, float, type(None), np.number)
_PLUGIN_METHODS = ("forecast", "weights", "estimate", "values", "states")


class PathSignal(WholePath, Signal):
    @abstractmethod
    def forecast_path(self, history: History, first: int) -> ForecastPath:
        """Forecasts for rows ``first`` to ``len(history)``, less those before it is ready."""

    def forecast(self, history: History) -> Forecast | None:
        path = self.forecast_path(history, len(history))
        return path.at(len(history)) if len(path) else None


def forecasts_of(signal: Signal, history: History, first: int) -> ForecastPath:
    """The forecasts of a signal inside a built-in.

    One without a shortcut takes its owner's away too, so it is only ever asked about one row.
    """
    if isinstance(signal, PathSignal) and offers_path(signal):
        return signal.forecast_path(history, first)
    forecast = ask_signal(signal, history)
    return ForecastPath.stack(first + (forecast is None), [] if forecast is None else [forecast])


class PathAllocation(WholePath, Allocation):
    @abstractmethod
    def weight_path(self, forecasts: ForecastPath, history: History) -> Floats:
        """Weights shaped like ``forecasts.mean``; NaN in the first rows if it is not ready."""

    def weights(self, forecast: Forecast, history: History) -> Weights:
        return _only_row(self.weight_path(ForecastPath.stack(len(history), [forecast]), history))


class RuleBatch(Protocol):
    """What a built-in rule's ``batch(swept, count)`` returns, or None if it cannot.

    ``swept`` maps settings to arrays with a row for each of ``count`` variants; NaN stands for
    None. The settings must not change when the rule is ready.
    """

    @property
    def valid(self) -> Flags:
        """The variants that the rule's constructor is sure to accept. Others are run one by one."""

    def fill(self, variants: Ints, forecasts: ForecastPath, weights: Floats) -> None:
        """Write the weights of these variants, a row each and a column per period."""


class PathStrategy(WholePath, Strategy):
    @abstractmethod
    def weight_path(self, history: History, first: int) -> Floats:
        """Weights for rows ``first`` to ``len(history)``; NaN in the first rows if not ready."""

    def weights(self, history: History) -> Weights | None:
        return _only_row(self.weight_path(history, len(history)))


class PathVariance(WholePath, Variance):
    @abstractmethod
    def variance_path(self, history: History, first: int) -> Floats:
        """Variances, or covariance matrices, for rows ``first`` to ``len(history)``.

        NaN marks a row, or an asset, for which there is too little history.
        """

    def estimate(self, history: History) -> Any:
        return _only_row(self.variance_path(history, len(history)))


def _only_row(path: Floats) -> float | Floats | None:
    if path.size == 1:
        value = path.item()
        return None if value != value else value
    return None if np.isnan(path).all() else path[0]
