"""The chapter's three groups of assets and six predictors, as near as public data come."""

from __future__ import annotations

from os import PathLike
from typing import Literal

import numpy as np
import pandas as pd

from backtest import Dataset, datasets
from strategies.suites.shared import vintage

GROUPS = ("SBU", "SIZE", "SECTOR")
FIRST, FIRST_FORECAST, LAST, FIRST_LATER = "1947-01", "1967-01", "1993-12", "1994-01"
MONTHLY = ("DY", "DEF", "MAT", "SPR", "IRT", "SPDY")
# At the annual horizon, the market's return and the change in yield are those of twelve months.
ANNUAL = ("DY", "DEF", "MAT", "SPR12", "IRT12", "SPDY12")
VINTAGE = "goyal-welch-2018"


def chapter_groups(
    path: str | PathLike[str] | None, timing: Literal["published", "as_filed"] = "as_filed"
) -> dict[str, Dataset]:
    """The groups to 1993, from the 2018 workbook if it is at hand."""
    market = datasets.goyal_welch(path or vintage(VINTAGE), bill="as_filed", timing=timing)
    return {name: data.between(None, LAST) for name, data in _groups(market).items()}


def latest_groups(path: str | PathLike[str] | None) -> dict[str, Dataset]:
    """The groups in real time, to the end of the data."""
    return _groups(datasets.goyal_welch(path))


def _groups(market: Dataset) -> dict[str, Dataset]:
    size = datasets.french("Portfolios_Formed_on_ME")
    industries = datasets.french("12_Industry_Portfolios")
    known, predictors = market.predictors, chapter_predictors(market)
    stocks_bonds_utilities = {
        "S&P 500": market.returns,
        "small stocks": size["Lo 20"],
        "government bonds": known["ltr"],
        "corporate bonds": known["corpr"],
        "utilities": industries["Utils"],
    }
    returns = (
        pd.DataFrame(stocks_bonds_utilities),
        size.loc[:, "Lo 10":"Hi 10"].set_axis([f"decile {i}" for i in range(1, 11)], axis=1),
        industries.drop(columns="Other"),
    )
    months = predictors.dropna().loc["1946-01":].index
    source = f"{market.source}; French's size and industry portfolios"
    return {
        name: Dataset(frame.reindex(months).dropna(), market.risk_free, predictors, source=source)
        for name, frame in zip(GROUPS, returns, strict=True)
    }


def chapter_predictors(market: Dataset) -> pd.DataFrame:
    known = market.published()
    frame = pd.DataFrame(
        {
            "DY": known["d12"] / known["price"],
            "DEF": known["baa"] - known["lty"],
            "MAT": known["lty"] - known["tbl"],
        }
    )
    for months, suffix in ((1, ""), (12, "12")):
        frame[f"SPR{suffix}"] = np.expm1(np.log1p(market.returns).rolling(months).sum())
        frame[f"IRT{suffix}"] = known["lty"].diff(months)
        frame[f"SPDY{suffix}"] = frame["DY"] * frame[f"SPR{suffix}"]
    return frame
