"""A dataset's columns as users and reports see them."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from backtest.arrays import Floats
from backtest.data.calendar import Calendar
from backtest.data.carried import NOTHING, Carried
from backtest.data.column import Column
from backtest.data.marked import marked
from backtest.data.panel import Panel

_MOST_LABEL_VALUES = 12


def observed_table(columns: Mapping[str, Column], closes: Calendar) -> pd.DataFrame:
    observed = {name: column.observed(closes) for name, column in columns.items()}
    carried = {
        name: Carried(one.observed_marks, observed[name], one.dated)
        for name, one in columns.items()
    }
    return marked(pd.DataFrame(observed, closes.index), carried)


def published_table(columns: Mapping[str, Column], panel: Panel) -> pd.DataFrame:
    """Its lags are applied already, so it carries only hindsight marks and notes."""
    carried = dict.fromkeys(panel.layout.columns, NOTHING)
    for name in carried.keys() & columns.keys():
        carried[name] = Carried(replace(columns[name].marks, lag=0, rule="last"))
    return marked(panel.frame(), carried)


def labels_among(columns: Mapping[str, Column], closes: Calendar) -> dict[str, Floats]:
    described = {name: column.describing(closes) for name, column in columns.items()}
    return {name: values for name, values in described.items() if _has_few(values)}


def _has_few(values: Floats) -> bool:
    # The last few values rule out most columns, without sorting them.
    latest = {one for one in values[-2 * _MOST_LABEL_VALUES :].tolist() if one == one}
    return len(latest) <= _MOST_LABEL_VALUES and len(np.unique(values)) <= _MOST_LABEL_VALUES
