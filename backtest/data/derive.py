"""Compute a new column, and prove by rerunning that it never looks ahead."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from backtest.arrays import Flags, Floats
from backtest.data.calendar import Calendar
from backtest.data.column import Column
from backtest.data.panel import Layout, Panel
from backtest.data.revisions import Pasts, Revisions, vintages_named
from backtest.data.vintage_column import VintageColumn, has_vintages
from backtest.errors import DataError, LookAheadError

Formula = Callable[[pd.DataFrame], Any]
_EVERY_ROW_UP_TO = 2_000
_RUNS, _RUN_LENGTH = 40, 24


def cut_points(rows: int) -> list[int]:
    """Lengths to truncate at: all, or in long samples the ends and seeded runs of neighbours."""
    if rows <= _EVERY_ROW_UP_TO:
        return list(range(1, rows))
    starts = [1, *np.random.default_rng(0).integers(1, rows - _RUN_LENGTH, _RUNS)]
    starts.append(rows - _RUN_LENGTH)
    return sorted({int(start) + step for start in starts for step in range(_RUN_LENGTH)})


def changed(before: Floats, after: Floats, scale: float = 0.0) -> Flags:
    """Where two computations differ by more than rounding at the given scale."""
    with np.errstate(invalid="ignore"):
        same = np.abs(before - after) <= 1e-10 * np.abs(before) + 1e-12 * scale
    return np.asarray(~(same | (np.isnan(before) & np.isnan(after))))


def derive_column(
    name: str, formula: Formula, panel: Panel, columns: Mapping[str, Column]
) -> Column:
    """The new column, with the marks of the ``columns`` that the formula read."""
    frame, closes = panel.frame(), panel.layout.calendar
    # A formula is checked on one vintage, the newest, since no close saw a chain of first releases.
    for one, column in columns.items():
        if one in frame and has_vintages(column):
            frame[one] = column.revised().published(closes)
    values = _checked_values(name, formula, frame, panel.layout)
    names = _columns_read(formula, frame, values, [one for one in columns if one in frame])
    read = {one: columns[one] for one in names}
    column = Column.derived(values, closes, read)
    frame = frame.drop(columns=[one for one in panel.vintages if one not in read])
    prompt = _without_delays(formula, frame, read, closes)
    pasts = {one: panel.vintages[one] for one in read if one in panel.vintages}
    if not pasts:
        return replace(column, prompt=prompt)
    notes = [column.marks.note, *(one.standstill(closes, len(frame)) for one in pasts.values())]
    if plain := ", ".join(one for one in read if one not in pasts):
        notes.append(f"It is derived in part from columns without vintages: {plain}.")
    marks = replace(column.marks, note=" ".join(filter(None, dict.fromkeys(notes))))
    inside = _in_each_vintage(name, formula, frame, pasts)
    revisions = Revisions(inside, closes, closes.ends, np.arange(closes.length))
    return VintageColumn(values, closes, marks, column.inputs, prompt, revisions=revisions)


def _without_delays(
    formula: Formula, frame: pd.DataFrame, read: Mapping[str, Column], closes: Calendar
) -> Column | None:
    """The column as it would be if nothing were published late, where that differs."""
    prompt = {name: column.unlagged() for name, column in read.items()}
    if prompt != read:
        known = frame.assign(**{name: one.published(closes) for name, one in prompt.items()})
        with suppress(Exception), np.errstate(all="ignore"):
            return Column.derived(evaluate_formula("", formula, known), closes, prompt)
    return None


def _in_each_vintage(
    name: str, formula: Formula, frame: pd.DataFrame, pasts: Mapping[str, Pasts]
) -> Floats:
    """A row for each close: the formula's values on the data as they stood then."""
    values, table = np.full((len(frame), len(frame)), np.nan), frame.to_numpy(copy=True)
    positions = frame.columns.get_indexer(pd.Index(list(pasts)))
    begun = False
    for row in range(len(frame)):
        stood = table[: row + 1]
        stood[:, positions] = np.column_stack([one.at(row + 1) for one in pasts.values()])
        try:
            found = evaluate_formula(
                name, formula, pd.DataFrame(stood, frame.index[: row + 1], frame.columns)
            )
        except Exception as error:
            # A formula may fail until it has enough values, but not once it has given some.
            if not begun:
                continue
            current = vintages_named(pasts, row)
            raise DataError(f"derive({name}) fails on {current}: {error}") from error
        for infinite in frame.index[np.flatnonzero(np.isinf(found))]:
            current = vintages_named(pasts, row)
            raise DataError(f"derive({name}) is infinite in {infinite}, on {current}.")
        values[row, : row + 1] = found
        begun = begun or not np.isnan(found).all()
    return values


