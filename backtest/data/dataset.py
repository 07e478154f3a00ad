"""Returns, the bill rate and predictors on one calendar."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from backtest.arrays import Flags, Floats
from backtest.data.calendar import Calendar, Date
from backtest.data.column import Column, dated_by_publication, delayed, known_at
from backtest.data.copies import lending, lent
from backtest.data.days import Days
from backtest.data.derive import Formula, derive_column
from backtest.data.inflation import Inflation, inflation_among
from backtest.data.marks import RULES, Rule
from backtest.data.panel import Panel
from backtest.data.predictors import Joinable, Lags, Predictors, as_predictors
from backtest.data.values import Units, checked_returns, checked_risk_free
from backtest.data.views import labels_among, observed_table, published_table
from backtest.data.vintage_column import has_vintages, pasts_among
from backtest.data.vintages import Vintages
from backtest.errors import DataError, require, require_choice, require_count, unknown_name


class Dataset:
    """What a backtest runs on. It never changes: every method returns a new dataset.

    Row t holds the return earned during period t and the predictor values that describe it.

    ``returns`` are simple total returns: a Series for one asset, a DataFrame for several.
    ``risk_free`` is the bill return earned in each period. ``lags`` are months until a predictor
    is published. ``hindsight`` names predictors made with later information. ``units`` applies to
    returns and bill rate alike, and is needed only when they are implausible as decimals.
    """

    days: Days | None = None
    """The trading days, if the returns were read from daily rows."""

    def __init__(
        self,
        returns: pd.Series[float] | pd.DataFrame,
        risk_free: pd.Series[float] | float,
        predictors: Joinable | None = None,
        lags: Lags | None = None,
        hindsight: Collection[str] = (),
        units: Units | None = None,
        *,
        source: str = "",
    ) -> None:
        require_choice("units", units, (None, "decimal", "percent"))
        self.calendar, assets, self._returns = checked_returns(returns, units)
        self.assets = tuple(assets)
        self.source = source
        self.released: tuple[str, ...] = ()
        self._risk_free = checked_risk_free(risk_free, self.calendar, units)
        self._columns: dict[str, Column] = {}
        if predictors is None:
            require(not lags and not hindsight, "lags and hindsight need predictors to apply to.")
        else:
            described = as_predictors(predictors, lent(returns, risk_free)).stating(lags, hindsight)
            self._columns = described.columns_on(self.calendar)

    @classmethod
    def from_arrays(
        cls,
        calendar: Calendar,
        assets: Sequence[str],
        returns: Floats,
        risk_free: Floats,
        columns: Mapping[str, Column],
        *,
        source: str = "",
        released: tuple[str, ...] = (),
    ) -> Dataset:
        """For simulations, which make thousands: nothing is checked and nothing is copied."""
        data = object.__new__(cls)
        data.calendar, data.assets = calendar, tuple(assets)
        data.source, data.released = source, released
        data._returns, data._risk_free = returns.reshape(calendar.length, -1), risk_free
        data._columns = dict(columns)
        return data

    def __len__(self) -> int:
        return self.calendar.length

    def __repr__(self) -> str:
        assets = self.assets[0] if len(self.assets) == 1 else f"{len(self.assets)} assets"
        return f"<Dataset: {assets}, {self.calendar}, {len(self._columns)} predictors>"

    @property
    def returns(self) -> Any:
        """A Series for one asset, a DataFrame for several."""
        frame = pd.DataFrame(self._returns.copy(), self.calendar.index, list(self.assets))
        lending(frame, self._columns)
        return frame.iloc[:, 0] if len(self.assets) == 1 else frame

    @property
    def risk_free(self) -> pd.Series[float]:
        bill = pd.Series(self._risk_free.copy(), self.calendar.index, name="risk_free")
        return lending(bill, self._columns)

    @property
    def predictors(self) -> pd.DataFrame:
        """Every predictor with no lag applied, hindsight included. The table carries the marks."""
        return observed_table(self._columns, self.calendar)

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

    def between(self, first: Date | None = None, last: Date | None = None) -> Dataset:
        """The periods from ``first`` to ``last``, both included."""
        start = 0 if first is None else max(self.calendar.first_row(first), 0)
        stop = len(self) if last is None else min(self.calendar.last_row(last) + 1, len(self))
        if start >= stop:
            raise DataError(f"The data ({self.calendar}) have no period from {first} to {last}.")
        return self._with(
            calendar=self.calendar.rows(start, stop),
            _returns=self._returns[start:stop],
            _risk_free=self._risk_free[start:stop],
            days=self.days and self.days.rows(start, stop),
        )

    def join(
        self,
        predictors: Joinable,
        lags: Lags | None = None,
        *,
        hindsight: Collection[str] = (),
        rules: Mapping[str, Rule] | None = None,
    ) -> Dataset:
        """Add predictors of any frequency. A bare DataFrame must state its ``lags``, even 0."""
        if lags is None and not isinstance(predictors, Predictors | Vintages):
            raise DataError(
                "join needs lags: the months until each value is published, as in lags=1 or "
                "lags={'cpi': 1}. Say lags=0 for values known at the close of their own month."
            )
        known = as_predictors(predictors, self._columns.values())
        described = known.stating(lags, hindsight, rules)
        joined = self._adding(described.columns_on(self.calendar))
        return joined._with(source="; ".join(filter(None, [self.source, described.source])))

    def derive(self, **formulas: Formula) -> Dataset:
        """Add columns computed from ``published()``. One that looks ahead is refused."""
        data = self
        for name, formula in formulas.items():
            require(callable(formula), f"derive({name}=...) takes a function of a DataFrame.")
            column = derive_column(name, formula, data.panel, data._columns)
            data = data._adding({name: column})
            # Only released hindsight can have been read, and its release covers what is made of it.
            data = data.release(name) if column.marks.hindsight else data
        return data

    def release(self, *names: str) -> Dataset:
        """Let plugins read these hindsight columns, and clear these suspects of the leak screen.

        A suspect is a column, "forecast" or "weights". Reports will say what was released.
        """
        known = [*self._columns, "risk_free", "forecast", "weights"]
        for name in names:
            if name not in known:
                raise DataError(unknown_name("column to release", name, known))
        return self._with(released=tuple(dict.fromkeys((*self.released, *names))))

    def revised(self) -> Dataset:
        """With the newest vintage throughout, on the same dates. Reports call that hindsight."""
        return self.with_columns(lambda one: one.revised() if has_vintages(one) else one)

    def with_columns(self, change: Callable[[Column], Column | None]) -> Dataset:
        """Each predictor changed, or dropped for None. Any that become hindsight are released."""
        changed = {name: change(column) for name, column in self._columns.items()}
        data = self._with(_columns={name: one for name, one in changed.items() if one})
        return data.release(*(name for name in data.hindsight if name not in self.hindsight))

    def withholding(self) -> Dataset:
        """With every release undone."""
        return self._with(released=())

    def delay(self, *names: str, months: int) -> Dataset:
        """Publish these predictors, and what was derived from them, ``months`` later than now."""
        require_count("months", months, least=0)
        return self._with(_columns=delayed(self._columns, set(self._known(names)), int(months)))

    def resample(
        self, months: int, *, ending: int = 12, rules: Mapping[str, Rule] | None = None
    ) -> Dataset:
        """Whole blocks of ``months`` months, one of which ends in the calendar month ``ending``.

        Lags are applied first. Each predictor is then aggregated by its rule, which ``rules``
        can change. Blocks of several years start as early as the data allow.
        """
        blocks = self.calendar.blocks(months, ending)
        for name in self._known(rules or {}):
            require_choice("A rule", (rules or {})[name], RULES)

        def compounded(returns: Floats) -> Floats:
            return known_at(blocks, returns, self.calendar, 0, "compound")

        lagged = ", ".join(f"{name} {lag}" for name, lag in self.lags.items() if lag)
        note = f"in blocks of {months} months" + (f" after lags of {lagged}" if lagged else "")
        return self._with(
            calendar=blocks,
            days=self.days and self.days.in_blocks(self.calendar, blocks),
            source="; ".join(filter(None, [self.source, note])),
            _returns=np.column_stack([compounded(asset) for asset in self._returns.T]),
            _risk_free=compounded(self._risk_free),
            _columns=dated_by_publication(self._columns, rules or {}),
        )

    def with_future(self, rows: int, alter: Callable[[Floats, Flags], Floats]) -> Dataset:
        """The same data for ``rows`` periods, and other values in every period that ends later.

        ``alter(values, later)`` is given each series, and returns a copy changed where ``later``.
        """
        close = self.calendar.first_end + self.calendar.months * (rows - 1)

        def altered(values: Floats) -> Floats:
            return Column(values, self.calendar).with_future(close, alter).values

        returns = np.column_stack([altered(one) for one in self._returns.T])
        if days := self.days and self.days.with_future(rows, alter):
            returns[max(rows, 0) :] = days.compounded()[max(rows, 0) :]
        return self._with(
            days=days,
            _returns=returns,
            _risk_free=altered(self._risk_free),
            _columns={name: one.with_future(close, alter) for name, one in self._columns.items()},
        )

    @cached_property
    def panel(self) -> Panel:
        withheld = frozenset(self.hindsight) - frozenset(self.released)
        shown = {name: one for name, one in self._columns.items() if name not in withheld}
        published = {name: column.published(self.calendar) for name, column in shown.items()}
        return Panel.build(
            self.calendar, self.assets, self._returns, self._risk_free, published, withheld,
            pasts_among(shown, self.calendar), self.days,
        )  # fmt: skip

    @cached_property
    def labels(self) -> dict[str, Floats]:
        """Columns with few distinct values, such as recession flags, which can split a result."""
        return labels_among(self._columns, self.calendar)

    def inflation_in(self, periods: Calendar) -> Inflation | None:
        """For real returns, if a column such as ``infl`` gives it."""
        found = inflation_among(self._columns, self.calendar, self._risk_free)
        return found and found.during(periods, self.calendar)

    @cached_property
    def fingerprint(self) -> str:
        """A hash of the dates and of every name and value that a plugin can see."""
        return self.panel.fingerprint()

    def _known(self, names: Iterable[str]) -> Iterable[str]:
        for name in names:
            if name not in self._columns:
                raise DataError(unknown_name("predictor", name, self._columns))
            yield name

    def _adding(self, columns: Mapping[str, Column]) -> Dataset:
        for name in columns:
            if name in self._columns:
                raise DataError(f"The data already have a column {name!r}. Use another name.")
        return self._with(_columns={**self._columns, **columns})

    def _with(self, **changes: object) -> Dataset:
        other = object.__new__(Dataset)
        vars(other).update(vars(self), **changes)
        for cached in ("panel", "labels", "fingerprint"):
            vars(other).pop(cached, None)
        return other
