"""Kostakis, Magdalinos and Stamatogiannis's (2015) IVX test, valid whatever the persistence."""

from __future__ import annotations

import numpy as np

from backtest.arrays import Flags, Floats, lean_kernel
from backtest.insample.sample import FullSample
from backtest.statistics.least_squares import coefficients_of, moving_sums, sums_ahead, throughout

_EXPONENT = 0.95


class Ivx:
    """The instrument is the predictor's own changes, summed with slowly fading weights.

    At any horizon the slopes are those of the one-period return. If ``robust``, each period's
    squared error weighs its own instrument; otherwise all periods share one error variance.
    """

    def __init__(self, sample: FullSample, chosen: Flags, robust: bool = True) -> None:
        known = np.asarray(np.isfinite(sample.x).all(axis=1))
        self._sample, self._robust = sample, robust
        self._chosen = chosen & throughout(known, sample.horizon)
        self._covered = sample.covered(self._chosen)
        self._possible = self._chosen.sum() >= 2 * sample.x.shape[1] + 2
        self._explained = self._explained_by_shocks() if self._possible else np.nan

    def observed(self) -> tuple[Floats, Floats]:
        """The sample's slopes and their t-ratios."""
        single = np.where(self._covered, self._sample.single, 0.0)
        slopes, t_ratios = self._fit(np.array(self._sample.x.T[None], order="C"), single[None])
        return slopes[0], t_ratios[0]

    def t_ratios(self, x: Floats, single: Floats) -> Floats:
        """For each draw of ``x`` (draws by variables by rows), which is overwritten."""
        return self._fit(x, single)[1]

    def _fit(self, x: Floats, single: Floats) -> tuple[Floats, Floats]:
        if not self._possible:
            return np.full(x.shape[:2], np.nan), np.full(x.shape[:2], np.nan)
        chosen, covered, horizon = self._chosen, self._covered, self._sample.horizon
        z, weights, means = np.empty(x.shape), np.empty(x.shape), np.empty((*x.shape[:2], 1))
        _instruments(x, chosen, covered, horizon, z, weights, means)
        y = ((single - single.dot(covered / covered.sum())[:, None]) * covered)[:, None]
        errors = y - (_inverse(x @ x.mT) @ (x @ y.mT)).mT @ x
        if self._robust:
            scores, means = weights * errors, horizon * means
            middle = scores @ scores.mT
        else:
            ahead = sums_ahead(z, horizon)[..., chosen]
            means = ahead.mean(axis=-1, keepdims=True)
            middle = (ahead - means) @ (ahead - means).mT * (errors @ errors.mT / covered.sum())
        middle += chosen.sum() * self._explained * (means @ means.mT)
        inverse = _inverse(weights @ x.mT)
        slopes = (inverse @ (weights @ y.mT))[..., 0]
        variances = np.einsum("...ii->...i", inverse @ middle @ inverse.mT)
        return slopes, slopes / np.sqrt(np.where(variances > 0, variances, np.nan))

    def _explained_by_shocks(self) -> float:
        """The part of the return's variance that goes with the predictors' long-run shocks."""
        sample = self._sample
        errors = sample.surprises(self._chosen, sample.x)
        levels = sample.x + sample.centres / sample.scales
        rows = np.flatnonzero(self._covered[:-1] & np.isfinite(levels[1:]).all(axis=1))
        before, after = levels[rows], levels[rows + 1]
        shocks = np.zeros(levels.shape)
        shocks[rows] = after - before * (before * after).sum(axis=0) / (before**2).sum(axis=0)
        lags = int(np.cbrt(len(rows)))
        sums = moving_sums(shocks.T, lags + 1)
        with_errors = sum(
            (1 - lag / (lags + 1)) * errors[: len(errors) - lag] @ shocks[lag:]
            for lag in range(lags + 1)
        )
        weights = coefficients_of(sums @ sums.T / (lags + 1), with_errors)
        return float(weights.dot(with_errors)) / len(rows)


def _inverse(matrices: Floats) -> Floats:
    try:
        return np.asarray(np.linalg.inv(matrices))
    except np.linalg.LinAlgError:
        return np.asarray(np.linalg.pinv(matrices))


@lean_kernel
def _instruments(
    x: Floats,
    chosen: Flags,
    covered: Flags,
    horizon: int,
    z: Floats,
    weights: Floats,
    means: Floats,
) -> None:
    """Fill the instruments ``z`` and their ``means``, and centre ``x`` on the covered rows.

    A period's return is in ``horizon`` outcomes, so its weight is the sum of their centred z.
    """
    length = len(chosen)
    fading = 1 - (length - 1.0) ** -_EXPONENT
    for draw in range(x.shape[0]):
        for i in range(x.shape[1]):
            values, own, summed = x[draw, i], z[draw, i], weights[draw, i]
            level = mean = centre = total = 0.0
            count = periods = 0
            for row in range(length):
                change = values[row] - values[row - 1] if row else 0.0
                level = fading * level + (0.0 if np.isnan(change) else change)
                own[row] = level
                if chosen[row]:
                    mean, count = mean + level, count + 1
                if covered[row]:
                    centre, periods = centre + values[row], periods + 1
            mean, centre = mean / count, centre / periods
            means[draw, i, 0] = mean
            for row in range(length):
                entering = own[row] - mean if chosen[row] else 0.0
                old = row - horizon
                total += entering - (own[old] - mean if old >= 0 and chosen[old] else 0.0)
                summed[row] = total if covered[row] else 0.0
                values[row] = values[row] - centre if covered[row] else 0.0
