"""Principal components."""

from __future__ import annotations

import math
from dataclasses import KW_ONLY
from typing import ClassVar

import numpy as np

from backtest import SettingsError
from backtest.extending import (
    Floats,
    frozen,
    lean_kernel,
    require,
    require_choice,
    require_count,
    unknown_name,
)
from signals.indices.base import Index, KeptPairs
from signals.indices.members import IndexPath, Scaling, member_scatter, record, standardise
from signals.model import FitSample
from signals.tridiagonal import WORK_ROWS, leading_eigenvector

_NO_ANCHOR = -1
_NEGLIGIBLE = 1e-9


@frozen
class PCA(Index):
    """The leading ``components`` of the standardised ``features``.

    Each is signed so that its weights sum to a positive number, or so that the member named
    ``anchor`` has a positive weight. The weights have unit length; with ``unit_variance`` they are
    scaled so that each component has variance one. ``name`` labels the weights in
    ``Result.details``.

    >>> from backtest import Timing, datasets, run
    >>> from signals import PCA, Regression
    >>> from strategies import MeanVariance
    >>> signal = Regression(PCA(["tbl", "dfy", "infl"], anchor="tbl"))
    >>> result = run(Timing(signal, MeanVariance()), datasets.sample(), start="2010-01")
    >>> print(f"{result.next.forecast:.2%}")
    0.79%
    """

    _: KW_ONLY
    components: int = 1
    anchor: str | None = None
    unit_variance: bool = False

    uses_target: ClassVar[bool] = False

    def __post_init__(self) -> None:
        super().__post_init__()
        require_count("components", self.components)
        require_choice("unit_variance", self.unit_variance, (False, True))

    @property
    def width(self) -> int:
        return self.components

    def weigh(
        self,
        sample: FitSample,
        scaling: Scaling,
        path: IndexPath,
        names: list[str],
        kept: KeptPairs,
    ) -> None:
        count = len(names)
        require(self.components <= count, f"{count} features have no {self.components} components.")
        if self.anchor is not None and self.anchor not in names:
            raise SettingsError(f"anchor: {unknown_name('member', self.anchor, names)}")
        anchor = _NO_ANCHOR if self.anchor is None else names.index(self.anchor)
        matrices, work = np.empty((2, count, count)), np.empty((WORK_ROWS, count))
        _weigh(sample, scaling, path, anchor, bool(self.unit_variance), matrices, work)


@lean_kernel
def _weigh(
    sample: FitSample,
    scaling: Scaling,
    path: IndexPath,
    anchor: int,
    unit_variance: bool,
    matrices: Floats,
    work: Floats,
) -> None:
    """Each component leads in what the earlier ones have ``left`` of the covariance matrix."""
    origins, components, count = path.weights.shape
    left, spent = matrices[0], matrices[1]
    for step in range(origins):
        origin = sample.first + step
        share = 1.0 / max(standardise(sample, origin, scaling) - 1, 1)
        for i in range(count):
            for j in range(i + 1):
                scale = scaling.scale[i] * scaling.scale[j] * share
                left[i, j] = scale * member_scatter(sample, origin, scaling, i, j)
        for component in range(components):
            weights = path.weights[step, component]
            for i in range(count):
                for j in range(i + 1):
                    spent[i, j] = left[i, j]
            variance, factor = leading_eigenvector(spent, count, work, weights), 0.0
            for i in range(count if component + 1 < components else 0):
                for j in range(i + 1):
                    left[i, j] -= variance * weights[i] * weights[j]
            if variance > _NEGLIGIBLE:
                factor = _sign(weights, anchor) / (math.sqrt(variance) if unit_variance else 1.0)
            for i in range(count):
                weights[i] = factor * weights[i] if scaling.scale[i] > 0.0 else 0.0
        record(sample, origin, scaling, path)


@lean_kernel
def _sign(vector: Floats, anchor: int) -> float:
    """The sign of the anchor's weight, else of the sum, else of the first nonzero weight."""
    if anchor != _NO_ANCHOR and abs(vector[anchor]) > _NEGLIGIBLE:
        return math.copysign(1.0, vector[anchor])
    total = first = 0.0
    for weight in vector:
        total += weight
        first = first if abs(first) > _NEGLIGIBLE else weight
    return math.copysign(1.0, total if abs(total) > _NEGLIGIBLE else first)
