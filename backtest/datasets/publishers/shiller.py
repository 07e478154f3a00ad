"""Robert Shiller's monthly stock market data since 1871."""

from __future__ import annotations

from backtest.data.predictors import Predictors
from backtest.datasets.locating import path_of
from backtest.datasets.publishers.fred import GUESSED_LAG
from backtest.datasets.reading.cells import FilePath
from backtest.datasets.reading.tables import Table, key, tables_in
from backtest.errors import DataError

# Dividends and earnings are interpolated between quarters, so January's value needs the first
# quarter's: known at the end of March for dividends, and up to three months later for earnings.
# CAPE averages ten years of them, and shares their lag.
_SERIES = {
    "p": ("average_price", 1),
    "d": ("dividends", 3),
    "e": ("earnings", 6),
    "cpi": ("cpi", 1),
    "rategs10": ("long_rate", 1),
    "cape": ("cape", 6),
    "trcape": ("total_return_cape", 6),
    "yield": ("excess_cape_yield", 6),
}
# The rest of the workbook is restated in the last month's prices, or holds later returns.
_LEFT_OUT = ("fraction", "price", "dividend", "earnings", "returns", "realreturn", "column")


def shiller(source: FilePath = "shiller") -> Predictors:
    """Shiller's prices, dividends, earnings, the CPI, the long rate and CAPE, each with a lag.

    The price is a monthly average that nobody could trade at, so no returns are offered.
    ``source`` is a path or a source name.
    """
    path = path_of(source)
    table = next((t for t in tables_in(path, first="data") if t.has("P", "D", "E")), None)
    if table is None:
        raise DataError(f"{path.name} has no columns P, D and E, as Shiller's workbook does.")
    kept = {
        name: _SERIES.get(key(name), (name, 1))
        for name in map(str, table.frame)
        if key(name) in _SERIES or key(name).rstrip("0123456789") not in _LEFT_OUT
    }
    frame = table.frame[list(kept)].set_axis([name for name, _ in kept.values()], axis=1)
    notes = {name: GUESSED_LAG for name in kept if key(name) not in _SERIES}
    return Predictors(frame, dict(kept.values()), source=f"Shiller, {table.place}", notes=notes)


def is_shiller(table: Table) -> bool:
    return table.has("P", "D", "E", "CAPE")
