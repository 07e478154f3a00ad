"""Answers worked out in advance, for the built-ins that a user's plugin asks at every close.

A built-in takes little longer over a hundred rows than over one. So once it has been asked at
several closes running, it is asked about as many more at once, on a history of its own. Those
answers are kept here, where nothing that a plugin is given leads, and handed out a close at a time.
"""

from __future__ import annotations

from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

from backtest.data.panel import Panel
from backtest.errors import BacktestError
from backtest.plugins.authorship import plugins_in
from backtest.plugins.history import History

_STREAK = 8


@dataclass(slots=True)
class _Block:
    """One built-in's path for rows ``first`` up to ``stop``. It has been asked ``since`` a row."""

    since: int
    asked: int
    first: int = 0
    stop: int = 0
    path: Any = None
    history: History | None = None


class Prepared:
    """Serves the event loop's own ``history``, and the plugins that it ``trusts`` to be causal."""

    def __init__(self, panel: Panel, trusts: Callable[[object], bool], most_rows: int) -> None:
        self._panel, self._trusts, self._most_rows = panel, trusts, max(most_rows, 1)
        self.history: History | None = None
        self._blocks: dict[object, _Block | None] = {}

    def path(
        self, plugin: object, ask: Callable[[History, int], Any], history: History
    ) -> tuple[Any, int] | None:
        """A path that covers this close, with its first row. None if the plugin must be asked."""
        row = history._rows
        try:
            block = self._blocks[plugin]
        except KeyError:
            block = self._blocks[plugin] = _Block(row, row) if self._serves(plugin) else None
        except TypeError:
            return None
        if block is None:
            return None
        if row > block.asked + 1:
            block.since = row
        block.asked = row
        if row >= block.stop:
            if row - block.since < _STREAK:
                return None
            try:
                self._extend(block, ask, history)
            except BacktestError:
                # The fault may lie in a close that will never be asked about.
                self._blocks[plugin] = None
                return None
        assert block.history is not None
        if reason := block.history._fallbacks.get(row):
            history.report_fallback(reason)
        return block.path, block.first

    def _serves(self, plugin: object) -> bool:
        """One that ``keeps_record`` of its earlier answers has to give each in its turn."""
        parts = plugins_in(plugin)
        return self._trusts(plugin) and not any(hasattr(one, "keeps_record") for one in parts)

    def _extend(self, block: _Block, ask: Callable[[History, int], Any], asking: History) -> None:
        row, own = len(asking), block.history or History.of(self._panel)
        count = min(row - block.since, self._most_rows)
        own._rows, own._read = min(row + count - 1, len(self._panel)), asking._read
        block.path = ask(own, row)
        block.first, block.stop, block.history = row, len(own) + 1, own


PREPARED: ContextVar[Prepared | None] = ContextVar("prepared", default=None)


def path_now(
    plugin: object, ask: Callable[[History, int], Any], history: History
) -> tuple[Any, int]:
    """A plugin's path that covers the close of ``history``, and the row at which it begins."""
    prepared = PREPARED.get()
    if prepared and prepared.history is history and (found := prepared.path(plugin, ask, history)):
        return found
    return ask(history, len(history)), len(history)
