"""Hamilton's (1989) filter, and maximum likelihood for a regression with two hidden states.

Parameters travel as one vector: each state's coefficients, each state's log variance, and the log
odds of leaving each state. The chain starts from its stationary law. A row whose target is NaN
says nothing about the state.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from backtest.extending import Floats, extend_factor, kernel, lean_kernel, unwhiten

_TOLERANCE = 1e-7
_MOST_CYCLES = 150
# A search this close to an optimum that is already known would only find it again.
_SAME_OPTIMUM = 0.02
_LONGEST_ODDS = 20.0
_LEAST_VARIANCE = 1e-8
# Without a floor, a state could shrink onto a few points and gain unbounded likelihood.
_LEAST_VARIANCE_RATIO = 0.01
_RIDGE = 1e-10


class Chain(NamedTuple):
    """Standardised data (``design`` has a row per regressor) and what the last pass found.

    ``filtered`` and ``smoothed`` have a row per state. ``moves[i, j]`` is the expected number of
    steps from state i to state j.
    """

    target: Floats
    design: Floats
    switching_variance: bool
    filtered: Floats
    smoothed: Floats
    moves: Floats
    work: Floats

    @classmethod
    def of(cls, target: Floats, design: Floats, *, switching_variance: bool) -> Chain:
        filtered, smoothed = np.empty((2, 2, len(target)))
        work = np.empty((len(design) + 1, len(design) + 1))
        return cls(target, design, switching_variance, filtered, smoothed, np.empty((2, 2)), work)


@kernel
def run_filter(chain: Chain, parameters: Floats) -> float:
    """Fill in the chain's probabilities and moves, and return the log-likelihood."""
    target, design, _, filtered, smoothed, moves, _ = chain
    width, length = design.shape
    leave_0, leave_1 = chance(parameters[-2]), chance(parameters[-1])
    stay_0, stay_1 = chance(-parameters[-2]), chance(-parameters[-1])
    precision_0, precision_1 = math.exp(-parameters[-4]), math.exp(-parameters[-3])
    base_0, base_1 = parameters[-4] + math.log(2 * math.pi), parameters[-3] + math.log(2 * math.pi)
    ahead_0, ahead_1 = leave_1 / (leave_0 + leave_1), leave_0 / (leave_0 + leave_1)
    logs, product = 0.0, 1.0
    for t in range(length):
        if not math.isnan(target[t]):
            error_0 = error_1 = target[t]
            for i in range(width):
                error_0 -= parameters[i] * design[i, t]
                error_1 -= parameters[width + i] * design[i, t]
            log_0 = -0.5 * (base_0 + precision_0 * error_0**2)
            log_1 = -0.5 * (base_1 + precision_1 * error_1**2)
            # Densities are taken relative to the larger one, so they cannot both underflow.
            smaller = math.exp(-abs(log_0 - log_1))
            ahead_0 *= smaller if log_0 < log_1 else 1.0
            ahead_1 *= 1.0 if log_0 < log_1 else smaller
            logs += max(log_0, log_1)
        total = ahead_0 + ahead_1
        now_0, now_1 = ahead_0 / total, ahead_1 / total
        filtered[0, t], filtered[1, t] = now_0, now_1
        ahead_0, ahead_1 = now_0 * stay_0 + now_1 * leave_1, now_0 * leave_0 + now_1 * stay_1
        product *= total
        if product < 1e-100:
            logs, product = logs + math.log(product), 1.0
    later_0 = smoothed[0, -1] = filtered[0, -1]
    later_1 = smoothed[1, -1] = filtered[1, -1]
    stays_0 = leaves_0 = leaves_1 = stays_1 = 0.0
    for t in range(length - 2, -1, -1):
        path_00, path_01 = filtered[0, t] * stay_0, filtered[0, t] * leave_0
        path_10, path_11 = filtered[1, t] * leave_1, filtered[1, t] * stay_1
        lift_0, lift_1 = later_0 * (1 / (path_00 + path_10)), later_1 * (1 / (path_01 + path_11))
        stays_0, leaves_0 = stays_0 + path_00 * lift_0, leaves_0 + path_01 * lift_1
        leaves_1, stays_1 = leaves_1 + path_10 * lift_0, stays_1 + path_11 * lift_1
        later_0 = smoothed[0, t] = path_00 * lift_0 + path_01 * lift_1
        later_1 = smoothed[1, t] = path_10 * lift_0 + path_11 * lift_1
    moves[0, 0], moves[0, 1], moves[1, 0], moves[1, 1] = stays_0, leaves_0, leaves_1, stays_1
    return logs + math.log(product)


@lean_kernel
def chance(log_odds: float) -> float:
    return 1.0 / (1.0 + math.exp(-log_odds))


@kernel
def maximise(chain: Chain, guesses: Floats, least_size: float, best: Floats) -> float:
    """Climb from each guess of state 1's probabilities, and leave the highest optimum in ``best``.

    An optimum counts only if each state holds ``least_size`` rows. If none does, this gives -inf.
    Otherwise it gives the log-likelihood, and the chain holds the probabilities.
    """
    optima, steps = np.empty((len(guesses), len(best))), np.empty((3, len(best)))
    found, highest = 0, -math.inf
    for guess in guesses:
        _adopt(chain, guess)
        parameters = optima[found]
        _reestimate(chain, parameters)
        likelihood = _climb(chain, parameters, steps, optima[:found])
        if math.isnan(likelihood):
            continue
        found += 1
        sizes = chain.moves[0, 0] + chain.moves[0, 1], chain.moves[1, 0] + chain.moves[1, 1]
        if likelihood > highest and min(sizes[0], sizes[1]) >= least_size:
            highest = likelihood
            for i in range(len(best)):
                best[i] = parameters[i]
    return run_filter(chain, best) if highest > -math.inf else highest


