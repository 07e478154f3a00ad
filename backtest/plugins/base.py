"""The base classes. One method makes a plugin."""

from __future__ import annotations

import dataclasses
from abc import ABC, abstractmethod
from typing import Any, Literal

import numpy as np

from backtest.errors import SettingsError
from backtest.plugins.forecast import Forecast
from backtest.plugins.history import History
from backtest.plugins.presets import class_attributes, require_annotated

Target = Literal["simple", "log"]
Weights = Any
"""A number for one asset; for several an array, or a Series or dict keyed by asset."""


class Plugin:
    """Each run works on its own copy of a plugin, so it may keep what it learns on ``self``."""

    def __repr__(self) -> str:
        if dataclasses.is_dataclass(self):
            shown, presets = [], class_attributes(type(self))
            for field in dataclasses.fields(self):
                # A subclass's default is not the field's, so it is shown.
                value, preset = getattr(self, field.name, None), field.name in presets
                if field.repr and (preset or value is not field.default):
                    shown.append(_setting(field, value, preset))
        else:
            shown = [
                f"{name}={value!r}"
                for name, value in vars(self).items()
                if not name.startswith("_") and isinstance(value, str | int | float | Plugin)
            ]
        return f"{type(self).__name__}({', '.join(filter(None, shown))})"


def _setting(field: dataclasses.Field[Any], value: object, preset: bool) -> str:
    if field.default is dataclasses.MISSING and not field.kw_only:
        return _as_typed(
            value[0]
            if field.name == "features" and isinstance(value, tuple) and len(value) == 1
            else value
        )
    # A default with a type of its own is told from the same value stated.
    marked = isinstance(field.default, tuple) and type(field.default) is not tuple
    typed = _as_typed(value)
    return f"{field.name}={typed}" if preset or marked or typed != _as_typed(field.default) else ""


def _as_typed(value: object) -> str:
    """Built-ins hold lists and dicts as tuples, so that they hash. This shows them as given."""
    if not isinstance(value, tuple):
        return describe(value.item() if isinstance(value, np.generic) else value)
    if value and all(_is_named(pair) for pair in value):
        return f"{{{', '.join(f'{name!r}: {_as_typed(one)}' for name, one in value)}}}"
    return f"[{', '.join(map(_as_typed, value))}]"


def _is_named(pair: object) -> bool:
    return isinstance(pair, tuple) and len(pair) == 2 and isinstance(pair[0], str)


class Signal(Plugin, ABC):
    """Forecasts the excess return, simple or log, over the next ``horizon`` periods.

    Set ``target`` to "log" for a forecast of the log excess return.

    >>> from backtest import Signal, Timing, datasets, run
    >>> from strategies import MeanVariance
    >>> class Drift(Signal):
    ...     def forecast(self, history):
    ...         return history.excess[-12:].mean() if len(history) >= 12 else None
    >>> result = run(Timing(Drift(), MeanVariance()), datasets.sample())
    >>> print(f"{result.next.forecast:.2%}")
    0.40%
    """

    target: Target = "simple"
    horizon: int = 1

    @abstractmethod
    def forecast(self, history: History) -> Forecast | float | None:
        """The forecast at this close, or None while there is too little history."""


class Allocation(Plugin, ABC):
    """Turns one period's simple excess mean and variance into weights.

    A rule that sets ``uses_variance`` to False need not wait for a variance, and may get None.

    >>> from backtest import Allocation, Timing, datasets, run
    >>> from signals import HistoricalMean
    >>> class Tilt(Allocation):
    ...     def weights(self, forecast, history):
    ...         return 0.8 if forecast.mean > 0 else 0.4
    >>> print(run(Timing(HistoricalMean(), Tilt()), datasets.sample()).next.weights)
    0.8
    """

    uses_variance = True

    @abstractmethod
    def weights(self, forecast: Forecast, history: History) -> Weights:
        """Next period's weights. For several assets it gets a vector and a covariance matrix."""


class Strategy(Plugin, ABC):
    """Chooses weights. Whatever is not in the assets earns, or pays, the bill rate.

    >>> from backtest import Strategy, datasets, run
    >>> class Trend(Strategy):
    ...     def weights(self, history):
    ...         return 1.0 if history.excess[-12:].mean() > 0 else 0.0
    >>> print(run(Trend(), datasets.sample()).next.weights)
    1.0
    """

    @abstractmethod
    def weights(self, history: History) -> Weights | None:
        """Next period's weights, or None while there is too little history."""


class Variance(Plugin, ABC):
    """Estimates the risk that ``Timing`` hands to a rule.

    >>> from backtest import Timing, Variance, datasets, run
    >>> from signals import HistoricalMean
    >>> from strategies import MeanVariance
    >>> class LastYear(Variance):
    ...     def estimate(self, history):
    ...         return history.excess[-12:].var() if len(history) >= 12 else None
    >>> strategy = Timing(HistoricalMean(), MeanVariance(risk_aversion=10), LastYear())
    >>> print(f"{run(strategy, datasets.sample()).next.weights:.2f}")
    0.56
    """

    @abstractmethod
    def estimate(self, history: History) -> Any:
        """The variance of next period's excess return (a covariance matrix for several assets),
        or None while there is too little history."""


def describe(plugin: object) -> str:
    """A plugin's name and settings, without the memory address of a default repr."""
    if type(plugin).__repr__ is object.__repr__:
        return f"{type(plugin).__name__}()"
    return repr(plugin)


def require_plugin(plugin: object, role: type[Plugin]) -> None:
    """Any object with the role's method will do; the usual mix-ups get a message of their own."""
    method = next(iter(role.__abstractmethods__))  # type: ignore[attr-defined]
    if isinstance(plugin, type):
        raise SettingsError(f"Pass an instance, {plugin.__name__}(), not the class itself.")
    require_annotated(type(plugin))
    miscast = isinstance(plugin, Strategy | Allocation) and not isinstance(plugin, role)
    if miscast or not callable(getattr(plugin, method, None)):
        hint = (
            " Join a signal and a rule with Timing(signal, rule)."
            if role is Strategy and isinstance(plugin, Signal | Allocation)
            else ""
        )
        if role is Signal and hasattr(plugin, "values"):
            hint = " A feature goes inside one, as in Regression(feature)."
        raise SettingsError(
            f"{describe(plugin)} is not a {role.__name__}, with its {method} method.{hint}"
        )
