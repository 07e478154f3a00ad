"""Late trading and the 21 closing days, on 10 assets and 20 years of days, beside bt."""

import tempfile
import warnings
from pathlib import Path

import bt
import numpy as np
import pandas as pd

import backtest
from backtest import datasets
from benchmarks.harness import Row, alone, assert_close, peak_megabytes, race, seconds
from strategies import TrendFollowing

ASSETS, START = 10, "2005-01"
# bt takes as long on each closing day, so it runs on these and its time is scaled to all 21.
RACED_DAYS = (0, 20)


def daily_prices(years):
    dates = pd.bdate_range("2003-06-30", f"{2004 + years}-12-31", name="date")
    steps = np.random.default_rng(0).normal(0.0003, 0.01, (len(dates), ASSETS))
    names = [f"asset{i + 1}" for i in range(ASSETS)]
    return pd.DataFrame(100 * np.exp(steps.cumsum(axis=0)), dates, names)


def dataset(prices):
    with tempfile.TemporaryDirectory() as folder:
        prices.to_csv(path := Path(folder) / "prices.csv")
        return datasets.read_dataset(
            path, kind="prices", daily=True, returns=list(prices), risk_free=0.0
        )


def in_bt(prices, days_early=0, days_late=0):
    """The trend rule's wealth by day."""
    months = prices.index.to_period("M")
    closes = np.flatnonzero(np.append(months[1:] != months[:-1], True))[1:] - days_early
    first = months.unique()[1:].get_loc(START) - 1
    at_closes = prices.iloc[closes]
    targets = ((at_closes > at_closes.rolling(10).mean()) / ASSETS).iloc[first:-1]
    # The opening position is taken at once.
    targets.index = prices.index[[closes[first], *closes[first + 1 : -1] + days_late]]
    strategy = bt.Strategy("peer", [bt.algos.WeighTarget(targets), bt.algos.Rebalance()])
    traded = prices.iloc[closes[first] : closes[-1] + 1]
    test = bt.Backtest(strategy, traded, integer_positions=False, progress_bar=False)
    with warnings.catch_warnings(action="ignore"):
        test.run()
    return test.strategy.prices[traded.index[1] :] / 100


def every_closing_day(data):
    found = backtest.closing_days(TrendFollowing(), data, start=START)
    return [result.daily_wealth for result in found.values()]


def rows():
    prices = daily_prices(20)
    data = dataset(prices)
    yield race(
        "Wealth by day, traded a day late",
        lambda: backtest.run(TrendFollowing(), data, start=START, days_late=1).daily_wealth,
        "bt", lambda: in_bt(prices, days_late=1), target=5,
    )  # fmt: skip
    ours = every_closing_day(data)
    each = [
        seconds(lambda days=days: assert_close(ours[days], in_bt(prices, days)), budget=0)
        for days in RACED_DAYS
    ]
    yield Row(
        "21 closing days and their tranches, wealth by day",
        seconds(lambda: every_closing_day(data)), peak_megabytes(lambda: every_closing_day(data)),
        f"bt, timed on {len(each)} of the 21 and scaled", 21 * min(each), target=200,
    )  # fmt: skip
    longer = dataset(daily_prices(200))
    yield alone("The same on 200 years", lambda: every_closing_day(longer))
