"""Each trading day's returns, from the same rows that make the months."""

from __future__ import annotations

import numpy as np
import pandas as pd

from backtest.data.days import Days, months_of
from backtest.datasets.own.roles import Kind


def to_their_last_close(rows: pd.DataFrame, kind: Kind) -> pd.DataFrame:
    """With an asset that closes in mid-month standing still until that month ends.

    To drop the month would spare its holder the asset's last days, often its worst. One that ends
    in the table's last two months is left as it is, since it is more likely out of date.
    """
    months, known = months_of(rows.index.to_numpy()), rows.notna().to_numpy()
    trading = np.asarray(known.any(axis=1))
    ends = len(rows) - known[::-1].argmax(axis=0)
    last_month = months[len(rows) - 1 - trading[::-1].argmax()]
    closed = np.flatnonzero(months[ends - 1] < last_month - 1).tolist()
    values = rows.to_numpy(copy=bool(closed))
    for asset in closed:
        end = ends[asset]
        rest = end + np.flatnonzero((months[end:] == months[end - 1]) & trading[end:])
        values[rest, asset] = values[end - 1, asset] if kind == "prices" else 0.0
    return pd.DataFrame(values, rows.index, rows.columns, copy=False)


def trading_days(
    rows: pd.DataFrame, kind: Kind, returns: pd.DataFrame, bill: pd.Series[float]
) -> Days:
    """The days of the months of ``returns``. A trading day is one on which any asset has a value.

    On a day without a price of its own, an asset keeps its last one.
    """
    if not (trading := rows.notna().to_numpy().any(axis=1)).all():
        rows = rows.iloc[np.flatnonzero(trading)]
    dates, values = rows.index.to_numpy().astype("datetime64[D]"), rows.to_numpy()
    if kind == "prices":
        prices = rows.ffill().to_numpy()
        values = np.full_like(prices, np.nan)
        with np.errstate(divide="ignore", invalid="ignore"):
            np.divide(prices[1:], prices[:-1], out=values[1:])
        values -= 1
    months, wanted = months_of(dates), returns.index.astype("int64").to_numpy()
    first, stops = np.searchsorted(months, wanted[0]), np.searchsorted(months, wanted, "right")
    counts = np.diff(stops, prepend=first)
    values = np.array(values[first : stops[-1]], order="C")
    earned = np.repeat(returns.notna().to_numpy(), counts, axis=0)
    # A month without a return has no days either, so that the two always agree.
    odd = ~np.isfinite(values)
    values[odd], values[~earned] = np.nan_to_num(values[odd]), np.nan
    if kind == "excess":
        daily_bill = np.repeat((1 + bill.to_numpy()) ** (1 / counts), counts)
        values = (1 + values) * daily_bill[:, None] - 1
    return Days(dates[first : stops[-1]], values, stops - first)
