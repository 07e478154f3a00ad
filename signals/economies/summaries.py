"""The moments of simulated samples, and the predictive regression that becomes a prior."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from backtest.extending import Floats, coefficients_of, require
from signals.economies.sample import Simulation
from signals.prior import Prior

_ROUNDING = 1e-10


@dataclass(frozen=True)
class ModelRegression:
    """Least squares on an economy's own data, averaged over simulated runs. All in decimals.

    ``prior`` holds the coefficients, and ``standard_errors`` their errors of simulation.
    ``negative_share`` is the share of periods in which the fitted premium is below zero.
    """

    prior: Prior
    r2: float
    negative_share: float
    """The share of periods whose fitted premium is below zero."""
    standard_errors: tuple[float, ...]
    """Simulation error of each averaged coefficient; NaN from a single run."""


def least_squares(sample: Simulation, predictors: tuple[str, ...], target: str) -> Floats:
    """The intercept and slopes, then 1 / residual variance, R2 and the negative share."""
    y = sample.excess(target)[1:]
    x = np.array([sample.column(name)[:-1] for name in predictors])
    require(len(y) > len(x) + 1, "The runs are too short for this regression: raise years.")
    means = x.mean(axis=1)
    x -= means[:, None]
    products = x @ x.T
    # A predictor that is constant in the model, as the bill rate often is, has a slope of zero.
    varies = np.diag(products) > len(y) * _ROUNDING**2
    products = products[np.ix_(varies, varies)]
    norms = np.sqrt(np.diag(products))
    require(
        np.linalg.det(products / np.outer(norms, norms)) > _ROUNDING,
        f"{' and '.join(predictors)} move in lockstep in this economy, so it implies no "
        "separate slopes for them.",
    )
    slopes = np.zeros(len(x))
    slopes[varies] = coefficients_of(x[varies].T, y, cutoff=0.0)
    fitted = y.mean() + slopes @ x
    unexplained = (y - fitted) @ (y - fitted)
    precision = (len(y) - varies.sum() - 1) / unexplained
    r2 = 1 - unexplained / (len(y) * y.var())
    return np.array([y.mean() - slopes @ means, *slopes, precision, r2, (fitted < 0).mean()])


def moments_of(log_excess: Floats, log_bill: Floats, dp: Floats, months: int) -> dict[str, float]:
    """Annualised moments of log returns, and those of dp, averaged over rows if there are several.

    Autocorrelations are from one period to the next.
    """
    per_year = 12 / months
    moments = {
        "mean_excess": per_year * log_excess,
        "sd_excess": np.sqrt(per_year) * log_excess.std(axis=-1, ddof=1),
        "autocorrelation_excess": _autocorrelation(log_excess),
        "mean_bill": per_year * log_bill,
        "sd_bill": np.sqrt(per_year) * log_bill.std(axis=-1, ddof=1),
        "mean_dp": dp,
        "sd_dp": dp.std(axis=-1, ddof=1),
        "autocorrelation_dp": _autocorrelation(dp),
    }
    return {name: float(np.mean(values)) for name, values in moments.items()}


def sample_moments(sample: Simulation) -> dict[str, float]:
    moments = moments_of(
        sample.excess("log"), sample.log_bill, sample.predictors["dp"], sample.months
    )
    moments["sharpe"] = moments["mean_excess"] / moments["sd_excess"]
    moments["price_dividend"] = np.exp(-moments["mean_dp"])
    for name in ("consumption_growth", "payout_growth"):
        growth = sample.predictors[name]
        moments[f"mean_{name}"] = 12 / sample.months * growth.mean()
        moments[f"sd_{name}"] = np.sqrt(12 / sample.months) * growth.std(ddof=1)
    return moments


def _autocorrelation(values: Floats) -> Floats:
    centred = values - values.mean(axis=-1, keepdims=True)
    squares = (centred**2).sum(axis=-1)
    squares = np.where(squares > values.shape[-1] * _ROUNDING**2, squares, np.nan)
    return np.asarray((centred[..., 1:] * centred[..., :-1]).sum(axis=-1) / squares)
