"""Watched assets, whose returns plugins may read but which nothing can hold."""

from __future__ import annotations

from collections.abc import Collection

import pandas as pd

from backtest.data.column import Column
from backtest.data.marks import Marks
from backtest.data.values import Units, checked_returns
from backtest.errors import DataError, require, unknown_name


def held_and_watched(
    returns: pd.Series[float] | pd.DataFrame, watch: Collection[str], units: Units | None
) -> tuple[pd.Series[float] | pd.DataFrame, dict[str, Column]]:
    """The returns without those named in ``watch``, and each of those as a column."""
    names = [watch] if isinstance(watch, str) else list(map(str, watch))
    if not names:
        return returns, {}
    table = pd.DataFrame(returns).rename(columns=str)
    for name in names:
        if name not in table:
            raise DataError(unknown_name("asset to watch", name, table.columns))
    require(set(table) - set(names), "watch names every asset, which leaves none to hold.")
    return table.drop(columns=names), {name: watched_column(table[name], units) for name in names}


def watched_column(returns: pd.Series[float], units: Units | None) -> Column:
    calendar, _, values = checked_returns(returns, units)
    return Column(values[:, 0], calendar, Marks(rule="compound"))
