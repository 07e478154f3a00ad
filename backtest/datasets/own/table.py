"""``read_table``: a file in, a DataFrame out."""

from __future__ import annotations

import warnings
from collections.abc import Sequence

import pandas as pd

from backtest.datasets.own.files import check_selection, first_table, listed
from backtest.datasets.publishers.sample import sample_series
from backtest.datasets.reading.cells import FilePath
from backtest.datasets.reading.numbers import DecimalMark


def read_table(
    path: FilePath,
    *,
    sheet: str | None = None,
    select: str | Sequence[str] | None = None,
    day_first: bool | None = None,
    decimal: DecimalMark | None = None,
    time_zone: str | None = None,
) -> pd.DataFrame:
    """The numeric columns of a file or named source, oldest row first.

    Months, quarters and years get a PeriodIndex, daily data a DatetimeIndex. Values with a percent
    sign become decimals. The first table is read, from the first sheet that has one unless
    ``sheet`` names another. ``select`` keeps some tickers or countries of a long table. A column
    with a word among its numbers is left out, with a warning.

    ``day_first`` and ``decimal`` are needed only where the file leaves 01/02/2020 or 1,234 open,
    and ``time_zone`` where times in UTC leave the month open. An error says so.

    >>> import pandas as pd
    >>> from backtest.datasets import read_table
    >>> table = pd.DataFrame({"month": ["Jan 2020", "Feb 2020"], "yield": ["1.5%", "2%"]})
    >>> table.to_csv("yields.csv", index=False)
    >>> read_table("yields.csv")["yield"].tolist()
    [0.015, 0.02]
    """
    marks = {"day_first": day_first, "decimal": decimal, "time_zone": time_zone}
    if path == "sample" and not (sheet or select):
        return sample_series().frame
    table = first_table(path, sheet=sheet, select=listed(select), **marks)
    check_selection(listed(select), [table])
    frame = table.frame
    for flaw in dict.fromkeys(table.flaws.values()):
        warnings.warn(f"A column is left out. {flaw}", stacklevel=2)
    return frame
