"""A wrapper around a strategy, which is then itself a strategy.

The wrapper's logic stays in the rule. Around a ``Timing`` it wraps that one's rule, so that the
forecasts are still scored. Around any other strategy it wraps a rule that repeats its weights.
"""

from __future__ import annotations

import dataclasses
import functools
import inspect
from typing import Any, ClassVar

import numpy as np

from backtest import Allocation, History, RollingVariance, Strategy, Timing, Variance
from backtest.extending import (
    Floats,
    ForecastPath,
    Identity,
    Mandate,
    PathAllocation,
    PathStrategy,
    Sleeve,
    covariances_of,
    frozen,
    is_plain,
    plugins_in,
    require,
    require_plugin,
    rows_until_ready,
    weights_of,
)
from strategies.rules.inner import limits_of, wanted_by


def is_strategy(plugin: object) -> bool:
    """An object with no base class is told from a rule by the arguments of its ``weights``."""
    if isinstance(plugin, Strategy | Allocation | type):
        return isinstance(plugin, Strategy)
    method = getattr(plugin, "weights", None)
    return callable(method) and len(inspect.signature(method).parameters) == 1


def wrapped(wrapper: Any, strategy: Any, *given: Any, variance: Any = None, **named: Any) -> Any:
    """What ``wrapper(strategy, ...)`` makes: a strategy with the wrapper's name and settings."""
    parts: dict[str, Any]
    if is_plain(strategy, Timing):
        require(variance is None, "A Timing has a variance of its own: give it there.")
        base, inner = _WrappedTiming, strategy.allocation
        parts = {"signal": strategy.signal, "variance": strategy.variance}
    else:
        nested = isinstance(strategy, _WrappedStrategy)
        base = _WrappedStrategy
        inner = strategy.allocation if nested else _Repeat(strategy, wrapper.reads_holdings)
        stated = strategy.estimator if nested else None
        require(None in (variance, stated), "Nested wrappers share one variance: give it once.")
        parts = {"variance": variance, "estimator": stated if variance is None else variance}
    allocation = wrapper(inner, *given, **named)
    if variance is not None:
        require_plugin(variance, Variance)
        require(allocation.uses_variance, f"This {wrapper.__name__} has no use for a variance.")
    made = _blank(wrapper, base)
    settings = {field.name: getattr(allocation, field.name) for field in _settings(wrapper)}
    vars(made).update(settings | parts, rule=strategy, allocation=allocation)
    return made


@frozen
class _Repeat(PathAllocation):
    """The rule that answers what a strategy does.

    A wrapper that limits trades shows it the real holdings, so that it can stand still. One that
    scales its weights shows it its own, or it would hand them back to be scaled again.
    """

    strategy: Strategy
    real_holdings: bool
    uses_variance = False

    @property
    def risk_aversion(self) -> float | None:
        return getattr(self.strategy, "risk_aversion", None)

    def is_causal(self) -> bool:
        # A whole path knows only the holdings that it would have had alone.
        reads = any(getattr(one, "reads_holdings", False) for one in plugins_in(self.strategy))
        return super().is_causal() and not (reads and self.real_holdings)

    def mandate(self, assets: tuple[str, ...], history: History) -> Mandate:
        return limits_of(self.strategy, assets, history)

    def weight_path(self, forecasts: ForecastPath, history: History) -> Floats:
        if self.real_holdings:
            return weights_of(self.strategy, history, forecasts.first)
        sleeve = history.state((Sleeve, Identity(self)), lambda: Sleeve(history))
        return sleeve.weights(self.strategy, history, forecasts.first)


def repeats_a_strategy(rule: Allocation) -> bool:
    """Whether, under any wrappers, it has only a strategy's weights to go on, and no forecast."""
    inner: Any = rule
    while isinstance(inner, PathAllocation) and hasattr(inner, "rule"):
        inner = inner.rule
    return isinstance(inner, _Repeat)


class _Wrapped:
    """Its class is made for each ``wrapper``, with the same settings, so that sweeps find them."""

    wrapper: ClassVar[Any]

    def __new__(cls, *given: Any, **named: Any) -> Any:
        return cls.wrapper(*given, **named)

    def __reduce__(self) -> tuple[Any, ...]:
        return _blank, (self.wrapper, type(self).__base__), vars(self)


class _WrappedTiming(_Wrapped, Timing):
    pass


class _WrappedStrategy(_Wrapped, PathStrategy):
    allocation: Allocation
    estimator: Variance | None

    @property
    def risk_aversion(self) -> float | None:
        return getattr(self.allocation, "risk_aversion", None)

    def weight_path(self, history: History, first: int) -> Floats:
        weights = np.full((len(history) + 1 - first, len(history.assets)), np.nan)
        inputs = ForecastPath(first, weights.copy())
        if self.allocation.uses_variance:
            estimator = RollingVariance() if self.estimator is None else self.estimator
            risks = covariances_of(estimator, history, first)
            inputs = ForecastPath(first, inputs.mean, risks).rows(first + rows_until_ready(risks))
        if len(inputs):
            weights[inputs.first - first :] = wanted_by(self.allocation, inputs, history)
        return weights


def _settings(wrapper: Any) -> list[dataclasses.Field[Any]]:
    return [field for field in dataclasses.fields(wrapper) if field.init]


def _blank(wrapper: type, base: type) -> Any:
    return object.__new__(_class_of(wrapper, base))


@functools.cache
def _class_of(wrapper: type, base: type) -> type:
    field = dataclasses.field
    fields: list[Any] = [("rule", Any)]
    fields += [
        (one.name, Any, field(default=one.default, kw_only=True, repr=one.repr))
        for one in _settings(wrapper)[1:]
    ]
    if base is _WrappedTiming:
        derived = [one.name for one in dataclasses.fields(Timing)]
        fields += [(name, Any, field(init=False, repr=False, compare=False)) for name in derived]
    else:
        fields.append(("variance", Any, field(default=None, kw_only=True)))
    members = {"wrapper": wrapper, "__module__": __name__, "__doc__": wrapper.__doc__}
    kind: Any = dataclasses.make_dataclass(
        wrapper.__name__, fields, bases=(base,), namespace=members, frozen=True, repr=False
    )
    # ``wrapped`` fills an instance in, so the constructor has only its signature to give.
    kind.__init__ = functools.wraps(kind.__init__)(lambda *given, **named: None)
    kind.__module__ = __name__
    return kind  # type: ignore[no-any-return]
