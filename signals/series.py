"""A feature or a regime as a pandas series, to plot or to analyse."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from backtest import Dataset, History, LookAheadError, Predictors
from backtest.extending import (
    NO_STATE,
    Floats,
    Target,
    check_sample_settings,
    fresh,
    histories,
    last_history,
)
from signals.features.base import Aim, Feature, as_feature, columns_of
from signals.regimes.base import Regime, regime_states


def real_time(
    part: str | Feature | Regime, data: Dataset, *, target: Target = "simple", horizon: int = 1
) -> Any:
    """Each period's value of ``part``, a feature or regime, as it was known at that close.

    It is safe to join with lag 0, and is hindsight only if it reads released hindsight. ``target``
    and ``horizon`` say what an index learns from. Several columns give a DataFrame.

    >>> from backtest import datasets
    >>> from signals import Momentum, real_time
    >>> values = real_time(Momentum(months=12), datasets.sample())
    >>> print(values.first_valid_index())
    1927-06
    """
    own, aim, rows = fresh(part), _aim(target, horizon), []
    for history in histories(data):
        names, columns = _columns(own, history, aim)
        rows.append([column[-1] for column in columns])
    return _labelled(np.array(rows), names, data, hindsight=_reads_hindsight(part, data, aim))


def full_sample(
    part: str | Feature | Regime, data: Dataset, *, target: Target = "simple", horizon: int = 1
) -> Any:
    """The whole past as seen at the end of the data, for in-sample analysis.

    It is marked as hindsight: once joined, plugins may read it only after ``release``. ``part``,
    ``target`` and ``horizon`` are those of ``real_time``.

    >>> from backtest import datasets
    >>> from signals import Detrended, full_sample
    >>> values = full_sample(Detrended("dfy"), datasets.sample())
    >>> print(f"{values.iloc[0]:.4f}")  # known only in 2018
    -0.0035
    """
    names, columns = _columns(fresh(part), last_history(data), _aim(target, horizon))
    return _labelled(np.column_stack(columns), names, data, hindsight=True)


def _reads_hindsight(part: str | Feature | Regime, data: Dataset, aim: Aim) -> bool:
    if not set(data.hindsight) & set(data.released):
        return False
    own = fresh(part)
    try:
        for history in histories(data.withholding()):
            _columns(own, history, aim)
    except LookAheadError:
        return True
    return False


def _aim(target: Target, horizon: int) -> Aim:
    check_sample_settings(target, horizon, None, None, least=1)
    return Aim(target, horizon)


def _columns(part: Any, history: History, aim: Aim) -> tuple[list[str], list[Floats]]:
    if not hasattr(part, "states"):
        return columns_of([as_feature(part)], history, aim)[:2]
    states = regime_states(part, history)
    return ["state"], [np.where(states == NO_STATE, np.nan, states)]


def _labelled(values: Floats, names: list[str], data: Dataset, *, hindsight: bool) -> Any:
    frame = pd.DataFrame(values, data.calendar.index, names)
    frame = Predictors(frame, hindsight=names if hindsight else ()).frame
    return frame.iloc[:, 0] if len(names) == 1 else frame
