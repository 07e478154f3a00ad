"""Out-of-sample accuracy of a forecast against a rival."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from backtest.arrays import Flags, Floats
from backtest.statistics.rows import Values, only_where
from backtest.statistics.significance import overlap_lags, t_ratio


class Losses(NamedTuple):
    """The errors of a forecast and of its rival in the periods that can be ``scored``.

    The last axis runs over periods, and within each over the ``assets``. Squares are summed over
    those. A block of runs has a row for each.
    """

    errors: Floats
    rival_errors: Floats
    scored: slice | Flags = slice(None)
    assets: int = 1

    @classmethod
    def of(cls, actual: Floats, forecast: Floats, rival: Floats) -> Losses:
        own, other = actual - forecast, actual - rival
        if actual.ndim == 1 and math.isfinite(own.dot(other)):
            return cls(own, other)
        known = np.isfinite(own + other).reshape(len(actual), -1)
        scored = np.asarray(known.any(axis=1))
        own, other = (np.where(known, e.reshape(known.shape), 0.0)[scored] for e in (own, other))
        return cls(own.ravel(), other.ravel(), scored, known.shape[1])

    @property
    def own(self) -> Floats:
        return self._by_period(self.errors**2)

    @property
    def rival(self) -> Floats:
        return self._by_period(self.rival_errors**2)

    @property
    def gap(self) -> Floats:
        """The squared distance between the two forecasts."""
        return self._by_period((self.errors - self.rival_errors) ** 2)

    def r2(self) -> Values:
        total = _squares(self.rival_errors)
        return 1 - _squares(self.errors) / only_where(total > 0, total)

    def clark_west(self, lags: int = 0) -> Values:
        """Clark and West's (2007) t-ratio, which forgives the larger model its estimation noise."""
        return t_ratio(self._encompassing(), lags)

    def diebold_mariano(self, horizon: int) -> Values:
        """The t-ratio of the squared error saved, as corrected by Harvey, Leybourne and Newbold."""
        count = self._periods()
        if count <= horizon:
            return math.nan
        # t_ratio divides by n - 1, which is the whole correction at a horizon of one.
        shrinkage = (count - horizon) * (count - horizon + 1) / (count * (count - 1))
        return t_ratio(self.rival - self.own, overlap_lags(horizon)) * math.sqrt(shrinkage)

    def mse_f(self, horizon: int) -> Values:
        """McCracken's (2007) F-type statistic of equal accuracy."""
        return self._per_own_error(_squares(self.rival_errors) - _squares(self.errors), horizon)

    def enc_new(self, horizon: int) -> Values:
        """Clark and McCracken's (2001) statistic of whether the rival encompasses the forecast."""
        return self._per_own_error(self._encompassing().sum(axis=-1), horizon)

    def _encompassing(self) -> Floats:
        """Half of ``rival - own + gap``."""
        found = self.rival_errors - self.errors
        found *= self.rival_errors
        return self._by_period(found)

    def _per_own_error(self, saved: Values, horizon: int) -> Values:
        own = _squares(self.errors)
        return (self._periods() - horizon + 1) * saved / only_where(own > 0, own)

    def _periods(self) -> int:
        return int(self.errors.shape[-1]) // self.assets

    def _by_period(self, values: Floats) -> Floats:
        return values if self.assets == 1 else values.reshape(-1, self.assets).sum(axis=1)


def _squares(errors: Floats) -> Values:
    return errors.dot(errors) if errors.ndim == 1 else np.vecdot(errors, errors)
