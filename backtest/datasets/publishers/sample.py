"""Real data that need no download, from the files that the ``arch`` package ships."""

from __future__ import annotations

from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path

import pandas as pd

from backtest.data.dataset import Dataset
from backtest.data.predictors import Predictors
from backtest.datasets.reading.tables import tables_in


def sample() -> Dataset:
    """The US market and the one-month bill, 1926-07 to 2018-11, with three predictors.

    ``tbl`` is the bill return of the month just ended, times 12. ``dfy`` is Moody's Baa yield less
    its Aaa yield. ``infl`` is the month's core CPI inflation, from 1957-02, published a month late.

    >>> from backtest.datasets import sample
    >>> sample().predictors.columns.tolist()
    ['tbl', 'dfy', 'infl']
    """
    known = sample_series()
    frame = known.frame.copy()
    market, risk_free = frame.pop("market"), frame.pop("risk_free")
    return Dataset(market, risk_free, replace(known, frame=frame), source=known.source)


def sample_series() -> Predictors:
    """The predictors, beside ``market`` and ``risk_free``."""
    factors = _shipped("frenchdata/frenchdata") / 100
    yields = _shipped("default/default") / 100
    prices = _shipped("core_cpi/core-cpi")["CPILFESL"]
    frame = pd.DataFrame(
        {
            "market": factors["Mkt-RF"] + factors["RF"],
            "risk_free": factors["RF"],
            "tbl": 12 * factors["RF"],
            "dfy": yields["BAA"] - yields["AAA"],
            "infl": prices / prices.shift() - 1,
        }
    )
    source = "Sample: Fama and French's market and bill, Moody's yields and core CPI"
    return Predictors(frame, {"infl": 1}, rules={"infl": "compound"}, source=source)


def _shipped(name: str) -> pd.DataFrame:
    # Importing arch would take longer than a whole backtest.
    package = Path(getattr(find_spec("arch"), "origin", "arch")).parent
    return next(tables_in(package / f"data/{name}.csv.gz")).frame
