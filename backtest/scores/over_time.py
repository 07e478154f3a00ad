"""What a run and its benchmark earned over stretches of time: windows, years and falls."""

from __future__ import annotations

import math

import numpy as np
import pandas as pd

from backtest.errors import DataError, require, require_count
from backtest.scores.record import Record
from backtest.statistics import performance
from backtest.statistics.downside import spells_under_water

_EPISODE = ["peak", "trough", "recovery", "depth", "months", "benchmark"]


def both_returns(record: Record) -> pd.DataFrame:
    returns = {"strategy": record.ledger.net, "benchmark": record.benchmark.net}
    return pd.DataFrame(returns, record.market.calendar.index)


def rolling_returns(record: Record, months: int) -> pd.DataFrame:
    calendar = record.market.calendar
    require_count("months", months, least=1)
    window, left_over = divmod(months, calendar.months)
    require(not left_over, f"months must be a multiple of the period, {calendar.months} months.")
    require(window <= calendar.length, f"The run ({calendar}) is shorter than {months} months.")
    returns = both_returns(record)
    with np.errstate(divide="ignore"):
        logs = np.log1p(returns.to_numpy())
    sums = np.lib.stride_tricks.sliding_window_view(logs, window, axis=0).sum(axis=-1)
    found = np.expm1(sums / max(months / 12, 1))
    return pd.DataFrame(found, returns.index[window - 1 :], returns.columns)


def calendar_years(record: Record) -> pd.DataFrame:
    calendar = record.market.calendar
    year = pd.Index(1970 + calendar.ends // 12, name="year")
    by_year = (1 + both_returns(record)).set_axis(year).groupby("year")
    return (by_year.prod(min_count=1) - 1).assign(months=by_year.size() * calendar.months)


def real_returns(record: Record) -> pd.DataFrame:
    inflation = record.inflation()
    if inflation is None:
        raise DataError(
            "The data of this run have no inflation for its periods. Join a column named 'infl' or "
            "'inflation' with each period's own rate in decimals (not a yearly rate, nor percent), "
            "or a price index named 'cpi'."
        )
    rates = inflation.rates
    nominal = both_returns(record).assign(bills=record.market.risk_free)
    return ((1 + nominal).div(1 + rates, axis=0) - 1).assign(inflation=rates)


def worst_episodes(record: Record, count: int) -> pd.DataFrame:
    require_count("count", count, least=1)
    calendar = record.market.calendar
    fall = performance.drawdown(performance.wealth(record.ledger.net))
    spells = sorted(spells_under_water(fall), key=lambda spell: fall[slice(*spell)].min())
    rows = []
    for first, stop in spells[:count]:
        trough = first + int(fall[first:stop].argmin())
        beside = record.benchmark.net[first : trough + 1]
        rows.append(
            (
                calendar.period(first - 1),
                calendar.period(trough),
                calendar.period(stop) if stop < calendar.length else pd.NaT,
                fall[trough],
                (min(stop + 1, calendar.length) - first) * calendar.months,
                math.nan if np.isnan(beside[0]) else performance.wealth(beside)[-1] - 1,
            )
        )
    return pd.DataFrame(rows, pd.RangeIndex(1, len(rows) + 1, name="rank"), _EPISODE)
