"""A forecast with nothing to estimate but a mean growth rate."""

from __future__ import annotations

from dataclasses import KW_ONLY

import numpy as np

from backtest import DataError, History
from backtest.extending import (
    Flags,
    Floats,
    ForecastPath,
    HistoricalMean,
    PathSignal,
    check_sample_settings,
    frozen,
    pairs_needed,
    ready_part,
    require,
    require_count,
)

_FALLBACK = (
    "earnings, the dividend-price ratio or the bill has no value; the historical mean is used"
)


@frozen
class SumOfParts(PathSignal):
    """Earnings growth plus the dividend yield, less the bill (Ferreira and Santa-Clara 2011).

    Growth is the mean change in the log of ``earnings`` over the last ``months``, or as many as
    there are, from ``min_periods`` on. ``dividend_price`` is the log of a year's dividends over the
    price. ``bill`` names a column with the coming period's bill return; without one, the last
    return stands for it.

    >>> import numpy as np
    >>> import pandas as pd
    >>> from backtest import Timing, datasets, run
    >>> from signals import SumOfParts
    >>> from strategies import MeanVariance
    >>> data = datasets.sample()
    >>> made_up = pd.DataFrame({"e12": 5.0, "dp": np.log(0.04)}, data.returns.index)
    >>> signal = SumOfParts()
    >>> result = run(Timing(signal, MeanVariance()), data.join(made_up, lags=0), start="2010-01")
    >>> print(f"{result.next.forecast:.2%}")
    0.15%
    """

    _: KW_ONLY
    earnings: str = "e12"
    dividend_price: str = "dp"
    bill: str | None = None
    months: int = 240
    min_periods: int | None = None
    target = "log"

    def __post_init__(self) -> None:
        require_count("months", self.months)
        check_sample_settings("log", 1, None, self.min_periods, least=1)

    def forecast_path(self, history: History, first: int) -> ForecastPath:
        require(len(history.assets) == 1, "SumOfParts forecasts one asset, the market.")
        first = max(first, 1)
        if first > len(history):
            return ForecastPath(first, np.empty(0))
        ratio = history[self.dividend_price][first - 1 :]
        bill = (history.risk_free if self.bill is None else history[self.bill])[first - 1 :]
        growth, ready = self._growth(history, first)
        self._check_logs(ratio[ready])
        dividends = np.log1p(np.exp(np.minimum(ratio, 0.0)) / history.periods_per_year)
        parts = {"growth": growth, "dividends": dividends, "bill": np.log1p(bill)}
        mean = growth + dividends - parts["bill"]
        simplest, variance = HistoricalMean(target="log").moments(history, first, 0)
        failed = ready & np.isnan(mean)
        mean = np.where(ready, np.where(failed, simplest, mean), np.nan)
        fallbacks = dict.fromkeys((first + np.flatnonzero(failed)).tolist(), _FALLBACK)
        return ready_part(ForecastPath(first, mean, variance, None, parts, fallbacks))

    def _growth(self, history: History, first: int) -> tuple[Floats, Flags]:
        """The mean growth for each row from ``first``, and whether enough has ever been seen."""
        window = history.layout.calendar.periods_in(self.months)
        earnings = history[self.earnings]
        # Losses have no logarithm, so growth into and out of them is passed over.
        changes = np.diff(np.log(np.where(earnings > 0, earnings, np.nan)), prepend=np.nan)
        counts, totals = np.zeros((2, len(changes) + 1))
        counts[1:], totals[1:] = np.cumsum(np.isfinite(changes)), np.nancumsum(changes)
        rows = np.arange(first, len(history) + 1)
        since = np.maximum(rows - window, 0)
        size = counts[rows] - counts[since]
        growth = (totals[rows] - totals[since]) / np.where(size > 0, size, np.nan)
        return growth, counts[rows] >= pairs_needed(history, window, self.min_periods)

    def _check_logs(self, ratio: Floats) -> None:
        if (ratio >= 0).any():
            raise DataError(
                f"{self.dividend_price!r} must be the log of dividends over the price, which is "
                f"negative, but it reaches {np.nanmax(ratio):.3g}."
            )
