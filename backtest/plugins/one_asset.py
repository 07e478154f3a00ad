"""One asset's view of a history of several."""

from __future__ import annotations

import numpy as np

from backtest.data.panel import Layout
from backtest.plugins.history import History

_OWN_COLUMNS = {"returns": 0, "excess": 1, "log_excess": 2, "risk_free": 3}


class OneAsset:
    """A one-asset history that begins in row ``start`` of the whole, with the asset's first return.

    The other assets' returns are columns of it, under their names.
    """

    def __init__(self, whole: History, asset: str, start: int) -> None:
        layout, position = whole.layout, whole.assets.index(asset)
        # A predictor keeps its name even if an asset or a kind of return has the same one.
        shared = {
            name: column
            for name, column in layout.columns.items()
            if column > layout.risk_free or name not in (*_OWN_COLUMNS, asset)
        }
        own = [layout.block(kind).start + position for kind in range(3)]
        self._sources = [*own, layout.risk_free, *shared.values()]
        columns = {name: i for i, name in enumerate(shared, len(_OWN_COLUMNS))}
        calendar = layout.calendar.rows(start, layout.calendar.length)
        self._buffer = np.full((calendar.length, len(self._sources)), np.nan, order="F")
        narrow = Layout(calendar, (asset,), {asset: 0, **_OWN_COLUMNS, **columns}, layout.withheld)
        self._history = History(narrow, self._buffer, 0)
        self._history._read = whole._read
        self.start = start

    def at(self, whole: History) -> History:
        """The asset's history at the close that ``whole`` has reached."""
        known, now = len(self._history), len(whole) - self.start
        self._buffer[known:now] = whole._table[self.start + known : len(whole), self._sources]
        self._history._rows = now
        return self._history
