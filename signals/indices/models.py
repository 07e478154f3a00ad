"""Models that need only the moments of their predictors, and so take indices in one pass."""

from __future__ import annotations

from typing import Any

import numpy as np

from backtest import History
from backtest.extending import Flags, Floats, Ints, Pairs, frozen, is_plain, lean_kernel, slide
from signals.features.base import Aim, Regressors, columns_of
from signals.indices.base import KeptPairs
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
from signals.projection import Projection, project


@frozen
class MomentModel(PredictiveModel):
    """Its ``fit`` calls ``catch_up`` at each origin, and reads only the moments and today's row."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.looks_back() and self.projects():
            # What it sees of earlier origins depends on the close at which it is first asked.
            self.store(keeps_record=True)

    def is_causal(self) -> bool:
        return self.projects() or super().is_causal()

    def projects(self) -> bool:
        """Whether it has indices, and nothing else in it ever revises its past."""
        features: Any = self.features
        if not any(map(_is_index, features)) or not is_plain(self, MomentModel):
            return False
        parts = [part for one in features for part in (one.features if _is_index(one) else [one])]
        return all_settled((*parts, self.regime))

    def looks_back(self) -> bool:
        """Whether it also visits the earlier origins at which it was not asked."""
        return False

    def estimate_asset(
        self, history: History, first: int, asset: int, states: Ints | None
    ) -> Estimate:
        # A new vintage restarts the moments, and those of an index cost less than its members'.
        if (history.layout.revised and first == len(history)) or not self.projects():
            return super().estimate_asset(history, first, asset, states)
        features: Any = self.features
        aim, switching = self.aim(asset), states is not None
        if len(features) == 1 and not self.looks_back():
            table, path, _, _, pairs = features[0].fit(history, first, aim, self, states)
            source, incomplete = path.projection, path.incomplete
        else:
            table, pairs, source, incomplete = self._side_by_side(history, first, aim, states)
        names = table.names
        own = history.state(
            (Projection, self, asset),
            lambda: Pairs(history, len(names), [asset], regimes=switching),
        )
        own.rows[:, -1], own.states = pairs.rows[:, -1], pairs.states
        sample = FitSample.of(own, history, first, aim, switching=switching)._replace(source=source)
        fits = Fits.empty(len(history) + 1 - first, len(names))
        details: Any = table.details | dict(self.fit(sample, fits, names, history) or {})
        if incomplete.any():
            fits.flags[incomplete & (fits.flags != WAITING)] |= INCOMPLETE_INDEX
        return Estimate(names, fits, details)

    def _side_by_side(
        self, history: History, first: int, aim: Aim, states: Ints | None
    ) -> tuple[Regressors, Pairs, Projection, Flags]:
        """The projection of one table that has every feature's columns, and when one lacks some."""
        features: Any = self.features
        origins, switching = len(history) + 1 - first, states is not None
        tables, shapes, blocks, incomplete = [], [], [], np.zeros(origins, bool)
        for feature in features:
            if _is_index(feature):
                table, path, shape, _, _ = feature.fit(history, first, aim)
                blocks.append((path.loadings, path.centre))
                shapes.append(shape)
                incomplete |= path.incomplete
            else:
                table = columns_of([feature], history, aim)
                blocks += [(np.ones((1, 1, 1)), np.zeros((1, 1)))] * len(table.names)
            tables.append(table)
        table, kept = Regressors.joined(tables), history.state((KeptPairs, self, aim), KeptPairs)
        visited = history.state((MomentModel, self, aim), lambda: [0])
        since, visited[0] = min(visited[0], first) if self.looks_back() else first, first + origins
        pairs = kept.of(
            shapes, lambda: Pairs(history, len(table.values), [aim.asset or 0], regimes=switching)
        )
        pairs.update(history, since, self.target, self.horizon, table.values, states)
        spans, loadings, centre = _joined(blocks, origins)
        source = Projection.empty(since, len(history) + 1 - since, spans)
        _project_each(
            FitSample.of(pairs, history, first, aim, switching=switching), loadings, centre, source
        )
        return table, pairs, source, incomplete


def _is_index(feature: object) -> bool:
    return is_plain(feature, PLS) or is_plain(feature, PCA)


def _joined(
    blocks: list[tuple[Floats, Floats]], origins: int
) -> tuple[list[tuple[int, int, int]], Floats, Floats]:
    """The spans, loadings and centres of blocks of columns, each with its loadings and centre."""
    components, columns = np.array([loadings.shape[1:] for loadings, _ in blocks]).T
    loadings = np.empty((origins, components.max(), columns.sum()))
    spans, centre, start = [], np.empty((origins, columns.sum())), 0
    for own, own_centre in blocks:
        count, stop = own.shape[1], start + own.shape[2]
        spans += [(component, start, stop) for component in range(count)]
        loadings[:, :count, start:stop], centre[:, start:stop], start = own, own_centre, stop
    return spans, loadings, centre


@lean_kernel
def _project_each(table: FitSample, loadings: Floats, centre: Floats, out: Projection) -> None:
    moments, rows, states = table.moments, table.rows, table.states
    for step in range(len(out.today)):
        origin = out.first + step
        slide(moments, rows, states, origin - table.horizon + 1, table.window)
        # At an earlier origin, an index is taken as it stands at the first.
        at = max(origin - table.first, 0)
        project(moments, rows[origin], states[origin], loadings[at], centre[at], out, step)
