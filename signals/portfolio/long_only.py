"""The portfolio with the highest R² among those without short sales.

The problem has local maxima. A climb finds one, with R² = r. No long-only portfolio beats it if
and only if g' (r total - explained) g >= 0 for all g >= 0, which makes that matrix copositive.
A search over supports either proves so or finds a better portfolio to climb from.
"""

from __future__ import annotations

import numpy as np

from backtest.extending import Floats, Ints, kernel
from signals.portfolio.eigen import best_free

EXACT_UP_TO = 12
# The search visits each support at most once, so this many steps settle EXACT_UP_TO assets.
_SEARCH_STEPS = 2**EXACT_UP_TO
_MARGIN = 1e-9
_ZERO = 1e-13
_LEVEL_GROUND = 1e-20
NONE_BETTER, FOUND, GAVE_UP = 0, 1, 2


@kernel
def best_long_only(loadings: Floats, total: Floats, assets: Ints, weights: Floats) -> float:
    """The highest R² among long-only portfolios of ``assets``, whose weights it fills in.

    Beyond ``EXACT_UP_TO`` assets the proof may be cut short; it then also climbs from every asset.
    """
    explained = np.zeros(total.shape)
    for k in range(len(loadings)):
        for i in range(len(total)):
            for j in range(len(total)):
                explained[i, j] += loadings[k, i] * loadings[k, j]
    start = assets[0]
    for asset in assets:
        if explained[asset, asset] * total[start, start] > (
            explained[start, start] * total[asset, asset]
        ):
            start = asset
    trial = np.zeros(len(weights))
    trial[start] = 1.0
    best, outcome = -1.0, FOUND
    while outcome == FOUND:
        r2 = _climb(loadings, explained, total, assets, trial)
        if not r2 > best:
            break
        best = r2
        _copy(trial, weights)
        outcome = _find_better(explained, total, assets, best * (1.0 + _MARGIN), trial)
    if outcome == GAVE_UP:
        for start in assets:
            for asset in range(len(trial)):
                trial[asset] = 1.0 if asset == start else 0.0
            r2 = _climb(loadings, explained, total, assets, trial)
            if r2 > best * (1.0 + _MARGIN):
                best = r2
                _copy(trial, weights)
    return best


@kernel
def _copy(source: Floats, target: Floats) -> None:
    for i in range(len(source)):
        target[i] = source[i]


@kernel
def _climb(
    loadings: Floats, explained: Floats, total: Floats, assets: Ints, weights: Floats
) -> float:
    """Move ``weights`` uphill to a local maximum, adding the most promising asset each time."""
    support, free = np.empty(len(assets), np.int64), np.empty(len(weights))
    r2, entering = 0.0, -1
    for _ in range(100 * len(assets)):
        count = 0
        for asset in assets:
            if weights[asset] > 0.0 or asset == entering:
                support[count] = asset
                count += 1
        held = support[:count]
        r2, entering = best_free(loadings, total, held, free), -1
        if not _approach(free, total, held, weights):
            continue
        steepest = _LEVEL_GROUND
        for asset in assets:
            slope = 0.0
            for other in held:
                slope += (explained[asset, other] - r2 * total[asset, other]) * weights[other]
            if weights[asset] == 0.0 and slope > 0.0 and slope**2 > steepest * total[asset, asset]:
                steepest, entering = slope**2 / total[asset, asset], asset
        if entering < 0:
            break
    return r2


@kernel
def _approach(free: Floats, total: Floats, held: Ints, weights: Floats) -> bool:
    """Move toward the free optimum until a weight reaches zero. Says whether it got there.

    R² rises all the way, provided the optimum is signed to covary positively with the start.
    """
    covariance = 0.0
    for i in held:
        for j in held:
            covariance += weights[i] * total[i, j] * free[j]
    sign = -1.0 if covariance < 0.0 else 1.0
    step, leaving = 1.0, -1
    for i in held:
        if sign * free[i] < 0.0:
            reach = weights[i] / (weights[i] - sign * free[i])
            if reach <= step:
                step, leaving = reach, i
    for i in held:
        moved = (1.0 - step) * weights[i] + step * sign * free[i]
        weights[i] = 0.0 if i == leaving else max(moved, 0.0)
    return leaving < 0


