"""Stambaugh's bias and the IVX test, for persistent predictors whose shocks move with returns."""

from __future__ import annotations

import numpy as np

from backtest.arrays import Flags, Floats
from backtest.insample.sample import FullSample
from backtest.statistics.least_squares import coefficients_of, moving_sums, sums_ahead, throughout

_IVX_EXPONENT = 0.95


def stambaugh_bias(sample: FullSample, chosen: Flags) -> Floats:
    """The bias of each least-squares slope to order 1/n, if the predictors follow a VAR(1).

    For one predictor and one period it is Stambaugh's (1999) -(1 + 3 rho) cov(u, v) / (n var(v)).
    """
    from scipy.linalg import solve_discrete_lyapunov

    x, width = sample.x, sample.x.shape[1]
    rows = np.flatnonzero(chosen[:-1] & np.isfinite(x[1:]).all(axis=1))
    if len(rows) < 2 * width + 2:
        return np.full(width, np.nan)
    before = x[rows] - x[rows].mean(axis=0)
    after = np.column_stack([x[rows + 1], sample.single[rows]])
    after -= after.mean(axis=0)
    slopes = coefficients_of(before, after)
    covariance = np.cov(after - before @ slopes, rowvar=False)
    transition = slopes[:, :width].T
    # The formula needs a stationary predictor, and is continuous as its root nears one.
    transition *= min(1.0, (1 - 1e-6) / max(np.abs(np.linalg.eigvals(transition)).max(), 0.5))
    roots, identity = np.linalg.eigvals(transition), np.eye(width)
    leads = range(1, sample.horizon + 1)
    total = sample.horizon * np.linalg.inv(identity - transition)
    powers = sum(np.linalg.matrix_power(transition, lead) for lead in leads)
    total += powers @ np.linalg.inv(identity - transition @ transition)
    for root in roots:
        weight = sum(root**lead for lead in leads)
        total += (weight * np.linalg.inv(identity - root * transition)).real
    variance = solve_discrete_lyapunov(transition, covariance[:width, :width])
    bias = coefficients_of(variance, total @ covariance[:width, width])
    return np.asarray(-bias / _effective_length(chosen, float(np.abs(roots).max())))


def _effective_length(chosen: Flags, root: float) -> float:
    """The bias comes from neighbouring periods, so scattered ones count as a longer sample."""

    def neighbours(flags: Floats) -> float:
        spectrum = np.abs(np.fft.rfft(flags, 2 * len(flags))) ** 2
        pairs = np.fft.irfft(spectrum).round()[: len(flags)]
        return float(pairs.dot(root ** np.arange(len(pairs))))

    count = int(chosen.sum())
    return count * neighbours(np.ones(count)) / neighbours(chosen.astype(float))


def ivx(sample: FullSample, chosen: Flags) -> tuple[Floats, Floats]:
    """Kostakis, Magdalinos and Stamatogiannis's (2015) slopes and their covariance.

    The instrument is the predictor's own changes, summed with slowly fading weights. At any
    horizon the slopes are those of the one-period return.
    """
    horizon, width = sample.horizon, sample.x.shape[1]
    known = np.asarray(np.isfinite(sample.x).all(axis=1))
    chosen = chosen & throughout(known, horizon)
    if chosen.sum() < 2 * width + 2:
        return np.full(width, np.nan), np.full((width, width), np.nan)
    errors = sample.surprises(chosen, sample.x)
    covered = moving_sums(chosen.astype(float), horizon)[: len(chosen)] > 0
    count = int(covered.sum())
    instrument = np.nan_to_num(np.diff(sample.x, axis=0, prepend=np.nan))
    fading = 1 - (len(chosen) - 1) ** -_IVX_EXPONENT
    for row in range(1, len(instrument)):
        instrument[row] += fading * instrument[row - 1]

    def summed(values: Floats) -> Floats:
        return sums_ahead(np.nan_to_num(values).T, horizon).T[chosen]

    x, z, long_z = summed(sample.x), instrument[chosen], summed(instrument)
    inverse = np.linalg.pinv(z.T @ (x - x.mean(axis=0)))
    outcome = sample.outcome[chosen]
    variance, mean_z = errors.dot(errors) / count, long_z.mean(axis=0)
    unexplained = variance - _explained_by_shocks(sample, covered, errors)
    middle = long_z.T @ long_z * variance - len(z) * np.outer(mean_z, mean_z) * unexplained
    return inverse @ z.T @ (outcome - outcome.mean()), inverse @ middle @ inverse.T


def _explained_by_shocks(sample: FullSample, covered: Flags, errors: Floats) -> float:
    """The part of the return's variance that goes with the predictors' long-run shocks."""
    levels = sample.x + sample.centres / sample.scales
    rows = np.flatnonzero(covered[:-1] & np.isfinite(levels[1:]).all(axis=1))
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
