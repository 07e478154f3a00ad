"""An index's members as a table whose running moments are all that its weights depend on.

A missing value counts as its series' mean, which changes every period. To keep the table fixed, a
series with gaps takes two columns: its values, with 0 in the gaps, and a 0/1 column for presence.
The standardised series is then a linear combination of the two.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from backtest.extending import (
    NO_STATE,
    POOLED,
    Flags,
    Floats,
    Ints,
    Moments,
    lean_kernel,
    rounding_noise,
    slide,
)
from signals.model import FitSample

NO_GAPS = -1
# The share of a column's scatter below which what is left after a subtraction is rounding.
_CANCELLATION = 1e-12


class Scaling(NamedTuple):
    """How the table becomes the index at one origin.

    Member i's standardised value is ``scale[i] * (column i - level[i] * column presence[i])``,
    each column less its ``centre``. ``scale`` is 0 for a member that cannot be used yet.
    ``observed`` counts its values. ``loadings`` turn centred columns into each component.
    """

    presence: Ints
    observed: Floats
    level: Floats
    scale: Floats
    centre: Floats
    loadings: Floats

    @classmethod
    def empty(cls, gappy: Flags, components: int) -> Scaling:
        members = len(gappy)
        presence = np.where(gappy, members - 1 + gappy.cumsum(), NO_GAPS)
        columns = members + np.count_nonzero(gappy)
        observed, level, scale = np.zeros((3, members))
        return cls(
            presence, observed, level, scale, np.zeros(columns), np.zeros((components, columns))
        )


class IndexPath(NamedTuple):
    """A row per origin: the weights, today's index, and the moments of index and target.

    The moments have two layers: all pairs, and those in today's state.
    """

    weights: Floats
    today: Floats
    incomplete: Flags
    size: Ints
    mean: Floats
    scatter: Floats
    progress: Ints

    @classmethod
    def empty(cls, origins: int, components: int, members: int) -> IndexPath:
        size, progress = np.zeros((2, origins, 2), np.int64)
        return cls(
            np.empty((origins, components, members)),
            np.empty((origins, components)),
            np.empty(origins, np.bool_),
            size,
            np.empty((origins, 2, components + 1)),
            np.empty((origins, 2, components + 1, components + 1)),
            progress,
        )


def without_gaps(members: list[Floats]) -> tuple[list[Floats], Flags]:
    """The table's columns, and which members have gaps. A row with no value at all stays NaN."""
    missing = ~np.isfinite(members)
    if not missing.any():
        return members, np.zeros(len(members), bool)
    empty = missing.all(axis=0)
    gappy = np.asarray((missing & ~empty).any(axis=1))
    columns, presence = list(members), []
    for i in np.flatnonzero(gappy).tolist():
        # Measured from its first value, a series near 1e6 loses no digits beside the zeros.
        moved = members[i] - np.nan_to_num(members[i][missing[i].argmin()])
        columns[i] = np.where(missing[i], np.where(empty, np.nan, 0.0), moved)
        presence.append(1.0 - missing[i])
    return columns + presence, gappy


@lean_kernel
def standardise(sample: FitSample, origin: int, scaling: Scaling) -> int:
    """Bring the moments and the scaling up to ``origin``. Returns the number of rows used.

    Those are the completed pairs and the later rows, today's included, whose targets are not.
    """
    moments, rows = sample.moments, sample.rows
    presence, observed, level, scale, centre, _ = scaling
    slide(moments, rows, sample.states, origin - sample.horizon + 1, sample.window)
    size = moments.size[POOLED]
    for i in range(len(centre)):
        centre[i] = moments.mean[POOLED, i]
    for row in range(max(origin - sample.horizon + 1, 0), origin + 1):
        if math.isfinite(rows[row, 0]):
            size += 1
            share = 1.0 / size
            for i in range(len(centre)):
                centre[i] += (rows[row, i] - centre[i]) * share
    longest = 0.0
    for i in range(len(scale)):
        observed[i] = (
            size if presence[i] == NO_GAPS else math.floor(size * centre[presence[i]] + 0.5)
        )
        longest = max(longest, observed[i])
    for i in range(len(scale)):
        scale[i] = level[i] = 0.0
        if observed[i] < max(min(sample.needed, longest) / 2, 2):
            continue
        scatter = _column_scatter(sample, origin, centre, i, i)
        noise = rounding_noise(size, centre[i])
        if presence[i] != NO_GAPS:
            level[i] = centre[i] / centre[presence[i]]
            noise += _CANCELLATION * scatter
            scatter = member_scatter(sample, origin, scaling, i, i)
        if scatter > noise:
            scale[i] = math.sqrt((observed[i] - 1) / scatter)
    return int(size)


