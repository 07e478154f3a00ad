"""What every index shares: its members, its sample, and its two ways into a regression."""

from __future__ import annotations

from abc import abstractmethod
from dataclasses import KW_ONLY
from typing import Any, ClassVar, NamedTuple

import numpy as np

from backtest import History
from backtest.extending import Flags, Floats, Ints, Pairs, frozen, require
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

WEIGHT = " weight: "


class Workings:
    """One index's table and running estimates, kept in ``history.state``."""

    def __init__(
        self, history: History, gappy: Flags, components: int, asset: int, *, regimes: bool
    ) -> None:
        self.gappy = gappy
        self.scaling = Scaling.empty(gappy, components)
        self.pairs = Pairs(history, len(self.scaling.centre), [asset], regimes=regimes)
        self.memory: Any = None


class Fitted(NamedTuple):
    """An index at each origin. ``weights`` has a path for each member of each component."""

    names: list[str]
    weights: dict[str, Floats]
    path: IndexPath
    sample: FitSample
    scaling: Scaling
    members: Regressors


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

    def __post_init__(self) -> None:
        vars(self)["features"] = as_features(self.features)
        require(isinstance(self.name, str | None), f"name must be text, not {self.name!r}.")

    @property
    def width(self) -> int:
        """The number of components."""
        return 1

    @abstractmethod
    def weigh(
        self, sample: FitSample, workings: Workings, path: IndexPath, names: list[str]
    ) -> None:
        """For each origin from ``sample.first``: standardise, choose the weights, and record."""

    def fit(
        self,
        history: History,
        first: int,
        aim: Aim,
        states: Ints | None = None,
        *,
        owner: object = None,
    ) -> Fitted:
        """The index at origins ``first`` on, or only today's if a member revises its past.

        ``states`` split the moments by regime, so each caller with states names an ``owner``.
        """
        features: Any = self.features
        members = columns_of(features, history, aim)
        columns, gappy = without_gaps(members.values)
        kept: list[Workings] = history.state((self, aim, owner), list)
        if not kept or kept[0].gappy.tobytes() != gappy.tobytes():
            kept[:] = [
                Workings(history, gappy, self.width, aim.asset or 0, regimes=states is not None)
            ]
        workings = kept[0]
        revised = not all_settled(features)
        workings.pairs.update(
            history, first, aim.target, aim.horizon, columns, states, revised=revised
        )
        sample = FitSample.of(workings.pairs, history, first, aim, switching=states is not None)
        path = IndexPath.empty(len(history) + 1 - first, self.width, len(gappy))
        self.weigh(sample, workings, path, members.names)
        names = column_names(self.name or type(self).__name__, self.width)
        labels = [name + WEIGHT + member for name in names for member in members.names]
        weights = dict(zip(labels, path.weights.reshape(-1, len(labels)).T, strict=True))
        return Fitted(names, weights, path, sample, workings.scaling, members)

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
        names, weights, path, sample, scaling, members = self.fit(history, len(history), aim)
        centred = sample.rows[1 : len(history) + 1, :-1] - scaling.centre
        details = {name: today.item() for name, today in weights.items()} | members.details
        return Regressors(
            [prefix + name for name in names],
            list(scaling.loadings @ centred.T),
            {prefix + name: value for name, value in details.items()},
            bool(path.incomplete[0]) or members.incomplete,
        )
