"""An account kept in shares and cash, a day at a time, to check the ledger against."""

import numpy as np
import pandas as pd


def account(prices, targets, days_late=0, cost=0.0, bill=0.0):
    """Wealth by day. ``targets`` are weights by the date of their decision; NaN stands still.

    ``bill`` is each month's return. The first target is bought at once, and free.
    """
    prices = prices[targets.index[0] :]
    months = pd.Series(1, prices.index).groupby(prices.index.to_period("M")).transform("size")
    later = targets.iloc[1:].dropna()
    due = dict(zip(prices.index.get_indexer(later.index) + days_late, later.values, strict=True))
    first = targets.iloc[0].to_numpy()
    shares, cash, wealth = first / prices.iloc[0].to_numpy(), 1 - first.sum(), []
    for day, price in enumerate(prices.to_numpy()[1:], 1):
        cash *= (1 + bill) ** (1 / months.iloc[day])
        value = cash + shares @ price
        if day in due:
            value *= 1 - cost * np.abs(due[day] - shares * price / value).sum()
            shares, cash = due[day] * value / price, (1 - due[day].sum()) * value
        wealth.append(value)
    return pd.Series(wealth, prices.index[1:])


def closes(prices, days_early=0):
    """The date on which each month ends."""
    months = prices.index.to_period("M")
    last = np.flatnonzero(np.append(months[1:] != months[:-1], True)) - days_early
    return pd.Series(prices.index[last[last >= 0]], months.unique()[last >= 0])
