"""A grid: its keys, their values, and the order in which its variants are worked through."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Sequence, Sized
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from backtest.arrays import Ints
from backtest.errors import SettingsError, require, unknown_name
from backtest.plugins.authorship import is_plain
from backtest.plugins.base import describe
from backtest.plugins.timing import Timing
from backtest.scores.table import SCORES
from backtest.sweeps.settings import Path, has_path, paths_in

MOST_VARIANTS = 10_000_000
SPAN_SETTINGS = ("start", "end", "benchmark", "against", "days_late")
LEDGER_SETTINGS = ("cost", "borrowing_spread", "short_cost", "fee", "risk_aversion")
RUN_SETTINGS = (*SPAN_SETTINGS, *LEDGER_SETTINGS)


class Level(IntEnum):
    """What has to be done again when a key's value changes. The dearest changes least often."""

    SPAN = 0
    SIGNAL = 1
    STRATEGY = 2
    RULE = 3
    """A numeric setting of the rule, or of one inside it, which a batch may cover."""
    LEDGER = 4


@dataclass(frozen=True, eq=False)
class Axis:
    """``path`` leads into the strategy, or names one setting of the run if ``of_run``."""

    key: str
    path: Path
    of_run: bool
    values: Sequence[Any]
    names: Sequence[Any] | None
    role: Path
    """The ``path`` as it would be in a plain ``Timing``."""

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, position: int) -> Any:
        value = self.values[position]
        return value.tolist() if isinstance(self.values, np.ndarray) else value

    @property
    def column(self) -> str:
        """Its name in the table, which must not be that of a score."""
        return f"strategy.{self.key}" if self.key in (*SCORES, "error") else self.key

    @cached_property
    def numbers(self) -> NDArray[Any] | None:
        """The values as an array, a row each, with NaN for None; None unless all are numbers."""
        if isinstance(self.values, list) and bool in set(map(type, self.values)):
            return None
        try:
            array = np.asarray(self.values)
            missing = np.equal(array, None) if array.dtype == object else False  # type: ignore[call-overload]
            if np.any(missing):
                array = np.array(np.where(missing, 0.0, array).tolist())
        except (ValueError, TypeError):
            return None
        if array.dtype.kind not in "fiu" or np.isnan(array).any():
            return None
        return np.where(missing, np.nan, array) if np.any(missing) else array

    @cached_property
    def level(self) -> Level:
        if self.of_run:
            return Level.SPAN if self.path[0] in SPAN_SETTINGS else Level.LEDGER
        if self.role[:1] in ((), ("signal",)):
            return Level.SIGNAL
        is_rule = self.role[0] == "allocation" and len(self.role) > 1
        is_rule = is_rule and set(self.role[1:-1]) <= {"rule"}
        return Level.RULE if is_rule and self.numbers is not None else Level.STRATEGY

    def labels(self, positions: Ints) -> Any:
        """These of its values as a table shows them: plugins by their description."""
        shown, numbers = self.values if self.names is None else self.names, self.numbers
        if self.names is not None or numbers is None or numbers.ndim > 1:
            shown = [_label(value) for value in shown]
        elif not np.isnan(numbers).any():
            return numbers[positions]
        return pd.Series(np.fromiter(shown, object, len(shown))[positions], dtype=object)


def _label(value: Any) -> Any:
    if isinstance(value, pd.Series) and value.name is not None:
        return str(value.name)
    if isinstance(value, list | np.ndarray):
        value = tuple(value.tolist() if isinstance(value, np.ndarray) else value)
    plain = (str, int, float, np.generic, pd.Period, type(None))
    parts = value if isinstance(value, tuple) else (value,)
    if all(isinstance(part, plain) for part in parts):
        return value
    return getattr(value, "__name__", None) or describe(value)


