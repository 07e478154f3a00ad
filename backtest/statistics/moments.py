"""Running means and centred cross-products, over an expanding or a rolling window."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from backtest.arrays import Floats, Ints, lean_kernel

POOLED = 0
NO_STATE = -1
EXPANDING = 0
# Removing rows loses digits, so moments are rebuilt periodically and before four digits are lost.
_SHRINKAGE_LIMIT = 1e-4
_WINDOWS_BETWEEN_REBUILDS = 8


class Moments(NamedTuple):
    """The moments of the complete rows in the window. The first axis is the layer: ``POOLED``
    has every row, and layer s + 1 those in state s.

    ``scatter[layer, i, j]`` is the sum of centred cross-products, filled for j <= i only, and
    only for j >= i - ``band`` except in the last row.
    ``progress`` holds the number of rows passed, and the most that the window has ever held.
    """

    size: Ints
    mean: Floats
    scatter: Floats
    peak: Floats
    progress: Ints
    band: int

    @classmethod
    def empty(cls, columns: int, states: int = 0, band: int | None = None) -> Moments:
        layers = states + 1
        return cls(
            np.zeros(layers, np.int64),
            np.zeros((layers, columns)),
            np.zeros((layers, columns, columns)),
            np.zeros((layers, columns)),
            np.zeros(2, np.int64),
            columns if band is None else band,
        )

    def rewind(self) -> None:
        for array in self[:-1]:
            array.fill(0)

    def restart(self) -> None:
        """Rewind, but remember the most that was held: a model that has begun waits no more."""
        most = self.progress[1]
        self.rewind()
        self.progress[1] = most


@lean_kernel
def slide(moments: Moments, rows: Floats, states: Ints, stop: int, window: int) -> None:
    """Catch up, so that the moments describe the last ``window`` rows before row ``stop``."""
    columns = rows.shape[1]
    for row in range(moments.progress[0], stop):
        # Add the row. In a full window remove the oldest, and then perhaps add them all afresh.
        at, sign, leaves = row, 1.0, window != EXPANDING and row >= window
        while at <= row:
            # Told that there are one or two columns, the compiler drops the loops over them.
            if columns == 1:
                imprecise = _enter(moments, rows, states, at, sign, np.int64(1))
            elif columns == 2:
                imprecise = _enter(moments, rows, states, at, sign, np.int64(2))
            else:
                imprecise = _enter(moments, rows, states, at, sign, columns)
            if leaves:
                at, sign, leaves = row - window, -1.0, False
            elif sign > 0:
                at += 1
            elif imprecise or row % (_WINDOWS_BETWEEN_REBUILDS * window) == 0:
                _clear(moments)
                at, sign = at + 1, 1.0
            else:
                break
        moments.progress[0] = row + 1
        moments.progress[1] = max(moments.progress[1], moments.size[POOLED])


@lean_kernel
def _enter(
    moments: Moments, rows: Floats, states: Ints, row: int, sign: float, columns: Any
) -> bool:
    """Welford's update, adding (+1) or removing (-1) a row. Says whether precision was lost."""
    size, mean, scatter, peak, _, band = moments
    total = 0.0
    for i in range(columns):
        total += rows[row, i]
    imprecise = False
    layers = 0 if not np.isfinite(total) else 1 if states[row] == NO_STATE else 2
    for turn in range(layers):
        layer = turn * (states[row] + 1)
        before = size[layer]
        size[layer] = before + int(sign)
        share = sign / max(size[layer], 1)
        for i in range(columns):
            weighted = (rows[row, i] - mean[layer, i]) * (before * share)
            start = max(i - band, 0) if i < columns - 1 else 0
            # An unsigned index spares the test for a negative one, which would double the time.
            for j in range(np.uint64(start), np.uint64(i + 1)):
                scatter[layer, i, j] += weighted * (rows[row, j] - mean[layer, j])
        for i in range(columns):
            mean[layer, i] += (rows[row, i] - mean[layer, i]) * share
            peak[layer, i] = max(peak[layer, i], scatter[layer, i, i])
            imprecise |= scatter[layer, i, i] < _SHRINKAGE_LIMIT * peak[layer, i]
        imprecise |= size[layer] == 0
    return imprecise


@lean_kernel
def _clear(moments: Moments) -> None:
    for layer in range(len(moments.size)):
        moments.size[layer] = 0
        for i in range(moments.mean.shape[1]):
            moments.mean[layer, i] = 0.0
            moments.peak[layer, i] = 0.0
            for j in range(i + 1):
                moments.scatter[layer, i, j] = 0.0
