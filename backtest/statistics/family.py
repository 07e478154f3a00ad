"""P-values that allow for the other tests of a family, from draws of all their statistics."""

from __future__ import annotations

import numpy as np

from backtest.arrays import Floats
from backtest.statistics.p_values import share_as_high


def step_down_from(simulated: Floats | None, observed: Floats, alone: Floats) -> Floats:
    """Romano and Wolf's adjustment of the p-values ``alone``, or with no draws, Holm's.

    ``simulated`` is draws by tests, on the scale of ``observed``. High values reject.
    """
    order = np.argsort(observed, kind="stable")
    steps = np.minimum(alone[order] * np.arange(1, len(order) + 1), 1.0)
    if simulated is not None:
        luckiest = np.fmax.accumulate(simulated[:, order], axis=1)
        # Simulation noise must not take a step outside its exact bounds.
        steps = np.clip(share_as_high(luckiest, observed[order]), alone[order], steps)
    found = np.empty(len(order))
    found[order] = np.maximum.accumulate(steps[::-1])[::-1]
    return found
