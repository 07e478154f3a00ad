"""Recursive Markov fits beside statsmodels, and the whole sentiment backtest."""

import warnings

import numpy as np
import pandas as pd
from statsmodels.tsa.regime_switching.markov_regression import MarkovRegression as Peer

import backtest
from backtest import Timing
from benchmarks.harness import alone, market, race
from signals import (
    PCA,
    PLS,
    MarkovRegime,
    MarkovRegression,
    Momentum,
    Regression,
    Switch,
    fit_markov,
    real_time,
)
from strategies import MeanVariance

MONTHS, REFITS, SERIES, GROUPS = 546, 273, 120, 8
ORIGINS = range(MONTHS + 1 - REFITS, MONTHS + 1)
RETURN_REFITS = 36


def sentiment():
    """Long spells of high sentiment around a persistent mood, which gives several optima."""
    random = np.random.default_rng(0)
    mood = random.normal(0, 0.2, MONTHS)
    for row in range(1, MONTHS):
        mood[row] += 0.95 * mood[row - 1]
    return mood + 1.5 * (np.arange(MONTHS) // 45 % 4 == 1)


def warm_started(models, parameters):
    """Each fit starts from the one before, and skips the standard errors and the smoother."""
    with warnings.catch_warnings(action="ignore"):
        for model in models:
            parameters = model.fit(parameters, em_iter=0, return_params=True)
            yield model.filter(parameters, cov_type="none")


def at_the_optimum(values, predictors=None, **settings):
    """Our fit, once 49 other starts have found nothing higher."""
    random = np.random.default_rng(1)
    cuts = [values > cut for cut in np.quantile(values, np.linspace(0.01, 0.99, 25))]
    spells = [np.cumsum(random.random(len(values)) < chance) % 2 for chance in [0.01, 0.1] * 12]
    ours = fit_markov(values, predictors, **settings)
    best = fit_markov(values, predictors, starts=cuts + spells, **settings)
    assert ours.log_likelihood > best.log_likelihood - 1e-6
    return ours


def same_optimum(fits, peers):
    """Where the peer found our optimum. Elsewhere its one start led it to a lower one."""
    gaps = np.array([fit.log_likelihood - peer.llf for fit, peer in zip(fits, peers, strict=True)])
    assert gaps.min() > -1e-6 and (gaps < 1e-4).any()
    return gaps < 1e-4


def regime_race(data):
    values = data.predictors["sentiment"].to_numpy()
    opening = [0.95, 0.05, *np.quantile(values, [0.25, 0.9]), values.var()]

    def agree(labels, peers):
        fits = [at_the_optimum(values[:origin]) for origin in ORIGINS]
        labels, same = labels.dropna().to_numpy(), same_optimum(fits, peers)
        theirs = [peer.filtered_marginal_probabilities[-1, 1] >= 0.5 for peer in peers]
        np.testing.assert_array_equal(labels, [fit.filtered[-1, 1] >= 0.5 for fit in fits])
        np.testing.assert_array_equal(labels[same], np.array(theirs)[same])

    return race(
        f"MarkovRegime, {REFITS} refits",
        lambda: real_time(MarkovRegime("sentiment", min_periods=ORIGINS[0]), data),
        "statsmodels, warm-started",
        lambda: list(warm_started((Peer(values[:origin], 2) for origin in ORIGINS), opening)),
        target=200,
        agree=agree,
    )


def regression_race():
    """On real returns. The peer has them in percent, where its optimiser does best."""
    data = backtest.datasets.sample()
    y, x = 100 * (data.returns - data.risk_free).to_numpy(), 100 * data.predictors["tbl"].to_numpy()
    origins = range(len(y) + 1 - RETURN_REFITS, len(y) + 1)
    pairs = [(y[1:origin], x[: origin - 1]) for origin in origins]
    strategy = Timing(MarkovRegression("tbl"), MeanVariance())

    def ours():
        result = backtest.run(strategy, data, start=data.calendar.period(origins[0]))
        return np.array([*result.forecasts, result.next.forecast])

    def peer():
        models = (Peer(target, 2, exog=lagged, switching_variance=True) for target, lagged in pairs)
        return list(warm_started(models, [0.98, 0.1, 1, -1, 0, 0, 15, 100]))

    def agree(forecasts, peers):
        same = same_optimum([at_the_optimum(*two, switching_variance=True) for two in pairs], peers)
        theirs = [
            (fit.regime_transition[..., 0] @ fit.filtered_marginal_probabilities[-1])
            @ (fit.params[2:4] + fit.params[4:6] * x[origin - 1])
            for fit, origin in zip(peers, origins, strict=True)
        ]
        # The tolerance is that of the peer's optimiser.
        np.testing.assert_allclose(100 * forecasts[same], np.array(theirs)[same], atol=2e-3)

    workload = f"MarkovRegression, {RETURN_REFITS} refits on 90 years"
    return race(workload, ours, "statsmodels, warm-started", peer, target=100, agree=agree)


def shift():
    names = np.array([f"x{i + 1}" for i in range(SERIES)])
    fundamental = PLS([PCA(group.tolist()) for group in np.split(names, GROUPS)], constant=False)
    trend = PLS([Momentum(months=months) for months in (6, 9, 12)], constant=False)
    regime = MarkovRegime("sentiment")
    low, high = (Regression(index, regime=regime) for index in (fundamental, trend))
    return Timing(Switch(regime, {0: low, 1: high}), MeanVariance())


def rows():
    data = market(MONTHS, predictors=SERIES)
    data = data.join(pd.Series(sentiment(), data.calendar.index, name="sentiment"), lags=0)
    yield regime_race(data)
    yield regression_race()
    start = data.calendar.period(MONTHS - REFITS)
    yield alone(
        f"Sentiment backtest, {SERIES} series",
        lambda: backtest.run(shift(), data, start=start).summary(),
        limit=3.0,
    )
