"""Wrappers around strategies."""

import pickle
from functools import partial

import numpy as np
import pandas as pd
import pytest

import backtest
from backtest import SettingsError, Strategy, Timing
from backtest.cli.loading import one_plugin
from signals import HistoricalMean, Regression
from strategies import (
    Blend,
    BuyAndHold,
    ChangeLimit,
    ConstantMix,
    ConstantWeights,
    EWMAVariance,
    MeanVariance,
    NoTradeBand,
    RebalanceEvery,
    Rotation,
    TrendFollowing,
    VolatilityManaged,
    VolatilityTarget,
)
from tests.support.markets import simulated
from tests.support.universes import staggered

DATA = simulated(120, 3)
MIX = [0.5, 0.3, 0.2]


def stacked(rule):
    return RebalanceEvery(NoTradeBand(VolatilityManaged(rule), width=0.02), months=2)


LIMITS = [partial(NoTradeBand, width=0.02), ChangeLimit, RebalanceEvery]
EACH = pytest.mark.parametrize("wrap", [*LIMITS, VolatilityTarget, VolatilityManaged, stacked])


class Plain:
    """A strategy with no base class."""

    def weights(self, history):
        return MIX


class Still(Strategy):
    def weights(self, history):
        return history.held if history.held.any() else MIX


def run(strategy, **settings):
    return backtest.run(strategy, DATA, start="2004-01", **settings)


@pytest.mark.parametrize("wrap", [*LIMITS, VolatilityTarget, VolatilityManaged])
@pytest.mark.parametrize("strategy", [ConstantWeights(MIX), Plain()], ids=["path", "loop"])
def test_it_does_to_a_strategy_what_it_does_to_a_rule(wrap, strategy):
    expected = run(Timing(HistoricalMean(), wrap(ConstantMix(MIX)))).weights
    np.testing.assert_allclose(run(wrap(strategy)).weights, expected, 1e-12)


@EACH
def test_around_a_timing_it_keeps_the_forecasts_and_the_variance(wrap):
    signal, rule = Regression("x1", min_periods=20), MeanVariance(risk_aversion=5)
    inside = run(Timing(signal, wrap(rule), EWMAVariance())).summary()
    outside = run(wrap(Timing(signal, rule, EWMAVariance()))).summary()
    pd.testing.assert_series_equal(outside, inside, check_names=False)


@EACH
def test_keeps_the_contract(wrap):
    backtest.check_plugin(wrap(Rotation(top=2)), staggered())
    backtest.check_plugin(wrap(TrendFollowing()), simulated(120))


@pytest.mark.parametrize("wrap", LIMITS)
def test_standing_still_passes_through_a_limit_exactly(wrap):
    assert (run(wrap(Still())).turnover == 0).all()


@pytest.mark.parametrize("settings", [{}, {"cost": 0.001}])
def test_a_band_is_learned_only_where_there_is_a_forecast(settings):
    timing = Timing(Regression("x1", min_periods=20), MeanVariance())
    trend = TrendFollowing()
    for strategy in (trend, Blend([trend, timing]), VolatilityTarget(trend), Plain()):
        with pytest.raises(backtest.SettingsError, match="needs a width"):
            NoTradeBand(strategy, **settings)
    managed = VolatilityManaged(timing)
    inside = Timing(timing.signal, NoTradeBand(VolatilityManaged(MeanVariance()), **settings))
    np.testing.assert_array_equal(
        run(NoTradeBand(managed, **settings)).weights, run(inside).weights
    )


def test_a_strategy_that_is_scaled_sees_its_own_holdings():
    own = run(BuyAndHold(MIX)).weights

    class Replay(Strategy):
        def weights(self, history):
            return own.iloc[min(len(history) - 48, len(own) - 1)]

    found, expected = (run(VolatilityManaged(one)).weights for one in (BuyAndHold(MIX), Replay()))
    np.testing.assert_allclose(found, expected, 1e-12)


def test_the_variance_is_a_setting():
    expected = run(Timing(HistoricalMean(), ChangeLimit(VolatilityTarget()), EWMAVariance()))
    found = run(ChangeLimit(VolatilityTarget(ConstantWeights(), variance=EWMAVariance())))
    np.testing.assert_allclose(found.weights, expected.weights, 1e-12)


def test_it_prints_pickles_and_is_typed_as_written():
    text = "RebalanceEvery(VolatilityTarget(TrendFollowing(months=8)), months=3)"
    strategy = one_plugin(text, Strategy)
    assert repr(strategy) == text
    assert pickle.loads(pickle.dumps(strategy)) == strategy != RebalanceEvery(rule=Rotation())
    backtest.audit(strategy, DATA, cuts=2)


def test_a_subclass_keeps_its_settings():
    class Quarterly(RebalanceEvery):
        months = 3

    expected = run(RebalanceEvery(Rotation(), months=3)).weights
    np.testing.assert_array_equal(run(Quarterly(Rotation())).weights, expected)


def test_a_sweep_varies_the_wrapper_and_what_it_wraps():
    inner = [TrendFollowing(), Timing(HistoricalMean(), MeanVariance())]
    grid = {"months": [1, 3], "rule": inner}
    table = backtest.sweep(RebalanceEvery(Rotation()), DATA, grid, start="2004-01")
    expected = [run(RebalanceEvery(one, months=months)) for months in (1, 3) for one in inner]
    np.testing.assert_allclose(table["sharpe"], [one.summary()["sharpe"] for one in expected])
    deep = backtest.sweep(RebalanceEvery(Rotation()), DATA, {"rule.top": [2]}, start="2004-01")
    expected = run(RebalanceEvery(Rotation(top=2))).summary()["sharpe"]
    assert deep["sharpe"].iloc[0] == pytest.approx(expected)


EWMA = {"variance": EWMAVariance()}


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: VolatilityTarget(RebalanceEvery(Rotation())), "would undo"),
        (lambda: RebalanceEvery(Rotation(), months=0), "months"),
        (lambda: RebalanceEvery(Rotation(), **EWMA), "no use for a variance"),
        (lambda: VolatilityTarget(MeanVariance(), **EWMA), "give the variance to Timing"),
        (lambda: VolatilityTarget(Timing(HistoricalMean(), MeanVariance()), **EWMA), "its own"),
        (lambda: ChangeLimit(VolatilityTarget(Rotation(), **EWMA), **EWMA), "give it once"),
        (lambda: Timing(HistoricalMean(), RebalanceEvery(Rotation())), "not a"),
    ],
)
def test_bad_settings_are_refused(make, message):
    with pytest.raises(SettingsError, match=message):
        make()
