"""The past, as a plugin sees it."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Mapping
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from backtest.arrays import Floats
from backtest.data.days import Days, no_days_error
from backtest.data.derive import hindsight_error
from backtest.data.panel import Layout, Panel
from backtest.data.revisions import Pasts
from backtest.data.vintage_column import vintage_error
from backtest.errors import DataError, PluginError
from backtest.ledger import drift, no_return_error

State = TypeVar("State")


class History:
    """Everything published up to one close, as read-only arrays with the oldest value first.

    Returns are 1-D for one asset and 2-D for several. The arrays are prefixes of a buffer that
    the engine fills one row at a time, so later data are absent rather than hidden.

    ``revisions`` counts the closes at which a new vintage replaced a column that had been read.

    >>> from backtest import Strategy, datasets, run
    >>> class CalmCredit(Strategy):
    ...     def weights(self, history):
    ...         return 1.0 if history["dfy"][-1] < 0.015 else 0.5
    >>> print(run(CalmCredit(), datasets.sample()).weights["2009-01"])
    0.5
    """

    __slots__ = (
        "_chosen", "_closed", "_days", "_excess", "_fallbacks", "_late", "_log_excess",
        "_one_close", "_pasts", "_read", "_returns", "_rows", "_states", "_table", "layout",
        "revisions",
    )  # fmt: skip

    def __init__(self, layout: Layout, buffer: Floats, rows: int) -> None:
        self.layout = layout
        self._table = table = buffer.view()
        table.setflags(write=False)
        blocks = range(3) if len(layout.assets) == 1 else map(layout.block, range(3))
        self._returns, self._excess, self._log_excess = [table[:, block] for block in blocks]
        self._rows = rows
        # The weights held over the last period, before drift. None while a signal is asked.
        self._chosen: float | Floats | None = None
        self._states: dict[Hashable, Any] = {}
        self._fallbacks: dict[int, str] = {}
        self._read: set[str] = set()
        self.revisions = 0
        # Only the event loop keeps one close's vintages in the buffer. Nobody else may read them.
        self._one_close = False
        # Every vintage, for a built-in's whole path alone.
        self._pasts: Mapping[str, Pasts] | None = None
        # For the same: by how many days trades are late, and the row that has no wait.
        self._late = 0, 0
        self._days: Days | None = None
        self._closed: dict[int, int] = {}

    @classmethod
    def of(cls, panel: Panel) -> History:
        """The history of a whole path. It refuses columns whose past differs between closes."""
        history = cls(panel.layout, panel.table, len(panel.table))
        history._days, history._closed = panel.days, panel.closed
        return history

    def __len__(self) -> int:
        return self._rows

    def __contains__(self, name: object) -> bool:
        columns, ours = self.layout.columns, self.layout.other_names.ours
        return name in columns or (isinstance(name, str) and ours(name) in columns)

    def __getitem__(self, name: str) -> Floats:
        """A predictor as published: with a lag of 1, its last value describes last month."""
        try:
            column = self._table[: self._rows, self.layout.columns[name]]
        except (KeyError, TypeError):
            return self[self._meant_by(name)]
        self._read.add(name)
        if name in self.layout.revised:
            if not self._one_close:
                raise vintage_error(name)
            # The next vintage overwrites the buffer, and a plugin may have kept this one.
            column = column.copy()
            column.flags.writeable = False
        return column

    def _meant_by(self, name: object) -> str:
        """The column of which this is the publisher's own name."""
        if isinstance(name, int | slice):
            raise DataError("history takes a column's name first, as in history['excess'][-1].")
        layout = self.layout
        ours = layout.other_names.ours(name) if isinstance(name, str) else None
        for one in (name, ours):
            if isinstance(one, str) and one in layout.withheld:
                raise hindsight_error(one) from None
        if ours is None or ours not in layout.columns:
            raise DataError(layout.other_names.why_missing(name, list(layout.columns))) from None
        return ours

    def __repr__(self) -> str:
        return f"<History: {self._rows} periods to {self.date}>"

    @property
    def date(self) -> pd.Period:
        """The period that has just closed."""
        return self.layout.calendar.period(self._rows - 1)

    @property
    def assets(self) -> tuple[str, ...]:
        return self.layout.assets

    @property
    def periods_per_year(self) -> float:
        return self.layout.calendar.periods_per_year

    @property
    def returns(self) -> Floats:
        return self._returns[: self._rows]

    @property
    def excess(self) -> Floats:
        return self._excess[: self._rows]

    @property
    def log_excess(self) -> Floats:
        return self._log_excess[: self._rows]

    @property
    def risk_free(self) -> Floats:
        return self._table[: self._rows, self.layout.risk_free]

    @property
    def days(self) -> Days:
        """The trading days so far: their ``dates`` and ``returns``, and each period's ``stops``."""
        if self._days is None:
            raise no_days_error("history.daily")
        return self._days.rows(0, self._rows)

    @property
    def daily(self) -> Floats:
        """Each trading day's returns so far."""
        returns = self.days.returns
        return returns[:, 0] if len(self.layout.assets) == 1 else returns

    @property
    def closed(self) -> tuple[str, ...]:
        """The assets that will never trade again. Each is here from its last close on."""
        return tuple(self.layout.assets[asset] for asset in sorted(self._closed))

    @property
    def held(self) -> Any:
        """The weights now held, after drift: a float for one asset. Returning it stands still."""
        if self._chosen is None:
            raise PluginError("A forecast may not depend on holdings: only rules can read held.")
        count = len(self.layout.assets)
        drifted = np.zeros(count)
        if self._rows:
            row = self._rows - 1
            chosen = np.empty((1, count))
            chosen[:] = self._chosen
            latest = self._table[row : row + 1, : 3 * count + 1].copy()
            if np.isnan(drift(chosen, latest[:, :count], latest[0, -1:], 0, drifted)):
                raise no_return_error(
                    chosen[0], latest[0, :count], self.assets, self.layout.calendar, row
                )
        return float(drifted[0]) if count == 1 else drifted

    def frame(self) -> pd.DataFrame:
        """A copy of every column so far, returns included."""
        self._read.update(self.layout.columns)
        if self.layout.revised and not self._one_close:
            raise vintage_error(next(iter(self.layout.revised)))
        return self.layout.frame(self._table[: self._rows])

    def report_fallback(self, reason: str, row: int | None = None) -> None:
        """List the coming period, or that of ``row``, in ``Result.fallbacks``."""
        add_reason(self._fallbacks, self._rows if row is None else row, str(reason))

    def state(self, key: object, factory: Callable[[], State]) -> State:
        """What has been learned under ``key`` in this run; ``factory()`` makes it the first time.

        A plugin can be its own key, or part of a tuple. Equal built-ins share their state.
        """
        try:
            state: State = self._states[key]
        except KeyError:
            state = self._states[key] = factory()
        except TypeError:
            return self.state(_hashable(key), factory)
        return state

    def cache(self, key: object, factory: Callable[[], State]) -> State:
        """A ``state`` that rests on past values, and so is made anew when those are revised."""
        if not self.layout.revised:
            return self.state(key, factory)
        kept: dict[int, State] = self.state((History, key), dict)
        if self.revisions not in kept:
            kept.clear()
            kept[self.revisions] = factory()
        return kept[self.revisions]


def add_reason(reasons: dict[int, str], row: int, reason: str) -> None:
    """Record why ``row`` used a fallback, after any other reason that it has."""
    earlier = reasons.setdefault(row, reason)
    if reason not in earlier:
        reasons[row] = f"{earlier}. {reason}"


def _hashable(key: object) -> Hashable:
    if isinstance(key, tuple):
        return tuple(map(_hashable, key))
    try:
        hash(key)
    except TypeError:
        return Identity(key)
    return key


class Identity:
    """A dictionary key that equals only another key for the very same object."""

    def __init__(self, target: object) -> None:
        self.target = target

    def __hash__(self) -> int:
        return id(self.target)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Identity) and other.target is self.target
