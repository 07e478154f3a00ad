"""A variance from daily returns."""

from __future__ import annotations

from dataclasses import KW_ONLY
from itertools import pairwise

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from backtest import History
from backtest.extending import Floats, PathVariance, frozen, require_count


@frozen
class RealisedVariance(PathVariance):
    """The squares and products of the last ``months``' daily returns about their mean, summed
    and divided by the number of periods. It needs data that were read with ``daily=True``.

    An asset has one once it has traded for the whole window. A covariance matrix needs more days
    than assets, and a month has about 21.

    >>> import numpy as np
    >>> import pandas as pd
    >>> from backtest import datasets, run
    >>> from strategies import ConstantWeights, RealisedVariance, VolatilityTarget
    >>> days = pd.bdate_range("2009-12-31", "2014-12-31", name="date")
    >>> steps = np.random.default_rng(0).normal(0.0003, 0.01, len(days))
    >>> pd.Series(100 * np.exp(steps.cumsum()), days, name="close").to_csv("fund.csv")
    >>> data = datasets.read_dataset("fund.csv", kind="prices", daily=True, risk_free=0.001)
    >>> steady = VolatilityTarget(ConstantWeights(1.0), variance=RealisedVariance(months=3))
    >>> print(f"{run(steady, data).next.weights:.2f}")
    0.57
    """

    _: KW_ONLY
    months: int = 3

    def __post_init__(self) -> None:
        require_count("months", self.months)

    def variance_path(self, history: History, first: int) -> Floats:
        days, assets = history.days, len(history.assets)
        window = history.layout.calendar.periods_in(self.months)
        path = np.full((len(history) + 1 - first, assets, assets), np.nan)
        if len(history) >= window:
            edges = np.append(0, days.stops)[max(first - window, 0) :]
            periods = [days.returns[start:stop] for start, stop in pairwise(edges.tolist())]
            products = _over(window, np.array([one.T @ one for one in periods]))
            sums = _over(window, np.add.reduceat(days.returns[edges[0] :], edges[:-1] - edges[0]))
            counts = (edges[window:] - edges[:-window])[:, None, None]
            scatter = products - sums[:, :, None] * sums[:, None, :] / counts
            # Rounding may leave an asset that never moves just below zero.
            own = np.arange(assets)
            scatter[:, own, own] = np.maximum(scatter[:, own, own], 0.0)
            path[len(path) - len(scatter) :] = scatter / window
        return path[:, 0, 0] if assets == 1 else path


def _over(window: int, by_period: Floats) -> Floats:
    return np.asarray(sliding_window_view(by_period, window, axis=0).sum(axis=-1))
