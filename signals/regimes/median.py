"""High and low states, cut at the median."""

from __future__ import annotations

import numpy as np

from backtest import History
from backtest.extending import NO_STATE, Floats, Ints, frozen, is_plain
from signals.features.base import one_column
from signals.regimes.base import HighOrLow, Regime, regime_states


@frozen
class MedianCut(HighOrLow):
    """1 where ``feature`` is above its median so far, else 0 (Stambaugh, Yu and Yuan 2012).

    Each close relabels the whole past by that day's median. States are unknown until there are
    ``min_periods`` values, by default five years.

    >>> from backtest import datasets
    >>> from signals import MedianCut, real_time
    >>> values = real_time(MedianCut("dfy"), datasets.sample())
    >>> print(values.value_counts().sort_index().tolist())  # months in each state
    [602, 448]
    """

    def is_high(self, values: Floats) -> Floats:
        known = values[~np.isnan(values)]
        # No value lies between the two middle ones, so the lower of them cuts as the median does.
        known.partition(middle := (len(known) - 1) // 2)
        return np.asarray(values > known[middle], dtype=float)


def states_between(regime: str | Regime, history: History, start: int, stop: int) -> Ints:
    """A row of states for each origin from ``start``, of a median cut or a settled regime."""
    states = np.full((stop - start, stop - 1), NO_STATE)
    if isinstance(regime, MedianCut) and is_plain(regime, MedianCut):
        (values,) = one_column(regime.feature, history).values
        for row, origin in zip(states, range(start, stop), strict=True):
            row[:origin] = np.fmax(regime.label(values[:origin], history), NO_STATE)
    else:
        states[:] = regime_states(regime, history)[: stop - 1]
    return states


def latest_states(states: Ints, start: int) -> Ints:
    """The last state that each of those origins saw."""
    return np.column_stack([np.full(len(states), NO_STATE), states]).diagonal(start)
