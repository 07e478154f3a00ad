"""When plugins begin: asking one in time for a given month, and the first month common to many."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any, TypeVar

from backtest.data.panel import Panel
from backtest.engine.decisions import Decisions, Engine
from backtest.engine.loop import Answers
from backtest.plugins.base import Signal, Strategy

Asked = TypeVar("Asked", Decisions, Answers[Any])
_BEGINNING = 1
_FIRST_STRIDE = 16


def in_time(ask: Callable[[int], Asked], first: int) -> Asked:
    """The answers from row ``first`` on, or from the beginning if those come late.

    A plugin that gathers its own history before it answers is late whenever it is first asked.
    """
    answers = ask(first)
    return ask(_BEGINNING) if answers.first > first > _BEGINNING else answers


def first_common_row(panel: Panel, strategies: Iterable[Strategy], rival: Signal | None) -> int:
    """The first row for which all are ready, found without running any of them far.

    One that fails or is never ready holds up no other; its error comes when it is run.
    """
    row = _BEGINNING
    for strategy in strategies:
        row = _ready_by(panel, row, Engine.decide, strategy)
    return row if rival is None else _ready_by(panel, row, Engine.forecasts, rival)


def _ready_by(panel: Panel, row: int, ask: Callable[[Engine, Any, int], Any], plugin: Any) -> int:
    """``row``, or the plugin's first if that is later. Most are ready, so that is tried first."""
    last = len(panel) - 1
    rows, asked, stride = row, row, _FIRST_STRIDE
    while True:
        with suppress(Exception):
            ready: int = ask(Engine(panel.head(rows), cuts=0), plugin, asked).first
            if ready <= rows:
                return max(row, ready)
        if rows >= last and asked == _BEGINNING:
            return row
        rows, asked, stride = min(rows + stride, last), _BEGINNING, 2 * stride
