"""Made-up daily prices, and datasets read from them."""

import numpy as np
import pandas as pd

from backtest import datasets


def daily_prices(assets="ABC", first="2000-12-29", last="2004-12-31", seed=0):
    dates = pd.bdate_range(first, last, name="date")
    steps = np.random.default_rng(seed).normal(0.0003, 0.01, (len(dates), len(assets)))
    return pd.DataFrame(100 * np.exp(steps.cumsum(axis=0)), dates, list(assets))


def read_days(folder, table, returns=("A", "B", "C"), **settings):
    table.to_csv(folder / "days.csv")
    settings = {"kind": "prices", "risk_free": 0.002, "daily": True} | settings
    return datasets.read_dataset(folder / "days.csv", returns=list(returns), **settings)
