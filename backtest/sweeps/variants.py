"""From a variant's number to its strategy and the settings of its run."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from backtest.data.dataset import Dataset
from backtest.engine.endings import Ending, first_ending
from backtest.engine.line_up import LineUp
from backtest.engine.settings import Settings
from backtest.errors import BacktestError
from backtest.plugins.authorship import is_plain
from backtest.plugins.base import Strategy, require_plugin
from backtest.plugins.timing import Timing
from backtest.progress import track
from backtest.sweeps.fills import rule_batch
from backtest.sweeps.grid import RUN_SETTINGS, Grid, Level
from backtest.sweeps.settings import Factory, changed


class Variants:
    """``settings`` are those of ``run``, for whatever the grid leaves alone."""

    def __init__(
        self,
        strategy: Any,
        data: Dataset,
        grid: Mapping[str, Iterable[Any]],
        settings: Settings,
    ) -> None:
        if isinstance(strategy, type) or (callable(strategy) and not hasattr(strategy, "weights")):
            strategy = Factory(strategy, _own_keys(grid))
        else:
            require_plugin(strategy, Strategy)
        self.base = strategy
        self.data = data
        self.grid = Grid(grid, strategy)
        self.settings = settings
        self._latest: tuple[int, Any] = (-1, None)
        self._batched: tuple[int, Any] = (-1, None)

    def strategy(self, variant: int, *, with_rule: bool = True) -> Strategy:
        """Without the keys at the rule's level, it is the strategy that a batch starts from."""
        levels = (Level.STRATEGY, Level.RULE) if with_rule else (Level.STRATEGY,)
        changes = self.grid.values(variant, Level.SIGNAL, *levels)
        base = changes.get((), self.base)
        if is_plain(base, Timing) and self.grid.at(Level.SIGNAL):
            # The engine knows a user's signal by identity, so its variants share one object.
            group = variant // self.grid.stretch(Level.SIGNAL)
            if self._latest[0] != group:
                self._latest = group, changed(base, self.grid.values(variant, Level.SIGNAL))
            base, changes = self._latest[1], self.grid.values(variant, *levels)
        strategy: Strategy = changed(base, changes)
        require_plugin(strategy, Strategy)
        return strategy

    def run_settings(self, variant: int) -> Settings:
        swept = self.grid.values(variant, Level.SPAN, Level.LEDGER)
        return replace(self.settings, **{name: value for (name,), value in swept.items()})

    def batch_base(self, variant: int) -> Timing | None:
        """The strategy shared by the variants around this one, if its rule can vary in a batch."""
        group = variant // self.grid.stretch(Level.STRATEGY)
        if self._batched[0] != group:
            self._batched = group, None
            with suppress(Exception):
                base = self._waiting_alike(self.strategy(variant, with_rule=False))
                # The first and the last, since a setting of None may rule a batch out.
                ends = np.array([0, self.grid.stretch(Level.STRATEGY) - 1])
                if len(self.data.assets) == 1 and rule_batch(base, self.grid, ends) is not None:
                    self._batched = group, base
        found: Timing | None = self._batched[1]
        return found

    def _waiting_alike(self, base: Any) -> Any:
        """A base that waits for a variance just if its variants do; None if only some of them do.

        That may turn on whether a setting is None, as the width of a band does.
        """
        for axis in self.grid.at(Level.RULE):
            unset = np.isnan(np.asarray(axis.numbers)).reshape(len(axis), -1).any(axis=1)
            kinds = {}
            for position in {int(unset.argmin()), int(unset.argmax())}:
                with suppress(BacktestError):
                    one = changed(base, {axis.path: axis[position]})
                    kinds[one.needs_variance] = one
            if len(kinds) > 1:
                return None
            if kinds and base.needs_variance not in kinds:
                (base,) = kinds.values()
        return base

    def first_rows(self) -> list[int]:
        """The first row common to all, for each combination of the keys that set the span."""
        stretch, firsts = self.grid.stretch(Level.SPAN), []
        for variant in range(0, self.grid.size, stretch):
            line_up = LineUp(self.data, self.run_settings(variant))
            if line_up.span.asked is None:
                strategies = self._representatives(range(variant, variant + stretch))
                firsts.append(line_up.first_common_row(track(strategies, "Finding common months")))
            else:
                firsts.append(line_up.span.first)
        return firsts

    def ending(self) -> Ending | None:
        """The end of the first predictor to end, among those that any variant reads."""
        strategies = self._representatives(range(self.grid.stretch(Level.SPAN)))
        return first_ending(self.data.panel, strategies) if self.settings.end is None else None

    def _representatives(self, variants: range) -> Iterator[Strategy]:
        """Enough of the strategies to show when each is ready.

        One that cannot be built is passed over here, and reported when it is scored.
        """
        size, step = self.grid.stretch(Level.STRATEGY), self.grid.stretch(Level.RULE)
        for block in variants[::size]:
            base = self.batch_base(block) if size > step else None
            if base is not None:
                yield base
                continue
            for variant in range(block, block + size, step):
                with suppress(Exception):
                    yield self.strategy(variant)


def _own_keys(grid: Any) -> tuple[str, ...]:
    """The keys that a function with ``**settings`` is given: all but the run's."""
    keys = map(str, grid) if isinstance(grid, Mapping) else ()
    return tuple(key.removeprefix("strategy.") for key in keys if key not in RUN_SETTINGS)
