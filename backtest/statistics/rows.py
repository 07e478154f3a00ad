"""Kernels that score one series, or each row of a block, with the same compiled code.

They take flat arrays. One with a single row, such as the bill's returns, serves every row.
"""

import math
from collections.abc import Callable
from typing import Any, cast

import numba
import numpy as np

from backtest.arrays import Floats, Function

Values = Any
"""A number for one series, or an array with one for each row of a block."""


def _compiled(**options: Any) -> Callable[[Function], Function]:
    return cast(Callable[[Function], Function], numba.njit(**options))


def by_row(kernel: Callable[..., None], count: int, values: Floats, *others: Any) -> Values:
    """The ``count`` numbers that ``kernel(values, periods, *others, found)`` finds for each row."""
    if values.ndim == 1:
        found = np.empty((count, 1))
        kernel(values.ravel(), len(values), *others, found)
        return found.ravel().tolist()
    found = np.empty((count, len(values)))
    kernel(values.ravel(), values.shape[1], *others, found)
    return found


def flat(values: Values) -> Floats:
    """A number, or one for each row, as a kernel takes it."""
    return values if type(values) is np.ndarray else np.array([float(values)])


def only_where(condition: Values, values: Values) -> Values:
    """``values``, and NaN where the condition fails."""
    if type(condition) is not np.ndarray:
        return values if condition else math.nan
    return np.where(condition, values, np.nan)


# A lean kernel cannot return a slice, so this is written into its callers.
@_compiled(inline="always")
def row_of(values: Floats, row: int, periods: int) -> Floats:
    start = row * periods % max(len(values), 1)
    return values[start : start + periods]


# Only these may be reordered, which lets a loop total several periods at a time. On a whole
# kernel, fastmath would break the checks for NaN.
@_compiled(fastmath={"reassoc"})
def plus(total: float, value: float) -> float:
    return total + value


@_compiled(fastmath={"reassoc"})
def times(product: float, value: float) -> float:
    return product * value


@_compiled(fastmath={"reassoc", "nnan", "nsz"})
def larger(highest: float, value: float) -> float:
    """Neither may be NaN."""
    return value if value > highest else highest
