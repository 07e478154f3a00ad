"""Real-time orthogonalisation."""

from __future__ import annotations

import numpy as np

from backtest import History
from backtest.extending import Floats, coefficients_of, frozen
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
        own = columns_of([self.feature], history, aim)
        others = columns_of(as_features(self.on), history, aim)
        controls = np.column_stack(others.values)
        return Regressors(
            [f"orthogonal {name}" for name in own.names],
            [_residuals(values, controls) for values in own.values],
            Regressors.joined([own, others]).details,
            own.incomplete or others.incomplete,
        )


def _residuals(values: Floats, controls: Floats) -> Floats:
    residuals = np.full(len(values), np.nan)
    complete = np.isfinite(values + controls.sum(axis=1))
    if complete.sum() > controls.shape[1] + 1:
        table = np.column_stack([controls, values])[complete]
        # Measured from the first row, a constant column is exactly zero.
        table -= table[0]
        table -= table.mean(axis=0)
        sizes = np.linalg.norm(table, axis=0)
        design, target = table[:, :-1] / np.where(sizes > 0, sizes, 1.0)[:-1], table[:, -1]
        left = target - design @ coefficients_of(design, target, cutoff=_ROUNDING)
        residuals[complete] = left if np.linalg.norm(left) > _ROUNDING * sizes[-1] else 0.0
    return residuals
