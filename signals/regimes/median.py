"""High and low states, cut at the median."""

from __future__ import annotations

import numpy as np

from backtest.extending import Floats, frozen
from signals.regimes.base import HighOrLow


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
