"""Out-of-sample accuracy of a forecast against a rival."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from backtest.arrays import Floats
from backtest.statistics.significance import overlap_lags, t_ratio


@dataclass(frozen=True, eq=False)
class Losses:
    """Squared errors in the periods that can be scored, summed over assets if there are several.

    ``gap`` is the squared distance between the two forecasts; ``scored`` picks those periods.
    """

    own: Floats
    rival: Floats
    gap: Floats
    scored: slice | np.ndarray[tuple[int, ...], np.dtype[np.bool_]]

    @classmethod
    def of(cls, actual: Floats, forecast: Floats, rival: Floats) -> Losses:
        own, other = actual - forecast, actual - rival
        if actual.ndim == 1 and math.isfinite(own.dot(other)):
            return cls(own * own, other * other, (own - other) ** 2, slice(None))
        known = np.isfinite(own + other).reshape(len(actual), -1)
        scored = np.asarray(known.any(axis=1))
        own, other = (np.where(known, e.reshape(known.shape), 0.0)[scored] for e in (own, other))
        return cls((own**2).sum(1), (other**2).sum(1), ((own - other) ** 2).sum(1), scored)

    def r2(self) -> float:
        total = float(np.add.reduce(self.rival))
        return 1 - float(np.add.reduce(self.own)) / total if total > 0 else math.nan

    def clark_west(self, lags: int = 0) -> float:
        """Clark and West's (2007) t-ratio, which forgives the larger model its estimation noise."""
        return float(t_ratio(self.rival - self.own + self.gap, lags))

    def diebold_mariano(self, horizon: int) -> float:
        """The t-ratio of the squared error saved, as corrected by Harvey, Leybourne and Newbold."""
        count = len(self.own)
        if count <= horizon:
            return math.nan
        # t_ratio divides by n - 1, which is the whole correction at a horizon of one.
        shrinkage = (count - horizon) * (count - horizon + 1) / (count * (count - 1))
        return float(t_ratio(self.rival - self.own, overlap_lags(horizon))) * math.sqrt(shrinkage)

    def mse_f(self, horizon: int) -> float:
        """McCracken's (2007) F-type statistic of equal accuracy."""
        return self._per_own_error(self.rival - self.own, horizon)

    def enc_new(self, horizon: int) -> float:
        """Clark and McCracken's (2001) statistic of whether the rival encompasses the forecast."""
        return self._per_own_error(self.rival - self.own + self.gap, horizon) / 2

    def _per_own_error(self, saved: Floats, horizon: int) -> float:
        own, total = float(np.add.reduce(self.own)), float(np.add.reduce(saved))
        return (len(self.own) - horizon + 1) * total / own if own > 0 else math.nan
