"""Asking plugins, checking what they answer, and naming the one at fault."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from backtest.arrays import Flags, Floats
from backtest.data.calendar import Calendar
from backtest.errors import BacktestError, PluginError, unknown_name
from backtest.plugins.base import Signal, Variance, describe
from backtest.plugins.closed import closed_by, risks_without_closed
from backtest.plugins.forecast import Forecast, ForecastPath, ready_part
from backtest.plugins.history import History
from backtest.plugins.relays import own_answer


def blame(error: Exception, plugin: object, calendar: Calendar, row: int) -> BacktestError:
    """The error to raise in place of ``error``: it names the innermost plugin and the month."""
    if isinstance(error, BacktestError) and error.located:
        return error
    where = f"{describe(plugin)}, at the close of {calendar.period(row - 1)} for "
    where += str(calendar.period(row))
    if isinstance(error, BacktestError):
        error.args = (f"{where}: {error}",)
        blamed = error
    else:
        blamed = PluginError(f"{where}, raised {type(error).__name__}: {error}{_hint(error)}")
        blamed.__cause__ = error
    blamed.located = True
    return blamed


def _hint(error: Exception) -> str:
    """For the two slips that nearly every first plugin makes."""
    on_an_array = isinstance(error, AttributeError) and isinstance(error.obj, np.ndarray)
    if on_an_array and hasattr(pd.Series, str(getattr(error, "name", ""))):
        return ". The history gives numpy arrays: use [-1], or history.frame() for pandas."
    if isinstance(error, IndexError) and "out of bounds" in str(error):
        return ". Return None until the history is long enough."
    return ""


def ask_signal(signal: Signal, history: History) -> Forecast | None:
    """A signal's checked forecast, made without sight of the holdings."""
    chosen, history._chosen = history._chosen, None
    try:
        return _checked_forecast(own_answer(signal, signal.forecast, history), history)
    except Exception as error:
        raise blame(error, signal, history.layout.calendar, len(history))  # noqa: B904
    finally:
        history._chosen = chosen


def ask_variance(estimator: Variance, history: History) -> float | Floats:
    """A checked variance or covariance matrix; NaN while the estimator is not ready."""
    count = len(history.assets)
    shape = () if count == 1 else (count, count)
    try:
        answer = estimator.estimate(history)
        risk = np.full(shape, np.nan)[()] if answer is None else _checked_variance(answer, shape)
        if history._closed:
            return np.asarray(risks_without_closed(np.array([risk]), history, len(history))[0])
        return risk
    except Exception as error:
        raise blame(error, estimator, history.layout.calendar, len(history))  # noqa: B904


def checked_forecasts(
    answer: object, signal: Signal, history: History
) -> tuple[ForecastPath, BacktestError | None]:
    """A user's whole path from its first forecast on, and the error if only the last is missing."""
    calendar, assets = history.layout.calendar, history.layout.assets
    if not isinstance(answer, ForecastPath):
        problem = PluginError(f"forecast_path gave a {type(answer).__name__}, not a ForecastPath.")
        raise blame(problem, signal, calendar, len(history))
    path = ready_part(answer)
    shape = () if len(assets) == 1 or path.portfolio is not None else (len(assets),)
    if path.mean.shape[1:] != shape:
        problem = PluginError(f"each forecast must have shape {shape}, not {path.mean.shape[1:]}.")
        raise blame(problem, signal, calendar, path.first)
    late = _excused(history, path.first)[: len(path)] if shape else False
    for step, *_ in np.argwhere(np.isinf(path.mean) | np.isnan(path.mean) & np.logical_not(late)):
        row = path.first + int(step)
        problem = PluginError("its forecast is missing or infinite after it had begun to answer.")
        if row < len(history):
            raise blame(problem, signal, calendar, row)
        return path.rows(path.first, row), blame(problem, signal, calendar, row)
    return path, None


