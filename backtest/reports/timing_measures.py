"""Lo and MacKinlay's (1997) three out-of-sample measures, for the signal of any result."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from backtest.arrays import Floats
from backtest.document.parts import Section
from backtest.errors import SettingsError, require, unknown_name
from backtest.reports.labels import NO_BREAK_EVEN, NOMINAL
from backtest.reports.table import Table
from backtest.scores.record import Record
from backtest.scores.run import Run
from backtest.statistics import performance
from backtest.statistics.timing_measures import (
    cost_per_switch,
    direction_calls,
    naive_against_conditional,
)

# Each measure's heading and format, for the three tables in turn.
REGRESSION = {
    "intercept": ("Intercept", ".2%"),
    "intercept_z": ("Intercept z", ".2f"),
    "slope": ("Slope", ".3f"),
    "slope_z": ("Slope z", ".2f"),
    "slope_p": ("Slope p", "p"),
    "r2": ("R²", ".1%"),
    "durbin_watson": ("Durbin-Watson", ".2f"),
}
CALLS = {
    "up_called_up": ("Rose, called up", "d"),
    "up_called_down": ("Rose, called down", "d"),
    "down_called_up": ("Fell, called up", "d"),
    "down_called_down": ("Fell, called down", "d"),
    "p1_plus_p2": ("p1 + p2", ".3f"),
    "hm_p": ("Exact p (nominal)", "p"),
    "hm_p_normal": ("Normal p (nominal)", "p"),
}
PROFIT = {
    "passive_mean": ("Passive mean", ".2%"),
    "passive_sd": ("Passive sd", ".2%"),
    "passive_wealth": ("Passive wealth", ",.2f"),
    "active_mean": ("Active mean", ".2%"),
    "active_sd": ("Active sd", ".2%"),
    "active_wealth": ("Active wealth", ",.2f"),
    "switches": ("Switches", "d"),
    "cost_per_switch": ("Cost per switch", "bp"),
    "break_even_cost": ("Break-even cost", "bp"),
}
_TABLES = (
    (
        "Naive against conditional forecasts",
        REGRESSION,
        "The naive forecast's error, regressed on the forecast's departure from it. The slope is 1 "
        "if the departures are right on average and 0 if they are noise. z is White's t-ratio, and "
        "p is that of the timing test of the departures.",
    ),
    (
        "Calling the direction",
        CALLS,
        "Henriksson and Merton's test. p1 and p2 are the shares of rises and of falls called "
        "rightly, against the bill; without skill they sum to 1. " + NOMINAL,
    ),
    (
        "Active against passive",
        PROFIT,
        "Before costs; means and standard deviations are of one period's excess return. The cost "
        "per switch erases the lead of all-in, all-out timing if nothing else is charged. The "
        "break-even cost charges every trade of both sides, rebalancing included. " + NO_BREAK_EVEN,
    ),
)


def timing_measures(result: Run, asset: str | None = None) -> pd.Series[float]:
    """The naive-against-conditional regression, the Henriksson-Merton test, and active against
    passive wealth; NaN where a figure does not apply.

    A forecast over several periods is divided by its horizon and set against one period's return.
    The naive forecast is the mean of the signal's own sample if it gives one, else the rival.
    If the signal forecasts several assets, name the ``asset``.
    """
    record = result.record
    require(record.predictions is not None, f"{result.name} makes no forecasts to measure.")
    forecasts = _per_period(record)
    if asset is None:
        require(len(forecasts) == 1, f"Name one asset to measure: {', '.join(forecasts)}.")
        (asset,) = forecasts
    elif asset not in forecasts:
        raise SettingsError(unknown_name("forecast asset", asset, forecasts))
    found = _accuracy(*forecasts[asset]) | _profit(result)
    return pd.Series(found, [*REGRESSION, *CALLS, *PROFIT], dtype=float, name=result.name)


def section(result: Run) -> Section | None:
    """The three measures as tables, or None if there is no forecast to measure."""
    forecasts = _per_period(result.record)
    if not forecasts:
        return None
    accuracy = pd.DataFrame({name: _accuracy(*series) for name, series in forecasts.items()}).T
    *first_two, _ = tables(accuracy)
    *_, third = tables(pd.DataFrame({"strategy": _profit(result)}).T)
    shown = [table for table in (*first_two, third) if not table.frame.empty]
    return Section("Three measures of timing", shown)


def tables(measures: pd.DataFrame) -> list[Table]:
    """The three tables, from a row of measures for each forecast."""
    made = []
    for title, columns, note in _TABLES:
        frame: Any = measures.reindex(columns=list(columns)).dropna(axis=1, how="all")
        frame = frame.rename(columns={name: heading for name, (heading, _) in columns.items()})
        formats = dict(columns.values())
        made.append(Table(title, frame, formats=formats, note=note))
    return made


def _accuracy(actual: Floats, forecast: Floats, naive: Floats) -> dict[str, float]:
    known = np.isfinite(actual + forecast)
    calls = direction_calls(forecast[known] > 0, actual[known] > 0)
    return naive_against_conditional(actual, forecast, naive) | calls


def _per_period(record: Record) -> dict[str, tuple[Floats, Floats, Floats]]:
    """For each thing forecast: one period's outcome, forecast and naive forecast."""
    predictions, assets = record.predictions, record.market.assets
    if predictions is None:
        return {}
    actual = record.next_outcomes()
    several, periods = predictions.mean.ndim > 1, len(actual)
    of_portfolio = not several and len(assets) > 1
    found = {}
    for i, name in enumerate(["portfolio"] if of_portfolio else assets):
        naive = predictions.details.get(f"{name}: sample_mean" if several else "sample_mean")
        if naive is None or naive.dtype != float:
            naive = predictions.rival.reshape(periods, -1)[:, i]
        found[name] = (
            actual.reshape(periods, -1)[:, i],
            predictions.mean.reshape(periods, -1)[:, i] / predictions.horizon,
            naive / predictions.horizon,
        )
    return found


def _profit(result: Run) -> dict[str, float]:
    record, scores = result.record, result.summary()
    found = {name: float(scores[name]) for name in ("switches", "break_even_cost")}
    for side, ledger in (("passive", record.benchmark), ("active", record.ledger)):
        wealth = found[f"{side}_wealth"] = float(performance.wealth(ledger.gross)[-1])
        if wealth > 0:
            mean, variance = performance.mean_and_variance(ledger.gross - record.market.risk_free)
            found |= {f"{side}_mean": mean, f"{side}_sd": variance**0.5}
    invested = record.ledger.weights.any(axis=1)
    if np.allclose(record.ledger.weights[invested], record.benchmark.weights[invested]):
        found["cost_per_switch"] = cost_per_switch(
            found["active_wealth"], found["passive_wealth"], found["switches"]
        )
    return found
