"""An exponentially weighted variance."""

from __future__ import annotations

import math
from dataclasses import KW_ONLY
from typing import NamedTuple

import numpy as np

from backtest import History
from backtest.extending import Floats, Ints, PathVariance, frozen, lean_kernel, require_positive


class Fading(NamedTuple):
    """Each asset's number of returns, their total weight and mean, and the weighted scatter."""

    seen: Ints
    weight: Floats
    mean: Floats
    scatter: Floats
    passed: Ints

    @classmethod
    def empty(cls, assets: int) -> Fading:
        counts, weight, mean = np.zeros(assets, np.int64), np.zeros(assets), np.zeros(assets)
        return cls(counts, weight, mean, np.zeros((assets, assets)), np.zeros(1, np.int64))


@frozen
class EWMAVariance(PathVariance):
    """The variance of excess returns under weights that halve every ``half_life`` months.

    An asset has one once it has traded for a half-life, and for at least two periods.

    >>> from backtest import Timing, datasets, run
    >>> from signals import Regression
    >>> from strategies import EWMAVariance, MeanVariance
    >>> strategy = Timing(Regression("dfy"), MeanVariance(risk_aversion=10), EWMAVariance())
    >>> result = run(strategy, datasets.sample(), start="1990-01")
    >>> print(f"{result.next.weights:.2f}")
    0.63
    """

    _: KW_ONLY
    half_life: float = 12.0

    def __post_init__(self) -> None:
        require_positive("half_life", self.half_life)

    def variance_path(self, history: History, first: int) -> Floats:
        assets, periods = len(history.assets), self.half_life / history.layout.calendar.months
        state = history.state(self, lambda: Fading.empty(assets))
        if state.passed[0] > first:
            for array in state:
                array.fill(0)
        excess = np.array(history.excess[state.passed[0] :], order="C").reshape(-1, assets)
        path = np.full((len(history) + 1 - first, assets, assets), np.nan)
        needed = max(math.ceil(periods), 2)
        _fade(state, excess, 0.5 ** (1 / periods), needed, first, np.empty(assets), path)
        return path[:, 0, 0] if assets == 1 else path


@lean_kernel
def _fade(
    state: Fading, excess: Floats, decay: float, needed: int, first: int, news: Floats, path: Floats
) -> None:
    """Add the new rows. A missing return counts as the mean, so the matrix stays semidefinite."""
    seen, weight, mean, scatter, passed = state
    assets = len(mean)
    for step in range(len(excess) + 1):
        if passed[0] >= first:
            for i in range(assets):
                for j in range(assets):
                    if seen[i] >= needed and seen[j] >= needed:
                        scale = math.sqrt(weight[i] * weight[j])
                        path[passed[0] - first, i, j] = scatter[i, j] / scale
        if step == len(excess):
            break
        for i in range(assets):
            news[i] = 0.0
            if not math.isnan(excess[step, i]):
                seen[i] += 1
                kept = decay * weight[i]
                weight[i] = kept + 1
                surprise = excess[step, i] - mean[i]
                mean[i] += surprise / weight[i]
                news[i] = surprise * math.sqrt(kept / weight[i])
        for i in range(assets):
            for j in range(assets):
                scatter[i, j] = decay * scatter[i, j] + news[i] * news[j]
        passed[0] += 1
