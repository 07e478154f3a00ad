"""What all variants share: their first month, and the risk aversion that scores them."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

from backtest.data.panel import Panel
from backtest.engine.decisions import Engine
from backtest.engine.line_up import Backtest
from backtest.engine.settings import scoring_risk_aversion
from backtest.plugins.base import Strategy, require_plugin
from backtest.progress import track
from backtest.sweeps.grid import Level
from backtest.sweeps.variants import Variants

_FIRST_STRIDE = 16


@dataclass(frozen=True)
class Common:
    """``firsts`` holds the first row for each combination of start, end, benchmark and rival."""

    firsts: tuple[int, ...]
    risk_aversion: float

    @classmethod
    def of(cls, variants: Variants) -> Common:
        stated, stretch = variants.settings["risk_aversion"], variants.grid.stretch(Level.SPAN)
        firsts = []
        by_aversion: dict[Any, Strategy] = {}
        for variant in range(0, variants.grid.size, stretch):
            backtest = Backtest(variants.data, **variants.span_settings(variant))
            first = _FirstRow(backtest)
            if backtest.span.asked is None or stated is None:
                strategies = variants.representatives(range(variant, variant + stretch))
                for strategy in track(strategies, "Finding the common months"):
                    first.wait_for(partial(_first_weight, strategy))
                    if len(by_aversion) < 3:
                        by_aversion[getattr(strategy, "risk_aversion", None)] = strategy
            firsts.append(first.row)
        return cls(tuple(firsts), scoring_risk_aversion(by_aversion.values(), stated))


def _first_weight(strategy: Strategy, engine: Engine, row: int) -> int:
    return engine.decide(strategy, row).first


class _FirstRow:
    """The first row for which every plugin is ready, found without running any of them far."""

    def __init__(self, backtest: Backtest) -> None:
        self.row = backtest.span.first
        self._span = backtest.span
        self._panel: Panel = backtest.engine.panel
        if backtest.benchmark is not None:
            require_plugin(backtest.benchmark, Strategy)
            self.wait_for(partial(_first_weight, backtest.benchmark))
        if (rival := backtest.against) is not None:
            self.wait_for(lambda engine, row: engine.forecasts(rival, row).first)

    def wait_for(self, first_answer: Callable[[Engine, int], int]) -> None:
        """A plugin that fails or is never ready holds up no other."""
        if self._span.asked is not None:
            return
        rows, asked, stride = self.row, self.row, _FIRST_STRIDE
        while True:
            with suppress(Exception):
                ready = first_answer(Engine(self._panel.head(rows)), asked)
                if ready <= rows:
                    self.row = max(self.row, ready)
                    return
            if rows == self._span.stop - 1 and asked == self._span.first:
                return
            rows, asked, stride = (
                min(rows + stride, self._span.stop - 1),
                self._span.first,
                2 * stride,
            )
