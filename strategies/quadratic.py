"""The quadratic programme behind every rule for several assets.

    maximise  gain'w - w' risk w / 2    with  lowest <= w <= highest  and a total within its limits

The total is the sum of the weights, or of their absolute values.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from backtest import DataError
from backtest.extending import Floats, Ints, lean_kernel
from strategies.active_set import (
    INCOMPLETE,
    INDEFINITE,
    NOT_READY,
    STALLED,
    UNBOUNDED,
    ActiveSet,
    solve,
)
from strategies.active_set import Limits as Limits

_PROBLEMS = {
    UNBOUNDED: "a riskless mix of {} has a premium, and no bound limits it",
    INDEFINITE: "the covariance matrix of {} gives some portfolio a negative variance",
    INCOMPLETE: "the covariance matrix of {} has an entry that is missing or infinite",
    STALLED: "the covariance matrix of {} is too close to singular to find the best weights",
}


def require_solved(outcomes: Ints, weights: Floats, assets: Sequence[str]) -> None:
    """Raise for the first row that failed; its ``weights`` mark the assets at fault."""
    for row in np.flatnonzero(outcomes > NOT_READY)[:1]:
        names = ", ".join(assets[i] for i in np.flatnonzero(weights[row]).tolist())
        raise DataError(_PROBLEMS[int(outcomes[row])].format(names) + ".")


def solve_path(gains: Floats, risks: Floats, limits: Limits, assets: Sequence[str]) -> Floats:
    """The best weights for each row of gains and risks; NaN where no asset is ready."""
    weights, outcomes = np.empty(gains.shape), np.empty(len(gains), np.int64)
    gains, risks = np.ascontiguousarray(gains), np.ascontiguousarray(risks)
    _solve_rows(gains, risks, limits, ActiveSet.blank(gains.shape[1]), weights, outcomes)
    require_solved(outcomes, weights, assets)
    return weights


@lean_kernel
def _solve_rows(
    gains: Floats, risks: Floats, limits: Limits, search: ActiveSet, weights: Floats, outcomes: Ints
) -> None:
    for row in range(len(gains)):
        outcomes[row] = solve(gains[row], risks[row], limits, weights[row], search, True)
