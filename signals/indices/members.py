"""An index's members as a table whose running moments are all that its weights depend on.

A missing value counts as its series' mean, which changes every period. To keep the table fixed, a
series with gaps takes two columns: its values, with 0 in the gaps, and then a 0/1 for presence.
The standardised series is then a linear combination of the two.
"""

from __future__ import annotations

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from backtest.extending import (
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
from signals.projection import Projection, project

NO_GAPS = -1
# The share of a column's scatter below which what is left after a subtraction is rounding.
_CANCELLATION = 1e-12


class Scaling(NamedTuple):
    """How the table becomes the index at one origin.

    Member i's standardised value is ``scale[i] * (column[i] - level[i] * presence[i])``, with
    each of those columns less its ``centre``. ``scale`` is 0 for a member that cannot be used yet.
    ``observed`` counts its values. ``squares`` has each column's sum of centred squares.
    """

    column: Ints
    presence: Ints
    observed: Floats
    level: Floats
    scale: Floats
    centre: Floats
    squares: Floats

    @classmethod
    def empty(cls, gappy: bytes) -> Scaling:
        column, presence = _places(gappy)
        members, columns = np.zeros((3, len(gappy))), np.zeros((2, len(gappy) + sum(gappy)))
        return cls(column, presence, members[0], members[1], members[2], columns[0], columns[1])


@lru_cache
def _places(gappy: bytes) -> tuple[Ints, Ints]:
    flags = np.frombuffer(gappy, bool)
    last = (1 + flags).cumsum() - 1
    return last - flags, np.where(flags, last, NO_GAPS)


class IndexPath(NamedTuple):
    """A row per origin. Each component has ``weights`` on the standardised members, and the
    ``loadings`` that make it from the table's columns less their ``centre``.

    ``projection`` has no origins unless a model is to be fitted to it.
    """

    weights: Floats
    loadings: Floats
    centre: Floats
    incomplete: Flags
    projection: Projection

    @classmethod
    def empty(cls, origins: int, members: int, projection: Projection) -> IndexPath:
        components, columns = len(projection.spans), int(projection.spans[0, 2])
        return cls(
            np.empty((origins, components, members)),
            np.empty((origins, components, columns)),
            np.zeros((origins, columns)),
            np.zeros(origins, np.bool_),
            projection,
        )


def without_gaps(members: list[Floats]) -> tuple[list[Floats], bytes]:
    """The table's columns, and a 1 for each member with gaps. A row with no value stays NaN."""
    known = np.isfinite(members)
    if known.all():
        return members, bytes(len(members))
    missing = ~known
    empty = missing.all(axis=0)
    gappy = np.asarray((missing & ~empty).any(axis=1))
    columns = []
    for values, gaps, has_gaps in zip(members, missing, gappy.tolist(), strict=True):
        if has_gaps:
            # Measured from its first value, a series near 1e6 loses no digits beside the zeros.
            moved = values - np.nan_to_num(values[gaps.argmin()])
            columns += [np.where(gaps, np.where(empty, np.nan, 0.0), moved), 1.0 - gaps]
        else:
            columns.append(values)
    return columns, gappy.tobytes()


@lean_kernel
def standardise(sample: FitSample, origin: int, scaling: Scaling) -> int:
    """Bring the moments and the scaling up to ``origin``. Returns the number of rows used.

    Those are the completed pairs and the later rows, today's included, whose targets are not.
    """
    moments, rows = sample.moments, sample.rows
    column, presence, observed, level, scale, centre, squares = scaling
    slide(moments, rows, sample.states, origin - sample.horizon + 1, sample.window)
    size = moments.size[POOLED]
    for i in range(len(centre)):
        centre[i], squares[i] = moments.mean[POOLED, i], moments.scatter[POOLED, i, i]
    for row in range(max(origin - sample.horizon + 1, 0), origin + 1):
        if math.isfinite(rows[row, 0]):
            size += 1
            share = 1.0 / size
            for i in range(len(centre)):
                distance = rows[row, i] - centre[i]
                centre[i] += distance * share
                squares[i] += distance * distance * (1.0 - share)
    longest = 0.0
    for i in range(len(scale)):
        count = size if presence[i] == NO_GAPS else math.floor(size * centre[presence[i]] + 0.5)
        observed[i] = count
        longest = count if count > longest else longest
    enough = max(min(sample.needed, longest) / 2, 2)
    for i in range(len(scale)):
        scale[i] = level[i] = 0.0
        if observed[i] < enough:
            continue
        scatter, noise = squares[column[i]], rounding_noise(size, centre[column[i]])
        if presence[i] != NO_GAPS:
            level[i] = centre[column[i]] / centre[presence[i]]
            noise += _CANCELLATION * scatter
            scatter = member_scatter(sample, origin, scaling, i, i)
        if scatter > noise:
            scale[i] = math.sqrt((observed[i] - 1) / scatter)
    return int(size)


@lean_kernel
def member_scatter(sample: FitSample, origin: int, scaling: Scaling, i: int, j: int) -> float:
    """The sum of two members' centred cross-products, before they are scaled."""
    column, presence, _, level, _, centre, _ = scaling
    total = _column_scatter(sample, origin, centre, column[i], column[j])
    if presence[i] != NO_GAPS:
        total -= level[i] * _column_scatter(sample, origin, centre, presence[i], column[j])
    if presence[j] != NO_GAPS:
        total -= level[j] * _column_scatter(sample, origin, centre, presence[j], column[i])
        if presence[i] != NO_GAPS:
            both = _column_scatter(sample, origin, centre, presence[i], presence[j])
            total += level[i] * level[j] * both
    return total


@lean_kernel
def scatter_with_target(moments: Moments, scaling: Scaling, i: int) -> float:
    """The sum of a standardised member's cross-products with the completed targets."""
    target = len(scaling.centre)
    total = moments.scatter[POOLED, target, scaling.column[i]]
    if scaling.presence[i] != NO_GAPS:
        total -= scaling.level[i] * moments.scatter[POOLED, target, scaling.presence[i]]
    return float(scaling.scale[i] * total)


@lean_kernel
def _column_scatter(sample: FitSample, origin: int, centre: Floats, i: int, j: int) -> float:
    size, mean, scatter, _, _, _ = sample.moments
    total = scatter[POOLED, max(i, j), min(i, j)]
    total += size[POOLED] * (mean[POOLED, i] - centre[i]) * (mean[POOLED, j] - centre[j])
    for row in range(max(origin - sample.horizon + 1, 0), origin + 1):
        if math.isfinite(sample.rows[row, 0]):
            total += (sample.rows[row, i] - centre[i]) * (sample.rows[row, j] - centre[j])
    return float(total)


@lean_kernel
def record(sample: FitSample, origin: int, scaling: Scaling, path: IndexPath) -> None:
    """Complete the path's row for ``origin``, whose weights have been filled in."""
    column, presence, _, level, scale, centre, _ = scaling
    step, today = origin - sample.first, sample.rows[origin]
    for component in range(path.weights.shape[1]):
        loadings = path.loadings[step, component]
        for i in range(len(scale)):
            loading = loadings[column[i]] = path.weights[step, component, i] * scale[i]
            if presence[i] != NO_GAPS:
                loadings[presence[i]] = -loading * level[i]
                absent = today[presence[i]] == 0.0 and math.isfinite(today[0])
                path.incomplete[step] |= absent and loading != 0.0
    for i in range(len(centre)):
        path.centre[step, i] = centre[i]
    if len(path.projection.today):
        state = sample.states[origin]
        project(sample.moments, today, state, path.loadings[step], centre, path.projection, step)
