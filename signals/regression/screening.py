"""What a model that tolerates collinear predictors can be fitted on at one origin."""

from __future__ import annotations

import math

from backtest.extending import POOLED, Floats, Ints, Moments, lean_kernel, slide
from signals.regression.model import (
    DROPPED,
    MISSING,
    POOLED_STATES,
    USED_MEAN,
    Sample,
    choose_layer,
    rounding_noise,
)


@lean_kernel
def _usable_predictors(moments: Moments, layer: int, today: Floats, used: Ints) -> tuple[int, int]:
    """List in ``used`` those that have a value today and vary. Gives their number, and flags."""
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
def choose_sample(sample: Sample, origin: int, used: Ints) -> tuple[int, int, int]:
    """The layer to fit on at ``origin``, how many predictors are ``used``, and the flags."""
    moments = sample.moments
    slide(moments, sample.rows, sample.states, origin - sample.horizon + 1, sample.window)
    layer, flags = choose_layer(moments, sample.states[origin], sample.needed, sample.switching)
    while layer >= 0:
        count, losses = _usable_predictors(moments, layer, sample.rows[origin], used)
        if count > 0 or layer == POOLED or losses != DROPPED:
            return layer, count, flags | losses | (0 if count else USED_MEAN)
        layer, flags = POOLED, POOLED_STATES
    return layer, 0, flags
