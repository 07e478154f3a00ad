"""A test of one persistent series' slope on another.

No number of Newey-West lags is enough here: between unrelated series as slow as a survey and a
belief, the t-ratio rejects in a quarter of samples or more. So the null is simulated instead.
"""

from __future__ import annotations

import numpy as np

from backtest.extending import Floats

_DECAY_LAGS = 4
_NUMBERS_PER_BATCH = 500_000


def slope_p(answers: Floats, belief: Floats, draws: int, seed: int) -> float:
    """The two-sided p-value, among autoregressions as persistent as ``answers``."""
    from scipy.signal import lfilter

    count, belief = len(answers), belief - belief.mean()
    observed, decay = _statistic(answers, belief), _persistence(answers)
    random, batch, beyond = np.random.default_rng(seed), max(_NUMBERS_PER_BATCH // count, 1), 0
    for done in range(0, draws, batch):
        shocks = random.standard_normal((min(batch, draws - done), count))
        shocks[:, 0] /= np.sqrt(1 - decay**2) if decay < 1 else 1.0
        simulated = lfilter([1.0], [1.0, -decay], shocks)
        beyond += int(np.count_nonzero(_statistic(simulated, belief) >= observed))
    return (1 + beyond) / (1 + draws)


def _statistic(answers: Floats, belief: Floats) -> Floats:
    """In proportion to the squared Newey-West t-ratio with as many lags as there are answers."""
    centred = answers - answers.mean(axis=-1, keepdims=True)
    slope = centred @ belief / (belief @ belief)
    sums = np.cumsum(belief * (centred - np.multiply.outer(slope, belief)), axis=-1)
    return np.asarray(slope**2 / (sums**2).sum(axis=-1))


def _persistence(answers: Floats) -> float:
    """How slowly the autocovariances fade, which sampling noise in the answers does not hide."""
    count, centred = len(answers), answers - answers.mean()
    products = [centred[lag:] @ centred[: max(count - lag, 0)] for lag in range(_DECAY_LAGS + 2)]
    decay = max(products[1] / products[0], 0.0)
    if decay > 2 / np.sqrt(count) and sum(products[1:-1]) > 0:
        decay = max(decay, sum(products[2:]) / sum(products[1:-1]))
    # The estimate is too low by about (1 + 3 decay) / count. As much again allows for its error.
    return float(min(decay + 2 * (1 + 3 * decay) / count, 1.0))
