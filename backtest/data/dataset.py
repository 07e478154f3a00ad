"""Returns, the bill rate and predictors on one calendar."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import replace

import pandas as pd

from backtest.arrays import Flags, Floats
from backtest.data.calendar import Calendar, Date
from backtest.data.closing import Closing
from backtest.data.column import Column, dated_by_publication, delayed
from backtest.data.contents import Contents
from backtest.data.copies import lent
from backtest.data.days import no_days_error
from backtest.data.derive import Formula, derive_column
from backtest.data.earned import Earned
from backtest.data.marks import RULES, Rule
from backtest.data.predictors import Joinable, Lags, Predictors, as_predictors, numbered
from backtest.data.values import Units
from backtest.data.vintage_column import has_vintages
from backtest.data.vintages import Vintages
from backtest.data.watched import held_and_watched
from backtest.errors import DataError, require, require_choice, require_count, unknown_name


class Dataset(Contents):
    """What a backtest runs on. It never changes: every method returns a new dataset.

    Row t holds the return earned during period t and the predictor values that describe it.

    ``returns`` are simple total returns: a Series for one asset, a DataFrame for several.
    ``risk_free`` is the bill return earned in each period. ``lags`` are months until a predictor
    is published. ``hindsight`` names predictors made with later information. ``units`` applies to
    returns and bill rate alike, and is needed only when they are implausible as decimals.
    ``watch`` names columns of ``returns`` that plugins may read, but that are never held.

    >>> import pandas as pd
    >>> from backtest import Dataset
    >>> months = pd.period_range("2020-01", periods=3, freq="M")
    >>> output = pd.DataFrame({"output": [1.0, 2.0, 3.0]}, months)
    >>> data = Dataset(pd.Series([0.01, -0.02, 0.03], months), 0.001, output, lags={"output": 1})
    >>> data.published()["output"].tolist()
    [nan, 1.0, 2.0]
    """

    def __init__(
        self,
        returns: pd.Series[float] | pd.DataFrame,
        risk_free: pd.Series[float] | float,
        predictors: Joinable | None = None,
        lags: Lags | None = None,
        hindsight: Collection[str] = (),
        units: Units | None = None,
        *,
        watch: Collection[str] = (),
        source: str = "",
    ) -> None:
        require_choice("units", units, (None, "decimal", "percent"))
        held, self._columns = held_and_watched(returns, watch, units)
        self._earned = Earned.checked(held, risk_free, units)
        self.source, self.watched = source, tuple(self._columns)
        if predictors is None:
            require(not lags and not hindsight, "lags and hindsight need predictors to apply to.")
        else:
            described = as_predictors(predictors, lent(returns, risk_free)).stating(lags, hindsight)
            self._columns = self._adding(described.columns_on(self.calendar))._columns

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
        by_asset = returns.reshape(calendar.length, -1)
        data._earned = Earned(calendar, tuple(assets), by_asset, risk_free)
        data.source, data.released, data._columns = source, released, dict(columns)
        return data

    def between(self, first: Date | None = None, last: Date | None = None) -> Dataset:
        """The periods from ``first`` to ``last``, both included."""
        start = 0 if first is None else max(self.calendar.first_row(first), 0)
        stop = len(self) if last is None else min(self.calendar.last_row(last) + 1, len(self))
        if start >= stop:
            raise DataError(f"The data ({self.calendar}) have no period from {first} to {last}.")
        return self._with(_earned=self._earned.rows(start, stop))

    def closing(self, *, days_early: int) -> Dataset:
        """With every period ending so many trading days before its last.

        A predictor that was read by day has its value at that close. Any other waits until the
        month end at which it is published has passed. The first period is lost.
        """
        require_count("days_early", days_early, least=0)
        if days_early == 0:
            return self
        if self.days is None:
            raise no_days_error("closing")
        require(not self._closing, "These data close early already. Use those they were made from.")
        earned = self._earned.closing(self.days, days_early)
        closing, columns = Closing.of(days_early, self.days, earned.calendar, self._columns)
        return self._with(_earned=earned, _closing=closing, _columns=columns)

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
        columns = described.columns_on(self.calendar)
        # A second source may share a name or two. If it shares all, it has been joined already.
        apart = isinstance(predictors, Predictors) and columns.keys() - self._columns.keys()
        ours, renamed = numbered(columns, self._columns if apart and described.source else ())
        joined = self._adding({ours.get(name, name): one for name, one in columns.items()})
        sources = self.source, described.source + renamed
        return joined._with(source="; ".join(filter(None, sources)))

    def derive(self, **formulas: Formula) -> Dataset:
        """Add columns computed from ``published()``. One that looks ahead is refused."""
        data = self
        for name, formula in formulas.items():
            require(callable(formula), f"derive({name}=...) takes a function of a DataFrame.")
            column = derive_column(name, formula, data.panel, data._columns)
            data = data._adding({name: column})
            if data._closing:
                data._closing = replace(data._closing, timely=data._closing.timely | {name})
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
        lagged = ", ".join(f"{name} {lag}" for name, lag in self.lags.items() if lag)
        note = f"in blocks of {months} months" + (f" after lags of {lagged}" if lagged else "")
        unsuited = {
            name: f"It is about the next period, which is now one of {months} months."
            for name, column in self._columns.items()
            if column.marks.of_next_period and months != self.calendar.months
        }
        kept = {name: one for name, one in self._columns.items() if name not in unsuited}
        names = replace(
            self.provenance.names, left_out={**self.provenance.names.left_out, **unsuited}
        )
        return self._with(
            provenance=replace(self.provenance, names=names),
            _earned=self._earned.in_blocks(blocks),
            source="; ".join(filter(None, [self.source, note])),
            _columns=dated_by_publication(kept, rules or {}),
        )

    def with_future(self, rows: int, alter: Callable[[Floats, Flags], Floats]) -> Dataset:
        """The same data for ``rows`` periods, and other values in every period that ends later.

        ``alter(values, later)`` is given each series, and returns a copy changed where ``later``.
        """
        close = self.calendar.first_end + self.calendar.months * (rows - 1)
        return self._with(
            _earned=self._earned.with_future(rows, alter),
            _columns={name: one.with_future(close, alter) for name, one in self._columns.items()},
        )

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
