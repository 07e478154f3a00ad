"""How a predictor answers surprises in the return, for samples in which it predicts nothing."""

from __future__ import annotations

import math

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from backtest.arrays import Floats, lean_kernel
from backtest.statistics.least_squares import coefficients_of

_PERIODS_PER_COEFFICIENT = 8


def fit_feedback(values: Floats, surprises: Floats, longest: int) -> tuple[float, Floats]:
    """Regress a predictor on its last value and on as many recent returns as BIC asks for.

    It gives the root, and the impact of a surprise after 0, 1, ... periods. The ``surprises`` are
    those of a return that the predictor does not predict. Holding them fixed removes most of the
    root's error, which is the error that makes a persistent predictor look significant.
    """
    rows = np.flatnonzero(np.isfinite(values[1:] + values[:-1])) + 1
    count, terms = len(rows), min(longest + 1, len(rows) // _PERIODS_PER_COEFFICIENT - 2)
    if terms < 1:
        return 0.0, np.empty(0)
    recent = sliding_window_view(np.pad(surprises, (terms - 1, 0)), terms)[rows, ::-1]
    table = np.column_stack([values[rows - 1], recent, values[rows]])
    triangle = np.asarray(np.linalg.qr(table - table.mean(axis=0), mode="r"))
    left = (triangle[::-1, -1] ** 2).cumsum()[::-1][1:]
    if not left[0] > 0:
        return 0.0, np.empty(0)
    left = np.maximum(left / left[0], 1e-20)
    kept = int(np.argmin(count * np.log(left) + np.arange(terms + 1) * math.log(count)))
    root, *impacts = coefficients_of(triangle[: kept + 1, : kept + 1], triangle[: kept + 1, -1])
    # Kendall's bias of the root comes only from the shocks that returns do not explain.
    return float(np.clip(root + left[kept] * (1 + 3 * root) / count, -1, 1)), np.array(impacts)


@lean_kernel
def feed_back(values: Floats, root: float, impacts: Floats, changes: Floats, moved: Floats) -> None:
    """Fill ``moved`` with how far ``changes`` in the returns move a predictor. A gap resets it."""
    moved[:] = 0.0
    for lag in range(len(impacts)):
        impact, later = impacts[lag], moved[lag:]
        for row in range(len(later)):
            later[row] += impact * changes[row]
    total = 0.0
    for row in range(len(moved)):
        total = 0.0 if np.isnan(values[row]) else root * total + moved[row]
        moved[row] = total
