"""Assets that start late or stop."""

import numpy as np

from backtest import Dataset, History
from backtest.data.panel import Panel
from tests.support.markets import simulated


def staggered(length=120, starts=(0, 0, 30), seed=0):
    """Assets a, b, ... whose first returns are in these rows."""
    data = simulated(length, len(starts), seed)
    returns = data.returns.copy()
    for column, start in enumerate(starts):
        returns.iloc[:start, column] = np.nan
    return Dataset(returns, data.risk_free, data.predictors)


def stopping(data, asset, row):
    """The whole history of ``data``, but that ``asset`` has no return from ``row`` on."""
    returns = data.returns.copy()
    returns.loc[returns.index[row:], asset] = np.nan
    bills = data.risk_free.to_numpy()
    return History.of(Panel.build(data.calendar, data.assets, returns.to_numpy(), bills, {}))
