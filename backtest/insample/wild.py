"""The wild bootstrap of a predictive regression's Newey-West t-ratios."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from backtest.arrays import Flags, Floats
from backtest.insample.autoregression import Autoregressions
from backtest.insample.sample import FullSample
from backtest.statistics.least_squares import LeastSquares, sums_ahead

_VALUES_AT_ONCE = 100_000


def null_t_ratios(
    sample: FullSample,
    chosen: Flags,
    design: Callable[[Floats], Floats],
    t_ratios: Callable[[LeastSquares], Floats],
    draws: int,
    seed: int,
) -> Floats:
    """Each term's t-ratio (draws by terms) in samples where its true coefficient is zero.

    One normal multiplier per period scales both the return's residual and the predictors' next
    shocks, which keeps their correlation and the changes in volatility. States stay as they were.
    """
    random = np.random.default_rng(seed)
    models = Autoregressions.fit(sample.x)
    errors = sample.surprises(chosen, design(sample.x).T)
    batch = max(1, _VALUES_AT_ONCE // sample.x.size)
    found = []
    for done in range(0, draws, batch):
        multipliers = random.standard_normal((min(batch, draws - done), len(errors) + 1))
        x = models.rebuild(multipliers[:, :-1, None] * models.shocks)
        outcome = sums_ahead(multipliers[:, 1:] * errors, sample.horizon)
        found.append(t_ratios(LeastSquares.of(design(x), outcome, chosen)))
    return np.concatenate(found)
