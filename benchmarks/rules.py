"""Allocation rules, variance estimators and baseline signals."""

import warnings

import bt
import numpy as np
import pandas as pd
from scipy.optimize import brentq
from sklearn.linear_model import Ridge as PeerRidge
from statsmodels.regression.recursive_ls import RecursiveLS

import backtest
from backtest import Timing
from benchmarks.harness import MONTHS, alone, market, race
from signals import Combination, HistoricalMean, Regression, Ridge
from strategies import (
    ConstantMix,
    EWMAVariance,
    GARCHVariance,
    MeanVariance,
    MertonTiming,
    NoTradeBand,
    PowerUtility,
    RebalanceEvery,
    VolatilityManaged,
    VolatilityTarget,
)
from strategies.variances import garch

FIRST = 240


def run(data, *parts):
    return backtest.run(Timing(*parts), data, start=data.returns.index[FIRST])


def excess_of(data):
    return data.returns - data.risk_free


def ridge():
    data = market(predictors=14)
    x, y = data.predictors.to_numpy(), excess_of(data).to_numpy()

    def ours():
        return run(data, Ridge(list(data.predictors), penalty=1.0), MertonTiming()).forecasts

    def peer():
        forecasts = []
        for row in range(FIRST, MONTHS):
            z = (x[:row] - x[: row - 1].mean(axis=0)) / x[: row - 1].std(axis=0)
            fit = PeerRidge(row - 1.0).fit(z[:-1], y[1:row])
            forecasts.append(fit.intercept_ + z[-1] @ fit.coef_)
        return forecasts

    return race("Recursive ridge, 14 predictors", ours, "scikit-learn loop", peer, target=2)


def discounted_combination():
    data = market(predictors=14)
    y = excess_of(data).to_numpy()
    signal = Combination([Regression(name) for name in data.predictors], method="discounted")

    def peer():
        made = []
        for x in data.predictors.to_numpy().T:
            design = np.column_stack([np.ones(MONTHS - 1), x[:-1]])
            fitted = RecursiveLS(y[1:], design).filter(return_ssm=True).forecasts[0]
            made.append(fitted[FIRST - 1 :])
        made = pd.DataFrame(made).T
        losses = made.sub(y[FIRST:], axis=0).pow(2).ewm(alpha=0.1, min_periods=12).mean().shift()
        weights = (1 / losses).fillna(1.0)
        return (weights * made).sum(axis=1) / weights.sum(axis=1)

    def ours():
        return run(data, signal, MertonTiming()).forecasts

    name = "Discounted-error combination of 14 regressions"
    return race(name, ours, "RecursiveLS + pandas", peer, target=2)


def power_utility():
    data = market()
    excess = excess_of(data)
    nodes, chances = np.polynomial.hermite_e.hermegauss(11)

    def peer():
        gross = 1.003 + excess.expanding().mean().to_numpy()[FIRST - 1 : -1, None]
        variance = excess.rolling(60).var(ddof=0).to_numpy()[FIRST - 1 : -1, None]
        sigma = np.sqrt(np.log1p(variance / gross**2))
        weights = []
        for outcomes in gross * np.exp(sigma * nodes - sigma**2 / 2) / 1.003 - 1:

            def slope(weight, outcomes=outcomes):
                return chances @ (outcomes * (1 + weight * outcomes) ** -3)

            inside = slope(0.0) > 0 > slope(1.5)
            weights.append(brentq(slope, 0, 1.5) if inside else 1.5 * (slope(0.0) > 0))
        return weights

    def ours():
        return run(data, HistoricalMean(), PowerUtility()).weights

    return race("Expected power utility", ours, "scipy root loop", peer, target=2)


def quarterly_volatility_target():
    data = market()
    data = backtest.Dataset(data.returns, 0.0)
    prices = (1 + data.returns).cumprod().to_timestamp(how="end").to_frame()
    rule = RebalanceEvery(VolatilityTarget(max_leverage=1.0), months=3)

    def peer():
        volatility = (12 * data.returns.ewm(halflife=12).var(bias=True)) ** 0.5
        wanted = (0.1 / volatility).clip(upper=1).set_axis(prices.index).to_frame()
        algos = [bt.algos.WeighTarget(wanted.iloc[FIRST - 1 :: 3]), bt.algos.Rebalance()]
        test = bt.Backtest(
            bt.Strategy("target", algos), prices.iloc[FIRST - 1 :], integer_positions=False
        )
        with warnings.catch_warnings(action="ignore"):
            test.run()
        return test.strategy.prices.iloc[-1] / 100

    def ours():
        return run(data, HistoricalMean(), rule, EWMAVariance()).summary()["wealth"]

    return race("EWMA volatility target, traded quarterly", ours, "bt", peer, target=2)


def without_a_peer():
    band = NoTradeBand(VolatilityManaged(MeanVariance()))
    for months in (MONTHS, 10 * MONTHS):
        data = market(months)
        yield alone(
            f"Volatility-managed no-trade band, {months:,} months",
            lambda data=data: run(data, HistoricalMean(), band).summary(),
        )
    data = market(predictors=14)
    chosen = Ridge(list(data.predictors))
    yield alone("Ridge, penalty chosen monthly", lambda: run(data, chosen, MertonTiming()))
    empirical = PowerUtility(distribution="empirical")
    yield alone("Power utility, empirical shape", lambda: run(data, HistoricalMean(), empirical))

    def refitted():
        garch._estimate.cache_clear()
        return run(data, HistoricalMean(), VolatilityTarget(ConstantMix()), GARCHVariance())

    yield alone("GARCH, refitted yearly", refitted)


def rows():
    yield ridge()
    yield discounted_combination()
    yield power_utility()
    yield quarterly_volatility_target()
    yield from without_a_peer()
