"""Predictors as a reader or a user hands them over: a table, and what is known of its timing."""

from __future__ import annotations

from collections.abc import Collection, Hashable, Iterable, Mapping
from dataclasses import dataclass, field
from itertools import count

import numpy as np
import pandas as pd

from backtest.arrays import Floats
from backtest.data.calendar import Calendar
from backtest.data.carried import Carried, cargo_of
from backtest.data.column import Column
from backtest.data.copies import recognised
from backtest.data.daily_column import DailyColumn
from backtest.data.dating import months_early
from backtest.data.marked import marked
from backtest.data.marks import RULES, Marks
from backtest.data.marks import Rule as Rule
from backtest.data.values import on_calendar
from backtest.data.vintages import Vintages
from backtest.errors import DataError, require, require_choice, require_count, unknown_name

Lags = int | Mapping[str, int]


@dataclass(frozen=True, eq=False)
class Predictors:
    """Predictor values dated by the period they describe, with what is known about their timing.

    ``lags`` are months until publication: one per column, or one number as the least for all.
    ``hindsight`` names columns made with later information. ``rules`` says how a column
    aggregates to coarser periods (default "last"). ``groups`` names sets of related columns.
    ``notes`` holds a sentence on a column's timing, for the reports of runs that read it.
    ``by_day`` has the daily rows from which a reader made the months of ``frame``.
    All this is laid over the marks that ``frame`` came with, and ``.frame`` carries the result.

    >>> import pandas as pd
    >>> from backtest import Predictors, datasets
    >>> months = pd.period_range("2010-01", periods=2, freq="M")
    >>> output = Predictors(pd.DataFrame({"output": [1.0, 2.0]}, months), lags=2)
    >>> datasets.sample().join(output).lags["output"]
    2
    """

    frame: pd.DataFrame
    lags: Lags = 0
    hindsight: Collection[str] = ()
    rules: Mapping[str, Rule] = field(default_factory=dict)
    groups: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    source: str = ""
    notes: Mapping[str, str] = field(default_factory=dict)
    by_day: pd.DataFrame | None = field(default=None, repr=False, kw_only=True)

    def __post_init__(self) -> None:
        frame = _as_frame(self.frame)
        require(
            not isinstance(self.lags, list | tuple | str),
            "lags takes months, as in lags=1 or lags={'cpi': 1}.",
        )
        vars(self)["hindsight"] = _names(self.hindsight)
        vars(self)["frame"] = marked(frame, self._carried(frame))

    def _carried(self, frame: pd.DataFrame) -> dict[Hashable, Carried]:
        came_with = cargo_of(frame).by_label
        return {label: self._laid_over(one, frame, label) for label, one in came_with.items()}

    def _laid_over(self, carried: Carried, frame: pd.DataFrame, label: Hashable) -> Carried:
        name, known = str(label), carried.marks
        named = isinstance(self.lags, Mapping) and name in self.lags
        lag = self.lags.get(name, 0) if isinstance(self.lags, Mapping) else self.lags
        require_count(f"The publication lag of {name!r}", lag, least=0)
        marks = Marks(
            int(lag) if named else max(int(lag), known.lag),
            known.hindsight or name in self.hindsight,
            self.rules.get(name, known.rule),
            self.notes.get(name, known.note),
        )
        require_choice(f"The rule of {name!r}", marks.rule, RULES)
        values = np.array(frame[label]) if name in self.rules else carried.values
        return Carried(marks, values, carried.dated, carried.lost and not named)

    def stating(
        self,
        lags: Lags | None = None,
        hindsight: Collection[str] = (),
        rules: Mapping[str, Rule] | None = None,
    ) -> Predictors:
        """With a user's word laid over the reader's. Only naming a column shortens its lag."""
        if lags is None and not hindsight and not rules:
            return self
        self._check_names()
        frame, lags = marked(self.frame, self._carried(self.frame)), 0 if lags is None else lags
        stated = lags, hindsight, rules or {}
        return Predictors(frame, *stated, self.groups, self.source, by_day=self.by_day)

    def _check_names(self) -> None:
        names = dict.fromkeys(map(str, self.frame))
        named = self.lags if isinstance(self.lags, Mapping) else ()
        for name in (*named, *self.hindsight, *self.rules):
            if name not in names:
                raise DataError(unknown_name("predictor", name, names))

    def columns_on(self, calendar: Calendar) -> dict[str, Column]:
        """Each column on its own dates. At least one must be published during ``calendar``."""
        dated, names, values = on_calendar(self.frame, "predictors")
        self._check_names()
        carried = self._carried(self.frame).values()
        columns = {
            name: _column(name, np.ascontiguousarray(series), dated, one)
            for name, series, one in zip(names, values.T, carried, strict=True)
        }
        if columns and all(np.isnan(one.published(calendar)).all() for one in columns.values()):
            raise DataError(
                f"The predictors ({dated}) have no value that is published while there "
                f"are returns ({calendar})."
            )
        if self.by_day is None:
            return columns
        dates, days = self.by_day.index.to_numpy("datetime64[D]"), self.by_day.to_numpy(float).T
        return {
            name: DailyColumn.of(column, dates, by_day) if column.dated == dated else column
            for (name, column), by_day in zip(columns.items(), days, strict=True)
        }


Joinable = Predictors | Vintages | pd.DataFrame | pd.Series


def numbered(names: Collection[str], taken: Collection[str]) -> tuple[dict[str, str], str]:
    """New names for those that an earlier source has, such as cpi_2, and words that say so."""
    ours = {
        name: next(new for n in count(2) if (new := f"{name}_{n}") not in {*taken, *names})
        for name in names
        if name in taken
    }
    return ours, "".join(f", its {name} as {new}" for name, new in ours.items())


def as_predictors(given: Joinable, originals: Iterable[Column]) -> Predictors | Vintages:
    """A bare table has the marks that it carries, and those of any ``originals`` that it copies."""
    if isinstance(given, Predictors | Vintages):
        return given
    return Predictors(recognised(_as_frame(given), originals))


def _as_frame(table: object) -> pd.DataFrame:
    if isinstance(table, pd.Series):
        if table.name is None:
            raise DataError("A predictor needs a name: use series.rename('name').")
        return table.to_frame()
    if not isinstance(table, pd.DataFrame):
        kind = type(table).__name__
        raise DataError(f"predictors must be a pandas Series or DataFrame, not {kind}.")
    return table


def _names(given: Collection[str]) -> tuple[str, ...]:
    return (given,) if isinstance(given, str) else tuple(given)


def _column(name: str, values: Floats, dated: Calendar, carried: Carried) -> Column:
    if carried.lost:
        raise DataError(
            f"{name!r} was computed from predictors whose lags and hindsight marks pandas lost on "
            f"the way. State them by name: lags={{{name!r}: 1}}, and hindsight=[{name!r}] if so."
        )
    marks = carried.marks_of(values)
    if carried.dated is not None and carried.dated.months > dated.months:
        # A quarter's value that was shown in three months is one observation again.
        periods = carried.dated.held_during(dated)
        first_rows = np.maximum((periods.ends - dated.first_end) // dated.months, 0)
        column = Column(values[first_rows], periods, marks)
        if np.array_equal(column.observed(dated), values, equal_nan=True):
            return column
    early = months_early(dated.ends[~np.isnan(values)], dated.months)
    return Column(values, dated.later(early), marks)
