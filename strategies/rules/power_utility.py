"""Expected power utility, maximised over the whole predictive distribution."""

from __future__ import annotations

import functools
import math
from dataclasses import KW_ONLY, replace
from typing import Literal

import numpy as np

from backtest import History
from backtest.extending import (
    Floats,
    ForecastPath,
    Ints,
    frozen,
    lean_kernel,
    pairs_needed,
    require_choice,
)
from strategies.bounds import DEFAULT_BOUNDS, Bounds
from strategies.rules.batches import Batch, Fill, Swept
from strategies.rules.lognormal import LEAST_GROWTH, LognormalRule, in_log_terms, quadratic_rule
from strategies.rules.mean_variance import MeanVariance, fill_clipped

# Eleven Gauss-Hermite nodes reach 5.2 standard deviations.
_NODES = 11
_POINTS_LOG2 = 11
# The share of wealth that must be left in the worst outcome.
_LEAST_WEALTH = 1e-6
_TOLERANCE = 1e-13
_MOST_STEPS = 200


@frozen
class PowerUtility(LognormalRule):
    """Maximises the expectation of wealth ** (1 - a) / (1 - a), where a is ``risk_aversion``.

    The log return has the location and scale that the forecast implies. Its ``distribution`` is
    normal (``"lognormal"``), or that of past returns with their skew and tails (``"empirical"``).
    Either is a finite set of outcomes, all of which wealth must survive, so leverage has a finite
    utility. ``bounds`` and ``max_leverage`` are those of ``MeanVariance``.

    >>> from backtest import Timing, datasets, run
    >>> from signals import Regression
    >>> from strategies import PowerUtility
    >>> strategy = Timing(Regression("dfy"), PowerUtility(risk_aversion=10))
    >>> result = run(strategy, datasets.sample(), start="1990-01")
    >>> print(f"{result.next.weights:.2f}")
    0.69
    """

    _: KW_ONLY
    risk_aversion: float = 3.0
    bounds: Bounds = DEFAULT_BOUNDS
    max_leverage: float | None = None
    distribution: Literal["lognormal", "empirical"] = "lognormal"

    def __post_init__(self) -> None:
        self.store(bounds=quadratic_rule(self).bounds)
        require_choice("distribution", self.distribution, ("lognormal", "empirical"))

    def weight_path(self, forecasts: ForecastPath, history: History) -> Floats:
        logs, quadratic = in_log_terms(forecasts, history), quadratic_rule(self)
        assert logs.variance is not None
        weights = quadratic.weight_path(logs, history)
        if weights.ndim > 1:
            for i in np.flatnonzero(np.isfinite(weights).all(axis=1)).tolist():
                self._improve(weights[i], logs.rows(logs.first + i, logs.first + i + 1), history)
            return weights
        spread = np.sqrt(logs.variance)
        step = len(weights) if self.distribution == "lognormal" else 1
        for i in range(0, len(weights), step):
            part = slice(i, i + step)
            portfolio = None if logs.portfolio is None else logs.portfolio[i]
            shocks, chances = self._shocks(history, logs.first + i, [0], portfolio)
            deviations = shocks * spread[part]
            outcomes = np.array(_outcomes(deviations, chances, logs.mean[part]).T, order="C")
            limits = quadratic.one_asset_limits()
            _best_weights(outcomes, chances, float(self.risk_aversion), *limits, weights[part])
        return weights

    def batch(self, swept: Swept, count: int) -> Batch | None:
        """Variants share their outcomes, and their solution too if they agree in risk aversion."""
        merton = super().batch(swept, count)
        if merton is None or ("risk_aversion" in swept and self.distribution != "lognormal"):
            return None
        aversions, limits = np.asarray(merton.risk_aversion), merton.limits

        def clip(forecasts: ForecastPath, history: History) -> Fill:
            unbounded = replace(self, bounds=(-math.inf, math.inf), max_leverage=None)
            best = unbounded.weight_path(forecasts, history)
            terms = np.array([np.ones(count), limits.lowest, limits.highest])
            return lambda variants, weights: fill_clipped(best, terms.take(variants, 1), weights)

        def solve(forecasts: ForecastPath, history: History) -> Fill:
            guess, logs = merton.prepare(forecasts, history), in_log_terms(forecasts, history)
            assert logs.variance is not None
            shocks, chances = _normal_shocks(1)
            outcomes = _outcomes(shocks * np.sqrt(logs.variance), chances, logs.mean).T.copy()

            def fill(variants: Ints, weights: Floats) -> None:
                guess(variants, weights)
                for i, own in zip(variants, weights, strict=True):
                    terms = aversions[i], limits.lowest[i], limits.highest[i]
                    _best_weights(outcomes, chances, *terms, own)

            return fill

        return merton._replace(prepare=solve if "risk_aversion" in swept else clip)

    def _shocks(
        self, history: History, row: int, assets: list[int], portfolio: Floats | None = None
    ) -> tuple[Floats, Floats]:
        """Uncorrelated shocks with mean 0 and variance 1, a column per asset, and their chances."""
        if self.distribution == "empirical":
            excess = history.excess[:row].reshape(row, len(history.assets))
            if portfolio is None:
                excess = excess.take(assets, axis=1)
            else:
                excess = (excess[:, portfolio != 0] @ portfolio[portfolio != 0])[:, None]
            past = np.log(
                np.maximum(1 + excess / (1 + history.risk_free[:row, None]), LEAST_GROWTH)
            )
            if not math.isfinite(past.sum()):
                past = past[np.isfinite(past).all(axis=1)]
            if len(past) >= max(pairs_needed(history, None, None), 2 * len(assets)):
                shocks = _whitened(past)
                if shocks is not None:
                    return shocks, np.full(len(shocks), 1 / len(shocks))
        return _normal_shocks(len(assets))

    def _improve(self, weights: Floats, logs: ForecastPath, history: History) -> None:
        """Newton's method. Each step is a mean-variance problem, which keeps it within limits."""
        assert logs.variance is not None
        quadratic, aversion = quadratic_rule(self), self.risk_aversion
        drifts, covariance = logs.mean[0], logs.variance[0]
        known = np.flatnonzero(np.isfinite(drifts + covariance.diagonal()))
        if len(known) == 0:
            return
        shocks, chances = self._shocks(history, logs.first, known.tolist())
        values, vectors = np.linalg.eigh(covariance[np.ix_(known, known)])
        root = (vectors * np.sqrt(np.maximum(values, 0.0))) @ vectors.T
        outcomes = _outcomes(shocks @ root, chances, drifts[known])
        worst = -(outcomes @ weights[known]).min()
        if worst > 0.9:
            weights *= 0.9 / worst
        for _ in range(_MOST_STEPS):
            wealth = 1 + outcomes @ weights[known]
            marginal = chances * (wealth / wealth.min()) ** -aversion
            marginal /= marginal.sum()
            curvature = (outcomes.T * (marginal / wealth)) @ outcomes
            slope = marginal @ outcomes + aversion * curvature @ weights[known]
            step = _quadratic_optimum(quadratic, slope, curvature, known, logs, history) - weights
            # Wealth in no outcome falls by more than the quadratic can be trusted for.
            fall = -(outcomes @ step[known] / wealth).min() * max(2.0, aversion)
            weights += step / max(fall, 1.0)
            if np.abs(step).max() < 1e-8 or wealth.min() < _LEAST_WEALTH:
                break