@lean_kernel
def _adopt(chain: Chain, guess: Floats) -> None:
    """Fill in the chain's probabilities and moves from a guess of the states."""
    for t in range(len(guess)):
        chain.smoothed[1, t] = 0.001 + 0.998 * guess[t]
        chain.smoothed[0, t] = 1.0 - chain.smoothed[1, t]
    for i in range(2):
        for j in range(2):
            chain.moves[i, j] = 0.5
            for t in range(1, len(guess)):
                chain.moves[i, j] += chain.smoothed[i, t - 1] * chain.smoothed[j, t]


@kernel
def _climb(chain: Chain, parameters: Floats, steps: Floats, known: Floats) -> float:
    """EM with Varadhan and Roland's (2008) extrapolation. NaN if it nears a ``known`` optimum."""
    once, twice, leap = steps[0], steps[1], steps[2]
    reach, previous = 2.0, -math.inf
    for _ in range(_MOST_CYCLES):
        likelihood = run_filter(chain, parameters)
        _reestimate(chain, once)
        first = second = 0.0
        for i in range(len(parameters)):
            first += (once[i] - parameters[i]) ** 2
        if first < _TOLERANCE**2 or abs(likelihood - previous) < 1e-11:
            return likelihood
        if _is_near(once, known):
            return math.nan
        previous = likelihood
        plain = run_filter(chain, once)
        _reestimate(chain, twice)
        for i in range(len(parameters)):
            second += (twice[i] - 2 * once[i] + parameters[i]) ** 2
        length = min(max(math.sqrt(first / second), 1.0), reach)
        for i in range(len(parameters)):
            bend = twice[i] - 2 * once[i] + parameters[i]
            leap[i] = parameters[i] + 2 * length * (once[i] - parameters[i]) + length**2 * bend
        if run_filter(chain, leap) >= plain:
            _reestimate(chain, parameters)
            reach *= 3.0 if length == reach else 1.0
        else:
            reach = max(length / 3, 2.0)
            for i in range(len(parameters)):
                parameters[i] = twice[i]
    return run_filter(chain, parameters)


@lean_kernel
def _is_near(parameters: Floats, known: Floats) -> bool:
    for row in range(len(known)):
        distance = 0.0
        for i in range(len(parameters)):
            distance = max(distance, abs(parameters[i] - known[row, i]))
        if distance < _SAME_OPTIMUM:
            return True
    return False


@kernel
def _reestimate(chain: Chain, parameters: Floats) -> None:
    """The M step: the parameters that best fit the chain's smoothed probabilities."""
    width = len(chain.design)
    size_0, squares_0 = _weighted_fit(chain, 0, parameters[:width])
    size_1, squares_1 = _weighted_fit(chain, 1, parameters[width : 2 * width])
    ratio = 1.0
    if chain.switching_variance:
        ratio = (squares_1 / size_1) / (squares_0 / size_0)
        ratio = min(max(ratio, _LEAST_VARIANCE_RATIO), 1 / _LEAST_VARIANCE_RATIO)
    variance = max((squares_0 + squares_1 / ratio) / (size_0 + size_1), _LEAST_VARIANCE)
    parameters[-4], parameters[-3] = math.log(variance), math.log(variance * ratio)
    # The stationary start ties the two chances of leaving together, through their sum.
    moves = chain.moves
    leaves_0, leaves_1 = moves[0, 1] + chain.smoothed[1, 0], moves[1, 0] + chain.smoothed[0, 0]
    leave_0 = leave_1 = tie = 0.0
    for _ in range(12):
        leave_0 = _chance_of_leaving(moves[0, 0], leaves_0, tie)
        leave_1 = _chance_of_leaving(moves[1, 1], leaves_1, tie)
        tie = 1.0 / (leave_0 + leave_1)
    parameters[-2], parameters[-1] = _log_odds(leave_0), _log_odds(leave_1)


@lean_kernel
def _chance_of_leaving(stays: float, leaves: float, tie: float) -> float:
    """The p that maximises stays ln(1 - p) + leaves ln p - tie p."""
    total = stays + leaves + tie + 1e-300
    return min(2 * leaves / (total + math.sqrt(max(total**2 - 4 * tie * leaves, 0.0))), 1.0)


@lean_kernel
def _log_odds(probability: float) -> float:
    return min(max(math.log(probability / (1.0 - probability)), -_LONGEST_ODDS), _LONGEST_ODDS)


@kernel
def _weighted_fit(chain: Chain, state: int, coefficients: Floats) -> tuple[float, float]:
    """Least squares weighted by a state's probabilities. Returns their sum and the residuals'."""
    target, design, _, _, smoothed, _, work = chain
    width, length = design.shape
    size = squares = 0.0
    for i in range(width):
        for j in range(i, width + 1):
            other = target if j == width else design[j]
            total = size = squares = 0.0
            for t in range(length):
                if not math.isnan(target[t]):
                    total += smoothed[state, t] * design[i, t] * other[t]
                    size += smoothed[state, t]
                    squares += smoothed[state, t] * target[t] ** 2
            work[j, i] = total
        work[i, i] += _RIDGE * (size + 1.0)
        work[i, i] = math.sqrt(extend_factor(work, i))
    # The target is the factor's last row, so its pivot is the sum of squared residuals.
    work[width, width] = squares
    squares = extend_factor(work, width)
    for i in range(width):
        coefficients[i] = work[width, i]
    unwhiten(work, coefficients)
    return size + 1e-300, max(squares, 1e-300)
