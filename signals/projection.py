"""Predictors that are weighted sums of a table's columns, with new weights at every origin.

Their whole past changes at each close. But their moments follow from the table's running moments,
so no past has to be rebuilt.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from backtest.extending import NO_STATE, Floats, Ints, Moments, lean_kernel


class Projection(NamedTuple):
    """The table's ``rows`` and ``moments``, with the target last, and how they become predictors.

    ``spans`` has a row for each predictor: a component, a first column and the one after its last.
    At the run's n-th origin it is ``loadings[n, component] @ (row - centre[n])`` in those columns.
    """

    moments: Moments
    rows: Floats
    spans: Ints
    loadings: Floats
    centre: Floats


@lean_kernel
def project(
    table: Projection, step: int, origin: int, state: int, moments: Moments, today: Floats
) -> None:
    """Fill in today's predictors, and their moments over all pairs and in today's state."""
    spans, loadings, centre = table.spans, table.loadings[step], table.centre[step]
    count, target = len(spans), len(centre)
    moments.progress[1] = table.moments.progress[1]
    for turn in range(1 if state == NO_STATE else 2):
        layer = turn * (state + 1)
        means, scatter = table.moments.mean[layer], table.moments.scatter[layer]
        moments.size[layer] = table.moments.size[layer]
        moments.mean[layer, count] = means[target]
        moments.scatter[layer, count, count] = scatter[target, target]
        for one in range(count):
            own, start, stop = loadings[spans[one, 0]], max(spans[one, 1], 0), spans[one, 2]
            latest = mean = with_target = 0.0
            for i in range(start, stop):
                latest += own[i] * (table.rows[origin, i] - centre[i])
                mean += own[i] * (means[i] - centre[i])
                with_target += own[i] * scatter[target, i]
            today[one], moments.mean[layer, one] = latest, mean
            moments.scatter[layer, count, one] = with_target
            for other in range(one + 1):
                theirs, begin = loadings[spans[other, 0]], max(spans[other, 1], 0)
                total = _lower_part(scatter, own, start, stop, theirs, begin, spans[other, 2])
                if other == one:
                    total += total
                elif begin == start:
                    total += _lower_part(scatter, theirs, start, stop, own, start, stop)
                moments.scatter[layer, one, other] = total


@lean_kernel
def _lower_part(
    scatter: Floats, left: Floats, top: int, bottom: int, right: Floats, start: int, stop: int
) -> float:
    """What a block of left' scatter right has below the diagonal, with half of the diagonal."""
    total = 0.0
    for i in range(top, bottom):
        row = 0.5 * scatter[i, i] * right[i] if i < stop else 0.0
        for j in range(np.uint64(start), np.uint64(min(i, stop))):
            row += scatter[i, j] * right[j]
        total += left[i] * row
    return total
