"""What a dataset holds, and the ways to look at it."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import pandas as pd

from backtest.arrays import Floats
from backtest.data.calendar import Calendar
from backtest.data.closing import Closing, as_known
from backtest.data.column import Column
from backtest.data.copies import lending
from backtest.data.days import Days
from backtest.data.earned import Earned
from backtest.data.inflation import Inflation, inflation_among
from backtest.data.panel import Panel
from backtest.data.provenance import Provenance
from backtest.data.views import labels_among, observed_table, published_table
from backtest.data.vintage_column import has_vintages


class Contents:
    """The base of ``Dataset``, which adds the ways to make one."""

    source: str
    _earned: Earned
    _columns: dict[str, Column]
    released: tuple[str, ...] = ()
    watched: tuple[str, ...] = ()
    provenance = Provenance()
    _closing: Closing | None = None

    def __len__(self) -> int:
        return self.calendar.length

    def __repr__(self) -> str:
        assets = self.assets[0] if len(self.assets) == 1 else f"{len(self.assets)} assets"
        return f"<Dataset: {assets}, {self.calendar}, {len(self._columns)} predictors>"

    @property
    def calendar(self) -> Calendar:
        return self._earned.calendar

    @property
    def assets(self) -> tuple[str, ...]:
        return self._earned.assets

    @property
    def days(self) -> Days | None:
        """The trading days, if the returns were read from daily rows."""
        return self._earned.days

    @property
    def remarks(self) -> tuple[str, ...]:
        """What every report says about these data."""
        early = [self._closing.remark] if self._closing else []
        return (*self.provenance.remarks_on(self.calendar), *self._earned.remarks, *early)

    @property
    def returns(self) -> Any:
        """A Series for one asset, a DataFrame for several."""
        frame = pd.DataFrame(self._earned.returns.copy(), self.calendar.index, list(self.assets))
        lending(frame, self._leaving)
        return frame.iloc[:, 0] if len(self.assets) == 1 else frame

    @property
    def risk_free(self) -> pd.Series[float]:
        bill = pd.Series(self._earned.risk_free.copy(), self.calendar.index, name="risk_free")
        return lending(bill, self._leaving)

    @property
    def predictors(self) -> pd.DataFrame:
        """Every predictor with no lag applied, hindsight included. The table carries the marks."""
        return observed_table(self._leaving, self.calendar)

    @property
    def lags(self) -> dict[str, int]:
        return {name: column.marks.lag for name, column in self._columns.items()}

    @property
    def hindsight(self) -> tuple[str, ...]:
        return tuple(name for name, column in self._columns.items() if column.marks.hindsight)

    @property
    def vintages(self) -> tuple[str, ...]:
        """The columns that each close sees as they stood then."""
        return tuple(name for name, column in self._columns.items() if has_vintages(column))

    @property
    def notes(self) -> dict[str, str]:
        """What reports say about the timing of a column, when a run has read it."""
        return {name: one.marks.note for name, one in self._columns.items() if one.marks.note}

    def published(self) -> pd.DataFrame:
        """What a plugin may know at each close: returns, and predictors with their lags applied."""
        return published_table(self._columns, self.panel)

    @cached_property
    def panel(self) -> Panel:
        withheld = frozenset(self.hindsight) - frozenset(self.released)
        shown = {name: one for name, one in self._columns.items() if name not in withheld}
        (published, pasts), own = as_known(shown, self.calendar, self._closing), self._earned
        return Panel.build(
            own.calendar, own.assets, own.returns, own.risk_free, published, withheld, pasts,
            own.days, own.closed, self.provenance.names,
        )  # fmt: skip

    @cached_property
    def labels(self) -> dict[str, Floats]:
        """Columns with few distinct values, such as recession flags, which can split a result."""
        return labels_among(self._columns, self.calendar)

    def inflation_in(self, periods: Calendar) -> Inflation | None:
        """For real returns, if a column such as ``infl`` gives it."""
        found = inflation_among(self._columns, self.calendar, self._earned.risk_free)
        return found and found.during(periods, self.calendar)

    @cached_property
    def fingerprint(self) -> str:
        """A hash of the dates and of every name and value that a plugin can see."""
        return self.panel.fingerprint()

    @property
    def _leaving(self) -> Mapping[str, Column]:
        return self._closing.waiting(self._columns) if self._closing else self._columns
