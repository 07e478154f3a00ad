"""A dataset as the engine sees it: one array, in which row t holds what is known at its close."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np
import pandas as pd

from backtest.arrays import Floats
from backtest.data.calendar import Calendar


@dataclass(frozen=True, eq=False)
class Layout:
    """Where each series sits in a panel. It holds no values, so plugins may reach it.

    ``unlisted`` names the assets that have not begun to trade when the first period opens.
    """

    calendar: Calendar
    assets: tuple[str, ...]
    columns: Mapping[str, int]
    withheld: frozenset[str]
    unlisted: frozenset[str] = frozenset()

    def block(self, position: int) -> slice:
        """The columns of returns (0), excess returns (1) or log excess returns (2)."""
        return slice(position * len(self.assets), (position + 1) * len(self.assets))

    @property
    def risk_free(self) -> int:
        return 3 * len(self.assets)


@dataclass(frozen=True, eq=False)
class Panel:
    layout: Layout
    table: Floats

    @classmethod
    def build(
        cls,
        calendar: Calendar,
        assets: Sequence[str],
        returns: Floats,
        risk_free: Floats,
        published: Mapping[str, Floats],
        withheld: frozenset[str] = frozenset(),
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
        return cls(Layout(calendar, tuple(assets), columns, withheld, unlisted), table)

    def __len__(self) -> int:
        return len(self.table)

    @property
    def returns(self) -> Floats:
        return self.table[:, self.layout.block(0)]

    @property
    def risk_free(self) -> Floats:
        return self.table[:, self.layout.risk_free]

    def frame(self) -> pd.DataFrame:
        columns = self.layout.columns
        table = self.table[:, list(columns.values())]
        return pd.DataFrame(table, self.layout.calendar.index[: len(self)], list(columns))

    def head(self, rows: int) -> Panel:
        return self if rows == len(self) else replace(self, table=self.table[:rows])
