"""Cutting a sweep into parts, and scoring them."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from backtest import workers
from backtest.arrays import Ints
from backtest.sweeps.grid import Level
from backtest.sweeps.scorer import Scored, Scorer

_PARTS = 100
_LARGEST_PART = 1_000
_BATCHED_PART = 50_000


def parts_of(scorer: Scorer, variants: Ints, n_jobs: int) -> list[Ints]:
    """Consecutive variants, cut where that repeats no forecast and no run of the event loop."""
    if len(variants) == 0:
        return []
    grid, count = scorer.variants.grid, workers.count(n_jobs)
    level = scorer.batch_level(int(variants[0]))
    largest = _BATCHED_PART if level else _LARGEST_PART
    unit = grid.stretch(level or Level.RULE)
    by_signal = grid.stretch(Level.SIGNAL)
    if count > 1 and by_signal <= largest and len(variants) >= count * by_signal:
        unit = by_signal
    units = max(len(variants) // unit // max(_PARTS, 4 * count), 1)
    size = largest if unit > largest else min(units, largest // unit) * unit
    return np.split(variants, np.flatnonzero(np.diff(variants // size)) + 1)


def scored_parts(scorer: Scorer, parts: list[Ints], n_jobs: int) -> Iterator[Scored]:
    """Each part as soon as it is finished."""
    return workers.run_parts(scorer.score, parts, n_jobs, in_order=False)
