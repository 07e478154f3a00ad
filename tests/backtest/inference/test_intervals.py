import numpy as np
import pandas as pd
import pytest
from arch.bootstrap import CircularBlockBootstrap

import backtest
from backtest import DataError, SettingsError, Timing
from backtest.inference.intervals import intervals
from signals import HistoricalMean, Regression
from strategies import MeanVariance
from tests.support.markets import simulated
from tests.support.nulls import earning, equally_good


def test_differences_are_those_of_the_summaries():
    signals = {"own": Regression("x1"), "mean": HistoricalMean()}
    line_up = {name: Timing(signal, MeanVariance()) for name, signal in signals.items()}
    own, mean = backtest.compare(line_up, simulated(), cost=0.002).values()
    scores = ["sharpe", "cer"]
    over_passive = (own.summary() - own.benchmark_summary())[scores]
    over_mean = (own.summary() - mean.summary())[scores]
    found = intervals(own)
    np.testing.assert_allclose(found["difference"], [*over_passive, *over_mean])
    np.testing.assert_allclose(intervals(own, mean).loc["cer"], found.loc["cer_gain"])
    assert found.loc["sharpe_gain", ["low", "high", "p"]].isna().all()
    pd.testing.assert_frame_equal(found, intervals(own))


def test_limits_are_near_those_of_archs_bootstrap_of_the_ratios_themselves():
    own, passive = equally_good(np.random.default_rng(0), 2000, 2)

    def differences(a, b):
        sharpe = [12**0.5 * r.mean() / r.std(ddof=1) for r in (a, b)]
        cer = [12 * (r.mean() - 1.5 * r.var(ddof=1)) for r in (a, b)]
        return np.array([sharpe[0] - sharpe[1], cer[0] - cer[1]])

    theirs = CircularBlockBootstrap(13, own, passive, seed=0).conf_int(differences, 2000).T
    ours = intervals(earning(own, passive))[["low", "high"]][:2].to_numpy()
    assert (np.abs(ours - theirs) < 0.06 * np.diff(theirs)).all()


def test_coverage_with_fat_tails_and_clustered_volatility():
    found = [
        intervals(earning(*equally_good(np.random.default_rng(s), 240, 2)), draws=399, seed=s)[:2]
        for s in range(600)
    ]
    covered = np.mean([(one["low"] < 0) & (one["high"] > 0) for one in found], axis=0)
    rejected = np.mean([one["p"] <= 0.05 for one in found], axis=0)
    np.testing.assert_allclose(covered, 0.95, atol=0.025)
    np.testing.assert_allclose(rejected, 0.05, atol=0.025)


def test_a_strategy_that_differs_in_few_months_has_finite_limits():
    passive = equally_good(np.random.default_rng(0), 240, 1)[0]
    own = np.where(np.arange(240) == passive.argmin(), 0.0, passive)
    found = intervals(earning(own, passive))[:2]
    assert np.isfinite(found).all(axis=None)
    assert (found["p"] > 0.05).all()


def test_refusals():
    result = earning([0.01, 0.02, 0.0], [0.0, 0.01, 0.03])
    assert intervals(result)["low"].isna().all()
    with pytest.raises(SettingsError, match="level"):
        intervals(result, level=95)
    with pytest.raises(DataError, match="different months"):
        intervals(result, earning([0.01, 0.02], [0.0, 0.01]))
