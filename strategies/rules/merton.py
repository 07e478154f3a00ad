"""All in or all out."""

import numpy as np

from backtest import History
from backtest.extending import Floats, ForecastPath, PathAllocation, frozen
from strategies.rules.batches import Batch, Swept, repeated


@frozen
class MertonTiming(PathAllocation):
    """Holds the asset when its forecast excess return is positive, else bills (Merton 1981).

    With several assets, each has an equal share of wealth to be timed on its own.

    >>> from backtest import Timing, datasets, run
    >>> from signals import Regression
    >>> from strategies import MertonTiming
    >>> strategy = Timing(Regression("dfy"), MertonTiming())
    >>> result = run(strategy, datasets.sample(), start="1990-01")
    >>> print(f"{result.next.weights:.2f}")
    1.00
    """

    uses_variance = False

    def weight_path(self, forecasts: ForecastPath, history: History) -> Floats:
        mean = forecasts.mean
        if mean.ndim == 1:
            return (mean > 0) + 0.0 * mean
        shares: Floats = (mean > 0) / (mean == mean).sum(axis=1, keepdims=True).clip(1)
        return shares

    def batch(self, swept: Swept, count: int) -> Batch:
        """It has no settings, but a wrapper around it may."""
        return Batch.unlimited(np.ones(count, bool), repeated(self))
