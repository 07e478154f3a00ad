"""Predictors that are weighted sums of a table's columns, with new weights at every origin.

Their whole past changes at each close. But their moments follow from the table's running moments,
so no past has to be rebuilt.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from backtest.extending import NO_STATE, Floats, Ints, Moments, lean_kernel


class Projection(NamedTuple):
    """At each origin from ``first``: the predictors ``today``, and their moments with the target's.

    The moments have two layers: all pairs, and those in today's state. ``most`` is the most pairs
    that the window has held. ``spans`` has a row for each predictor: its row in the loadings, its
    first column in the table, and the column after its last.
    """

    first: int
    spans: Ints
    today: Floats
    most: Ints
    size: Ints
    mean: Floats
    scatter: Floats

    @classmethod
    def empty(cls, first: int, origins: int, spans: list[tuple[int, int, int]]) -> Projection:
        count = len(spans)
        return cls(
            first,
            np.array(spans),
            np.empty((origins, count)),
            np.empty(origins, np.int64),
            np.empty((origins, 2), np.int64),
            np.empty((origins, 2, count + 1)),
            np.empty((origins, 2, count + 1, count + 1)),
        )


@lean_kernel
def project(
    moments: Moments,
    row: Floats,
    state: int,
    loadings: Floats,
    centre: Floats,
    out: Projection,
    step: int,
) -> None:
    """Fill in one origin from a table's ``moments`` and today's ``row``, each less ``centre``."""
    spans, count, target = out.spans, len(out.spans), len(centre)
    out.most[step] = moments.progress[1]
    for slot in range(1 if state == NO_STATE else 2):
        layer = slot * (state + 1)
        means, scatter = moments.mean[layer], moments.scatter[layer]
        out.size[step, slot], out.mean[step, slot, count] = moments.size[layer], means[target]
        out.scatter[step, slot, count, count] = scatter[target, target]
        for one in range(count):
            own, start, stop = loadings[spans[one, 0]], max(spans[one, 1], 0), spans[one, 2]
            today = mean = with_target = 0.0
            for i in range(start, stop):
                today += own[i] * (row[i] - centre[i])
                mean += own[i] * (means[i] - centre[i])
                with_target += own[i] * scatter[target, i]
            out.today[step, one], out.mean[step, slot, one] = today, mean
            out.scatter[step, slot, count, one] = with_target
            for other in range(one + 1):
                theirs, begin = loadings[spans[other, 0]], max(spans[other, 1], 0)
                total = _lower_part(scatter, own, start, stop, theirs, begin, spans[other, 2])
                if other == one:
                    total += total
                elif begin == start:
                    total += _lower_part(scatter, theirs, start, stop, own, start, stop)
                out.scatter[step, slot, one, other] = total


@lean_kernel
def load(source: Projection, origin: int, state: int, moments: Moments, today: Floats) -> None:
    """Copy one origin to where a model looks for it."""
    step, count = origin - source.first, len(source.spans)
    moments.progress[1] = source.most[step]
    for i in range(count):
        today[i] = source.today[step, i]
    for slot in range(1 if state == NO_STATE else 2):
        layer = slot * (state + 1)
        moments.size[layer] = source.size[step, slot]
        for i in range(count + 1):
            moments.mean[layer, i] = source.mean[step, slot, i]
            for j in range(i + 1):
                moments.scatter[layer, i, j] = source.scatter[step, slot, i, j]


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