class Grid:
    """Variants are numbered in the order of work. ``rows`` gives their order in the table."""

    def __init__(self, grid: Mapping[str, Iterable[Any]], strategy: Any) -> None:
        require(
            isinstance(grid, Mapping) and grid and all(isinstance(key, str) for key in grid),
            "grid takes a dict of settings and their values, such as {'cost': [0, 0.005]}.",
        )
        self.stated = [_axis(key, values, strategy) for key, values in grid.items()]
        self.size = math.prod(map(len, self.stated))
        require_size(self.size)
        targets = [(axis.of_run, axis.path) for axis in self.stated]
        require(len(set(targets)) == len(targets), "Two keys of the grid name the same setting.")
        for axis in self.stated:
            if not axis.of_run:
                self._require_known(axis, strategy)
        self.axes = sorted(self.stated, key=lambda axis: axis.level)
        self._strides = {
            axis: math.prod(map(len, self.axes[i + 1 :])) for i, axis in enumerate(self.axes)
        }

    def at(self, *levels: Level) -> list[Axis]:
        return [axis for axis in self.axes if axis.level in levels]

    def stretch(self, level: Level) -> int:
        """How many consecutive variants agree on every key up to this level."""
        return math.prod(len(axis) for axis in self.axes if axis.level > level)

    def position(self, axis: Axis, variants: Any) -> Any:
        """Which of the axis's values one variant has, or each of an array of them."""
        return variants // self._strides[axis] % len(axis)

    def values(self, variant: int, *levels: Level) -> dict[Path, Any]:
        return {axis.path: axis[self.position(axis, variant)] for axis in self.at(*levels)}

    @cached_property
    def rows(self) -> Ints:
        """The variant in each row of the table, where the last key stated changes fastest."""
        numbered = np.arange(self.size).reshape([len(axis) for axis in self.axes])
        return numbered.transpose([self.axes.index(axis) for axis in self.stated]).ravel()

    def columns(self) -> dict[str, Any]:
        return {axis.column: axis.labels(self.position(axis, self.rows)) for axis in self.stated}

    def _require_known(self, axis: Axis, strategy: Any) -> None:
        """The key must fit the strategy, or one of the plugins that another key puts into it."""
        depth, owners = 0, [strategy]
        for outer in self.stated:
            length = len(outer.path)
            is_outer = not outer.of_run and outer is not axis and axis.path[:length] == outer.path
            if is_outer and length >= depth:
                depth, owners = length, list(outer.values)
        if any(has_path(owner, axis.path[depth:]) for owner in owners):
            return
        known = dict.fromkeys(
            ".".join(axis.path[:depth] + path) for owner in owners[:20] for path in paths_in(owner)
        )
        same_end = [key for key in known if key.rpartition(".")[2] == axis.path[-1]]
        if same_end:
            matches = " or ".join(map(repr, same_end))
            raise SettingsError(f"There is no setting {axis.key!r}. Did you mean {matches}?")
        raise SettingsError(unknown_name("setting", axis.key, [*known, *RUN_SETTINGS]))


def _axis(key: str, values: Any, strategy: Any) -> Axis:
    path = tuple(key.split("."))
    of_run = key.removeprefix("run.") in RUN_SETTINGS
    if key in RUN_SETTINGS and has_path(strategy, path):
        raise SettingsError(
            f"Both the strategy and the run have a setting {key!r}: write 'strategy.{key}' or "
            f"'run.{key}'."
        )
    # A wrapper's own setting called "strategy" comes before the prefix.
    if of_run or (path[0] == "strategy" and not has_path(strategy, path)):
        path = path[-1:] if of_run else path[1:]
    if not isinstance(values, Iterable) or isinstance(values, str | bytes | set | frozenset):
        raise SettingsError(f"{key} takes a list of values, not {repr(values)[:80]}.")
    if isinstance(values, Sized):
        require_size(len(values))
    names = list(values) if isinstance(values, Mapping) else None
    if isinstance(values, Mapping):
        values = values.values()
    if not (isinstance(values, np.ndarray) and values.dtype.kind in "fiu"):
        values = list(islice(values, MOST_VARIANTS + 1))
    require(len(values), f"{key} has no values.")
    return Axis(key, path, of_run, values, names, path if of_run else _role(path, strategy))


def _role(path: Path, strategy: Any) -> Path:
    """A wrapper around a ``Timing`` holds that as its "rule", and acts on that one's rule."""
    depth = next((i for i, name in enumerate(path) if name != "rule"), None)
    if depth is None or not (is_plain(strategy, Timing) and hasattr(strategy, "rule")):
        return path
    if path[depth] in ("signal", "variance"):
        return path[depth:]
    return ("allocation", *path[:depth], *path[depth + (path[depth] == "allocation") :])


def require_size(variants: int) -> None:
    require(
        variants <= MOST_VARIANTS,
        f"The grid has {variants:,} variants or more, and the limit is {MOST_VARIANTS:,}. "
        "Use fewer values, or split it into several sweeps.",
    )
