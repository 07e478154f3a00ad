"""What every index shares: its members, its sample, and its two ways into a regression."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import KW_ONLY
from typing import Any, ClassVar, NamedTuple

import numpy as np

from backtest import History
from backtest.extending import Ints, Moments, Pairs, frozen, require
from signals.features.base import (
    Aim,
    Features,
    LearnedFeature,
    Regressors,
    as_features,
    column_names,
    columns_of,
)
from signals.indices.members import IndexPath, Scaling, without_gaps
from signals.model import FitSample, all_settled
from signals.projection import Projection

WEIGHT = " weight: "


class KeptPairs:
    """Pairs for ``history.state`` that are made anew when a first gap changes their ``shape``.

    ``memory`` is for whatever else rests on them.
    """

    shape: object = None
    pairs: Pairs
    memory: Any = None

    def of(self, shape: object, make: Callable[[], Pairs]) -> Pairs:
        if shape != self.shape:
            pairs = make()
            if self.shape is not None:
                pairs.moments.progress[1] = self.pairs.moments.progress[1]
            self.shape, self.pairs, self.memory = shape, pairs, None
        return self.pairs


class Fitted(NamedTuple):
    """An index at each origin, and which of its ``members`` have gaps, as its ``shape``.

    ``table`` has the components' names, the columns they are made from, and each weight's path.
    ``pairs`` lines those columns up with the target.
    """

    table: Regressors
    path: IndexPath
    shape: bytes
    members: Regressors
    pairs: Pairs


@frozen
class Index(LearnedFeature):
    """A weighted sum of standardised ``features``, whose whole past is rebuilt at every close.

    It learns from the target, horizon and window of the model that it feeds. A member's missing
    values count as its mean, and one that starts late joins once it has half of ``min_periods``.
    ``name`` labels the index and its weights in ``Result.details``.
    """

    features: Features
    _: KW_ONLY
    name: str | None = None

    uses_target: ClassVar[bool] = True
    # If not, its moments leave out the products of one member with another.
    compares_members: ClassVar[bool] = True

    def __post_init__(self) -> None:
        vars(self)["features"] = as_features(self.features)
        require(isinstance(self.name, str | None), f"name must be text, not {self.name!r}.")

    @property
    def width(self) -> int:
        """The number of components."""
        return 1

    @property
    def spare_features(self) -> Features:
        """A run goes on for as long as any one of these does."""
        return self.features

    @abstractmethod
    def weigh(
        self,
        sample: FitSample,
        scaling: Scaling,
        path: IndexPath,
        names: list[str],
        kept: KeptPairs,
    ) -> None:
        """For each origin from ``sample.first``: standardise, choose the weights, and record."""

    def fit(
        self,
        history: History,
        first: int,
        aim: Aim,
        model: object = None,
        states: Ints | None = None,
    ) -> Fitted:
        """The index at origins ``first`` on, or only today's if a member revises its past.

        For a ``model`` that has no other feature, it is projected on the way, in these ``states``.
        """
        features: Any = self.features
        members = columns_of(features, history, aim)
        columns, shape = without_gaps(members.values)

        def new_pairs() -> Pairs:
            pairs = Pairs(history, len(columns), [aim.asset or 0], regimes=states is not None)
            if model is None and not self.compares_members:
                pairs.moments = Moments.empty(len(columns) + 1, band=max(shape))
            return pairs

        kept = history.state((self, aim, model), KeptPairs)
        pairs, revised = kept.of(shape, new_pairs), not all_settled(features)
        pairs.update(history, first, aim.target, aim.horizon, columns, states, revised=revised)
        sample = FitSample.of(pairs, history, first, aim, switching=False)
        origins, spans = len(history) + 1 - first, [(i, 0, len(columns)) for i in range(self.width)]
        projection = Projection.empty(first, 0 if model is None else origins, spans)
        path = IndexPath.empty(origins, len(shape), projection)
        self.weigh(sample, Scaling.empty(shape), path, members.names, kept)
        names = column_names(self.name or type(self).__name__, self.width)
        labels = [name + WEIGHT + member for name in names for member in members.names]
        weights: Any = dict(zip(labels, path.weights.reshape(-1, len(labels)).T, strict=True))
        return Fitted(Regressors(names, columns, weights), path, shape, members, pairs)

    def learn(self, history: History, aim: Aim) -> Regressors:
        if aim.asset is not None or len(history.assets) == 1:
            return self._rebuilt(history, aim, "")
        if not self.uses_target:
            longest = int(np.isnan(history.returns[:1]).sum(axis=0).argmin())
            return self._rebuilt(history, aim._replace(asset=longest), "")
        each = [
            self._rebuilt(history, aim._replace(asset=i), f"{asset}: ")
            for i, asset in enumerate(history.assets)
        ]
        return Regressors.joined(each)

    def _rebuilt(self, history: History, aim: Aim, prefix: str) -> Regressors:
        (names, columns, weights, _), path, _, members, _ = self.fit(history, len(history), aim)
        centred = np.array(columns) - path.centre.T
        details = {name: np.asarray(one).item() for name, one in weights.items()} | members.details
        return Regressors(
            [prefix + name for name in names],
            list(path.loadings[0] @ centred),
            {prefix + name: value for name, value in details.items()},
            bool(path.incomplete[0]) or members.incomplete,
        )
