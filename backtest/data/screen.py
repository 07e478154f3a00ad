"""The leak screen of a dataset's columns, for hindsight that no check of structure can see."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import pandas as pd

from backtest.data.dataset import Dataset
from backtest.data.panel import Panel
from backtest.errors import require
from backtest.statistics.leak_screen import screen_pairs, threshold

_CELLS_AT_ONCE = 30_000


class Finding(NamedTuple):
    """How a column fares against the asset whose next return it follows most closely."""

    asset: str | None
    periods: int
    correlation: float
    limit: float
    suspect: bool


def screen(data: Dataset) -> pd.DataFrame:
    """Screen every column that a plugin can read for knowledge of the next period's return.

    The table has a row per column: the ``asset`` that it follows most closely, the ``periods``
    used, the rank ``correlation`` with that asset's next return, the lower confidence ``limit`` of
    the correlation, and whether the column is a ``suspect``. The limit is NaN for a column that
    cannot be screened, as with fewer than 36 periods.

    >>> from backtest import datasets, screen
    >>> data = datasets.sample()
    >>> data = data.join(data.returns.shift(-1).rename("next_return"), lags=0)
    >>> screen(data).query("suspect").index.tolist()
    ['next_return']
    """
    require(isinstance(data, Dataset), f"screen takes a Dataset, not a {type(data).__name__}.")
    found = findings(data.panel, data.panel.layout.columns)
    return pd.DataFrame(found.values(), pd.Index(found, name="column"), Finding._fields)


def findings(panel: Panel, names: Iterable[str]) -> dict[str, Finding]:
    layout, names = panel.layout, list(names)
    series, assets, months = panel.table.T, len(layout.assets), layout.calendar.months
    excess, positions = series[layout.block(1)], [layout.columns[name] for name in names]
    step, found = max(_CELLS_AT_ONCE // excess.size, 1), {}
    for begin in range(0, len(names), step):
        known = series[positions[begin : begin + step]]
        pairs = screen_pairs(known.repeat(assets, 0), np.tile(excess, (len(known), 1)), months)
        closest = np.nan_to_num(pairs.limit, nan=-2.0).reshape(-1, assets).argmax(axis=1)
        for row, asset in enumerate(closest.tolist()):
            correlation, limit, periods = (part[row * assets + asset].item() for part in pairs)
            name = None if np.isnan(limit) else layout.assets[asset]
            suspect = limit > threshold(months)
            found[names[begin + row]] = Finding(name, periods, correlation, limit, suspect)
    return found
