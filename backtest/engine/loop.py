"""The event loop: publish a row, ask a plugin, repeat."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np

from backtest.arrays import Floats
from backtest.data.days import Days
from backtest.data.panel import Panel
from backtest.data.revisions import vintages_named
from backtest.errors import BacktestError, DataError, PluginError
from backtest.plugins.answers import blame, checked_weights
from backtest.plugins.closed import without_closed
from backtest.plugins.history import History, add_reason
from backtest.plugins.prepared import PREPARED

Content = TypeVar("Content")
_NONE_IN_MID_RUN = (
    "it gave None after it had begun to answer. A strategy can return history.held to stand "
    "still; a plugin that cannot estimate should give a simpler estimate."
)


class Trace(NamedTuple):
    """What plugins did besides answering.

    ``fallbacks`` are those reported to the history, by row. ``read`` names the columns that were
    read, and ``checked`` the users' plugins whose whole path was checked and then used.
    """

    fallbacks: Mapping[int, str] = {}
    read: frozenset[str] = frozenset()
    checked: frozenset[str] = frozenset()

    @classmethod
    def of(cls, history: History) -> Trace:
        return cls(history._fallbacks, frozenset(history._read))

    def __or__(self, other: Trace) -> Trace:
        if not any(other):
            return self
        reasons = dict(self.fallbacks)
        for row, reason in other.fallbacks.items():
            add_reason(reasons, row, reason)
        return Trace(reasons, self.read | other.read, self.checked | other.checked)


NO_TRACE = Trace()


@dataclass(frozen=True, eq=False)
class Answers(Generic[Content]):
    """A plugin's answers for row ``first`` on, up to the row after the data.

    That last answer earns nothing, so a failure to give it is kept for whoever asks for it.
    """

    first: int
    values: Content
    last_error: BacktestError | None = None
    trace: Trace = NO_TRACE


def closes(panel: Panel, first: int) -> Iterator[History]:
    """The history at each close, from the one before row ``first`` to the last."""
    table, vintages = panel.table, panel.vintages
    buffer = np.full(table.shape, np.nan, order="F")
    buffer[:first] = table[:first]
    history = History(panel.layout, buffer, first)
    history._one_close = bool(vintages)
    for name, pasts in vintages.items():
        buffer[:first, panel.layout.revised[name]] = pasts.at(min(first, len(table)))
    reveal = _revealing(panel, history) if panel.days or panel.closed else None
    yield history
    for row in range(first, len(table)):
        buffer[row] = table[row]
        history._rows = row + 1
        if vintages:
            _revise(panel, history, buffer)
        if reveal:
            reveal(row, row + 1)
        yield history


def _revealing(panel: Panel, history: History) -> Callable[[int, int], None]:
    """Publish the days and closures so far. The function does so for further rows."""
    if (days := panel.days) is not None:
        dates, returns = np.zeros_like(days.dates), np.zeros_like(days.returns)
        stops = np.zeros_like(days.stops)
        history._days = Days(dates.view(), returns.view(), stops.view())

    def reveal(first: int, stop: int) -> None:
        history._closed |= {asset: row for asset, row in panel.closed.items() if row <= stop}
        if days is not None:
            new = slice(days.before(first), days.before(stop))
            dates[new], returns[new] = days.dates[new], days.returns[new]
            stops[first:stop] = days.stops[first:stop]

    reveal(0, min(len(history), len(panel)))
    return reveal


def _revise(panel: Panel, history: History, buffer: Floats) -> None:
    """Replace the past of each column that has a new vintage at this close."""
    rows, read = len(history), False
    for name, pasts in panel.vintages.items():
        if rows > 1 and pasts.vintage[rows - 1] != pasts.vintage[rows - 2]:
            buffer[:rows, panel.layout.revised[name]] = pasts.at(rows)
            read = read or name in history._read
    history.revisions += read


def _no_answer(panel: Panel, history: History) -> BacktestError:
    read = {name: pasts for name, pasts in panel.vintages.items() if name in history._read}
    if not read:
        return PluginError(_NONE_IN_MID_RUN)
    current = vintages_named(read, len(history) - 1)
    return DataError(
        f"it had begun to answer, but has no answer on {current}. If that lacks values that it "
        "needs, end the run before it."
    )


def walk(
    panel: Panel, first: int, ask: Callable[[History], Any], plugin: object, *, trades: bool
) -> Answers[list[Any]]:
    """Ask at every close, passing over None at the start. If it ``trades``, it answers weights."""
    prepared = PREPARED.get()
    assets = panel.layout.assets
    plain_weight = float if len(assets) == 1 else None
    answers: list[Any] = []
    for history in closes(panel, first):
        if not answers:
            history._chosen = 0.0 if trades else None
            if prepared:
                prepared.history = history
        try:
            answer = ask(history)
            if answer is None:
                if answers:
                    raise _no_answer(panel, history)
                first += 1
                continue
            if trades:
                if type(answer) is not plain_weight or answer - answer != 0.0:
                    answer = checked_weights(answer, assets)
                    if history._closed:
                        answer = without_closed(np.atleast_2d(answer), history, len(history))[0]
                history._chosen = answer
        except Exception as error:
            blamed = blame(error, plugin, panel.layout.calendar, len(history))
            if len(history) < len(panel):
                raise blamed  # noqa: B904
            return Answers(first, answers, blamed, Trace.of(history))
        answers.append(answer)
    return Answers(first, answers, None, Trace.of(history))
