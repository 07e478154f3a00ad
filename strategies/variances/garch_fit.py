"""Maximum likelihood for GARCH(1,1), with a constant mean and normal errors.

The search moves the mean, the root of omega, and three angles. Their squared sines are the
persistence, the share of it that is due to shocks, and the share of that which is due to falls. So
every point is a valid model, and an optimum at a limit is a hilltop like any other.
"""

from __future__ import annotations

import itertools
import math
from typing import NamedTuple

import numpy as np

from backtest.extending import (
    Floats,
    Search,
    accept_trial,
    begin_search,
    kernel,
    lean_kernel,
    step_uphill,
)

_MOST_TRIALS = 500
_LEAST_OMEGA = 1e-8
# The recursion starts from a fading mean of the first squared returns, as the arch package's does.
_FADING = 0.94 ** np.arange(75)
_RESPONSES, _PERSISTENCES = (0.01, 0.05, 0.1, 0.2), (0.5, 0.7, 0.9, 0.98)


class Model(NamedTuple):
    """The variance after a shock e is omega + e² times ``on_rise`` or ``on_fall``, + beta times
    the last. ``variance`` is that of the sample's last period."""

    mean: float
    omega: float
    on_rise: float
    on_fall: float
    beta: float
    variance: float
    fallback: str = ""

    def variances(self, excess: Floats) -> list[float]:
        """The variance that follows each return, from the sample's last return on."""
        path = [self.variance]
        for shock in (excess - self.mean).tolist():
            response = self.on_fall if shock < 0 else self.on_rise
            path.append(self.omega + response * shock * shock + self.beta * path[-1])
        return path[1:]


def fit_garch(returns: Floats, asymmetric: bool) -> tuple[Model, Floats]:
    """The model and its standardised residuals; a constant variance if the fit fails."""
    centre, spread = float(returns.mean()), float(returns.std())
    why = "GARCH cannot be fitted to returns that do not vary"
    if spread >= 1e-12:
        standard, fading = (returns - centre) / spread, _FADING[: len(returns)]
        opening = fading @ standard[: len(fading)] ** 2 / fading.sum()
        found, variances = np.empty(5), np.empty(len(returns))
        starts = _STARTS[asymmetric]
        search = Search.empty(starts.shape[1])
        if _climb(standard, opening, starts, search, found, variances, _MOST_TRIALS):
            mean, omega, on_rise, on_fall, beta = found.tolist()
            last = spread**2 * float(variances[-1])
            model = Model(centre + spread * mean, spread**2 * omega, on_rise, on_fall, beta, last)
            return model, (standard - mean) / np.sqrt(variances)
        why = "the GARCH fit did not converge"
    fallback = f"{why}, so the sample variance is used"
    return Model(centre, spread**2, 0.0, 0.0, 0.0, spread**2, fallback), returns - centre


def _starts(shares_of_falls: list[list[float]]) -> Floats:
    grid = itertools.product(_RESPONSES, _PERSISTENCES, shares_of_falls)
    return np.array([
        [0.0, math.sqrt(1 - lasting), *np.arcsin(np.sqrt([lasting, response / lasting, *falls]))]
        for response, lasting, falls in grid
    ])  # fmt: skip


_STARTS = {False: _starts([[]]), True: _starts([[0.55], [0.85]])}


@kernel
def _climb(
    returns: Floats,
    opening: float,
    starts: Floats,
    search: Search,
    model: Floats,
    variances: Floats,
    most_trials: int,
) -> bool:
    """Climb from the best of the starts, and say whether the top was reached."""
    turns, highest = np.zeros((5, 5)), -math.inf
    for start in starts:
        _move_to(start, model, turns)
        height = _log_likelihood(returns, opening, model, variances)
        if height > highest:
            highest = height
            for i in range(len(start)):
                search.trial[i] = start[i]
    begin_search(search)
    for _ in range(most_trials):
        _move_to(search.trial, model, turns)
        if accept_trial(search, _log_likelihood(returns, opening, model, variances)):
            _survey(returns, opening, model, variances, turns, search)
            if not step_uphill(search):
                return True
    return False


@lean_kernel
def _move_to(point: Floats, model: Floats, turns: Floats) -> None:
    """Fill in the model at a point. ``turns[i, j]`` is how coordinate i moves parameter j."""
    tilt = point[4] if len(point) > 4 else math.pi / 4
    lasting, shocks, falls = math.sin(point[2]) ** 2, math.sin(point[3]) ** 2, math.sin(tilt) ** 2
    model[0], model[1] = point[0], _LEAST_OMEGA + point[1] ** 2
    turns[0, 0], turns[1, 1] = 1.0, 2 * point[1]
    shares = 2 * shocks * (1 - falls), 2 * shocks * falls, 1 - shocks
    by_shocks, by_falls = (2 * (1 - falls), 2 * falls, -1.0), (-2 * shocks, 2 * shocks, 0.0)
    for j in range(3):
        model[2 + j] = lasting * shares[j]
        turns[2, 2 + j] = math.sin(2 * point[2]) * shares[j]
        turns[3, 2 + j] = math.sin(2 * point[3]) * lasting * by_shocks[j]
        turns[4, 2 + j] = math.sin(2 * tilt) * lasting * by_falls[j]


@lean_kernel
def _log_likelihood(returns: Floats, opening: float, model: Floats, variances: Floats) -> float:
    """Up to a constant. It fills in each period's variance."""
    mean, omega, on_rise, on_fall, beta = model[0], model[1], model[2], model[3], model[4]
    variance = omega + ((on_rise + on_fall) / 2 + beta) * opening
    total, product = 0.0, 1.0
    for t in range(len(returns)):
        shock, variances[t] = returns[t] - mean, variance
        total, product = total + shock * shock / variance, product * variance
        if not 1e-200 < product < 1e200:
            total, product = total + math.log(product), 1.0
        variance = omega + (on_fall if shock < 0 else on_rise) * shock * shock + beta * variance
    return -0.5 * (total + math.log(product))


@kernel
def _survey(
    returns: Floats, opening: float, model: Floats, variances: Floats, turns: Floats, search: Search
) -> None:
    """Fill in the slope, and as the curvature the information matrix."""
    mean, on_rise, on_fall, beta = model[0], model[2], model[3], model[4]
    # How the variance depends on each parameter.
    effects = 0.0, 1.0, opening / 2, opening / 2, opening
    slope, information = np.zeros(5), np.zeros((5, 5))
    for t in range(len(returns)):
        shock, precision = returns[t] - mean, 1 / variances[t]
        surprise, weight = 0.5 * precision * (shock * shock * precision - 1), 0.5 * precision**2
        slope[0] += shock * precision
        information[0, 0] += precision
        for i in range(5):
            slope[i] += surprise * effects[i]
            for j in range(i + 1):
                information[i, j] += weight * effects[i] * effects[j]
        rise, fall = max(shock, 0.0), min(shock, 0.0)
        effects = (
            beta * effects[0] - 2 * (on_rise * rise + on_fall * fall),
            beta * effects[1] + 1,
            beta * effects[2] + rise * rise,
            beta * effects[3] + fall * fall,
            beta * effects[4] + variances[t],
        )
    for i in range(len(search.trial)):
        search.slope[i] = 0.0
        for k in range(5):
            search.slope[i] += turns[i, k] * slope[k]
        for j in range(i + 1):
            # At a limit, a coordinate moves nothing and so has no information.
            total = 1.0 if i == j else 0.0
            for k in range(5):
                for m in range(5):
                    total += turns[i, k] * information[max(k, m), min(k, m)] * turns[j, m]
            search.curvature[i, j] = total
