"""The whole path of a regression on features whose past differs from close to close.

Those are trends, residuals, splices and columns with vintages; a median cut does the same to the
states. Nothing carries over, so each close is fitted afresh.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

from backtest import History
from backtest.extending import Floats, Ints, describe, is_plain, lean_kernel, pasts_of
from signals.features.base import Aim, Feature, Regressors, columns_of
from signals.features.macro import Detrended, Growth
from signals.features.orthogonal import Orthogonal
from signals.model import FitSample, all_settled
from signals.regimes.median import MedianCut
from signals.regimes.splice import Splice

# Enough closes to spread the cost of a call, and few enough to stay in the processor's cache.
_CLOSES_AT_ONCE = 48


def is_redone(part: Any) -> bool:
    """Whether it revises its own past, but can say how each of many closes saw it."""
    if is_plain(part, Orthogonal):
        return all_settled((part.feature, *part.on))
    if is_plain(part, Splice):
        return all_settled(part.features) and (is_redone(part.regime) or all_settled([part.regime]))
    if is_plain(part, MedianCut):
        return all_settled([part.feature])
    return is_plain(part, Detrended)


def changes(feature: Any, history: History) -> bool:
    column = feature.column if is_plain(feature, Growth) else feature
    return (isinstance(column, str) and column in history.layout.revised) or is_redone(feature)


def stretches(
    features: Sequence[str | Feature], history: History, aim: Aim, first: int
) -> Iterator[tuple[int, int, Regressors]]:
    """The origins of each stretch, and its columns. One that changes has a row for each origin."""
    settled = [
        None if changes(one, history) else columns_of([one], history, aim) for one in features
    ]
    for start in range(first, len(history) + 1, _CLOSES_AT_ONCE):
        stop = min(start + _CLOSES_AT_ONCE, len(history) + 1)
        parts = (
            known or _between(one, history, aim, start, stop)
            for one, known in zip(features, settled, strict=True)
        )
        yield start, stop, Regressors.joined(parts)


def _between(feature: Any, history: History, aim: Aim, start: int, stop: int) -> Regressors:
    if isinstance(feature, Orthogonal | Splice):
        return feature.between(history, aim, start, stop)
    if isinstance(feature, str):
        return Regressors([feature], [pasts_of(history, feature, start, stop)], {})
    pasts = feature.of_pasts(pasts_of(history, feature.column, start, stop), history)
    return Regressors([history.state((describe, feature), lambda: describe(feature))], [pasts], {})


@lean_kernel
def start_afresh(
    sample: FitSample, origin: int, pasts: Floats, states: Ints, step: int, columns: Ints
) -> None:
    """Write one close's pasts, and any states, into the pairs, and empty the moments."""
    for i in range(len(columns)):
        for row in range(origin):
            sample.rows[row + 1, columns[i]] = pasts[i, step, row]
    for row in range(origin if sample.switching else 0):
        sample.states[row + 1] = states[step, row]
    sample.moments.size[:] = 0
    sample.moments.mean[:] = 0.0
    sample.moments.scatter[:] = 0.0
    sample.moments.peak[:] = 0.0
    sample.moments.progress[0] = 0