@kernel
def _find_better(explained: Floats, total: Floats, assets: Ints, r2: float, better: Floats) -> int:
    """Look for long-only weights whose R² exceeds ``r2``, and put them in ``better``.

    If there are any, some smallest support has them. There the matrix A = r2 total - explained has
    an inverse without positive entries, and every smaller block is positive semidefinite (Cottle,
    Habetler and Lemke 1970). So supports grow one asset at a time by elimination: ``left[d]`` is
    what remains of A after d assets, over the assets still ``open`` at that depth.
    """
    count = len(assets)
    left = np.empty((count + 1, count, count))
    open_ = np.empty((count + 1, count), np.int64)
    sizes, chosen = np.empty(count + 1, np.int64), np.empty(count, np.int64)
    for i in range(count):
        open_[0, i] = i
        for j in range(count):
            a, b = assets[i], assets[j]
            left[0, i, j] = (r2 * total[a, b] - explained[a, b]) / np.sqrt(
                total[a, a] * total[b, b]
            )
    sizes[0], depth, steps = count, 0, 0
    while depth >= 0:
        pivot = _take_pivot(left, open_, sizes, depth)
        if pivot < 0:
            depth -= 1
            continue
        steps += 1
        if steps > _SEARCH_STEPS:
            return GAVE_UP
        chosen[depth] = pivot
        own = left[depth, pivot, pivot]
        if own < -_ZERO and _is_long_only(left, chosen, depth, assets, total, better):
            return FOUND
        if own > _ZERO:
            sizes[depth + 1] = sizes[depth]
            for a in range(sizes[depth]):
                i = open_[depth + 1, a] = open_[depth, a]
                ratio = left[depth, pivot, i] / own
                for b in range(a + 1):
                    j = open_[depth, b]
                    entry = left[depth, i, j] - ratio * left[depth, pivot, j]
                    left[depth + 1, i, j] = left[depth + 1, j, i] = entry
            depth += 1
    return NONE_BETTER


@kernel
def _take_pivot(left: Floats, open_: Ints, sizes: Ints, depth: int) -> int:
    """Take the next asset to branch on off the open list; -1 if none can lead anywhere.

    One whose row has no negative entry is in no smallest support, and is dropped on the way.
    """
    size, pivot, lowest = 0, -1, 0.0
    for a in range(sizes[depth]):
        i = open_[depth, a]
        pull = 0.0
        for b in range(sizes[depth]):
            pull += min(left[depth, i, open_[depth, b]], 0.0)
        if pull < 0.0:
            # An asset that ends its branch at once goes first, then the most negative row.
            own = left[depth, i, i]
            rank = -np.inf if own <= _ZERO else pull / np.sqrt(own)
            if pivot < 0 or rank < lowest:
                pivot, lowest = size, rank
            open_[depth, a], open_[depth, size] = open_[depth, size], i
            size += 1
    if pivot < 0:
        return -1
    asset: int = open_[depth, pivot]
    open_[depth, pivot] = open_[depth, size - 1]
    sizes[depth] = size - 1
    return asset


@kernel
def _is_long_only(
    left: Floats, chosen: Ints, depth: int, assets: Ints, total: Floats, weights: Floats
) -> bool:
    """Substitute back from the last asset chosen, and say whether no weight is negative."""
    for asset in range(len(weights)):
        weights[asset] = 0.0
    weights[assets[chosen[depth]]] = 1.0
    for level in range(depth - 1, -1, -1):
        pivot, pull = chosen[level], 0.0
        for later in chosen[level + 1 : depth + 1]:
            pull -= left[level, pivot, later] * weights[assets[later]]
        if pull < 0.0:
            return False
        weights[assets[pivot]] = pull / left[level, pivot, pivot]
    for asset in assets:
        weights[asset] /= np.sqrt(total[asset, asset])
    return True
