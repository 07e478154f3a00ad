"""Stambaugh's bias, of persistent predictors whose shocks move with returns."""

from __future__ import annotations

import numpy as np

from backtest.arrays import Flags, Floats
from backtest.insample.sample import FullSample
from backtest.statistics.least_squares import coefficients_of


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
