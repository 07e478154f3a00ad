"""What a run is measured against: a strategy, weights, an asset or a series of returns."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from backtest.arrays import Floats
from backtest.data.column import known_at
from backtest.data.daily_column import DailyColumn
from backtest.data.dataset import Dataset
from backtest.data.dating import last_days
from backtest.data.days import Days, months_of
from backtest.data.values import checked_returns
from backtest.datasets.reading.names import spelt
from backtest.errors import BacktestError, DataError, SettingsError, require, unknown_name
from backtest.ledger import Ledger, Market
from backtest.plugins.answers import checked_weights
from backtest.plugins.base import Strategy, describe, require_plugin
from backtest.plugins.baselines import ConstantWeights

_MOST_EXPOSURE = 10
_MOST_NAMED = 4
# Exchanges differ in their holidays, but by less than this.
_FEWEST_SHARED_DAYS = 0.8


@dataclass(frozen=True, eq=False)
class Returns:
    """A return for each of the data's periods, and perhaps of its days; NaN where there is none."""

    name: str
    periods: Floats
    by_day: Floats | None
    data: Dataset

    @property
    def first(self) -> int:
        return int(np.isnan(self.periods).argmin())

    def ledger(self, market: Market, first: int) -> Ledger:
        stop, period = first + market.calendar.length, self.data.calendar.period
        net, by_day, days = self.periods[first:stop], self.by_day, self.data.days
        if np.isnan(net).any():
            raise DataError(
                f"The benchmark, {self.name}, has no return for "
                f"{period(first + int(np.isnan(net).argmax()))}. Give a start and an end that it "
                "covers."
            )
        if by_day is not None and days is not None:
            by_day = by_day[days.before(first) : days.before(stop)]
        return Ledger.of_returns(net, by_day, market)


def benchmark_of(stated: Any, data: Dataset) -> tuple[Strategy | Returns, str]:
    """What the setting ``benchmark`` stands for, and its name in reports."""
    if isinstance(stated, str):
        known = [*data.assets, *data.watched]
        if not (name := spelt(stated, known)):
            raise SettingsError(f"benchmark: {unknown_name('asset', stated, known)}")
        return _watched(name, data) if name in data.watched else ConstantWeights({name: 1.0}), name
    if _is_by_date(stated):
        name = "the benchmark series" if stated.name is None else str(stated.name)
        return _returns(name, stated.rename(name), data), name
    if hasattr(stated, "weights"):
        require_plugin(stated, Strategy)
        return stated, describe(stated)
    return _holding(stated, data.assets)


def _is_by_date(stated: Any) -> bool:
    """A Series by date. One by asset holds weights."""
    return isinstance(stated, pd.Series) and isinstance(
        stated.index, pd.PeriodIndex | pd.DatetimeIndex
    )


def _holding(stated: Any, assets: tuple[str, ...]) -> tuple[Strategy, str]:
    try:
        weights = np.atleast_1d(checked_weights(stated, assets))
    except BacktestError as error:
        raise SettingsError(
            f"benchmark takes weights or a Strategy, an asset's name or returns by date: {error}"
        ) from None
    require(
        (exposure := np.abs(weights).sum()) <= _MOST_EXPOSURE,
        f"benchmark weights are shares of wealth (60% is 0.6), and these add up to {exposure:g}.",
    )
    held = {asset: weight for asset, weight in zip(assets, weights, strict=True) if weight}
    name = " + ".join(f"{100 * weight:.4g}% {asset}" for asset, weight in held.items())
    if len(held) > _MOST_NAMED:
        name = f"a fixed mix of {len(held)} assets"
    return ConstantWeights(stated), next(iter(held)) if [*held.values()] == [1] else name or "bills"


def _watched(name: str, data: Dataset) -> Returns:
    column = data._columns[name]
    if data._closing is not None and name in data._closing.timely:
        return Returns(name, column.observed(data.calendar), None, data)
    if isinstance(column, DailyColumn) and data.days is not None:
        return _returns(name, pd.Series(column.by_day, column.dates, name=name), data)
    return _returns(name, pd.Series(column.values, column.dated.index, name=name), data)


def _returns(name: str, series: pd.Series[float], data: Dataset) -> Returns:
    days, by_day = data.days, None
    if days is not None and (dates := _daily_dates(series)) is not None:
        by_day = _on_days(name, dates, np.asarray(series, np.float64), days)
        compounded = np.multiply.reduceat(1 + by_day, days.starts) - 1
        series = pd.Series(compounded, data.calendar.index, name=name)
    elif data._closing is not None:
        raise DataError(
            f"These months end before the calendar's, so the benchmark, {name}, needs a return "
            "for each day."
        )
    try:
        calendar, _, values = checked_returns(series, None)
    except DataError as error:
        raise DataError(f"benchmark takes returns in decimals: {error}") from None
    fits = data.calendar.months % calendar.months == 0
    if not fits or (data.calendar.first_end - calendar.first_end) % calendar.months:
        raise DataError(f"The periods of the benchmark, {name}, do not make up those of the data.")
    periods = known_at(data.calendar, values[:, 0], calendar, 0, "compound")
    if (periods == -1).any():
        raise DataError(f"The benchmark, {name}, loses everything.")
    return Returns(name, periods, by_day, data)


def _daily_dates(series: pd.Series[float]) -> Any:
    """None unless some month has several."""
    index = series.index
    stamps = last_days(index) if isinstance(index, pd.PeriodIndex) else pd.DatetimeIndex(index)
    dates = stamps.tz_localize(None).to_numpy().astype("datetime64[D]")
    return dates if len(np.unique(months_of(dates))) < len(dates) else None


def _on_days(name: str, dates: Any, returns: Floats, days: Days) -> Floats:
    """What was earned from each trading day's close to the next."""
    if len(np.unique(dates)) < len(dates):
        raise DataError(f"The benchmark, {name}, has two returns for one day.")
    if (returns <= -1).any() or (returns > 1).any():
        raise DataError(f"benchmark takes returns in decimals, and {name} has other values.")
    order = np.argsort(dates)
    order = order[np.isnan(returns[order]).argmin() :]
    dates, levels = dates[order], np.append(1.0, np.cumprod(1 + returns[order]))
    covered = (dates[0] <= days.dates) & (days.dates <= dates[-1])
    shared = np.add.reduceat(np.isin(days.dates, dates), days.starts, dtype=int)
    sparse = shared < _FEWEST_SHARED_DAYS * (days.stops - days.starts)
    covered &= ~np.repeat(sparse, days.stops - days.starts)
    at_closes = levels[np.searchsorted(dates, [days.dates[0] - 1, *days.dates], "right")]
    return np.where(covered, at_closes[1:] / at_closes[:-1] - 1, np.nan)
