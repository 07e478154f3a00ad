"""Plugins that can deliver a whole run at once, as every built-in does.

Each implements one method, for any stretch of rows. The event loop calls it for one row at a time.
The engine may instead call it once, with the complete history, if ``offers_path`` says so.
"""

from __future__ import annotations

import dataclasses
from abc import abstractmethod
from inspect import isabstract
from typing import Any, Protocol, TypeVar, dataclass_transform

import numpy as np
from numpy.typing import ArrayLike

from backtest.arrays import Flags, Floats, Ints
from backtest.fingerprint import is_our_module
from backtest.plugins.answers import ask_signal, ask_variance
from backtest.plugins.authorship import PLAIN_SETTINGS, parts_of, users_methods
from backtest.plugins.base import Allocation, Plugin, Signal, Strategy, Variance, Weights
from backtest.plugins.closed import risks_without_closed
from backtest.plugins.forecast import Forecast, ForecastPath, ready_part
from backtest.plugins.history import History
from backtest.plugins.prepared import path_now
from backtest.plugins.presets import takes_presets
from backtest.plugins.relays import note, overheard, own_answer

Class = TypeVar("Class", bound=type)
_PLAIN = (str, int, float, type(None), np.number)
_ONE_ROW_METHODS = {"forecast", "weights", "estimate"}


@dataclass_transform(frozen_default=True, field_specifiers=(dataclasses.field,))
def frozen(cls: Class) -> Class:
    """Make a plugin a frozen dataclass: its annotated class attributes become its settings.

    >>> from backtest import Strategy
    >>> from backtest.extending import frozen
    >>> @frozen
    ... class Fixed(Strategy):
    ...     weight: float = 0.6
    ...     def weights(self, history):
    ...         return self.weight
    >>> Fixed(weight=0.5) == Fixed(0.5)
    True
    """
    dataclasses.dataclass(frozen=True, repr=False)(cls)
    return takes_presets(cls)


def offers_path(plugin: object) -> bool:
    """Whether a plugin, with every plugin inside it, can be asked about many rows at once."""
    if not isinstance(plugin, WholePath):
        return False
    overridden = users_methods(type(plugin))
    if not overridden:
        return plugin.is_causal()
    # A built-in's path is causal only with its own methods, so a changed one takes the event loop.
    changes_a_built_in = any(
        is_our_module(base.__module__) and dataclasses.is_dataclass(base) and not isabstract(base)
        for base in type(plugin).__mro__
    )
    if changes_a_built_in or overridden & _ONE_ROW_METHODS:
        return False
    return all(map(offers_path, parts_of(plugin)))


class WholePath(Plugin):
    """The base of the four below, and of features and regimes that never revise their past."""

    def is_causal(self) -> bool:
        """Whether its result for each row uses only the rows before, whatever history it gets."""
        return all(
            _is_causal(one) for one in vars(self).values() if type(one) not in PLAIN_SETTINGS
        )

    def store(self, **settings: object) -> None:
        """Set normalised settings in ``__post_init__``, as tuples for lists, so that they hash."""
        vars(self).update(settings)


def from_closes(values: ArrayLike, first: int) -> Floats:
    """The path from row ``first`` on, out of ``values`` made at each close, one or a row of them.

    What is made at a close belongs to the next period, so the first period has nothing.

    >>> from backtest.extending import from_closes
    >>> from_closes([0.2, 0.5, 0.9], first=0).tolist()
    [nan, 0.2, 0.5, 0.9]
    """
    made = np.asarray(values, dtype=float)
    return np.concatenate([np.full((1, *made.shape[1:]), np.nan), made])[first:]


def _is_causal(setting: object) -> bool:
    if isinstance(setting, _PLAIN):
        return True
    if isinstance(setting, tuple):
        return all(map(_is_causal, setting))
    if isinstance(setting, Plugin):
        return offers_path(setting)
    # Frozen records such as priors are data. Any other object may hold a user's code.
    return dataclasses.is_dataclass(setting) and not any(
        hasattr(setting, method) for method in (*_ONE_ROW_METHODS, "values", "states")
    )


