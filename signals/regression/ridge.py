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
    extend_factor,
    frozen,
    lean_kernel,
    require_positive,
    unwhiten,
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

    def looks_back(self) -> bool:
        return self.penalty is None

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
        _ridge(sample, fits, trials, penalties, chosen, Workspace.empty(len(names)))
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


class Workspace(NamedTuple):
    """One origin's fit to the predictors that are ``used``, each multiplied by its ``scale``.

    ``matrix`` has their correlations, then a row of their products with the target, and then a
    row of their values today.
    """

    used: Ints
    matrix: Floats
    tridiagonal: Floats
    scale: Floats
    vector: Floats

    @classmethod
    def empty(cls, count: int) -> Workspace:
        matrix, tridiagonal = np.empty((count + 2, count + 1)), np.empty((WORK_ROWS, count))
        return cls(np.empty(count, np.int64), matrix, tridiagonal, *np.empty((2, count)))


@lean_kernel
def _ridge(
    sample: FitSample,
    fits: Fits,
    trials: Trials,
    penalties: Floats,
    chosen: Floats,
    work: Workspace,
) -> None:
    for origin in range(min(trials.reached[0], sample.first), sample.first + len(fits.mean)):
        step = origin - sample.first
        # The trials come first, and need only half as many pairs.
        for turn in range(0 if origin == trials.reached[0] else 1, 1 if step < 0 else 2):
            needed = sample.needed if turn else max(sample.needed // 2, 2)
            layer, count, flags = choose_sample(sample, origin, needed, work.used)
            _standardise(sample, origin, layer, count, work)
            if turn == 0:
                _try_penalties(sample, origin, layer, count, trials, work)
                continue
            fits.flags[step] = flags
            if count > 0:
                chosen[step] = penalties[origin]
                _solve(sample.moments, layer, count, chosen[step], work, fits, step)


@lean_kernel
def _standardise(sample: FitSample, origin: int, layer: int, count: int, work: Workspace) -> None:
    scatter, means = sample.moments.scatter[layer], sample.moments.mean[layer]
    used, matrix, _, scale, _ = work
    for i in range(count):
        column = used[i]
        own = scale[i] = 1.0 / math.sqrt(scatter[column, column])
        matrix[count, i] = own * scatter[len(used), column]
        matrix[count + 1, i] = own * (sample.rows[origin, column] - means[column])
        for j in range(i + 1):
            matrix[i, j] = scatter[column, np.uint64(used[j])] * own * scale[j]


@lean_kernel
def _try_penalties(
    sample: FitSample, origin: int, layer: int, count: int, trials: Trials, work: Workspace
) -> None:
    """Score the forecasts whose target has just been completed, and make the next ones."""
    (made, losses, best, reached), (used, matrix, tridiagonal, _, slopes) = trials, work
    done, leader = origin - sample.horizon, 0
    tridiagonalise(matrix, count, tridiagonal)
    for row in range(count, count + 2):
        reflect(matrix, count, matrix[row], False)
    for i in range(len(losses)):
        error = sample.rows[done, len(used)] - made[done, i] if done >= 0 else math.nan
        if math.isfinite(error):
            losses[i] += error * error
        # A tie, as before there is any error, goes to the larger penalty.
        if losses[i] <= losses[leader]:
            leader = i
        for j in range(count):
            slopes[j] = matrix[count, j]
        solve_shifted(tridiagonal, count, PENALTIES[i], PENALTIES[i], slopes)
        forecast = sample.moments.mean[layer, len(used)] if count > 0 else math.nan
        for j in range(count):
            forecast += slopes[j] * matrix[count + 1, j]
        made[origin, i] = forecast
    best[origin], reached[0] = PENALTIES[leader], origin + 1


@lean_kernel
def _solve(
    moments: Moments, layer: int, count: int, penalty: float, work: Workspace, fits: Fits, step: int
) -> None:
    (used, factor, _, scale, unit), means = work, moments.mean[layer]
    target, freedom = len(used), moments.size[layer] - 1.0 - count
    for i in range(count):
        factor[i, i] += penalty
        factor[i, i] = math.sqrt(max(extend_factor(factor, i), penalty))
    # The penalty gives back degrees of freedom, in proportion to the trace of the inverse.
    for i in range(count):
        for j in range(i + 1):
            unit[j] = i == j
        unwhiten(factor, unit[: i + 1])
        squares = 0.0
        for j in range(i + 1):
            squares += unit[j] * unit[j]
        freedom += penalty * squares
    factor[count, count] = moments.scatter[layer, target, target]
    residual, slopes = extend_factor(factor, count), factor[count, :count]
    unwhiten(factor, slopes)
    intercept = forecast = means[target]
    for i in range(target):
        fits.coefficients[step, i + 1] = 0.0
    for i in range(count):
        slope = fits.coefficients[step, used[i] + 1] = slopes[i] * scale[i]
        intercept -= slope * means[used[i]]
        forecast += slopes[i] * factor[count + 1, i]
        residual -= penalty * slopes[i] ** 2
    fits.mean[step], fits.coefficients[step, 0] = forecast, intercept
    fits.variance[step] = max(residual, 0.0) / max(freedom, 1e-9)
    fits.sample_mean[step] = moments.mean[POOLED, target]
