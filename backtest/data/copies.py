"""Marks for columns that pandas stripped of them, found again by their values.

``pd.DataFrame({...})`` and a concatenation that begins with a plain table tell a subclass nothing.
But a dataset knows its own columns, and lends them to the returns and the bill that it hands out.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from backtest.data.carried import NOTHING, Attribute, Carried, cargo_of
from backtest.data.column import Column
from backtest.data.marked import marked
from backtest.data.marks import Marks
from backtest.data.values import on_calendar

_KEY = "backtest.columns"
# Fewer equal values than this could be a coincidence.
_FEWEST_VALUES = 24
Table = TypeVar("Table", pd.DataFrame, "pd.Series[float]")


class _Siblings(Attribute):
    columns: Mapping[str, Column]

    def __reduce__(self) -> tuple[type[str], tuple[str]]:
        # Saved returns should not bring a whole dataset with them.
        return str, (str(self),)


def lending(table: Table, columns: Mapping[str, Column]) -> Table:
    """``table``, remembering the columns of the dataset that it came from."""
    if columns:
        table.attrs[_KEY] = siblings = _Siblings("the predictors beside these returns")
        siblings.columns = columns
    return table


def lent(*tables: Any) -> list[Column]:
    found = {getattr(table, "attrs", {}).get(_KEY) for table in tables}
    return [c for one in found if isinstance(one, _Siblings) for c in one.columns.values()]


def recognised(frame: pd.DataFrame, originals: Iterable[Column]) -> pd.DataFrame:
    """``frame``, in which each unmarked copy of one of the ``originals`` has that one's marks."""
    originals = list(originals)
    carried, marks = dict(cargo_of(frame).by_label), [one.observed_marks for one in originals]
    if NOTHING not in carried.values() or all(one == Marks() for one in marks):
        return frame
    dated, _, values = on_calendar(frame, "predictors")
    shown = np.array([one.observed(dated) for one in originals])
    for label, series in zip(list(carried), values.T, strict=True):
        rows = np.flatnonzero(~np.isnan(series))
        if carried[label] is not NOTHING or len(rows) < _FEWEST_VALUES or not np.ptp(series[rows]):
            continue
        alike = np.flatnonzero(shown[:, rows[-1]] == series[rows[-1]])
        same = [i for i in alike if (shown[i, rows] == series[rows]).all()]
        carried[label] = Carried.merged(
            Carried(marks[i], shown[i], originals[i].dated) for i in same
        )
    return marked(frame, carried)
