"""Models that need only the moments of their predictors, and so take indices in one pass."""

from __future__ import annotations

from typing import Any

import numpy as np

from backtest import History
from backtest.extending import Ints, Pairs, frozen, is_plain
from signals.features.base import Aim, Regressors, columns_of
from signals.indices.base import Fitted, KeptPairs
from signals.indices.members import IndexPath
from signals.indices.pca import PCA
from signals.indices.pls import PLS
from signals.model import (
    INCOMPLETE_INDEX,
    WAITING,
    Estimate,
    Fits,
    FitSample,
    PredictiveModel,
    all_settled,
)
from signals.projection import Projection


@frozen
class MomentModel(PredictiveModel):
    """Its ``fit`` calls ``catch_up`` at each origin, and reads only the moments and today's row."""

    def is_causal(self) -> bool:
        return self.projects() or super().is_causal()

    def projects(self) -> bool:
        """Whether it has indices, and nothing else in it ever revises its past."""
        features: Any = self.features
        if not any(map(_is_index, features)) or not is_plain(self, MomentModel):
            return False
        parts = [part for one in features for part in (one.features if _is_index(one) else [one])]
        return all_settled((*parts, self.regime))

    def estimate_asset(
        self, history: History, first: int, asset: int, states: Ints | None
    ) -> Estimate:
        # A new vintage restarts the moments, and those of an index cost less than its members'.
        if (history.layout.revised and first == len(history)) or not self.projects():
            return super().estimate_asset(history, first, asset, states)
        features: Any = self.features
        aim, switching = self.aim(asset), states is not None
        parts = [_fitted(feature, history, first, aim) for feature in features]
        names, columns, weights, _ = Regressors.joined(part.table for part in parts)
        shape = tuple(part.shape for part in parts)
        table = history.state((KeptPairs, self, asset), KeptPairs).of(
            shape, lambda: Pairs(history, len(columns), [asset], regimes=switching)
        )
        table.update(history, first, self.target, self.horizon, columns, states)
        own = history.state(
            (Projection, self, asset),
            lambda: Pairs(history, len(names), [asset], regimes=switching),
        )
        own.rows[:, -1], own.states = table.rows[:, -1], table.states
        sample = FitSample.of(own, history, first, aim, switching=switching)
        sample = sample._replace(source=_projection(table, parts))
        fits = Fits.empty(len(history) + 1 - first, len(names))
        details: Any = weights | dict(self.fit(sample, fits, names, history) or {})
        for part in parts:
            if part.path.incomplete.any():
                fits.flags[part.path.incomplete & (fits.flags != WAITING)] |= INCOMPLETE_INDEX
        return Estimate(names, fits, details)


def _is_index(feature: object) -> bool:
    return is_plain(feature, PLS) or is_plain(feature, PCA)


def _fitted(feature: Any, history: History, first: int, aim: Aim) -> Fitted:
    """Any other feature is an index of its own columns, with one component that picks each."""
    if _is_index(feature):
        fitted: Fitted = feature.fit(history, first, aim)
        return fitted
    table = columns_of([feature], history, aim)
    path = IndexPath.empty(len(history) + 1 - first, len(table.names), 0, len(table.names))
    path.loadings[:] = np.eye(len(table.names))
    return Fitted(table, path, b"", table)


def _projection(table: Pairs, parts: list[Fitted]) -> Projection:
    spans, start = [], 0
    for part in parts:
        _, components, columns = part.path.loadings.shape
        spans += [(component, start, start + columns) for component in range(components)]
        start += columns
    _, loadings, centre, _ = parts[0].path
    if len(parts) > 1:
        centre = np.hstack([part.path.centre for part in parts])
        loadings = np.empty((len(centre), max(spans)[0] + 1, start))
        each = (one for part in parts for one in part.path.loadings.swapaxes(0, 1))
        for (component, start, stop), path in zip(spans, each, strict=True):
            loadings[:, component, start:stop] = path
    return Projection(table.moments, table.rows, np.array(spans), loadings, centre)
