"""Predictors, regimes and outcomes lined up by the close at which a forecast would be made."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from backtest.arrays import Flags, Floats
from backtest.data.calendar import Calendar, Date
from backtest.data.column import known_at
from backtest.data.dataset import Dataset
from backtest.data.values import on_calendar
from backtest.errors import DataError, require, unknown_name
from backtest.plugins.history import History
from backtest.plugins.pairs import MAX_STATES, targets
from backtest.statistics.least_squares import coefficients_of, sums_ahead, throughout

Variable: TypeAlias = "str | pd.Series[Any]"
Variables: TypeAlias = "Variable | pd.DataFrame | Sequence[Variable] | Mapping[str, Variable]"
Spans: TypeAlias = Iterable[tuple[Date, Date]]
RETURNS = ("log", "simple")


class Lookup:
    """Finds a variable's value at each close. Names may be those of hindsight columns."""

    def __init__(self, data: Dataset) -> None:
        require(
            isinstance(data, Dataset), f"The data must be a Dataset, not {type(data).__name__}."
        )
        self.calendar, self._data = data.calendar, data
        self._panel = panel = data.release(*data.hindsight).panel
        self._history = History.of(panel)

    def one(self, variable: Variable) -> Floats:
        if isinstance(variable, str):
            return self._history[variable]
        dated, _, values = on_calendar(variable, "The series")
        return known_at(self.calendar, values[:, 0], dated, 0, "last")

    def as_filed(self, variable: Variable) -> Floats:
        """A variable by the period it describes. An outcome is not moved by its publication lag."""
        late = isinstance(variable, str) and self._data.lags.get(variable)
        if late and variable not in self._data.vintages:
            return np.array(self._data.predictors[variable], dtype=float)
        return self.one(variable)

    def many(self, variables: Variables) -> list[tuple[str, Floats]]:
        if isinstance(variables, pd.DataFrame | Mapping):
            return [(str(name), self.one(variable)) for name, variable in variables.items()]
        listed = [variables] if isinstance(variables, str | pd.Series) else variables
        names = [one if isinstance(one, str) else getattr(one, "name", None) for one in listed]
        return [
            (f"x{place}" if name is None else str(name), self.one(variable))
            for place, (name, variable) in enumerate(zip(names, listed, strict=True), 1)
        ]

    def states(self, regime: Variable) -> dict[Any, Flags]:
        if isinstance(regime, str):
            regime = pd.Series(self.one(regime), self.calendar.index)
        return states_on(self.calendar, regime)

    def outcomes(self, target: Variable, horizon: int, asset: str | None) -> tuple[Floats, Floats]:
        """The target's value after each close, over one period and over ``horizon``."""
        single, whole = np.full((2, self.calendar.length), np.nan)
        if isinstance(target, str) and target in RETURNS:
            assets = self._history.assets
            require(asset or len(assets) == 1, "The data have several assets: name one as asset.")
            if asset is not None and asset not in assets:
                raise DataError(unknown_name("asset", asset, assets))
            column = assets.index(asset) if asset else 0
            for filled, periods in ((single, 1), (whole, horizon)):
                values = targets(self._history, "log" if target == "log" else "simple", periods, 1)
                filled[: len(values)] = values[:, column]
            if target == "simple":
                # Compounding magnifies each period's surprise by the growth in the others.
                single *= (1 + np.nanmean(self._panel.returns[:, column])) ** (horizon - 1)
        else:
            single[:-1] = self.as_filed(target)[1:]
            whole[:] = np.where(
                throughout(np.isfinite(single), horizon),
                sums_ahead(np.nan_to_num(single), horizon),
                np.nan,
            )
        return single, whole


def states_on(calendar: Calendar, regime: pd.Series[Any]) -> dict[Any, Flags]:
    """For each value of a regime, the closes at which it holds."""
    require(isinstance(regime, pd.Series), "A regime is a Series of states, dated by their close.")
    codes, labels = pd.factorize(regime, sort=True)
    if len(labels) > MAX_STATES:
        raise DataError(
            f"The regime has {len(labels)} values, and the limit is {MAX_STATES}. Cut it into "
            "states first, as in probability >= 0.5."
        )
    dated, _, values = on_calendar(pd.Series(codes, regime.index), "The regime")
    placed = known_at(calendar, values[:, 0], dated, 0, "last")
    names = [
        int(label) if isinstance(label, bool | float) and label % 1 == 0 else label
        for label in labels.tolist()
    ]
    return {name: placed == code for code, name in enumerate(names)}


