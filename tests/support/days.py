"""Made-up daily prices, and datasets read from them."""

from dataclasses import replace

import numpy as np
import pandas as pd

from backtest import datasets
from backtest.data.days import Days


def daily_prices(assets="ABC", first="2000-12-29", last="2004-12-31", seed=0):
    dates = pd.bdate_range(first, last, name="date")
    steps = np.random.default_rng(seed).normal(0.0003, 0.01, (len(dates), len(assets)))
    return pd.DataFrame(100 * np.exp(steps.cumsum(axis=0)), dates, list(assets))


def with_days(data, each=4):
    """Monthly data with ``each`` made-up days in every month, which compound to its return."""
    monthly = data.panel.returns[:, None]
    noise = np.random.default_rng(0).normal(0, 0.01, (len(data), each, len(data.assets)))
    logs = np.log1p(monthly) / each + noise - noise.mean(axis=1, keepdims=True)
    firsts = data.calendar.ends.astype("datetime64[M]").astype("datetime64[D]")
    dates, stops = (firsts[:, None] + np.arange(each)).ravel(), each * np.arange(1, len(data) + 1)
    days = Days(dates, np.expm1(logs).reshape(len(dates), -1), stops)
    return data._with(_earned=replace(data._earned, days=days))


def read_days(folder, table, returns=("A", "B", "C"), **settings):
    table.to_csv(folder / "days.csv")
    settings = {"kind": "prices", "risk_free": 0.002, "daily": True} | settings
    return datasets.read_dataset(folder / "days.csv", returns=list(returns), **settings)
