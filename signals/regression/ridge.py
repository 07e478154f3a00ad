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
    Moments,
    frozen,
    lean_kernel,
    require_positive,
)
from signals.indices.models import MomentModel
from signals.model import Fits, FitSample
from signals.regression.screening import choose_sample
from signals.tridiagonal import WORK_ROWS, reflect, solve_shifted, tridiagonalise

PENALTIES = np.logspace(-3, 3, 13)
# A smaller penalty is lost in the rounding of the correlations.
_LEAST_PENALTY = 1e-12


@frozen
class Ridge(MomentModel):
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
        if self.penalty is None:
            # The rows are those of one asset's pairs, which last as long as the run.
            trials = history.cache((Trials, Identity(sample.rows)), lambda: Trials.of(sample))
            penalties = trials.best
        else:
            trials = Trials.none()
            penalties = np.full(len(sample.rows), max(float(self.penalty), _LEAST_PENALTY))
        chosen = np.full(len(fits.mean), np.nan)
        _ridge(sample, fits, trials, penalties, chosen, Problem.empty(len(names)))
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
        (sample.source or sample).moments.restart()
        rows, count = len(sample.rows), len(PENALTIES)
        made = np.full((rows, count), np.nan)
        return cls(made, np.zeros(count), np.empty(rows), np.zeros(1, np.int64))

    @classmethod
    def none(cls) -> Trials:
        """For a stated penalty: no origin is left to try."""
        return cls(np.empty((0, 0)), np.empty(0), np.empty(0), np.array([np.iinfo(np.int64).max]))


class Problem(NamedTuple):
    """One origin's fit to the predictors that are ``used``, each multiplied by its ``scale``.

    Their correlations are made tridiagonal in ``matrix`` and ``work``. Their products with the
    ``target``, their values ``today`` and the ``slopes`` are in those coordinates too.
    """

    used: Ints
    matrix: Floats
    work: Floats
    scale: Floats
    target: Floats
    today: Floats
    slopes: Floats

    @classmethod
    def empty(cls, count: int) -> Problem:
        matrix, work = np.empty((count, count)), np.empty((WORK_ROWS, count))
        return cls(np.empty(count, np.int64), matrix, work, *np.empty((4, count)))


@lean_kernel
def _ridge(
    sample: FitSample, fits: Fits, trials: Trials, penalties: Floats, chosen: Floats, fit: Problem
) -> None:
    for origin in range(min(trials.reached[0], sample.first), sample.first + len(fits.mean)):
        step, posed = origin - sample.first, -1
        # The trials come first, and need only half as many pairs.
        for turn in range(0 if origin == trials.reached[0] else 1, 1 if step < 0 else 2):
            needed = sample.needed if turn else max(sample.needed // 2, 2)
            layer, count, flags = choose_sample(sample, origin, needed, fit.used)
            if count > 0 and layer != posed:
                _pose(sample, origin, layer, count, fit)
                posed = layer
            if turn == 0:
                _try_penalties(sample, origin, layer, count, trials, fit)
                continue
            fits.flags[step] = flags
            if count > 0:
                chosen[step] = penalties[origin]
                _record(sample.moments, layer, count, chosen[step], fit, fits, step)


@lean_kernel
def _pose(sample: FitSample, origin: int, layer: int, count: int, fit: Problem) -> None:
    scatter, means, used = sample.moments.scatter[layer], sample.moments.mean[layer], fit.used
    for i in range(count):
        scale = fit.scale[i] = 1.0 / math.sqrt(scatter[used[i], used[i]])
        fit.target[i] = scale * scatter[len(used), used[i]]
        fit.today[i] = scale * (sample.rows[origin, used[i]] - means[used[i]])
        for j in range(i + 1):
            fit.matrix[i, j] = scatter[used[i], used[j]] * scale * fit.scale[j]
    tridiagonalise(fit.matrix, count, fit.work)
    reflect(fit.matrix, count, fit.target, False)
    reflect(fit.matrix, count, fit.today, False)


@lean_kernel
def _solve(fit: Problem, count: int, penalty: float) -> tuple[float, float]:
    """Find the slopes. Returns what they add to the mean today, and their degrees of freedom."""
    for i in range(count):
        fit.slopes[i] = fit.target[i]
    trace, added = solve_shifted(fit.work, count, penalty, penalty, fit.slopes), 0.0
    for i in range(count):
        added += fit.slopes[i] * fit.today[i]
    return added, count - penalty * trace


@lean_kernel
def _try_penalties(
    sample: FitSample, origin: int, layer: int, count: int, trials: Trials, fit: Problem
) -> None:
    """Score the forecasts whose target has just been completed, and make the next ones."""
    made, losses, best, reached = trials
    done, target, leader = origin - sample.horizon, len(fit.used), 0
    for i in range(len(losses)):
        error = sample.rows[done, target] - made[done, i] if done >= 0 else math.nan
        if math.isfinite(error):
            losses[i] += error * error
        # A tie, as before there is any error, goes to the larger penalty.
        if losses[i] <= losses[leader]:
            leader = i
        if count > 0:
            added, _ = _solve(fit, count, PENALTIES[i])
            made[origin, i] = sample.moments.mean[layer, target] + added
    best[origin], reached[0] = PENALTIES[leader], origin + 1


@lean_kernel
def _record(
    moments: Moments, layer: int, count: int, penalty: float, fit: Problem, fits: Fits, step: int
) -> None:
    (added, parameters), target = _solve(fit, count, penalty), len(fit.used)
    residual, intercept = moments.scatter[layer, target, target], moments.mean[layer, target]
    for i in range(count):
        residual -= fit.slopes[i] * (fit.target[i] + penalty * fit.slopes[i])
    fits.mean[step], fits.sample_mean[step] = intercept + added, moments.mean[POOLED, target]
    fits.variance[step] = max(residual, 0.0) / max(moments.size[layer] - 1 - parameters, 1e-9)
    reflect(fit.matrix, count, fit.slopes, True)
    for i in range(target):
        fits.coefficients[step, i + 1] = 0.0
    for i in range(count):
        slope = fits.coefficients[step, fit.used[i] + 1] = fit.slopes[i] * fit.scale[i]
        intercept -= slope * moments.mean[layer, fit.used[i]]
    fits.coefficients[step, 0] = intercept
