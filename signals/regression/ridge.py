"""Ridge regression (Hoerl and Kennard 1970), with a penalty chosen in real time."""

from __future__ import annotations

import math
from dataclasses import KW_ONLY
from typing import NamedTuple

import numpy as np

from backtest import History
from backtest.extending import (
    POOLED,
    Floats,
    Identity,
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

    This is Hoerl and Kennard's (1970) estimator. The ``features`` are standardised on each fit's
    own sample, and the intercept is free. A penalty of 1 halves the slope of a lone feature. By
    default each close takes the penalty, from 0.001 to 1,000, whose own forecasts have had the
    least squared error so far.

    ``window``, ``regime``, ``target``, ``horizon`` and ``min_periods`` are those of ``Regression``.

    >>> from backtest import Timing, datasets, run
    >>> from signals import Ridge
    >>> from strategies import MeanVariance
    >>> signal = Ridge(["tbl", "dfy", "infl"], penalty=1)
    >>> result = run(Timing(signal, MeanVariance()), datasets.sample(), start="2010-01")
    >>> print(f"{result.next.forecast:.2%}")
    0.67%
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
        used, work = np.empty(len(names), np.int64), np.empty((len(names) + 2, len(names)))
        if self.penalty is None:
            # The rows are those of one asset's pairs, which last as long as the run.
            trials = history.cache((Trials, Identity(sample.rows)), lambda: Trials.of(sample))
            early = sample._replace(needed=max(sample.needed // 2, 2))
            penalties = trials.best
        else:
            trials, early = Trials.none(), sample
            penalties = np.full(len(sample.rows), max(float(self.penalty), _LEAST_PENALTY))
        chosen = np.full(len(fits.mean), np.nan)
        _ridge(sample, early, fits, trials, penalties, chosen, used, work)
        return {"penalty": chosen}


class Trials(NamedTuple):
    """The forecast ``made`` with each penalty at each origin before ``reached``, the squared
    errors of those that are complete, and the penalty that was ``best`` at each origin."""

    made: Floats
    losses: Floats
    best: Floats
    reached: Ints

    @classmethod
    def of(cls, sample: FitSample) -> Trials:
        """The trials begin at the first origin, and so must the moments."""
        sample.moments.restart()
        rows, count = len(sample.rows), len(PENALTIES)
        made = np.full((rows, count), np.nan)
        return cls(made, np.zeros(count), np.empty(rows), np.zeros(1, np.int64))

    @classmethod
    def none(cls) -> Trials:
        """For a stated penalty: no origin is left to try."""
        return cls(np.empty((0, 0)), np.empty(0), np.empty(0), np.array([np.iinfo(np.int64).max]))


@lean_kernel
def _ridge(
    sample: FitSample,
    early: FitSample,
    fits: Fits,
    trials: Trials,
    penalties: Floats,
    chosen: Floats,
    used: Ints,
    work: Floats,
) -> None:
    moments, target = sample.moments, len(used)
    for origin in range(min(trials.reached[0], sample.first), sample.first + len(fits.mean)):
        if origin == trials.reached[0]:
            _try_penalties(early, origin, trials, used, work)
        step = origin - sample.first
        if step < 0:
            continue
        layer, count, fits.flags[step] = choose_sample(sample, origin, used)
        if count == 0:
            continue
        chosen[step] = penalties[origin]
        residual, parameters = solve_ridge(moments, layer, used, count, chosen[step], work)
        fits.variance[step] = residual / max(moments.size[layer] - 1 - parameters, 1e-9)
        for i in range(target):
            fits.coefficients[step, i + 1] = 0.0
        intercept = moments.mean[layer, target]
        for i in range(count):
            fits.coefficients[step, used[i] + 1] = work[target, i]
            intercept -= work[target, i] * moments.mean[layer, used[i]]
        fits.mean[step] = _forecast(sample, origin, layer, used, count, work)
        fits.coefficients[step, 0] = intercept
        fits.sample_mean[step] = moments.mean[POOLED, target]


@lean_kernel
def _try_penalties(
    sample: FitSample, origin: int, trials: Trials, used: Ints, work: Floats
) -> None:
    """Score the forecasts whose target has just been completed, and make the next ones."""
    made, losses, best, reached = trials
    done, leader = origin - sample.horizon, 0
    layer, count, _ = choose_sample(sample, origin, used)
    for i in range(len(losses)):
        error = sample.rows[done, len(used)] - made[done, i] if done >= 0 else math.nan
        if math.isfinite(error):
            losses[i] += error * error
        # A tie, as before there is any error, goes to the larger penalty.
        if losses[i] <= losses[leader]:
            leader = i
        if count > 0:
            solve_ridge(sample.moments, layer, used, count, PENALTIES[i], work)
            made[origin, i] = _forecast(sample, origin, layer, used, count, work)
    best[origin], reached[0] = PENALTIES[leader], origin + 1


@lean_kernel
def _forecast(
    sample: FitSample, origin: int, layer: int, used: Ints, count: int, work: Floats
) -> float:
    means, target = sample.moments.mean, len(used)
    forecast: float = means[layer, target]
    for i in range(count):
        forecast += work[target, i] * (sample.rows[origin, used[i]] - means[layer, used[i]])
    return forecast
