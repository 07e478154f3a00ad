"""Kenneth French's data library: factors and portfolios."""

from __future__ import annotations

import re

import numpy as np
import pandas as pd

from backtest.data.values import Units
from backtest.datasets.locating import path_of
from backtest.datasets.reading.cells import FilePath
from backtest.datasets.reading.periods import by_month, is_daily
from backtest.datasets.reading.tables import Table, key, tables_in
from backtest.errors import DataError

_MISSING_CODES = (-99.99, -999)
_FACTORS = ("mktrf", "rf", "smb", "hml", "rmw", "cma", "mom", "umd")
_NOT_RETURNS = re.compile(r"number of firms|firm size|market cap|sum of|average of", re.IGNORECASE)


def french(source: FilePath, *, table: int | str = 0, daily: bool = False) -> pd.DataFrame:
    """One table of Kenneth French's ``source``: a path, or a name such as "F-F_Momentum_Factor".

    ``table`` is a position, or words from the table's title such as "equal monthly"; the first
    table holds value-weighted monthly returns. Returns become decimals; counts, sizes and ratios
    stay as filed. Daily returns are compounded into whole months unless ``daily`` is set.
    """
    tables = list(tables_in(path_of(source)))
    chosen = _chosen(tables, table)
    if _NOT_RETURNS.search(chosen.block.title):
        return _without_codes(chosen)
    frame = _in_decimals(chosen, None)
    return (
        _monthly(frame, _return_columns(chosen)) if is_daily(frame.index) and not daily else frame
    )


def has_factors(table: Table) -> bool:
    return table.has("Mkt-RF", "RF") and not table.has("market")


def is_french(table: Table) -> bool:
    opening = " ".join(str(cell) for row in table.block.sheet.between(0, 3) for cell in row)
    return has_factors(table) or ("This file was created" in opening and "database" in opening)


def with_market(table: Table, units: Units | None) -> pd.DataFrame:
    """A file of French's in decimals, with the market's total return if it has the factors."""
    frame = _in_decimals(table, units)
    if not has_factors(table):
        return frame
    names = {key(name): name for name in frame.columns}
    return frame.assign(market=frame[names["mktrf"]] + frame[names["rf"]])


def _return_columns(table: Table) -> list[str]:
    """Beside the factors, other columns are a user's own."""
    names = list(map(str, table.frame))
    if not has_factors(table):
        return names
    if not {"mktrf", "rf"} <= set(map(key, names)):
        flaws = (why for name, why in table.flaws.items() if key(name) in ("mktrf", "rf"))
        raise DataError(next(flaws, f"{table.place}: the columns Mkt-RF and RF must hold numbers."))
    return [name for name in names if key(name) in _FACTORS]


def _in_decimals(table: Table, units: Units | None) -> pd.DataFrame:
    """Copies often come divided by 100 already."""
    frame, returns = _without_codes(table), _return_columns(table)
    typical = frame[returns].abs().median().max()
    if units == "percent" or (
        units is None and typical > (0.05 if is_daily(frame.index) else 0.25)
    ):
        return table.as_decimals(frame, returns)
    return frame


def _without_codes(table: Table) -> pd.DataFrame:
    return table.frame.mask(np.isin(table.frame.to_numpy(), _MISSING_CODES))


def _monthly(days: pd.DataFrame, returns: list[str]) -> pd.DataFrame:
    """An excess return does not compound: the total return and the bill do."""
    excess = {"Mkt-RF", "RF"} <= set(days)
    if excess:
        days = days.assign(**{"Mkt-RF": days["Mkt-RF"] + days["RF"]})
    months = by_month(days, compounded=returns)
    return months.assign(**{"Mkt-RF": months["Mkt-RF"] - months["RF"]}) if excess else months


def _chosen(tables: list[Table], wanted: int | str) -> Table:
    titles = [table.block.title for table in tables]
    if isinstance(wanted, str):
        words = wanted.casefold().split()
        found = [i for i, title in enumerate(titles) if all(w in title.casefold() for w in words)]
    else:
        found = [wanted] if wanted in range(len(tables)) else []
    if not found:
        listed = "; ".join(f"{i}: {title[:60] or 'untitled'}" for i, title in enumerate(titles))
        raise DataError(f"{tables[0].place} has no table {wanted!r}. It has {listed}.")
    return tables[found[0]]
