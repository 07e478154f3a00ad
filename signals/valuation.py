"""Campbell and Thompson's (2008) forecasts with fixed coefficients: nothing is regressed."""

from __future__ import annotations

from dataclasses import KW_ONLY
from typing import Literal

import numpy as np

from backtest import History
from backtest.extending import (
    Floats,
    ForecastPath,
    HistoricalMean,
    PathSignal,
    frozen,
    ready_part,
    require,
    require_choice,
)
from signals.features.base import trailing

Ratio = Literal["dp", "ep", "smooth_ep", "bm"]
_MISSING = "the valuation ratio has no value, so the historical mean is used"


@frozen
class FixedCoefficient(PathSignal):
    """A valuation ``ratio`` taken as the expected return, with slope one and no intercept.

    The idea is Campbell and Thompson's (2008). With ``growth`` it is the Gordon model's return, D/P
    + growth, in a steady state in which retained earnings earn the accounting return on equity,
    ROE. With p the payout ratio::

        dp: D/P + (1 - p) ROE     ep, smooth_ep: p E/P + (1 - p) ROE     bm: ROE (1 + p (B/M - 1))

    p and ROE = (E/P) / (B/M) are our own estimates, from means so far, so this is no replication.
    ``less_real_rate`` subtracts the mean real bill rate so far. It reads Goyal and Welch's columns:
    the logs ``dp`` and ``ep``, and as needed ``bm``, ``infl`` and ``price``. "smooth_ep" averages
    ten years of real earnings.

    >>> import numpy as np
    >>> import pandas as pd
    >>> from backtest import Timing, datasets, run
    >>> from signals import FixedCoefficient
    >>> from strategies import MeanVariance
    >>> data = datasets.sample()
    >>> made_up = pd.DataFrame({"dp": np.log(0.036)}, data.returns.index)
    >>> signal = FixedCoefficient("dp")
    >>> result = run(Timing(signal, MeanVariance()), data.join(made_up, lags=0), start="2010-01")
    >>> print(f"{result.next.forecast:.2%}")
    0.30%
    """

    ratio: Ratio = "dp"
    _: KW_ONLY
    growth: bool = False
    less_real_rate: bool = False

    def __post_init__(self) -> None:
        require_choice("ratio", self.ratio, ("dp", "ep", "smooth_ep", "bm"))
        require_choice("growth", self.growth, (False, True))
        require_choice("less_real_rate", self.less_real_rate, (False, True))
        require(self.growth or self.ratio != "bm", "B/M is a return only with growth=True.")
        # Named here, so that the run ends with them even if an index beside it could go on.
        columns = ("dp", "ep", "bm") * self.growth + ("infl",) * self.less_real_rate
        self.store(columns=columns + ("ep", "price", "infl") * (self.ratio == "smooth_ep"))

    def forecast_path(self, history: History, first: int) -> ForecastPath:
        require(len(history.assets) == 1, "FixedCoefficient forecasts one asset, the market.")
        if len(history) == 0:
            return ForecastPath(1, np.empty(0))
        forecasts = np.concatenate(([np.nan], self._yearly(history) / history.periods_per_year))
        gaps = (np.isnan(forecasts) & (np.isfinite(forecasts).cumsum() > 0))[first:]
        mean = forecasts[first:]
        if gaps.any():
            mean[gaps] = HistoricalMean().moments(history, first, 0)[0][gaps]
        fallbacks = dict.fromkeys((first + np.flatnonzero(gaps)).tolist(), _MISSING)
        return ready_part(ForecastPath(first, mean, fallbacks=fallbacks))

    def _yearly(self, history: History) -> Floats:
        expected = ratio = self._ratio(history)
        if self.growth:
            dividends, earnings = np.exp(history["dp"]), np.exp(history["ep"])
            # A ratio of means, because a year with next to no earnings has a huge payout ratio.
            payout = _mean_so_far(dividends) / _mean_so_far(earnings)
            on_equity = _mean_so_far(earnings / history["bm"])
            earned = ratio * on_equity if self.ratio == "bm" else ratio
            paid = ratio if self.ratio == "dp" else payout * earned
            expected = paid + (1 - payout) * on_equity
        if self.less_real_rate:
            real_rate = _mean_so_far(history.risk_free) - _mean_so_far(history["infl"])
            expected = expected - history.periods_per_year * real_rate
        return expected

    def _ratio(self, history: History) -> Floats:
        if self.ratio == "bm":
            return history["bm"]
        if self.ratio != "smooth_ep":
            return np.exp(history[self.ratio])
        real_price = history["price"] / np.nancumprod(1 + history["infl"])
        decade = history.layout.calendar.periods_in(120)
        earnings = trailing(np.exp(history["ep"]) * real_price, 0, decade).mean(axis=1)
        return np.asarray(earnings / real_price)


def _mean_so_far(values: Floats) -> Floats:
    counts = np.isfinite(values).cumsum()
    return np.asarray(np.nancumsum(values) / np.where(counts > 0, counts, np.nan))