@lean_kernel
def member_scatter(sample: FitSample, origin: int, scaling: Scaling, i: int, j: int) -> float:
    """The sum of two members' centred cross-products, before they are scaled."""
    presence, _, level, _, centre, _ = scaling
    total = _column_scatter(sample, origin, centre, i, j)
    if presence[i] != NO_GAPS:
        total -= level[i] * _column_scatter(sample, origin, centre, presence[i], j)
    if presence[j] != NO_GAPS:
        total -= level[j] * _column_scatter(sample, origin, centre, presence[j], i)
        if presence[i] != NO_GAPS:
            both = _column_scatter(sample, origin, centre, presence[i], presence[j])
            total += level[i] * level[j] * both
    return total


@lean_kernel
def scatter_with_target(moments: Moments, scaling: Scaling, i: int) -> float:
    """The sum of a standardised member's cross-products with the completed targets."""
    target = len(scaling.centre)
    total = moments.scatter[POOLED, target, i]
    if scaling.presence[i] != NO_GAPS:
        total -= scaling.level[i] * moments.scatter[POOLED, target, scaling.presence[i]]
    return float(scaling.scale[i] * total)


@lean_kernel
def _column_scatter(sample: FitSample, origin: int, centre: Floats, i: int, j: int) -> float:
    size, mean, scatter, _, _ = sample.moments
    total = scatter[POOLED, max(i, j), min(i, j)]
    total += size[POOLED] * (mean[POOLED, i] - centre[i]) * (mean[POOLED, j] - centre[j])
    for row in range(max(origin - sample.horizon + 1, 0), origin + 1):
        if math.isfinite(sample.rows[row, 0]):
            total += (sample.rows[row, i] - centre[i]) * (sample.rows[row, j] - centre[j])
    return float(total)


@lean_kernel
def record(sample: FitSample, origin: int, scaling: Scaling, path: IndexPath) -> None:
    """Complete the path's row for ``origin``, whose weights have been filled in."""
    presence, _, level, scale, centre, loadings = scaling
    step, incomplete = origin - sample.first, False
    for component in range(len(loadings)):
        for i in range(len(scale)):
            loading = loadings[component, i] = path.weights[step, component, i] * scale[i]
            if presence[i] != NO_GAPS:
                loadings[component, presence[i]] = -loading * level[i]
                absent = sample.rows[origin, presence[i]] == 0.0
                incomplete |= absent and loading != 0.0 and math.isfinite(sample.rows[origin, 0])
        today = 0.0
        for i in range(len(centre)):
            today += loadings[component, i] * (sample.rows[origin, i] - centre[i])
        path.today[step, component] = today
    path.incomplete[step] = incomplete
    path.progress[step, 1] = sample.moments.progress[1]
    state = sample.states[origin]
    for slot in range(1 if state == NO_STATE else 2):
        _project(sample.moments, slot * (state + 1), scaling, path, step, slot)


@lean_kernel
def _project(
    moments: Moments, layer: int, scaling: Scaling, path: IndexPath, step: int, slot: int
) -> None:
    """The moments of the components and the target, from those of the table's columns."""
    scatter, loadings = moments.scatter, scaling.loadings
    components, columns = loadings.shape
    path.size[step, slot] = moments.size[layer]
    path.mean[step, slot, components] = moments.mean[layer, columns]
    path.scatter[step, slot, components, components] = scatter[layer, columns, columns]
    for one in range(components):
        mean = with_target = 0.0
        for i in range(columns):
            mean += loadings[one, i] * (moments.mean[layer, i] - scaling.centre[i])
            with_target += loadings[one, i] * scatter[layer, columns, i]
        path.mean[step, slot, one] = mean
        path.scatter[step, slot, components, one] = with_target
        for other in range(one + 1):
            half = _lower_half(scatter[layer], loadings[one], loadings[other])
            rest = (
                half
                if other == one
                else _lower_half(scatter[layer], loadings[other], loadings[one])
            )
            path.scatter[step, slot, one, other] = half + rest


@lean_kernel
def _lower_half(scatter: Floats, left: Floats, right: Floats) -> float:
    """The part of left' scatter right that lies below the diagonal, with half of the diagonal."""
    total = 0.0
    for i in range(len(left)):
        row = 0.5 * scatter[i, i] * right[i]
        for j in range(i):
            row += scatter[i, j] * right[j]
        total += left[i] * row
    return total