class PathSignal(WholePath, Signal):
    """A signal that answers for every period in one call.

    >>> from backtest import check_plugin
    >>> from backtest.extending import ForecastPath, PathSignal, from_closes
    >>> class LastMonth(PathSignal):
    ...     def forecast_path(self, history, first):
    ...         return ForecastPath(first, from_closes(history.excess, first))
    >>> check_plugin(LastMonth())
    """

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        if is_our_module(cls.__module__) and "forecast_path" in vars(cls):
            cls.forecast_path = overheard(cls.forecast_path)  # type: ignore[method-assign]

    @abstractmethod
    def forecast_path(self, history: History, first: int) -> ForecastPath:
        """Forecasts for rows ``first`` to ``len(history)``; NaN in the first if not ready.

        Row n is the forecast of period n, made from the n rows before it.
        """

    def forecast(self, history: History) -> Forecast | None:
        (path, _), row = path_now(self, self.forecast_path, history), len(history)
        if not 0 <= row - path.first < len(path.mean):
            return None
        forecast: Forecast = path.at(row)
        mean = forecast.mean
        if mean != mean if isinstance(mean, float) else np.isnan(mean).all():
            return None
        note(self, forecast)
        return forecast


def path_of(signal: PathSignal, history: History, first: int) -> ForecastPath:
    path: ForecastPath = own_answer(signal, signal.forecast_path, history, first)
    return path


def forecasts_of(signal: Signal, history: History, first: int) -> ForecastPath:
    """The forecasts of a signal inside a whole-path plugin.

    If the signal offers no path then neither does its owner, so ``first`` is the last row.
    """
    if isinstance(signal, PathSignal) and offers_path(signal):
        return ready_part(path_of(signal, history, first))
    forecast = ask_signal(signal, history)
    return ForecastPath.stack(first + (forecast is None), [] if forecast is None else [forecast])


class PathAllocation(WholePath, Allocation):
    """A rule that answers for every period in one call."""

    @abstractmethod
    def weight_path(self, forecasts: ForecastPath, history: History) -> Floats:
        """Weights shaped like ``forecasts.mean``; NaN in the first rows if it is not ready."""

    def weights(self, forecast: Forecast, history: History) -> Weights:
        return _only_row(self.weight_path(ForecastPath.stack(len(history), [forecast]), history))


class RuleBatch(Protocol):
    """What a rule's ``batch(swept, count)`` returns, or None if it cannot.

    ``swept`` maps settings to arrays with a row for each of ``count`` variants; NaN stands for
    None. The settings must not change when the rule is ready. In place of ``fill`` it may have
    ``prepare(forecasts, history)``, which returns a function of the variants and the weights.
    """

    @property
    def valid(self) -> Flags:
        """The variants that the rule's constructor is sure to accept. Others are run one by one."""

    def fill(self, variants: Ints, forecasts: ForecastPath, weights: Floats) -> None:
        """Write the weights of these variants, a row each and a column per period."""


class PathStrategy(WholePath, Strategy):
    """A strategy that answers for every period in one call.

    >>> from backtest import check_plugin
    >>> from backtest.extending import PathStrategy, from_closes
    >>> class AfterARise(PathStrategy):
    ...     def weight_path(self, history, first):
    ...         return from_closes(history.excess > 0, first)
    >>> check_plugin(AfterARise())
    """

    @abstractmethod
    def weight_path(self, history: History, first: int) -> Floats:
        """Weights for rows ``first`` to ``len(history)``; NaN in the first rows if not ready."""

    def weights(self, history: History) -> Weights | None:
        return _only_row(self.weight_path(history, len(history)))


class PathVariance(WholePath, Variance):
    """An estimate of variance that answers for every period in one call."""

    @abstractmethod
    def variance_path(self, history: History, first: int) -> Floats:
        """Variances, or covariance matrices, for rows ``first`` to ``len(history)``.

        NaN marks a row, or an asset, for which there is too little history.
        """

    def estimate(self, history: History) -> Any:
        path, first = path_now(self, self.variance_path, history)
        return _only_row(path[len(history) - first :][:1].copy())


def variances_of(estimator: PathVariance, history: History, first: int) -> Floats:
    return risks_without_closed(estimator.variance_path(history, first), history, first)


def covariances_of(estimator: Variance, history: History, first: int) -> Floats:
    """A matrix for each row, even for one asset, from an estimator inside a whole-path plugin.

    If the estimator offers no path then neither does its owner, so ``first`` is the last row.
    """
    if isinstance(estimator, PathVariance) and offers_path(estimator):
        estimates = variances_of(estimator, history, first)
    else:
        estimates = np.asarray(ask_variance(estimator, history))
    count = len(history.assets)
    return np.asarray(estimates, dtype=float).reshape(-1, count, count)


def _only_row(path: Floats) -> float | Floats | None:
    if path.size == 1:
        value = path.item()
        return None if value != value else value
    return None if np.isnan(path).all() else path[0]