def checked_weights(answer: object, assets: tuple[str, ...]) -> float | Floats:
    """One finite weight per asset, in a copy of their own: a float for one asset."""
    weights = per_asset(answer, assets, "weight", absent=0.0)
    if not math.isfinite(weights if isinstance(weights, float) else weights.sum()):
        raise _not_finite("weight", weights, assets)
    return weights


def per_asset(
    answer: object, assets: tuple[str, ...], what: str, absent: float = np.nan
) -> float | Floats:
    """Numbers in the order of ``assets``. A dict or a labelled Series is matched by name."""
    if isinstance(answer, float) and len(assets) == 1:
        return float(answer)
    if isinstance(answer, pd.Series) and not isinstance(answer.index, pd.RangeIndex):
        answer = answer.to_dict() if len(assets) > 1 else answer
    if isinstance(answer, Mapping):
        named = {str(name): value for name, value in answer.items()}
        for name in named.keys() - set(assets):
            raise PluginError(unknown_name("asset", name, assets))
        answer = [named.get(asset, absent) for asset in assets]
    values = _numbers(answer, what)
    if values.size != len(assets) or values.ndim > 1:
        got = f"an array of shape {values.shape}" if values.ndim else "a single number"
        raise PluginError(f"one {what} per asset ({len(assets)}) is needed, but got {got}.")
    return values.item() if len(assets) == 1 else values


def _numbers(answer: object, what: str) -> Floats:
    values = np.asarray(answer)
    if values.dtype.kind not in "fiub":
        raise PluginError(f"the {what} is {repr(answer)[:80]}, which is not a number.")
    return values.astype(float)


def _not_finite(what: str, values: float | Floats, assets: tuple[str, ...]) -> PluginError:
    if isinstance(values, float):
        return PluginError(f"the {what} is {values}. Return None until there is enough history.")
    position = int(np.argmin(np.isfinite(values)))
    return PluginError(f"the {what} of {assets[position]!r} is {values[position]}.")


def _checked_forecast(answer: Any, history: History) -> Forecast | None:
    if answer is None:
        return None
    assets = history.layout.assets
    if not isinstance(answer, Forecast):
        return Forecast(_checked_mean(answer, assets, history))
    portfolio = answer.portfolio
    if portfolio is not None:
        portfolio = np.atleast_1d(checked_weights(portfolio, assets))
        assets = ("portfolio",)
    mean = _checked_mean(answer.mean, assets, history)
    variance = answer.variance
    if variance is not None:
        variance = _checked_variance(variance, np.shape(mean) * 2)
    details = None if answer.details is None else dict(answer.details)
    # A plugin may write next period's details into the same array or list.
    return Forecast(mean, variance, portfolio, details, answer.fallback).copy()


def _checked_mean(answer: object, assets: tuple[str, ...], history: History) -> float | Floats:
    mean = per_asset(answer, assets, "forecast")
    if isinstance(mean, float):
        if not math.isfinite(mean):
            raise _not_finite("forecast", mean, assets)
        return mean
    excused = np.isnan(mean) & _excused(history, len(history))[0]
    if not (np.isfinite(mean) | excused).all():
        raise _not_finite("forecast", np.where(excused, 0.0, mean), assets)
    return mean


def _excused(history: History, first: int) -> Flags:
    """By row, the assets that may lack a forecast: those that started late, or have closed."""
    return np.asarray(closed_by(history, first) | np.isnan(history.returns[:1]).any(axis=0))


def _checked_variance(answer: object, shape: tuple[int, ...]) -> float | Floats:
    values = _numbers(answer, "variance")
    if values.shape != shape and (shape or values.size != 1):
        raise PluginError(f"the variance must have shape {shape}, not {values.shape}.")
    own = values.diagonal() if shape else values
    if ((own < 0) | np.isinf(own)).any():
        raise PluginError(f"a variance is negative or infinite: {own}.")
    return values if shape else values.item()
