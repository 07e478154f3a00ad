"""The formulas behind Lo and MacKinlay's (1997) measures of predictability."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from backtest.arrays import Flags, Floats
from backtest.statistics.least_squares import LeastSquares
from backtest.statistics.performance import NO_VARIANCE
from backtest.statistics.significance import henriksson_merton, upper_tail
from backtest.statistics.timing_test import TimingTest

_FEWEST_PERIODS = 4


class WhiteFit(NamedTuple):
    """Regressions of several outcomes, a row each. Coefficients have the intercept first."""

    coefficients: Floats
    t_ratios: Floats
    r2: Floats
    durbin_watson: Floats


def white_regression(outcomes: Floats, predictors: Floats) -> WhiteFit:
    """Least squares with White's (HC0) t-ratios. Both arrays have a column per period."""
    centre, spread = predictors.mean(axis=1), predictors.std(axis=1)
    periods = predictors.shape[1]
    design = np.vstack([np.ones(periods), (predictors - centre[:, None]) / spread[:, None]])
    units = np.diag(np.append(1.0, 1 / spread))
    units[0, 1:] = -centre / spread
    fit = LeastSquares.of(design, outcomes, np.ones(periods, bool)).contrasts(units)
    residual = (fit.residuals**2).sum(axis=1)
    with np.errstate(divide="ignore", invalid="ignore"):
        r2 = 1 - residual / (periods * outcomes.var(axis=1))
        durbin_watson = (np.diff(fit.residuals) ** 2).sum(axis=1) / residual
    return WhiteFit(fit.coefficients, fit.newey_west_t(0), r2, durbin_watson)


def naive_against_conditional(actual: Floats, forecast: Floats, naive: Floats) -> dict[str, float]:
    """Regress the naive forecast's error on the forecast's departure from it.

    The slope is one if the departures are right on average, and zero if they are noise. There is
    nothing to regress on if the two forecasts are the same.
    """
    known = np.isfinite(actual + forecast + naive)
    error, departure = (actual - naive)[known], (forecast - naive)[known]
    if len(error) < _FEWEST_PERIODS or departure.var() <= NO_VARIANCE:
        return {}
    fit = white_regression(error[None], departure[None])
    (intercept, slope), (intercept_z, slope_z) = fit.coefficients[0], fit.t_ratios[0]
    return {
        "intercept": intercept,
        "intercept_z": intercept_z,
        "slope": slope,
        "slope_z": slope_z,
        # The normal p of White's z rejects too often when the predictor is persistent.
        "slope_p": TimingTest.of(departure[:, None], actual[known, None]).p,
        "r2": fit.r2[0],
        "durbin_watson": fit.durbin_watson[0],
    }


def direction_calls(called_up: Flags, went_up: Flags) -> dict[str, float]:
    """The contingency table of the Henriksson-Merton test, with its exact and normal p-values."""
    count, ups, calls = len(went_up), int(went_up.sum()), int(called_up.sum())
    hits = int((called_up & went_up).sum())
    up, down, exact = henriksson_merton(called_up.astype(float), went_up.astype(float))
    spread = calls * ups * (count - ups) * (count - calls)
    variance = spread / (count**2 * (count - 1)) if spread else math.nan
    return {
        "up_called_up": hits,
        "up_called_down": ups - hits,
        "down_called_up": calls - hits,
        "down_called_down": count - ups - calls + hits,
        "p1_plus_p2": up + down,
        "hm_p": exact,
        "hm_p_normal": upper_tail((hits - calls * ups / max(count, 1)) / math.sqrt(variance)),
    }


def cost_per_switch(wealth: float, benchmark: float, switches: float) -> float:
    """The share of wealth to lose at each switch that makes the two final wealths equal."""
    if not (switches and wealth > 0 and benchmark > 0):
        return math.nan
    return -math.expm1(math.log(benchmark / wealth) / switches)
