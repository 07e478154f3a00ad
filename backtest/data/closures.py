"""Assets that close: their returns end before the others' do."""

from __future__ import annotations

from collections.abc import Collection, Sequence

import numpy as np

from backtest.arrays import Floats, Ints
from backtest.data.calendar import Calendar


def last_closes(returns: Floats, closing_now: Collection[int] = ()) -> dict[int, int]:
    """For the position of each asset that has closed, the row after its last return."""
    if returns.shape[1] == 1 or len(returns) == 0:
        return {}
    ended = sorted({*np.flatnonzero(np.isnan(returns[-1])).tolist(), *closing_now})
    traded = {asset: np.flatnonzero(~np.isnan(returns[:, asset])) for asset in ended}
    return {asset: int(rows[-1]) + 1 for asset, rows in traded.items() if len(rows)}


def last_months(calendar: Calendar, assets: Sequence[str], returns: Floats) -> dict[str, int]:
    stops = last_closes(returns)
    return {assets[asset]: int(calendar.ends[stop - 1]) for asset, stop in stops.items()}


def flat_to_the_close(returns: Floats, stops: Ints) -> Floats:
    """With an asset that closes inside one of these periods earning nothing for the rest of it.

    To drop that period would spare its holder the asset's last returns, often its worst.
    """
    ended = {asset: stop for asset, stop in last_closes(returns).items() if stop < stops[-1]}
    filled = returns.copy() if ended else returns
    for asset, stop in ended.items():
        filled[stop : stops[np.searchsorted(stops, stop)], asset] = 0.0
    return filled
