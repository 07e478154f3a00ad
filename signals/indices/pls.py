"""Partial least squares, as Kelly and Pruitt (2013) and Huang, Jiang, Tu and Zhou (2015) use it."""

from __future__ import annotations

import math
from dataclasses import KW_ONLY
from typing import ClassVar, NamedTuple

import numpy as np

from backtest.extending import (
    POOLED,
    Floats,
    Ints,
    Moments,
    frozen,
    lean_kernel,
    require,
    require_choice,
)
from signals.indices.base import Index, KeptPairs
from signals.indices.members import IndexPath, Scaling, record, scatter_with_target, standardise
from signals.model import FitSample

_NEGLIGIBLE = 1e-18


@frozen
class PLS(Index):
    """The combination of ``features`` that is aligned with the return that followed them.

    Each standardised feature is regressed on that return; each period's cross-section is then
    regressed on those slopes, and the coefficient is the index (Kelly and Pruitt 2013).
    ``constant`` adds a constant to the second step, which needs three usable features. Without it
    this is ordinary one-component PLS. The weights have unit length, and ``name`` labels them in
    ``Result.details``.

    With ``stability``, a weight is set to zero if its product with its own past average is below
    that number (Chu, He, Li and Tu 2018): 0 drops the weights that have changed sign.

    >>> from backtest import Timing, datasets, run
    >>> from signals import PLS, Regression
    >>> from strategies import MeanVariance
    >>> signal = Regression(PLS(["tbl", "dfy", "infl"]))
    >>> result = run(Timing(signal, MeanVariance()), datasets.sample(), start="2010-01")
    >>> print(f"{result.next.forecast:.2%}")
    0.72%
    """

    _: KW_ONLY
    constant: bool = True
    stability: float | None = None

    compares_members: ClassVar[bool] = False

    def __post_init__(self) -> None:
        super().__post_init__()
        require_choice("constant", self.constant, (False, True))
        require(
            self.stability is None
            or (isinstance(self.stability, int | float) and abs(self.stability) < 1),
            f"stability must be None or a number between -1 and 1, not {self.stability!r}.",
        )

    def weigh(
        self,
        sample: FitSample,
        scaling: Scaling,
        path: IndexPath,
        names: list[str],
        kept: KeptPairs,
    ) -> None:
        if kept.memory is None or sample.moments.progress[0] == 0:
            latest, total = np.zeros((2, len(names)))
            kept.memory = Memory(latest, total, np.zeros(2, np.int64))
        threshold = math.nan if self.stability is None else float(self.stability)
        _weigh(sample, scaling, path, bool(self.constant), threshold, kept.memory)


class Memory(NamedTuple):
    """The latest unfiltered weights and the total of earlier ones.

    ``progress`` holds the latest origin, and the number of origins in the total.
    """

    latest: Floats
    total: Floats
    progress: Ints


@lean_kernel
def _weigh(
    sample: FitSample,
    scaling: Scaling,
    path: IndexPath,
    constant: bool,
    threshold: float,
    past: Memory,
) -> None:
    latest, total, progress = past
    filtered = not math.isnan(threshold)
    # The filter needs every earlier origin, wherever the run starts.
    for origin in range(
        progress[0] if filtered else sample.first, sample.first + len(path.weights)
    ):
        if filtered and origin > progress[0] and sample.moments.size[POOLED] >= sample.needed:
            for i in range(len(total)):
                total[i] += latest[i]
            progress[1] += 1
        progress[0] = origin
        standardise(sample, origin, scaling)
        _align(sample.moments, scaling, constant, latest)
        if origin < sample.first:
            continue
        weights = path.weights[origin - sample.first, 0]
        for i in range(len(latest)):
            weights[i] = latest[i]
        if progress[1] > 0:
            for i in range(len(latest)):
                if latest[i] * total[i] < threshold * progress[1]:
                    weights[i] = 0.0
            _to_unit_length(weights)
        record(sample, origin, scaling, path)


@lean_kernel
def _align(moments: Moments, scaling: Scaling, constant: bool, weights: Floats) -> None:
    used, total, squares = 0, 0.0, 0.0
    for i in range(len(weights)):
        weights[i] = scatter_with_target(moments, scaling, i)
        used += scaling.scale[i] > 0.0
        total += weights[i]
        squares += weights[i] ** 2
    if constant and used >= 3:
        mean, spread = total / used, 0.0
        for i in range(len(weights)):
            spread += (weights[i] - mean) ** 2 if scaling.scale[i] > 0.0 else 0.0
        # Slopes that are all alike cannot be told from the constant.
        if spread > _NEGLIGIBLE * squares:
            for i in range(len(weights)):
                weights[i] -= mean if scaling.scale[i] > 0.0 else 0.0
    _to_unit_length(weights)


@lean_kernel
def _to_unit_length(weights: Floats) -> None:
    squares = 0.0
    for weight in weights:
        squares += weight * weight
    factor = 1.0 / math.sqrt(squares) if squares > 0.0 else 0.0
    for i in range(len(weights)):
        weights[i] *= factor
