"""Least squares on a whole sample, with errors that allow for serial correlation."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from backtest.arrays import Flags, Floats
from backtest.errors import DataError


def coefficients_of(design: ArrayLike, outcome: ArrayLike, cutoff: float | None = None) -> Floats:
    """The least-squares coefficients of each column of ``outcome``. ``design`` is rows by terms.

    Directions smaller than ``cutoff`` times the largest are ignored; by default, those of rounding.
    """
    return np.asarray(np.linalg.lstsq(np.asarray(design), np.asarray(outcome), rcond=cutoff)[0])


@dataclass(frozen=True, eq=False)
class LeastSquares:
    """One fit, or one for each entry of a leading axis.

    ``influence`` (terms by rows) is the weight of each outcome in each coefficient. Rows outside
    the sample are kept as zeros, so that a lag always means the same distance in time.
    """

    coefficients: Floats
    residuals: Floats
    influence: Floats

    @classmethod
    def of(cls, design: Floats, outcome: Floats, chosen: Flags) -> LeastSquares:
        """``design`` is terms by rows."""
        design, outcome = np.where(chosen, design, 0.0), np.where(chosen, outcome, 0.0)
        influence = np.linalg.pinv(design @ design.mT, hermitian=True) @ design
        coefficients = (influence @ outcome[..., None])[..., 0]
        return cls(
            coefficients, outcome - (coefficients[..., None, :] @ design)[..., 0, :], influence
        )

    def contrasts(self, weights: Floats) -> LeastSquares:
        """The same fit, with each row of ``weights`` combining the coefficients into a new one."""
        return LeastSquares(self.coefficients @ weights.T, self.residuals, weights @ self.influence)

    def newey_west_t(self, lags: int) -> Floats:
        """Bartlett's weights are what squaring the sums of ``lags + 1`` neighbours gives."""
        sums = moving_sums(self.influence * self.residuals[..., None, :], lags + 1)
        return self._over(np.einsum("...t,...t", sums, sums) / (lags + 1))

    def hodrick_t(self, surprises: Floats, horizon: int) -> Floats:
        """Hodrick's (1992) 1B: sum the regressors backwards instead of the returns forwards.

        ``surprises`` are the residuals of the one-period return when it is not predictable.
        """
        sums = moving_sums(self.influence, horizon)[:, : len(surprises)]
        return self._over(((sums * surprises) ** 2).sum(axis=-1))

    def _over(self, variance: Floats) -> Floats:
        return np.asarray(self.coefficients / np.sqrt(np.where(variance > 0, variance, np.nan)))


def moving_sums(values: Floats, width: int) -> Floats:
    """Sums of the last ``width`` values along the last axis, until the window has left them."""
    length = values.shape[-1]
    totals = np.zeros((*values.shape[:-1], length + 2 * width - 1))
    np.cumsum(values, axis=-1, out=totals[..., width : width + length])
    totals[..., width + length :] = totals[..., width + length - 1, None]
    return totals[..., width:] - totals[..., :-width]


def sums_ahead(values: Floats, horizon: int) -> Floats:
    """Sums of ``horizon`` values from each row on, short at the end. There may be no NaN."""
    return values if horizon == 1 else moving_sums(values, horizon)[..., horizon - 1 :]


def throughout(flags: Flags, horizon: int) -> Flags:
    """The rows from which ``flags`` hold for ``horizon`` rows."""
    return np.asarray(sums_ahead(flags.astype(float), horizon) == horizon)


def require_identified(design: Floats, chosen: Flags, terms: Sequence[str], sample: str) -> None:
    """Refuse a regression that has no unique answer, naming the first term at fault."""
    rows = design[:, chosen]
    if rows.shape[1] < len(terms) + 3:
        raise DataError(
            f"{sample} has {rows.shape[1]} complete periods, too few for {len(terms)} coefficients."
        )
    left_over = np.abs(np.diag(np.linalg.qr(rows.T, mode="r")))
    redundant = left_over <= 1e-6 * np.linalg.norm(rows, axis=1)
    if redundant.any():
        term = terms[int(redundant.argmax())]
        raise DataError(f"{sample}: {term!r} does not vary, or repeats the terms before it.")
