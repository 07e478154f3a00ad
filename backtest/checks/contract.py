"""The properties that every plugin must have, as one check for built-ins and users' own."""

from __future__ import annotations

import numpy as np

from backtest import datasets
from backtest.checks.audit import first_change, rerun_with_other_futures
from backtest.data.calendar import Date
from backtest.data.dataset import Dataset
from backtest.engine.decisions import Engine
from backtest.engine.span import Span
from backtest.errors import PluginError
from backtest.plugins.base import Allocation, Signal, Strategy, Variance, Weights, describe
from backtest.plugins.baselines import HistoricalMean
from backtest.plugins.forecast import Forecast
from backtest.plugins.history import History
from backtest.plugins.timing import Timing


def check_plugin(
    plugin: Strategy | Signal | Allocation | Variance,
    data: Dataset | None = None,
    *,
    start: Date | None = None,
    cuts: int = 4,
    seed: int = 0,
) -> None:
    """Raise unless a plugin keeps the contract on ``data`` (by default ``datasets.sample()``).

    Changing or removing the future changes no earlier forecast or weight; a second run gives the
    same result; any whole path equals the event loop; the data and the plugin are untouched. The
    future is changed at ``cuts`` dates after ``start``, picked by ``seed``.

    >>> from backtest import Strategy, check_plugin
    >>> class Trend(Strategy):
    ...     def weights(self, history):
    ...         return 1.0 if history.excess[-12:].mean() > 0 else 0.0
    >>> check_plugin(Trend(), start="2000-01")
    """
    data = datasets.sample() if data is None else data
    strategy, name, table = _as_strategy(plugin), describe(plugin), data.panel.table.copy()
    rerun_with_other_futures(strategy, data, None, start, None, cuts, seed)
    first = Span.of(data, start, None).first
    change = first_change(
        Engine(data.panel, paths=False).decide(strategy, first),
        Engine(data.panel).decide(strategy, first),
        len(data),
    )
    if change is not None:
        raise PluginError(
            f"{name}: the {change.what} for {data.calendar.period(change.row)} is {change.before} "
            f"in the event loop and {change.after} on the whole path."
        )
    if not np.array_equal(table, data.panel.table, equal_nan=True):
        raise PluginError(f"{name} changed the data that it was given.")
    if describe(plugin) != name:
        raise PluginError(f"{name} was changed by being run, into {describe(plugin)}.")


def _as_strategy(plugin: Strategy | Signal | Allocation | Variance) -> Strategy:
    # A short window makes the forecast change sign, which exercises a rule.
    restless = HistoricalMean(window=12)
    if isinstance(plugin, Allocation):
        return Timing(restless, plugin)
    if isinstance(plugin, Variance):
        return Timing(restless, _Probe(), plugin)
    return Timing(plugin, _Probe()) if isinstance(plugin, Signal) else plugin


class _Probe(Allocation):
    """A rule whose weights show any change in the mean or the variance it is given."""

    def weights(self, forecast: Forecast, history: History) -> Weights:
        risk = np.diagonal(np.atleast_2d(forecast.variance))
        return np.nan_to_num(forecast.mean + risk)
