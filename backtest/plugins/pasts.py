"""For a whole path: a column as each of several closes saw it."""

from __future__ import annotations

from contextlib import suppress

import numpy as np

from backtest.arrays import Floats
from backtest.data.revisions import NO_VINTAGE
from backtest.errors import DataError
from backtest.plugins.history import History


def pasts_of(history: History, name: str, first: int, stop: int) -> Floats:
    """A row for each origin from ``first`` to before ``stop``, NaN from the origin's own period on.

    Only a built-in's path is given every vintage. Any other that asks for one takes the event loop.
    """
    origins, width = np.arange(first, stop), stop - 1
    known = np.arange(width) < origins[:, None]
    if history._pasts is None or name not in history._pasts:
        return np.where(known, history[name][:width], np.nan)
    # Asking for it is what records a column as read.
    with suppress(DataError):
        history[name]
    pasts = history._pasts[name]
    vintage = pasts.vintage[np.maximum(origins - 1, 0)]
    values = pasts.in_vintage(pasts.values[vintage], width)
    values[~known | (vintage == NO_VINTAGE)[:, None]] = np.nan
    return values
