"""Catching a signal that passes on another's forecast, which is of another horizon or target.

The number itself gives it away, so it makes no difference whether the whole ``Forecast`` is passed
on or only its mean. A number that has been worked on is taken to have been converted.
"""

from __future__ import annotations

import functools
from collections.abc import Callable
from contextvars import ContextVar
from typing import Any

import numpy as np

from backtest.errors import PluginError
from backtest.plugins.base import describe

# The signals that have answered the one now being asked, each with its answer.
_HEARD: ContextVar[list[tuple[object, Any]] | None] = ContextVar("heard", default=None)


def overheard(forecast_path: Callable[..., Any]) -> Callable[..., Any]:
    """A built-in's method, noting its answers for the signal that called it."""

    @functools.wraps(forecast_path)
    def noted(self: object, history: Any, first: int) -> Any:
        path = forecast_path(self, history, first)
        note(self, path)
        return path

    return noted


def note(signal: object, answer: Any) -> None:
    """Record a signal's answer for the signal that asked it, if one did."""
    if (heard := _HEARD.get()) is not None:
        heard.append((signal, answer))


def own_answer(signal: object, ask: Callable[..., Any], *arguments: Any) -> Any:
    """What one of a signal's methods answers, unless that is a forecast of something else."""
    heard: list[tuple[object, Any]] = []
    outer = _HEARD.set(heard)
    try:
        answer = ask(*arguments)
    finally:
        _HEARD.reset(outer)
    for source, made in heard:
        if _aim(source) != _aim(signal) and _passes_on(answer, made):
            target, horizon = _aim(source)
            raise PluginError(
                f"it passes on a forecast of {describe(source)}, which has target={target!r} and "
                f"horizon={horizon}. Give {type(signal).__name__} the same target and horizon, as "
                "class attributes, or convert the forecast."
            )
    note(signal, answer)
    return answer


def _aim(signal: object) -> tuple[str, int]:
    return getattr(signal, "target", "simple"), getattr(signal, "horizon", 1)


def _passes_on(answer: Any, made: Any) -> bool:
    theirs = _means(made)
    # Zero is the same at every horizon.
    return bool(np.isin(_means(answer), theirs[theirs != 0]).any())


def _means(answer: Any) -> Any:
    mean = getattr(answer, "mean", answer)
    mean = answer if callable(mean) else mean
    values = np.ravel(list(mean.values()) if isinstance(mean, dict) else mean)
    return values if values.dtype.kind == "f" else np.empty(0)
