"""Ridge regression (Hoerl and Kennard 1970), with a penalty chosen in real time."""

from __future__ import annotations

import math
from dataclasses import KW_ONLY

import numpy as np

from backtest import History
from backtest.extending import (
    POOLED,
    Floats,
    Ints,
    frozen,
    lean_kernel,
    require_positive,
    solve_ridge,
)
from signals.model import Fits, FitSample, PredictiveModel
from signals.regression.screening import choose_sample

PENALTIES = np.logspace(-3, 3, 13)
# A smaller penalty is lost in the rounding of the correlations.
_LEAST_PENALTY = 1e-12


@frozen
class Ridge(PredictiveModel):
    """Minimises the mean squared error plus ``penalty`` times the sum of squared slopes.

    The features are standardised on each fit's own sample, and the intercept is free. A penalty
    of 1 halves the slope of a lone feature. By default, generalised cross-validation picks one
    from 0.001 to 1,000 at each close.
    """

    _: KW_ONLY
    penalty: float | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.penalty is not None:
            require_positive("penalty", self.penalty)

    def fit(
        self, sample: FitSample, fits: Fits, names: list[str], history: History
    ) -> dict[str, Floats]:
        count = len(names)
        tried = PENALTIES if self.penalty is None else np.array([max(self.penalty, _LEAST_PENALTY)])
        chosen = np.full(len(fits.mean), np.nan)
        used, work = np.empty(count, np.int64), np.empty((count + 2, count))
        _ridge(sample, fits, tried.astype(float), chosen, used, work)
        return {"penalty": chosen}


@lean_kernel
def _ridge(
    sample: FitSample, fits: Fits, penalties: Floats, chosen: Floats, used: Ints, work: Floats
) -> None:
    moments, target = sample.moments, len(used)
    for step in range(len(fits.mean)):
        origin = sample.first + step
        layer, count, fits.flags[step] = choose_sample(sample, origin, used)
        if count == 0:
            continue
        best = math.inf
        for penalty in penalties:
            residual, parameters = solve_ridge(moments, layer, used, count, penalty, work)
            # Overlapping targets hold one independent observation in each horizon.
            room = moments.size[layer] / sample.horizon - 1 - parameters
            score = residual / room**2 if room > 0 else math.inf
            if score < best or best == math.inf:
                best, chosen[step] = score, penalty
                fits.variance[step] = residual / max(moments.size[layer] - 1 - parameters, 1e-9)
                for i in range(target):
                    fits.coefficients[step, i + 1] = 0.0
                for i in range(count):
                    fits.coefficients[step, used[i] + 1] = work[target, i]
        intercept = forecast = moments.mean[layer, target]
        for i in range(count):
            slope, centre = fits.coefficients[step, used[i] + 1], moments.mean[layer, used[i]]
            intercept -= slope * centre
            forecast += slope * (sample.rows[origin, used[i]] - centre)
        fits.mean[step], fits.coefficients[step, 0] = forecast, intercept
        fits.sample_mean[step] = moments.mean[POOLED, target]
