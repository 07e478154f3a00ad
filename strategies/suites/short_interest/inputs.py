"""The authors' data, their predictors and the forecast that these have to beat."""

from __future__ import annotations

import math
from os import PathLike

import numpy as np

from backtest import Dataset, History, datasets
from backtest.extending import (
    ForecastPath,
    HistoricalMean,
    PathSignal,
    Target,
    frozen,
)
from signals import Detrended, Feature
from signals.classic import CLASSIC

SII, START, HORIZONS = "sii", "1990-01", (1, 3, 6, 12)
# They measure volatility by absolute returns.
SIGNS = {SII: -1} | {"rvol" if name == "svar" else name: sign for name, sign in CLASSIC.items()}
PREDICTORS: dict[str, str | Feature] = {name: name for name in SIGNS} | {
    SII: Detrended("ewsi", log=True)
}
OTHER_TRENDS: dict[str, str | Feature] = {
    "quadratic": Detrended("ewsi", degree=2, log=True),
    "cubic": Detrended("ewsi", degree=3, log=True),
    "stochastic": "ewsi_gap",
}


def load(path: str | PathLike[str] | None = None) -> Dataset:
    """From 1973, with short interest, dividends and earnings dated as the authors date them."""
    file = path or datasets.locate("short-interest")
    market = datasets.goyal_welch(file, timing="as_filed")
    short = datasets.read_table(file, sheet="Short interest")["EWSI"].rename("ewsi")
    data = market.join(short, lags=0).derive(
        rvol=lambda d: (
            (d["market"] - d["risk_free"]).abs().rolling(12).mean() * math.sqrt(math.pi / 2 * 12)
        ),
        ewsi_gap=lambda d: np.log(d["ewsi"]) - np.log(d["ewsi"]).rolling(60).mean(),
    )
    return data.between(short.index[0])


@frozen
class PrevailingMean(PathSignal):
    """The mean of every one-period return so far, for each period of the horizon."""

    target: Target = "log"
    horizon: int = 1

    def forecast_path(self, history: History, first: int) -> ForecastPath:
        path = HistoricalMean(target=self.target).forecast_path(history, first)
        return ForecastPath(path.first, self.horizon * path.mean)
