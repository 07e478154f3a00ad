"""The rule that ignores the forecast."""

from __future__ import annotations

from typing import Any

import numpy as np

from backtest import History
from backtest.extending import (
    ConstantWeights,
    Floats,
    ForecastPath,
    PathAllocation,
    checked_weights,
    frozen,
    frozen_weights,
    thawed_weights,
)
from strategies.rules.batches import Batch, Fill, Swept, settings


@frozen
class ConstantMix(PathAllocation):
    """``ConstantWeights`` as a rule, to stand beside other rules or inside one.

    ``mix`` is a number, one per asset, or a dict by asset; by default, fully invested.

    >>> from backtest import Timing, datasets, run
    >>> from signals import Regression
    >>> from strategies import ConstantMix
    >>> strategy = Timing(Regression("dfy"), ConstantMix(0.6))
    >>> result = run(strategy, datasets.sample(), start="1990-01")
    >>> print(f"{result.next.weights:.2f}")
    0.60
    """

    mix: Any = None
    uses_variance = False

    def __post_init__(self) -> None:
        self.store(mix=frozen_weights(self.mix))

    def weight_path(self, forecasts: ForecastPath, history: History) -> Floats:
        if forecasts.portfolio is not None:
            share = 1.0 if self.mix is None else thawed_weights(self.mix)
            return np.full(len(forecasts), checked_weights(share, ("portfolio",)))
        path = ConstantWeights(self.mix).weight_path(history, forecasts.first)
        return path[: len(forecasts)].reshape(forecasts.mean.shape)

    def batch(self, swept: Swept, count: int) -> Batch | None:
        """Many variants of this rule at once, for a sweep on one asset."""
        if (found := settings(self, swept, count, mix=())) is None:
            return None
        mix = np.where(np.isnan(found[0]), 1.0, found[0])[:, None]

        def prepare(forecasts: ForecastPath, history: History) -> Fill:
            return lambda variants, weights: np.copyto(weights, mix[variants])

        return Batch.unlimited(np.isfinite(mix[:, 0]), prepare)
