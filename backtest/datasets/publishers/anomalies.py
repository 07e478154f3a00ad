"""Novy-Marx and Velikov (2016): anomaly strategies before and after trading costs."""

from __future__ import annotations

import pandas as pd

from backtest.datasets.locating import path_of
from backtest.datasets.reading.cells import FilePath, open_sheets
from backtest.datasets.reading.tables import tables_in

_SHEETS = {"gross": "Long-Short Gross Returns", "net": "Long-Short Net Returns"}


def anomalies(source: FilePath = "anomalies", *, table: str = "gross") -> pd.DataFrame:
    """Monthly long-short returns as decimals: ``table`` is "gross" or "net" of costs.

    The name of another sheet, such as "Size", gives that strategy's deciles. ``source``
    is a path or a source name. The data are Novy-Marx and Velikov's (2016).
    """
    path = path_of(source)
    only_table = table == "gross" and len(open_sheets(path)) == 1
    found = next(tables_in(path, sheet=None if only_table else _SHEETS.get(table, table)))
    return found.as_decimals(found.frame, found.frame.columns)
