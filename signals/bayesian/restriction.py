"""The positive-premium restriction as linear inequalities, without those that cannot bind."""

from __future__ import annotations

import numpy as np

from backtest.extending import USED, Flags, Floats, Ints
from signals.bayesian.posterior import COORDINATES, LAYER, LEVEL, Posterior
from signals.bayesian.recursion import mark_seen
from signals.model import FitSample

# With more predictors most rows are vertices, and finding them costs more than it saves.
_MOST_HULL_DIMENSIONS = 4


class Restriction:
    """Only the vertices of the predictors' convex hull bind. The hull is reused while valid."""

    def __init__(self, sample: FitSample) -> None:
        self._sample = sample
        self._columns: list[int] = []
        self._enclosed: Flags = np.zeros(len(sample.rows), bool)
        self._vertices: Ints = np.empty(0, np.int64)
        self._faces: Floats = np.empty((0, 0))

    def premia(self, post: Posterior, origin: int) -> Floats:
        """A column per inequality: the premium's loadings on u, and last its value at u = 0."""
        seen = np.zeros(len(self._sample.rows), bool)
        mark_seen(self._sample, post, origin, seen)
        columns = np.flatnonzero(post.parts == USED)
        points = self._sample.rows[self._binding(seen, columns.tolist())][:, columns]
        points -= self._sample.moments.mean[post.counts[LAYER], columns]
        rows = np.column_stack([post.loadings[:, : post.counts[COORDINATES]], post.centre])
        return np.ascontiguousarray((rows[LEVEL] + points @ rows[columns + 1]).T)

    def _binding(self, seen: Flags, columns: list[int]) -> Ints:
        rows = self._sample.rows
        if columns == self._columns and seen[self._vertices].all():
            fresh = rows[seen & ~self._enclosed][:, columns]
            if (fresh @ self._faces[:-1] + self._faces[-1] < 0).all():
                self._enclosed |= seen
                return self._vertices
        every = np.flatnonzero(seen)
        points = rows[every][:, columns]
        if len(columns) == 1:
            return every[[points.argmin(), points.argmax()]]
        if len(columns) > _MOST_HULL_DIMENSIONS:
            return every
        from scipy.spatial import ConvexHull, QhullError

        mean, spread = points.mean(axis=0), points.std(axis=0)
        try:
            hull = ConvexHull((points - mean) / spread)
        except QhullError:  # too flat for Qhull's precision; the inner rows do no harm
            return every
        normals = hull.equations[:, :-1] / spread
        self._faces = np.vstack([normals.T, hull.equations[:, -1] - normals @ mean])
        self._columns, self._enclosed, self._vertices = columns, seen, every[hull.vertices]
        return self._vertices