def _quadratic_optimum(
    rule: MeanVariance,
    slope: Floats,
    curvature: Floats,
    known: Ints,
    like: ForecastPath,
    history: History,
) -> Floats:
    count = like.mean.shape[1]
    mean, variance = np.full((1, count), np.nan), np.full((1, count, count), np.nan)
    mean[0, known], variance[0, known[:, None], known] = slope, (curvature + curvature.T) / 2
    return np.asarray(rule.weight_path(ForecastPath(like.first, mean, variance), history)[0])


def _outcomes(deviations: Floats, chances: Floats, drifts: Floats) -> Floats:
    """Returns relative to bills, a row per outcome, whose mean is exactly that forecast."""
    growth = np.exp(deviations)
    return np.asarray(growth * (np.exp(drifts) / (chances @ growth)) - 1)


def _whitened(values: Floats) -> Floats | None:
    centred = values - values.mean(axis=0)
    covariance = centred.T @ centred / len(values)
    if len(covariance) == 1:
        return centred / math.sqrt(covariance[0, 0]) if covariance[0, 0] > 1e-24 else None
    variances, vectors = np.linalg.eigh(covariance)
    if variances[0] <= max(1e-12 * variances[-1], 1e-24):
        return None
    return np.asarray(centred @ (vectors / np.sqrt(variances)) @ vectors.T)


@functools.cache
def _normal_shocks(assets: int) -> tuple[Floats, Floats]:
    if assets == 1:
        nodes, chances = np.polynomial.hermite_e.hermegauss(_NODES)
        return nodes[:, None], chances / chances.sum()
    from scipy.stats import norm, qmc

    # The unscrambled Sobol points, moved to the middle of their cells, and their mirror images.
    cube = qmc.Sobol(assets, scramble=False).random_base2(_POINTS_LOG2) + 2.0 ** -(_POINTS_LOG2 + 1)
    half = norm.ppf(cube)
    shocks = _whitened(np.concatenate([half, -half]))
    assert shocks is not None
    return shocks, np.full(len(shocks), 1 / len(shocks))


@lean_kernel
def _best_weights(
    outcomes: Floats,
    chances: Floats,
    aversion: float,
    lowest: float,
    highest: float,
    weights: Floats,
) -> None:
    """For each row, Newton's method from the guess in ``weights``, kept inside a bracket."""
    for row in range(len(weights)):
        worst, best = 0.0, 0.0
        for outcome in outcomes[row]:
            worst, best = min(worst, outcome), max(best, outcome)
        # With no outcome on one side there is no optimum, and the guess, a vast position, stands.
        if math.isnan(weights[row]) or not (worst < 0.0 < best):
            continue
        low, high = (_LEAST_WEALTH - 1) / best, (_LEAST_WEALTH - 1) / worst
        weight = min(max(weights[row], low / 2), high / 2)
        for _ in range(_MOST_STEPS):
            poorest = 1 + min(weight * worst, weight * best)
            slope, curvature = 0.0, 0.0
            for i in range(len(chances)):
                wealth = 1 + weight * outcomes[row, i]
                marginal = chances[i] * outcomes[row, i] * (poorest / wealth) ** aversion
                slope += marginal
                curvature += aversion * marginal * outcomes[row, i] / wealth
            if slope > 0.0:
                low = weight
            else:
                high = weight
            step = slope / curvature
            if abs(step) < _TOLERANCE or low >= highest or high <= lowest:
                break
            weight = weight + step if low < weight + step < high else (low + high) / 2
        weights[row] = min(max(weight, lowest), highest)
