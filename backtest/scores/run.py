"""The numbers of one backtest, as pandas objects."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import Any

import numpy as np
import pandas as pd

from backtest.arrays import Flags, Floats
from backtest.data.calendar import Date, place_rows
from backtest.data.days import no_days_error
from backtest.errors import DataError, PluginError, require, require_count, unknown_name
from backtest.ledger import Ledger
from backtest.ledger.daily import Daily
from backtest.scores.by_asset import scores_of_asset
from backtest.scores.leaks import Leaks
from backtest.scores.record import Draft, Record
from backtest.scores.table import SCORES, measure
from backtest.scores.tracks import EVERY_ROW, Rows, Tracks
from backtest.scores.trades import trades
from backtest.statistics import performance


@dataclass(frozen=True)
class Next:
    """The decision for the period after the run: numbers for one asset, Series for several.

    ``held`` is what the backtest holds going into it, after drift. ``missing`` names the predictors
    that had no value at the last close.
    """

    date: pd.Period
    forecast: Any
    weights: Any
    held: Any
    fallback: str | None
    missing: tuple[str, ...]

    def require_whole(self, allow_missing: bool) -> None:
        if self.missing and not allow_missing:
            raise DataError(
                f"There is no value of {', '.join(self.missing)} at the close before {self.date}, "
                "so these would not be the trades of the strategy that was tested. Update the "
                "files, or state a publication lag with lags= (--lag). To decide without it, say "
                "allow_missing=True (--allow-missing)."
            )


class Run:
    """Series are indexed by the period earned, and returns are net of cost."""

    def __init__(self, record: Record | Draft) -> None:
        self._own = record

    def __reduce__(self) -> tuple[type, tuple[Record]]:
        return type(self), (self.record,)

    @property
    def record(self) -> Record:
        if isinstance(self._own, Draft):
            self._own = self._own.finish()
        return self._own

    @property
    def name(self) -> str:
        return self.record.setup.name

    @property
    def index(self) -> pd.PeriodIndex:
        return self._own.market.calendar.index

    @property
    def forecasts(self) -> Any:
        """The signal's forecasts of its own target; NaN for a strategy that makes none."""
        return self._labelled(self._own.forecasts, "forecast")

    @property
    def outcomes(self) -> Any:
        """What each forecast was of, as it turned out; NaN where the horizon passes the end."""
        made = self.record.predictions
        return self._labelled(None if made is None else made.actual, "outcome")

    @property
    def rival_forecasts(self) -> Any:
        """The forecasts to beat: by default the historical mean of the same target."""
        made = self.record.predictions
        return self._labelled(None if made is None else made.rival, "rival")

    @property
    def weights(self) -> Any:
        return self._labelled(self._own.ledger.weights, "weight")

    @property
    def returns(self) -> Any:
        return self._labelled(self._own.ledger.net, "return")

    @property
    def benchmark_returns(self) -> Any:
        return self._labelled(self.record.benchmark.net, "benchmark")

    @property
    def turnover(self) -> Any:
        """The share of wealth traded in each period: at its close, unless trading is late."""
        return self._labelled(self._own.ledger.turnover, "turnover")

    @property
    def wealth(self) -> Any:
        return self._labelled(performance.wealth(self._own.ledger.net), "wealth")

    @property
    def daily_wealth(self) -> pd.Series[float]:
        """Wealth at the close of each trading day, on data that have days."""
        return self._by_day(self._own.ledger, "wealth")

    @property
    def benchmark_daily_wealth(self) -> pd.Series[float]:
        """NaN for a benchmark that has only a return for each period."""
        return self._by_day(self.record.benchmark, "benchmark")

    @property
    def details(self) -> pd.DataFrame:
        """What the signal recorded with each forecast, such as its coefficients."""
        predictions = self.record.predictions
        return pd.DataFrame({} if predictions is None else dict(predictions.details), self.index)

    @property
    def fallbacks(self) -> pd.Series[str]:
        """The periods in which an estimator had to use a simpler model, and why."""
        reasons = self.record.fallbacks
        rows = sorted(reasons)
        texts = [reasons[row] for row in rows]
        return pd.Series(texts, self.index[rows], dtype=str, name="fallback")

    @cached_property
    def leaks(self) -> Leaks:
        return Leaks.of(self.record)

    @property
    def suspects(self) -> tuple[str, ...]:
        """The columns read, or "forecast" or "weights", that fail the leak screen."""
        return tuple(self.leaks.suspects)

    @property
    def next(self) -> Next:
        """The position to hold now."""
        upcoming, market = self.record.upcoming, self.record.market
        if isinstance(upcoming, str):
            raise PluginError(upcoming)
        last, held = market.calendar.length - 1, self.record.ledger.last_held(market)

        def by_asset(values: Any) -> Any:
            if not isinstance(values, list):
                return math.nan if values is None else values
            return values[0] if len(values) == 1 else pd.Series(values, list(market.assets))

        return Next(
            market.calendar.period(last + 1),
            by_asset(upcoming.forecast),
            by_asset(upcoming.weights),
            by_asset(held.tolist()),
            upcoming.fallback,
            tuple(upcoming.missing),
        )

    def summary(
        self,
        *,
        start: Date | None = None,
        end: Date | None = None,
        where: str | pd.Series[Any] | None = None,
        newey_west: int | None = None,
        asset: str | None = None,
    ) -> pd.Series[float]:
        """Every score, in decimals and per year where that applies; NaN where one does not.

        ``start`` and ``end`` pick a sub-period, and ``where`` the periods in which a Series or a
        0/1 column is true. ``newey_west`` sets the lags of the tests' standard errors. ``asset``
        scores the forecasts and weights of one of several, and none of the portfolio's returns.
        """
        if newey_west is not None:
            require_count("newey_west", newey_west, least=0)
        record, rows = self.record, self._rows(start, end, where)
        if end is not None and record.predictions is not None:
            stop = record.market.calendar.last_row(end) + 1
            record = replace(record, predictions=record.predictions.until(stop))
        if asset is not None and record.market.assets != (asset,):
            return self._series(scores_of_asset(record, asset, rows, newey_west), asset)
        tracks = Tracks(record, rows, newey_west)
        return self._series(measure(tracks, SCORES.values()), record.setup.name)

    def benchmark_summary(self) -> pd.Series[float]:
        """The benchmark's own scores over the same periods."""
        record = self.record
        tracks = Tracks(replace(record, ledger=record.benchmark))
        found = [one.of(tracks) if one.needs == "ledger" else math.nan for one in SCORES.values()]
        return self._series(found, record.setup.benchmark)

    def split(self, by: str | pd.Series[Any], *, newey_west: int | None = None) -> pd.DataFrame:
        """The scores for each value of a Series, a column with few values, or a detail."""
        labels = self._labels(by)
        table = pd.DataFrame(
            {
                value: self.summary(where=labels == value, newey_west=newey_west)
                for value in labels.dropna().drop_duplicates().sort_values()
            }
        ).T
        table.index.name = labels.name
        return table

    def trades(
        self, holdings: Any, *, cash: float = 0.0, allow_missing: bool = False
    ) -> pd.DataFrame:
        """What to buy and sell to go from the values now held to ``next.weights``.

        A predictor with no value at the last close is refused, unless you ``allow_missing`` ones.
        """
        position = self.next
        position.require_whole(allow_missing)
        return trades(self.record.market, position.weights, holdings, cash)

    def _series(self, found: list[Any], name: str) -> pd.Series[float]:
        index = _index_of(tuple(SCORES)).view()
        return pd.Series(np.array(found, dtype=float), index, name=name, copy=False)

    def _labelled(self, values: Floats | None, name: str) -> Any:
        if values is None:
            return pd.Series(np.nan, self.index, name=name)
        if values.ndim == 1 or values.shape[1] == 1:
            return pd.Series(values.flatten(), self.index, name=name, copy=False)
        return pd.DataFrame(values.copy(), self.index, list(self.record.market.assets))

    def _by_day(self, ledger: Ledger, name: str) -> pd.Series[float]:
        market = self._own.market
        if market.days is None:
            raise no_days_error("Wealth by day")
        # pandas takes much longer to turn days into seconds.
        dates = pd.DatetimeIndex(market.days.dates.astype("datetime64[s]"), name="date")
        daily = Daily.of(ledger, market)
        return pd.Series(np.nan if daily is None else daily.wealth(), dates, name=name)

    def _rows(self, start: Date | None, end: Date | None, where: Any) -> Rows:
        if start is None and end is None and where is None:
            return EVERY_ROW
        calendar = self.record.market.calendar
        first = 0 if start is None else calendar.first_row(start)
        stop = calendar.length if end is None else calendar.last_row(end) + 1
        # A year or quarter in which the run begins or ends stands for the part that the run covers.
        if start is not None and first < 0 <= calendar.last_row(start):
            first = 0
        if end is not None and calendar.first_row(end) < calendar.length < stop:
            stop = calendar.length
        if not 0 <= first < stop <= calendar.length:
            asked = f"{start or 'its start'} to {end or 'its end'}"
            raise DataError(f"The run covers {calendar}, so it cannot score {asked}.")
        if where is None:
            return slice(first, stop)
        labels = self._labels(where)
        require(labels.dropna().isin([0, 1]).all(), "where must be true or false; see split.")
        chosen: Flags = np.zeros(calendar.length, bool)
        chosen[first:stop] = labels.eq(1).to_numpy(bool, na_value=False)[first:stop]
        if not chosen.any():
            raise DataError(f"where picks none of the periods from {calendar}.")
        return chosen

    def _labels(self, by: str | pd.Series[Any]) -> pd.Series[Any]:
        """A value for each period of the run."""
        calendar = self.record.market.calendar
        if isinstance(by, str):
            details = {} if self.record.predictions is None else self.record.predictions.details
            known = {**self.record.labels, **details}
            if by not in known:
                raise DataError(unknown_name("column with few values", by, known))
            return pd.Series(known[by], self.index, name=by)
        if not isinstance(by, pd.Series):
            require(np.shape(by) == (calendar.length,), "Split by a Series, or a value a period.")
            return pd.Series(by, self.index)
        own, rows = place_rows(by.index, "The split")
        # A quarter's label describes each of its own months.
        wait = (own.first_end - calendar.ends) % own.months if own.months > calendar.months else 0
        return by.set_axis(own.ends[rows]).reindex(calendar.ends + wait).set_axis(self.index)


@cache
def _index_of(names: tuple[str, ...]) -> pd.Index[str]:
    return pd.Index(names)
