"""One asset's view of a history of several."""

from __future__ import annotations

from dataclasses import replace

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
        revised = {name: columns[name] for name in layout.revised}
        columns = {asset: 0, **_OWN_COLUMNS, **columns}
        narrow = Layout(
            calendar, (asset,), columns, layout.withheld, frozenset(), revised, layout.other_names
        )
        self._history = History(narrow, self._buffer, 0)
        self._history._read, self._history._one_close = whole._read, whole._one_close
        self.start, self._own = start, slice(position, position + 1)

    def at(self, whole: History) -> History:
        """The asset's history at the close that ``whole`` has reached."""
        known, now = len(self._history), len(whole) - self.start
        self._buffer[known:now] = whole._table[self.start + known : len(whole), self._sources]
        for column in self._history.layout.revised.values():
            source = self._sources[column]
            self._buffer[:now, column] = whole._table[self.start : len(whole), source]
        self._history._rows, self._history.revisions = now, whole.revisions
        if whole._days is not None:
            days = whole._days.rows(self.start, len(whole))
            self._history._days = replace(days, returns=days.returns[:, self._own])
        return self._history
