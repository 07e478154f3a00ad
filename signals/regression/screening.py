"""Choosing the pairs and predictors at one origin, for models that tolerate collinearity."""

from __future__ import annotations

import math

from backtest.extending import POOLED, Floats, Ints, Moments, lean_kernel, rounding_noise
from signals.model import DROPPED, MISSING, POOLED_STATES, USED_MEAN, FitSample, catch_up


@lean_kernel
def _usable_predictors(moments: Moments, layer: int, today: Floats, used: Ints) -> tuple[int, int]:
    """List in ``used`` the predictors that vary and are known today. Returns a count and flags."""
    count, flags = 0, 0
    for i in range(len(used)):
        noise = rounding_noise(moments.size[layer], moments.mean[layer, i])
        if not math.isfinite(today[i]):
            flags |= MISSING
        elif moments.scatter[layer, i, i] <= noise:
            flags |= DROPPED
        else:
            used[count] = i
            count += 1
    return count, flags


@lean_kernel
def choose_sample(sample: FitSample, origin: int, needed: int, used: Ints) -> tuple[int, int, int]:
    """The layer to fit on at ``origin``, how many predictors are ``used``, and the flags."""
    moments = sample.moments
    layer, flags = catch_up(sample, origin, needed)
    while layer >= 0:
        count, losses = _usable_predictors(moments, layer, sample.rows[origin], used)
        if count > 0 or layer == POOLED or losses != DROPPED:
            return layer, count, flags | losses | (0 if count else USED_MEAN)
        layer, flags = POOLED, POOLED_STATES
    return layer, 0, flags
