"""The whole path of a regression on features whose past differs from close to close.

Those are trends, and columns with vintages. Nothing carries over, so each close is fitted afresh.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from backtest import History
from backtest.extending import Floats, Ints, describe, is_plain, lean_kernel, pasts_of
from signals.features.base import Aim, Feature, Regressors, columns_of
from signals.features.macro import Detrended, Growth
from signals.model import FitSample

# Enough closes to spread the cost of a call, and few enough to stay in the processor's cache.
_CLOSES_AT_ONCE = 48


def changes(feature: Any, history: History) -> bool:
    column = feature.column if is_plain(feature, Growth) else feature
    revised = isinstance(column, str) and column in history.layout.revised
    return revised or is_plain(feature, Detrended)


def with_blanks(
    features: Sequence[str | Feature], history: History, aim: Aim
) -> tuple[Regressors, dict[int, str | Feature]]:
    """The columns, with a blank for each feature that changes; and those features by column."""
    parts: list[Regressors] = []
    changing = {}
    for feature in features:
        if changes(feature, history):
            changing[sum(len(part.names) for part in parts)] = feature
            name = feature if isinstance(feature, str) else describe(feature)
            parts.append(Regressors([name], [np.full(len(history), np.nan)], {}))
        else:
            parts.append(columns_of([feature], history, aim))
    return Regressors.joined(parts), changing


def stretches(
    features: Sequence[Any], history: History, first: int
) -> Iterator[tuple[int, Floats]]:
    """A stretch's first origin, and the pasts that it saw: by feature, origin and period."""
    for start in range(first, len(history) + 1, _CLOSES_AT_ONCE):
        stop = min(start + _CLOSES_AT_ONCE, len(history) + 1)
        pasts = [
            pasts_of(history, one, start, stop)
            if isinstance(one, str)
            else one.of_pasts(pasts_of(history, one.column, start, stop), history)
            for one in features
        ]
        yield start, np.array(pasts)


@lean_kernel
def start_afresh(sample: FitSample, origin: int, pasts: Floats, step: int, columns: Ints) -> None:
    """Write one close's pasts into the pairs, and empty the moments."""
    for i in range(len(columns)):
        for row in range(origin):
            sample.rows[row + 1, columns[i]] = pasts[i, step, row]
    sample.moments.size[:] = 0
    sample.moments.mean[:] = 0.0
    sample.moments.scatter[:] = 0.0
    sample.moments.peak[:] = 0.0
    sample.moments.progress[0] = 0
