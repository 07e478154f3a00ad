"""Markets for measuring the size of a test."""

from functools import cache

import numpy as np
import pandas as pd
from scipy.signal import lfilter

from backtest import Dataset, Result, run
from backtest.data.calendar import Calendar
from backtest.ledger import Ledger, Market
from backtest.plugins.baselines import ConstantWeights
from backtest.scores.record import Predictions, Record
from tests.support.markets import months, typed


def unpredictable(length, root=0.98, slope=0.0, seed=0):
    """Like the dividend-price ratio, x is persistent and falls when returns rise."""
    shocks = np.random.default_rng(seed).normal(0, 0.04, (2, length + 200))
    x = lfilter([1], [1, -root], -0.95 * shocks[0] + 0.31 * shocks[1])
    returns = np.expm1(0.006 + shocks[0] + slope * np.roll(x, 1))
    index = months(length, "1950-01")
    return Dataset(pd.Series(returns[200:], index), 0.0, pd.DataFrame({"x": x[200:]}, index))


def earning(returns, benchmark, forecasts=None, rival=None, horizon=1):
    """A result with these net returns. Forecasts, if given, are of the benchmark's return."""
    returns, benchmark = np.asarray(returns, float), np.asarray(benchmark, float)
    count = len(returns)
    zeros = np.zeros(count)
    market = Market(Calendar(0, 1, count), ("a",), benchmark[:, None], zeros, np.zeros(1), 0.0)
    own, passive = (Ledger(np.ones((count, 1)), net, zeros, net) for net in (returns, benchmark))
    predictions = None
    if forecasts is not None:
        actual = pd.Series(benchmark).rolling(horizon).sum().shift(1 - horizon).to_numpy()
        predictions = Predictions("simple", horizon, forecasts, rival, actual, {})
    return Result(Record(_setup(), market, own, passive, None, predictions, {}, {}, ""))


def equally_good(random, length, count):
    """Correlated, fat-tailed returns (count by length) whose volatility clusters, all one law."""
    volatility = 0.025 * np.exp(lfilter([1], [1, -0.9], random.normal(0, 0.13, length)))
    shocks = random.standard_t(8, (count + 1, length))
    return 0.007 + volatility * (shocks[0] + 0.6 * shocks[1:])


@cache
def _setup():
    return run(ConstantWeights(), typed([0.01, 0.02])).record.setup
