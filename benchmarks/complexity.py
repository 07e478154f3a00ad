"""Random features beside numpy in the dual form, and the signals that choose and pool."""

import numpy as np

import backtest
from backtest import Timing
from benchmarks.harness import alone, market, race
from signals import Best, PooledRegression, RandomFeatures, Regression
from strategies import MeanVariance

REFITS, PREDICTORS, COUNT, WINDOW, PENALTY = 1_080, 15, 12_000, 12, 1000.0
WARM_UP = 36 + WINDOW


def forecasts(signal, data):
    return backtest.run(Timing(signal, MeanVariance(), "forecast"), data).forecasts


def numpy_forecasts(data):
    frame, excess = data.predictors, data.returns - data.risk_free
    scale = (excess**2).rolling(12).mean().shift().to_numpy()[36:] ** 0.5
    y = excess.to_numpy()[36:] / scale
    scaled = (frame / frame.expanding(36).std()).to_numpy()[35:-1]
    angles = 2 * scaled @ np.random.default_rng(0).standard_normal((COUNT // 2, PREDICTORS)).T
    waves, found = np.hstack([np.sin(angles), np.cos(angles)]), []
    for origin in range(WINDOW, len(waves)):
        past = slice(origin - WINDOW, origin)
        deviation = waves[past].std(axis=0)
        rows = waves[past] / deviation
        dual = np.linalg.solve(rows @ rows.T + PENALTY * WINDOW * np.eye(WINDOW), y[past])
        found.append(rows @ (waves[origin] / deviation) @ dual)
    return np.array(found) * scale[WINDOW:]


def rows():
    data, longer = (market(n * REFITS + WARM_UP, predictors=PREDICTORS) for n in (1, 10))
    names = list(data.predictors)
    signal = RandomFeatures(names)
    yield race(
        f"{COUNT:,} random features, {REFITS:,} refits",
        lambda: forecasts(signal, data),
        "numpy, dual form",
        lambda: numpy_forecasts(data),
        target=4,
    )
    yield alone("Random features, ten times as long", lambda: forecasts(signal, longer))
    wider = RandomFeatures(names, count=10 * COUNT)
    yield alone("Random features, ten times as many", lambda: forecasts(wider, data))
    best = Best([Regression(name) for name in names])
    yield alone(f"Best of {PREDICTORS} regressions", lambda: forecasts(best, data))
    yield alone("Best, ten times as long", lambda: forecasts(best, longer))
    pooled = Timing(PooledRegression(["x1", "{asset}"]), MeanVariance())
    for months, assets in ((REFITS, 10), (10 * REFITS, 10)):
        several = market(months, assets)
        yield alone(
            f"Pooled regression, {assets} assets, {months:,} months",
            lambda several=several: backtest.run(pooled, several).forecasts,
        )
