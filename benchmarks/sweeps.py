"""Sweeps: many variants of a rule on one forecast, and a heavy sweep on two workers."""

import time
from functools import partial

import numpy as np
import pandas as pd

import backtest
from backtest import Timing
from benchmarks.harness import Row, alone, assert_close, market, race
from signals import Regression
from strategies import (
    ChangeLimit,
    ConstantMix,
    FractionalKelly,
    MeanVariance,
    MertonShare,
    MertonTiming,
    NoTradeBand,
    PowerUtility,
    RebalanceEvery,
    Tactical,
    VolatilityManaged,
    VolatilityTarget,
)

START = "1931-02"
MOST_MEGABYTES = 300
SLACK = 1.3
VARIANTS = 2_000
# vectorbt does not borrow, so the weights stay between 0 and 1.
UNLEVERED = {"bounds": (0.0, 1.0)}
RULE = MeanVariance(**UNLEVERED)


def aversions(count):
    """Low enough for the bound to bind: rules that differ only in scale share a Sharpe ratio."""
    return np.linspace(1, 4, count)


def swept(data, rule, setting, values, metrics="sharpe"):
    strategy, grid = Timing(Regression("x1"), rule), {f"allocation.{setting}": values}
    return backtest.sweep(strategy, data, grid, metrics=metrics, start=START)["sharpe"]


class Peer:
    """It is handed the forecasts, and works out weights in numpy, as periods by variants."""

    def __init__(self, data):
        forecasts = backtest.run(Timing(Regression("x1"), RULE), data, start=START).forecasts
        variance = (data.returns - data.risk_free).rolling(60).var(ddof=0).shift()[START:]
        self.mean, self.variance = forecasts.to_numpy()[:, None], variance.to_numpy()[:, None]
        self.growth = ((1 + data.returns) / (1 + data.risk_free))[START:].to_numpy()

    def sharpe(self, rule, values):
        """vectorbt's cash earns nothing, so prices are in units of the bill."""
        import vectorbt

        weights = np.vstack([rule(values), np.full(len(values), np.nan)])
        prices = pd.Series([1.0, *self.growth.cumprod()])
        portfolio = vectorbt.Portfolio.from_orders(
            prices, weights, size_type="targetpercent", min_size=0.0, freq="30D"
        )
        excess = portfolio.returns().to_numpy()[1:]
        return excess.mean(axis=0) / excess.std(axis=0, ddof=1) * np.sqrt(12)

    def mean_variance(self, aversions):
        return (self.mean / self.variance / aversions).clip(0, 1)

    def kelly(self, fractions):
        gross = 1.003 + self.mean
        return (fractions * (np.log(gross / 1.003) / np.log1p(self.variance / gross**2))).clip(0, 1)

    def volatility_target(self, volatilities):
        return (volatilities / np.sqrt(12 * self.variance)).clip(0, 1)

    def change_limit(self, limits):
        weights = np.repeat(self.mean_variance(3), len(limits), axis=1)
        for row, growth in enumerate(self.growth[:-1]):
            held = weights[row] * growth / (1 + weights[row] * (growth - 1))
            weights[row + 1] = weights[row + 1].clip(held - limits, held + limits)
        return weights


class NearestMonths(backtest.Signal):
    """A user's signal that is slow enough to be worth sharing out."""

    def __init__(self, neighbours):
        self.neighbours = neighbours

    def forecast(self, history):
        x = np.column_stack([history[f"x{i + 1}"] for i in range(8)])
        distances = np.linalg.norm((x[:-1] - x[-1]) / x.std(axis=0), axis=1)
        return float(history.excess[1:][np.argsort(distances)[: self.neighbours]].mean())


def heavy(data, n_jobs, signals=80):
    grid = {"signal.neighbours": range(5, 5 + signals), "allocation.risk_aversion": [3, 5]}
    strategy = Timing(NearestMonths(5), MeanVariance())
    return backtest.sweep(strategy, data, grid, start=START, n_jobs=n_jobs).drop(columns="error")


def two_workers():
    data = market(predictors=8)
    tables, times = {}, {}
    for n_jobs in (1, 2):
        heavy(data, n_jobs, signals=4)
        began = time.perf_counter()
        tables[n_jobs] = heavy(data, n_jobs)
        times[n_jobs] = time.perf_counter() - began
    pd.testing.assert_frame_equal(tables[1], tables[2], check_exact=True)
    workload = "Sweep 80 Python signals by 2 rules on two workers"
    return Row(workload, times[2], float("nan"), "one worker", times[1], 1.7)


def distinct_and_close(ours, peer):
    assert ours.is_unique
    assert_close(ours, peer)


def between(lowest, highest, count=VARIANTS):
    return np.linspace(lowest, highest, count)


def races(data):
    peer, kelly = Peer(data), FractionalKelly(**UNLEVERED)
    peer.sharpe(peer.mean_variance, aversions(2))

    def against(workload, target, weights, rule, setting, values, **settings):
        ours = partial(swept, data, rule, setting, values, **settings)
        theirs = partial(peer.sharpe, weights, values)
        return race(workload, ours, "vectorbt", theirs, target=target, agree=distinct_and_close)

    plain = peer.mean_variance, RULE, "risk_aversion"
    row = against("10,000 mean-variance rules, Sharpe ratio", 100, *plain, aversions(10_000))
    assert row.megabytes < MOST_MEGABYTES
    yield row
    many = partial(swept, data, RULE, "risk_aversion", aversions(100_000))
    yield alone("100,000 of them", many, limit=10 * SLACK * row.ours)
    every = "2,000 of them, every score (the peer has the Sharpe ratio alone)"
    yield against(every, 15, *plain, aversions(VARIANTS), metrics=None)
    for weights, rule, *grid in (
        (peer.kelly, kelly, "fraction", between(0.25, 1)),
        (
            peer.volatility_target,
            VolatilityTarget(max_leverage=1),
            "volatility",
            between(0.14, 0.17),
        ),
        (peer.change_limit, ChangeLimit(RULE), "limit", between(0.01, 0.2)),
    ):
        yield against(f"2,000 of {type(rule).__name__}, Sharpe ratio", 100, weights, rule, *grid)


def other_rules(data):
    """vectorbt takes about as long for any rule, so these are timed alone."""
    for rule, setting, values in (
        (MertonShare(), "risk_aversion", aversions(VARIANTS)),
        (ConstantMix(), "mix", between(0, 1)),
        (Tactical(0.6, ranges=0.3), "tracking_error", between(0.001, 0.05)),
        (PowerUtility(), "max_leverage", between(0.5, 1.5)),
        (VolatilityManaged(), "max_leverage", between(1, 3)),
        (VolatilityManaged(RULE), "rule.risk_aversion", aversions(VARIANTS)),
        (RebalanceEvery(RULE), "rule.risk_aversion", aversions(VARIANTS)),
        (NoTradeBand(MertonTiming()), "width", between(0, 0.5)),
        (PowerUtility(), "risk_aversion", aversions(200)),
        (NoTradeBand(RULE), "cost", between(0.001, 0.01, 200)),
    ):
        workload = f"{len(values):,} of {type(rule).__name__} by {setting}, Sharpe ratio"
        yield alone(workload, partial(swept, data, rule, setting, values))


def rows():
    data = market()
    yield from races(data)
    yield from other_rules(data)
    yield two_workers()
