"""Histories like the real one, except that nothing predicts the mean return.

Each period's excess return is reflected about the mean, or not, on the toss of a coin. A predictor
keeps its own news and responds to the new returns as it did to the real ones.
"""

from __future__ import annotations

import math
from collections.abc import Collection, Iterator, Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from backtest.arrays import Flags, Floats, Ints, lean_kernel
from backtest.data.dataset import Dataset
from backtest.data.derive import Formula, changed, evaluate_formula
from backtest.data.panel import Panel
from backtest.errors import DataError, SettingsError, unknown_name
from backtest.plugins.history import History
from backtest.statistics.feedback import feed_back, fit_feedback

_RESPONSE_MONTHS = 12


class Responses(NamedTuple):
    """How some ``columns`` of a panel answer a surprise in the return.

    A column moves by ``impacts[column, k]`` after k periods, and keeps ``roots`` of what it had
    moved before. Those ``in_logs`` move in proportion.
    """

    columns: Ints
    roots: Floats
    impacts: Floats
    reach: Ints
    in_logs: Flags


class NullMarket:
    """Draws panels in which the columns ``names`` are redrawn and ``derive`` recomputed."""

    def __init__(
        self,
        data: Dataset,
        stop: int,
        names: Collection[str],
        derive: Mapping[str, Formula],
    ) -> None:
        self._derive = derive
        self._real = real = data.panel.head(stop)
        _require_same_formulas(data, derive)
        layout = real.layout
        excess = real.table[:, layout.block(1)]
        centred = excess - np.nanmean(excess, axis=0)
        returns = real.returns - 2 * centred
        # The mirror image of a gain above 100% would be a loss of more than everything.
        impossible = (returns <= -1).any(axis=1)
        returns[impossible] = real.returns[impossible]
        mirrored = Panel.build(layout.calendar, layout.assets, returns, real.risk_free, {})
        both = [panel.table[:, : layout.risk_free].T for panel in (real, mirrored)]
        self._outcomes = np.ascontiguousarray(np.stack(both, axis=-1))
        traded = np.maximum(np.isfinite(centred).sum(axis=1), 1)
        surprises = np.nansum(centred, axis=1) / traded
        self._changes = np.where(impossible, 0.0, -2 * surprises)
        self._responses = _responses(data, real, set(names) - set(derive), surprises)

    def panels(self, coins: NDArray[np.uint64]) -> Iterator[Panel]:
        """A draw for each row of ``coins``. Each overwrites the one before."""
        real, layout = self._real.table, self._real.layout
        table, work = np.array(real, order="F"), np.empty((3, len(real)))
        drawn = Panel(layout, table)
        for tosses in coins:
            _redraw(tosses, real, self._outcomes, self._changes, *self._responses, work, table)
            if self._derive:
                derived = [layout.columns[name] for name in self._derive]
                table[:, derived] = real[:, derived]
                for column, (name, formula) in zip(derived, self._derive.items(), strict=True):
                    values = evaluate_formula(name, formula, _frame(drawn))
                    # The first values may rest on periods that have since been cut from the data.
                    np.copyto(table[:, column], values, where=~np.isnan(values + real[:, column]))
            yield drawn


def toss_coins(draws: int, periods: int, seed: int) -> NDArray[np.uint64]:
    """A row of bits for each draw. More draws leave the earlier ones as they were."""
    return np.random.PCG64(seed).random_raw((draws, math.ceil(periods / 64)))


def as_dataset(panel: Panel, predictors: Collection[str]) -> Dataset:
    frame = _frame(panel)
    known = frame[[name for name in predictors if name in frame]]
    # Not by name, since a predictor may have taken an asset's or the bill's.
    returns = pd.DataFrame(panel.returns, frame.index, list(panel.layout.assets))
    bill = pd.Series(panel.risk_free, frame.index)
    return Dataset(returns, bill, known if known.size else None, units="decimal")


def _frame(panel: Panel) -> pd.DataFrame:
    return History.of(panel).frame()


def _require_same_formulas(data: Dataset, derive: Mapping[str, Formula]) -> None:
    for name, formula in derive.items():
        frame = data.published()
        if name not in data.lags or name not in frame:
            raise DataError(f"derive: {unknown_name('predictor', name, data.lags)}")
        actual, values = frame[name].to_numpy(), evaluate_formula(name, formula, frame)
        both = ~np.isnan(actual + values)
        if not both.any() or changed(actual, values, 1e4 * np.nanstd(actual))[both].any():
            raise SettingsError(
                f"derive: the formula for {name!r} does not give the column that the data have."
            )


def _responses(data: Dataset, real: Panel, names: Collection[str], surprises: Floats) -> Responses:
    layout, lags, found = real.layout, data.lags, []
    for name in lags:
        # Flags and other columns of few values have no shocks to speak of.
        if name in names and name not in data.labels:
            values = real.table[:, layout.columns[name]]
            longest = layout.calendar.periods_in(_RESPONSE_MONTHS + lags[name])
            in_logs = bool((values[~np.isnan(values)] > 0).all())
            root, impacts = fit_feedback(np.log(values) if in_logs else values, surprises, longest)
            if len(impacts):
                found.append((layout.columns[name], root, impacts, len(impacts), in_logs))
    columns, roots, impacts_of, reach, logs = zip(*found, strict=True) if found else [()] * 5
    table = np.zeros((len(found), max(reach, default=1)))
    for row, impacts in zip(table, impacts_of, strict=True):
        row[: len(impacts)] = impacts
    return Responses(
        np.array(columns, np.int64), np.array(roots, float), table, np.array(reach, np.int64),
        np.array(logs, bool),
    )  # fmt: skip


@lean_kernel
def _redraw(
    coins: NDArray[np.uint64],
    real: Floats,
    outcomes: Floats,
    changes: Floats,
    columns: Ints,
    roots: Floats,
    impacts: Floats,
    reach: Ints,
    in_logs: Flags,
    work: Floats,
    table: Floats,
) -> None:
    periods = len(changes)
    for row in range(periods):
        work[0, row] = (coins[row >> 6] >> np.uint64(row & 63)) & np.uint64(1)
        work[1, row] = work[0, row] * changes[row]
    for column in range(len(outcomes)):
        for row in range(periods):
            table[row, column] = outcomes[column, row, int(work[0, row])]
    for i in range(len(columns)):
        column, moved = columns[i], work[2]
        feed_back(real[:, column], roots[i], impacts[i, : reach[i]], work[1], moved)
        for row in range(periods):
            value = real[row, column]
            table[row, column] = value * math.exp(moved[row]) if in_logs[i] else value + moved[row]