def earned_within(
    calendar: Calendar, start: Date | None, end: Date | None, exclude: Spans
) -> Flags:
    """The closes whose next period lies from ``start`` to ``end`` and is not excluded."""
    earned = np.arange(calendar.length) + 1

    def within(first: Date | None, last: Date | None) -> Flags:
        low = 0 if first is None else calendar.first_row(first)
        high = calendar.length if last is None else calendar.last_row(last)
        require(first is None or last is None or low <= high, f"{first} comes after {last}.")
        return (low <= earned) & (earned <= high)

    allowed = within(start, end)
    for span in exclude:
        require(
            isinstance(span, tuple | list) and len(span) == 2,
            "exclude is a list of (first, last) months, as in [('1973-01', '1975-12')].",
        )
        allowed &= ~within(*span)
    return allowed


@dataclass(frozen=True, eq=False)
class FullSample:
    """A row for each close from the first that is used to the last that an outcome needs.

    ``x`` holds the predictors and then the controls, less ``centres`` and over ``scales``.
    ``usable`` rows have all of them and an outcome over ``horizon`` in the months asked for.
    ``first`` is the place of the first row among the data's ``closes``.
    """

    calendar: Calendar
    first: int
    closes: int
    names: list[str]
    predictors: int
    x: Floats
    centres: Floats
    scales: Floats
    single: Floats
    outcome: Floats
    horizon: int
    usable: Flags
    states: dict[Any, Flags]

    @classmethod
    def of(
        cls,
        columns: Lookup,
        predictors: Variables,
        controls: Variables,
        regime: Variable | None,
        outcomes: tuple[Floats, Floats],
        horizon: int,
        allowed: Flags,
    ) -> FullSample:
        named = columns.many(predictors)
        require(named, "A predictive regression needs at least one predictor.")
        names, values = zip(*named, *columns.many(controls), strict=True)
        require(len({"intercept", *names}) > len(names), f"The terms {names} need distinct names.")
        x, (single, outcome) = np.column_stack(values), outcomes
        usable = np.isfinite(x).all(axis=1) & np.isfinite(outcome) & throughout(allowed, horizon)
        if not usable.any():
            raise DataError(
                f"No period of the data ({columns.calendar}) that was asked for has a value of "
                f"{', '.join(names)} and an outcome after it."
            )
        first, last = np.flatnonzero(usable)[[0, -1]].tolist()
        rows = slice(first, last + horizon + 1)
        centres, scales = x[usable].mean(axis=0), x[usable].std(axis=0)
        scales = np.where(scales > 1e-13 * np.abs(centres), scales, np.inf)
        states = {} if regime is None else columns.states(regime)
        states = {state: (on & usable)[rows] for state, on in states.items() if on[usable].any()}
        return cls(
            columns.calendar.rows(rows.start + 1, rows.stop + 1), first, len(x), list(names),
            len(named), (x[rows] - centres) / scales, centres, scales, single[rows], outcome[rows],
            horizon, usable[rows], states,
        )  # fmt: skip

    def covered(self, chosen: Flags) -> Flags:
        """The rows whose next period is in an outcome of the ``chosen`` rows."""
        return np.asarray(sums_ahead(chosen[::-1].astype(float), self.horizon)[::-1] > 0)

    def surprises(self, chosen: Flags, regressors: Floats) -> Floats:
        """One-period residuals on a constant and ``regressors`` (rows by terms), 0 elsewhere.

        They cover every period that an outcome of the ``chosen`` rows includes.
        """
        covered = self.covered(chosen) & np.isfinite(regressors).all(axis=1)
        design = np.column_stack([np.ones(len(chosen)), regressors])[covered]
        residuals = np.zeros(len(chosen))
        single = self.single[covered]
        residuals[covered] = single - design @ coefficients_of(design, single)
        return residuals
