"""Series with all their vintages, as a reader hands them over."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from backtest.data.calendar import Calendar, Date, month_named
from backtest.data.column import Column
from backtest.data.marks import RULES, Marks, Rule
from backtest.data.revisions import Revisions
from backtest.data.vintage_column import VintageColumn
from backtest.errors import DataError, require, require_choice, unknown_name


@dataclass(frozen=True, eq=False, repr=False)
class Vintages:
    """Series as they stood on each date of release. ``Dataset.join`` takes it.

    ``datasets.vintages`` makes one. ``vintages[names]`` picks some of the ``series``. ``groups``,
    ``hindsight`` and ``rules`` are as in ``Predictors``.
    """

    series: Mapping[str, Revisions]
    source: str = ""
    groups: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    hindsight: Collection[str] = ()
    rules: Mapping[str, Rule] = field(default_factory=dict)

    @property
    def names(self) -> list[str]:
        return list(self.series)

    def __repr__(self) -> str:
        months = np.unique(np.concatenate([one.released for one in self.series.values()]))
        names = self.names[0] if len(self.series) == 1 else f"{len(self.series)} series"
        span = f"{month_named(months[0])} to {month_named(months[-1])}"
        return f"<Vintages: {names}, {len(months)} from {span}>"

    def __getitem__(self, names: str | Iterable[str]) -> Vintages:
        chosen = {name: self.series[name] for name in self._known(names)}
        require(chosen, "Name at least one series.")
        groups = {
            group: kept
            for group, members in self.groups.items()
            if (kept := tuple(name for name in members if name in chosen))
        }
        return replace(self, series=chosen, groups=groups)

    def as_of(self, date: Date) -> pd.DataFrame:
        """The series as they stood at the close of a month, by the period that they describe."""
        month = Calendar(0, 1, 0).last_row(date)
        stood = {
            name: pd.Series(one.values[count - 1].copy(), one.dated.index)
            for name, one in self.series.items()
            if (count := int((one.released <= month).sum()))
        }
        if not stood:
            raise DataError(f"There is no vintage as early as {date}: {self!r}.")
        return pd.DataFrame(stood).dropna(how="all")

    def stating(
        self,
        lags: int | Mapping[str, int] | None = None,
        hindsight: Collection[str] = (),
        rules: Mapping[str, Rule] | None = None,
    ) -> Vintages:
        """With a user's marks and rules."""
        require(
            not lags,
            "Vintages have their own dates of release, so they take no lags. To put those off, "
            "join them and call data.delay(name, months=1).",
        )
        for name in self._known(rules or {}):
            require_choice(f"The rule of {name!r}", (rules or {})[name], RULES)
        marked = (*self.hindsight, *self._known(hindsight))
        return replace(self, hindsight=marked, rules={**self.rules, **(rules or {})})

    def columns_on(self, calendar: Calendar) -> dict[str, Column]:
        """At least one series must have a vintage by the end of ``calendar``."""
        first = min(int(one.released[0]) for one in self.series.values())
        if first > calendar.ends[-1]:
            raise DataError(
                f"The first vintage of {self.source or 'these series'} is that of "
                f"{month_named(first)}, so nothing was known while there are returns ({calendar})."
            )
        return {
            name: VintageColumn.of(
                one, Marks(0, name in self.hindsight, self.rules.get(name, "last"))
            )
            for name, one in self.series.items()
        }

    def _known(self, names: str | Iterable[str]) -> list[str]:
        listed = [names] if isinstance(names, str) else list(names)
        for name in listed:
            if name not in self.series:
                raise DataError(unknown_name("series", name, self.series))
        return listed
