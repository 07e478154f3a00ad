"""The marks that a pandas object carries in its ``attrs``, and how to read them back."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from backtest.arrays import Floats
from backtest.data.calendar import Calendar
from backtest.data.marks import Marks

KEY = "backtest"


@dataclass(frozen=True, eq=False)
class Carried:
    """One column's marks, with the ``values`` that they were given for and the periods of those.

    ``lost`` means that pandas dropped the marks on the way, so nothing is known.
    """

    marks: Marks = field(default_factory=Marks)
    values: Floats | None = None
    dated: Calendar | None = None
    lost: bool = False

    @classmethod
    def merged(cls, parts: Iterable[Carried]) -> Carried:
        distinct = set(parts) - {NOTHING}
        if len(distinct) < 2:
            return next(iter(distinct), NOTHING)
        marks = Marks.strictest([part.marks for part in distinct])
        return cls(marks, lost=any(part.lost for part in distinct))

    def marks_of(self, values: Floats) -> Marks:
        """A rule holds only for the original values: a mean of flows is no flow."""
        if self.marks.rule == "last" or self.values is None:
            return self.marks
        if self.values.dtype == float and np.array_equal(values, self.values, equal_nan=True):
            return self.marks
        unaltered = np.isin(values[~np.isnan(values)], self.values).all()
        return self.marks if unaltered else replace(self.marks, rule="last")


NOTHING, LOST = Carried(), Carried(lost=True)


class Attribute(str):
    """An object that rides in ``attrs``. It is text because pandas writes those out as JSON."""

    def __deepcopy__(self, memo: object) -> Attribute:
        return self

    def __eq__(self, other: object) -> bool:
        # pandas.concat keeps the first table's attrs if all are equal.
        return self is other

    def __hash__(self) -> int:
        return id(self)


class Cargo(Attribute):
    """Marks by column label."""

    by_label: Mapping[Hashable, Carried]
    labels: pd.Index[Any] | None

    @classmethod
    def of(cls, by_label: Mapping[Any, Carried], labels: pd.Index[Any] | None = None) -> Cargo:
        cargo = cls("publication lags and hindsight marks")
        cargo.by_label, cargo.labels = by_label, labels
        return cargo

    @cached_property
    def whole(self) -> Carried:
        """For values that may have come from any of the columns."""
        return Carried.merged(self.by_label.values())

    def under(self, label: Hashable) -> Carried:
        return self.by_label.get(label) or self.whole


class Carrier:
    """A table that ought to have marks: if it has none, they were lost."""


def cargo_of(table: Any) -> Cargo:
    """The marks of a Series, or of exactly the columns that a DataFrame has now."""
    cargo = table.attrs.get(KEY)
    if not isinstance(cargo, Cargo):
        cargo = Cargo.of({None: LOST if isinstance(table, Carrier) else NOTHING})
    if isinstance(table, pd.Series) or cargo.labels is table.columns:
        return cargo
    return Cargo.of({label: cargo.under(label) for label in table.columns}, table.columns)
