"""The sections on one result that an investment committee looks for."""

from __future__ import annotations

from functools import partial

import numpy as np
import pandas as pd

from backtest.document.parts import Chart, Section
from backtest.reports import figures
from backtest.reports.table import Table
from backtest.scores import over_time
from backtest.scores.run import Run

_WINDOWS = (1, 3, 5, 10)
_EPISODES, _MOST_IDLE_ROWS = 5, 10
_MOST_YEARS_UNFOLDED = 30
EPISODE_FORMATS = {"Depth": ".1%", "Months": "d", "Benchmark": "+.1%"}
EPISODE_NOTE = (
    "Months run from the peak to the recovery, or to the end of the run. The benchmark's return is "
    "from the same peak to the same trough. Falls within a period are not seen."
)


def falls(result: Run) -> Section:
    drawdown = Chart(figures.drawdown_title(result), partial(figures.drawdown, result), height=2.4)
    found = episodes(result, _EPISODES)
    title = f"Worst {episode_name(result)}s"
    table = Table(title, found, formats=EPISODE_FORMATS, note=EPISODE_NOTE)
    never = "It never closed a period below an earlier peak."
    return Section("What it lost", [drawdown, never if found.empty else table])


def episode_name(result: Run) -> str:
    """Beside drawdowns by day, it has to say that episodes are not."""
    if result.record.market.days is None:
        return "episode"
    return figures.period_end_title(result).lower().replace("drawdown", "episode")


def episodes(result: Run, count: int) -> pd.DataFrame:
    found = over_time.worst_episodes(result.record, count)
    dates = {
        name: ["not yet" if pd.isna(date) else str(date) for date in found[name]]
        for name in ("peak", "trough", "recovery")
    }
    return found.assign(**dates).rename(columns=str.capitalize)


def positions_table(title: str, weights: pd.DataFrame, spec: str) -> Table:
    """Among many assets, readers see only the rows that are not all zero."""
    held = weights.ne(0).any(axis=1)
    if len(weights) <= _MOST_IDLE_ROWS or held.all() or not held.any():
        return Table(title, weights, default=spec)
    note = "What is not listed is not held."
    return Table(title, weights[held], default=spec, note=note, whole=weights)


def years_table(title: str, returns: pd.DataFrame, months: pd.Series[int]) -> Table:
    """The newest year first. One that the run does not cover in full says so."""
    labels = [
        year if count == 12 else f"{year} ({count} month{'s' * (count > 1)})"
        for year, count in months.items()
    ]
    frame = returns.set_axis(pd.Index(labels, name="year")).iloc[::-1]
    return Table(title, frame, default="+.1%", folded=len(frame) > _MOST_YEARS_UNFOLDED)


def years(result: Run) -> list[Chart | Table]:
    found = over_time.calendar_years(result.record)
    months = found.pop("months")
    found["difference"] = found["strategy"] - found["benchmark"]
    chart = Chart("Calendar-year returns", partial(figures.calendar_years, result), height=2.6)
    return [chart, years_table("Calendar years", found, months)]


def rolling(result: Run) -> list[Chart | Table]:
    calendar = result.record.market.calendar
    span = calendar.months * calendar.length
    windows = {
        years: over_time.rolling_returns(result.record, 12 * years)
        for years in _WINDOWS
        if 12 * years < span and 12 * years % calendar.months == 0
    }
    if not windows:
        return []
    rows = {}
    for years, found in windows.items():
        lead = (found["strategy"] - found["benchmark"]).dropna()
        for side, one in found.items():
            ahead = (lead > 1e-12).mean() if side == "strategy" else np.nan
            row = (one.iloc[-1], one.min(), one.dropna().median(), one.max(), ahead)
            rows[f"{years} year{'s' * (years > 1)}", side] = row
    index = pd.MultiIndex.from_tuples(list(rows), names=["window", None])
    frame = pd.DataFrame(rows.values(), index, ["Latest", "Worst", "Median", "Best", "Ahead"])
    note = (
        "Compound returns a year. Ahead: the share of windows in which it beat the benchmark. "
        "Windows overlap, so that share is no test of skill."
    )
    table = Table("Rolling returns", frame, formats={"Ahead": ".0%"}, default="+.1%", note=note)
    drawn = 3 if 3 in windows and span >= 72 else min(windows)
    draw = partial(figures.rolling, result, windows[drawn])
    return [Chart(f"Rolling {drawn}-year return", draw, height=2.6), table]


def real(result: Run) -> list[Table]:
    record = result.record
    source = record.inflation()
    if source is None:
        return []
    known = ~np.isnan(source.rates)
    found = over_time.real_returns(record)[known]
    nominal = over_time.both_returns(record).assign(bills=record.market.risk_free)[known]
    years = known.sum() / record.market.calendar.periods_per_year

    def growth(returns: pd.DataFrame) -> pd.Series[float]:
        return (1 + returns).pow(1 / years).prod(min_count=1) - 1

    inflation = growth(found)["inflation"]
    found = found.drop(columns="inflation")
    wealth = (1 + found).cumprod()
    rows = {
        "Growth a year": growth(nominal),
        "Real growth a year": growth(found),
        "Real wealth from 1": (1 + found).prod(min_count=1),
        f"Worst real {figures.period_end_title(result).lower()}": (
            wealth / wealth.cummax().clip(lower=1) - 1
        ).min(),
    }
    part = f" That is {known.sum():,} of the run's {len(known):,} periods." * (not known.all())
    note = (
        f"Inflation was {inflation:.2%} a year from {found.index[0]} to {found.index[-1]}, by the "
        f"column {source.column!r}.{part}"
    )
    formats = dict(zip(rows, (".2%", ".2%", ",.2f", ".1%"), strict=True))
    return [Table("Real returns", pd.DataFrame(rows).T, formats=formats, note=note)]