def _checked_values(name: str, formula: Formula, frame: pd.DataFrame, layout: Layout) -> Floats:
    try:
        full = evaluate_formula(name, formula, frame)
    except (KeyError, AttributeError) as error:
        wanted = error.name if isinstance(error, AttributeError) else next(iter(error.args), None)
        if isinstance(wanted, str) and wanted in layout.withheld:
            raise hindsight_error(wanted) from error
        if isinstance(error, AttributeError) and not isinstance(error.obj, pd.DataFrame):
            raise
        problem = layout.other_names.why_missing(wanted, list(frame.columns))
        raise DataError(f"derive({name}): {problem}") from error
    if np.isinf(full).any():
        raise DataError(f"derive({name}) is infinite in {frame.index[np.isinf(full)][0]}.")
    known = np.abs(full[~np.isnan(full)])
    scale = float(np.median(known)) if len(known) else 0.0
    for rows in cut_points(len(frame)):
        try:
            early = evaluate_formula(name, formula, frame.iloc[:rows])
        except LookAheadError:
            raise
        except Exception:
            # A formula may fail on too few rows, provided it claims no value for them.
            early = np.full(rows, np.nan)
        differs = changed(full[:rows], early, scale)
        if differs.any():
            row = int(differs.argmax())
            raise LookAheadError(
                f"{name!r} looks ahead: its value for {frame.index[row]} is {early[row]:.6g} on "
                f"the data up to {frame.index[rows - 1]} and {full[row]:.6g} on all the data. Use "
                "expanding or trailing windows, and no shift(-n) or backfill."
            )
    return full


def _columns_read(
    formula: Formula, frame: pd.DataFrame, values: Floats, names: list[str]
) -> list[str]:
    """Those of ``names`` without which the formula fails or gives other ``values``."""
    try:
        with np.errstate(all="ignore"):
            without = evaluate_formula("", formula, frame.drop(columns=names))
        if np.array_equal(values, without, equal_nan=True):
            return []
    except Exception:
        pass
    if len(names) < 2:
        return names
    halves = names[: len(names) // 2], names[len(names) // 2 :]
    # If either half can stand in for the other, both count.
    return [
        name for half in halves for name in _columns_read(formula, frame, values, half)
    ] or names


def hindsight_error(name: str) -> LookAheadError:
    """The error for reading the hindsight column ``name``, which says how to release it."""
    return LookAheadError(
        f"{name!r} was made with hindsight, so a forecast may not use it. To use it anyway, and "
        f"have reports say so, call data.release({name!r}) (--release)."
    )


def evaluate_formula(name: str, formula: Formula, frame: pd.DataFrame) -> Floats:
    result = formula(frame.copy())
    if isinstance(result, pd.Series) and not result.index.equals(frame.index):
        if not result.index.isin(frame.index).all():
            raise LookAheadError(
                f"{name!r} has dates that its frame (up to {frame.index[-1]}) does not, so it "
                "uses data that cannot be checked. Add those with join first."
            )
        result = result.reindex(frame.index)
    try:
        if isinstance(result, pd.Series):
            result = result.to_numpy(dtype=float, na_value=np.nan)
        return np.array(result, dtype=float).reshape(len(frame))
    except (TypeError, ValueError) as error:
        raise DataError(
            f"derive({name}) must give one number for each of the {len(frame)} rows: {error}"
        ) from error
