"""P-values that allow for having tried many timing tests, by Romano and Wolf's step-down."""

from __future__ import annotations

import math

import numpy as np

from backtest.arrays import Floats
from backtest.statistics.family import step_down_from
from backtest.statistics.p_values import share_as_high
from backtest.statistics.significance import upper_tail


def step_down(earned: Floats, t_ratios: Floats, draws: int, seed: int) -> Floats:
    """Each test's adjusted p-value. ``earned`` is tests by periods; a NaN t-ratio is no test."""
    found, tested = np.full(len(t_ratios), np.nan), np.flatnonzero(~np.isnan(t_ratios))
    if len(tested):
        order = tested[np.argsort(t_ratios[tested], kind="stable")]
        simulated, observed = _null_t_ratios(earned[order], draws, seed), t_ratios[order]
        found[order] = step_down_from(simulated, observed, upper_tail(observed))
    return found


def luckiest_p(earned: Floats, multiple: float, t_ratio: float, draws: int, seed: int) -> float:
    """The chance that the luckiest test reaches ``t_ratio``. ``earned`` is tests by periods.

    They may be a random sample of a ``multiple`` as many. Each doubling is then taken to raise the
    rate of false alarms as it does within the sample, though later ones raise it less.
    """
    simulated = _null_t_ratios(np.random.default_rng(seed).permutation(earned), draws, seed)
    halves = np.array([half.max(axis=1) for half in np.array_split(simulated, 2, axis=1)])
    luckiest, multiple = halves.max(axis=0), max(multiple, 1)
    level = np.quantile(luckiest, 0.9)
    growth = np.mean(luckiest >= level) / np.mean(halves >= level)
    found = 1 - (1 - share_as_high(luckiest, t_ratio)) ** (growth ** math.log2(multiple))
    alone = upper_tail(t_ratio)
    return float(np.clip(found, alone, alone * len(earned) * multiple))


def _null_t_ratios(earned: Floats, draws: int, seed: int) -> Floats:
    """Normal draws (by tests) that are correlated as the tests' earnings are."""
    directions = (earned / np.linalg.norm(earned, axis=1, keepdims=True)).T
    # The triangular factor has the same cross-products in fewer rows.
    factor = np.asarray(np.linalg.qr(directions, mode="r"))
    return np.asarray(np.random.default_rng(seed).standard_normal((draws, len(factor))) @ factor)
