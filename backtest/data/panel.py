"""A dataset as the engine sees it: one array, in which row t holds what is known at its close."""

from __future__ import annotations

import hashlib
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import compress

import numpy as np
import pandas as pd

from backtest.arrays import Floats, Ints
from backtest.data.calendar import Calendar
from backtest.data.closures import last_closes
from backtest.data.days import Days
from backtest.data.provenance import OtherNames
from backtest.data.revisions import Pasts

_NO_NAMES = OtherNames()


@dataclass(frozen=True, eq=False)
class Layout:
    """Where each series sits in a panel. It holds no values, so plugins may reach it.

    ``unlisted`` names the assets that have not begun to trade when the first period opens.
    ``revised`` places the columns that have vintages.
    """

    calendar: Calendar
    assets: tuple[str, ...]
    columns: Mapping[str, int]
    withheld: frozenset[str]
    unlisted: frozenset[str] = frozenset()
    revised: Mapping[str, int] = field(default_factory=dict)
    other_names: OtherNames = _NO_NAMES

    def block(self, position: int) -> slice:
        """The columns of returns (0), excess returns (1) or log excess returns (2)."""
        return slice(position * len(self.assets), (position + 1) * len(self.assets))

    @property
    def risk_free(self) -> int:
        return 3 * len(self.assets)

    def frame(self, table: Floats) -> pd.DataFrame:
        """A copy of the named columns of a table's rows."""
        places, names, dates = self._axes
        return pd.DataFrame(table.T[places].T, dates[: len(table)], names.view(), copy=False)

    @cached_property
    def _axes(self) -> tuple[Ints, pd.Index[str], pd.PeriodIndex]:
        return np.array([*self.columns.values()]), pd.Index([*self.columns]), self.calendar.index


@dataclass(frozen=True, eq=False)
class Panel:
    """Of a column with ``vintages``, the table has only each close's newest value.

    ``closing_now`` places assets that close at the last close, which the table cannot show.
    """

    layout: Layout
    table: Floats
    vintages: Mapping[str, Pasts] = field(default_factory=dict)
    days: Days | None = None
    closing_now: Collection[int] = ()

    @classmethod
    def build(
        cls,
        calendar: Calendar,
        assets: Sequence[str],
        returns: Floats,
        risk_free: Floats,
        published: Mapping[str, Floats],
        withheld: frozenset[str] = frozenset(),
        vintages: Mapping[str, Pasts] | None = None,
        days: Days | None = None,
        closed: Collection[str] = (),
        other_names: OtherNames = _NO_NAMES,
    ) -> Panel:
        bill = risk_free[:, None]
        with np.errstate(divide="ignore"):
            log_excess = np.log1p(returns) - np.log1p(bill)
        parts = [returns, returns - bill, log_excess, bill, *published.values()]
        table = np.asfortranarray(np.column_stack(parts))
        table.flags.writeable = False
        columns = {asset: position for position, asset in enumerate(assets)}
        if len(assets) == 1:
            columns |= {"returns": 0, "excess": 1, "log_excess": 2}
        columns["risk_free"] = 3 * len(assets)
        columns |= {name: 3 * len(assets) + 1 + i for i, name in enumerate(published)}
        columns = {name: position for name, position in columns.items() if name not in withheld}
        unlisted = frozenset(compress(assets, np.isnan(returns[0])))
        revised = {name: columns[name] for name in vintages or ()}
        layout = Layout(calendar, tuple(assets), columns, withheld, unlisted, revised, other_names)
        return cls(layout, table, vintages or {}, days, [assets.index(one) for one in closed])

    def __len__(self) -> int:
        return len(self.table)

    @property
    def returns(self) -> Floats:
        return self.table[:, self.layout.block(0)]

    @property
    def risk_free(self) -> Floats:
        return self.table[:, self.layout.risk_free]

    @cached_property
    def closed(self) -> dict[int, int]:
        """For the position of each asset that has closed, the row after its last return."""
        return last_closes(self.returns, self.closing_now) if len(self.layout.assets) > 1 else {}

    def frame(self) -> pd.DataFrame:
        return self.layout.frame(self.table)

    def fingerprint(self) -> str:
        digest = hashlib.sha256(repr((self.layout.calendar, list(self.layout.columns))).encode())
        # Log returns are left out: their last bit depends on the processor.
        parts = [self.returns, self.table[:, self.layout.risk_free :]]
        for pasts in self.vintages.values():
            dates = np.column_stack([pasts.vintage, pasts.rows]).astype(float)
            parts += [pasts.values[: pasts.vintage[-1] + 1], dates]
        if self.days is not None:
            parts += [self.days.dates.astype(float), self.days.returns]
        for values in parts:
            digest.update(np.where(np.isnan(values), np.inf, values).astype("<f8").tobytes())
        return digest.hexdigest()[:16]

    def head(self, rows: int) -> Panel:
        if rows >= len(self):
            return self
        days = self.days and self.days.rows(0, rows)
        closing = [asset for asset, stop in self.closed.items() if stop == rows]
        return replace(self, table=self.table[:rows], days=days, closing_now=closing)
