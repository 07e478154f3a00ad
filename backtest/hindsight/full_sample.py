"""A strategy whose features and regimes are fitted once, on all the data."""

from __future__ import annotations

import copy
from typing import Any

from backtest.data.dataset import Dataset
from backtest.engine.histories import last_history
from backtest.plugins.base import Plugin, describe
from backtest.plugins.history import History
from backtest.plugins.one_asset import OneAsset


class Foresight:
    """Leads from the history at any close to the history at the last.

    A part that is refitted at every close has ``in_hindsight(foresight)``, which gives its twin.
    ``fitted`` describes the parts that were so replaced.
    """

    def __init__(self, data: Dataset) -> None:
        self._data = data
        self.fitted: list[str] = []

    def __call__(self, history: History) -> History:
        whole = last_history(self._data)
        whole._read = history._read
        if history.assets == whole.assets and history.layout.calendar == whole.layout.calendar:
            return whole
        start = len(whole) - history.layout.calendar.length
        return OneAsset(whole, history.assets[0], start).at(whole)

    def __deepcopy__(self, memo: object) -> Foresight:
        return self

    def given_to(self, strategy: Any) -> Any:
        """The strategy with those twins, or the very same one if it has no such part."""
        return self._inside(strategy, (id(strategy),))

    def _inside(self, owner: Any, within: tuple[int, ...]) -> Any:
        own = getattr(owner, "__dict__", {})
        if (changed := self._replaced(own, within)) is own:
            return owner
        other = copy.copy(owner)
        vars(other).update(changed)
        return other

    def _replaced(self, part: Any, within: tuple[int, ...]) -> Any:
        if id(part) in within:
            return part
        within = (*within, id(part))
        if type(part) in (tuple, list, dict):
            old = list(part.values() if isinstance(part, dict) else part)
            new = [self._replaced(one, within) for one in old]
            if all(one is other for one, other in zip(old, new, strict=True)):
                return part
            return dict(zip(part, new, strict=True)) if isinstance(part, dict) else type(part)(new)
        if not isinstance(part, Plugin):
            return part
        if not hasattr(part, "in_hindsight"):
            return self._inside(part, within)
        twin = part.in_hindsight(self)
        if twin is not part and describe(part) not in self.fitted:
            self.fitted.append(describe(part))
        return twin
