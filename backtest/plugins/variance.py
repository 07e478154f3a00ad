"""The default estimate of risk."""

from __future__ import annotations

from dataclasses import KW_ONLY
from itertools import pairwise
from typing import Literal

import numpy as np

from backtest.arrays import Floats
from backtest.errors import SettingsError, is_number, require_count
from backtest.plugins.history import History
from backtest.plugins.listing import listing
from backtest.plugins.pairs import target_moments
from backtest.plugins.paths import PathVariance, frozen
from backtest.statistics.shrinkage import shrink


@frozen
class RollingVariance(PathVariance):
    """The variance (divisor n) of excess returns over the last ``months``; None: all history.

    It uses as many periods as there are, and at least two. An asset that starts late joins the
    covariance matrix once it fills the window (five years, for all history), so that it does not
    shorten the others' sample to a few periods.

    ``shrinkage`` pulls the correlations among several assets toward their average, and leaves the
    variances alone: by a share from 0 to 1, or by Ledoit and Wolf's (2004) estimate with "auto".

    >>> from backtest import RollingVariance, Timing, datasets, run
    >>> from signals import HistoricalMean
    >>> from strategies import MeanVariance
    >>> strategy = Timing(HistoricalMean(), MeanVariance(), RollingVariance(months=None))
    >>> print(f"{run(strategy, datasets.sample()).next.weights:.2f}")
    0.78
    """

    _: KW_ONLY
    months: int | None = 60
    shrinkage: float | Literal["auto"] = 0.0

    def __post_init__(self) -> None:
        if self.months is not None:
            require_count("months", self.months, least=2)
        share = self.shrinkage
        if share != "auto" and not (is_number(share) and 0 <= share <= 1):
            raise SettingsError(f"shrinkage must be 'auto' or from 0 to 1, not {share!r}.")

    def variance_path(self, history: History, first: int) -> Floats:
        calendar = history.layout.calendar
        window = None if self.months is None else max(calendar.periods_in(self.months), 2)
        count, last = len(history.assets), len(history)
        if count == 1:
            return _covariances(history, first, last, [0], window)[:, 0, 0]
        starts, stops = listing(history)[0], np.full(count, last + 1)
        stops[list(history._closed)] = list(history._closed.values())
        joins = np.where(starts > 0, starts + (window or max(calendar.periods_in(60), 2)), 0)
        turns = {*joins.tolist(), *stops.tolist()}
        changes = sorted(row for row in turns if first < row <= last)
        path = np.full((last + 1 - first, count, count), np.nan)
        for begin, stop in pairwise([first, *changes, last + 1]):
            members = np.flatnonzero((joins <= begin) & (begin < stops))
            if len(members):
                part = _covariances(history, begin, stop - 1, members.tolist(), window)
                if self.shrinkage:
                    excess = np.ascontiguousarray(history.excess[:, members])
                    share = np.nan if self.shrinkage == "auto" else float(self.shrinkage)
                    shrink(part, excess, int(starts[members].max()), begin, window or 0, share)
                if len(members) == count and len(part) == len(path):
                    return part
                path[begin - first : stop - first, members[:, None], members] = part
        return path


def _covariances(
    history: History, first: int, last: int, assets: list[int], window: int | None
) -> Floats:
    sizes, _, scatters = target_moments(history, first, assets, window=window, last=last)
    sizes[sizes < 2] = np.nan
    scatters /= sizes[:, None, None]
    return scatters
