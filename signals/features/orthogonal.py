"""Real-time orthogonalisation."""

from __future__ import annotations

import math

import numpy as np

from backtest import History
from backtest.extending import Floats, Ints, frozen, lean_kernel
from signals.features.base import (
    Aim,
    Feature,
    Features,
    LearnedFeature,
    Regressors,
    as_feature,
    as_features,
    columns_of,
)

_ROUNDING = 1e-10


@frozen
class Orthogonal(LearnedFeature):
    """What is left of ``feature`` after regressing it on a constant and ``on``.

    The regression uses every period so far, so each close revises the whole past.

    >>> from backtest import datasets
    >>> from signals import Orthogonal, real_time
    >>> values = real_time(Orthogonal("dfy", on="tbl"), datasets.sample())
    >>> print(f"{values.iloc[-1]:.4f}")
    -0.0014
    """

    feature: str | Feature
    on: Features

    def __post_init__(self) -> None:
        as_feature(self.feature)
        vars(self)["on"] = as_features(self.on)

    def learn(self, history: History, aim: Aim) -> Regressors:
        found = self.between(history, aim, len(history), len(history) + 1)
        return found._replace(values=[pasts[0] for pasts in found.values])

    def between(self, history: History, aim: Aim, start: int, stop: int) -> Regressors:
        """Each column has a row for each origin from ``start``, if its parts keep their past."""
        own = columns_of([self.feature], history, aim)
        others = columns_of(as_features(self.on), history, aim)
        return Regressors(
            [f"orthogonal {name}" for name in own.names],
            [_pasts([*others.values, one], start, stop) for one in own.values],
            Regressors.joined([own, others]).details,
            own.incomplete or others.incomplete,
        )


def _pasts(columns: list[Floats], start: int, stop: int) -> Floats:
    """The last column's residuals on the others, as seen at each origin from ``start`` on."""
    table = np.array(columns)[:, : stop - 1]
    rows = np.flatnonzero(np.isfinite(table).all(axis=0))
    # Measured from the first row, a constant column is exactly zero.
    table = np.ascontiguousarray(table[:, rows] - table[:, rows[:1]])
    pasts = np.full((stop - start, stop - 1), np.nan)
    _fill(table, rows, np.searchsorted(rows, range(start, stop)), np.empty_like(table), pasts)
    return pasts


@lean_kernel
def _fill(table: Floats, rows: Ints, counts: Ints, work: Floats, pasts: Floats) -> None:
    """Gram and Schmidt's method, on the first of ``counts`` rows, then the second, and so on."""
    for step, count in enumerate(counts):
        if count <= len(table):
            continue
        for i in range(len(table)):
            left, mean, size = work[i], 0.0, 0.0
            for t in range(count):
                mean += table[i, t]
            for t in range(count):
                left[t] = table[i, t] - mean / count
                size += left[t] ** 2
            remainder = size
            for j in range(i):
                along = remainder = 0.0
                for t in range(count):
                    along += left[t] * work[j, t]
                for t in range(count):
                    left[t] -= along * work[j, t]
                    remainder += left[t] ** 2
            scale = 1.0 if i == len(table) - 1 else 1 / math.sqrt(remainder)
            for t in range(count):
                left[t] *= scale if remainder > _ROUNDING**2 * size else 0.0
        for t in range(count):
            pasts[step, rows[t]] = work[-1, t]
