import pickle

import numpy as np
import pytest

import backtest
from backtest import Timing
from signals import HistoricalMean
from strategies import (
    ChangeLimit,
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
from tests.support.markets import simulated, typed
from tests.support.rules import Fixed

ROUNDING = 1e-12


def weights(rule, assets):
    result = backtest.run(Timing(HistoricalMean(window=12), rule), simulated(200, assets))
    return result.weights.to_numpy().reshape(-1, assets)


@pytest.mark.parametrize("assets", [1, 6])
@pytest.mark.parametrize("inner", [MeanVariance, MertonShare])
@pytest.mark.parametrize(
    "wrap",
    [
        NoTradeBand,
        lambda rule: NoTradeBand(rule, width=0.2),
        lambda rule: NoTradeBand(rule, width=0.2, trade_to="target"),
        lambda rule: VolatilityTarget(rule, volatility=0.5),
        VolatilityManaged,
        lambda rule: NoTradeBand(VolatilityTarget(rule, volatility=0.5), width=0.2),
    ],
)
def test_wrappers_keep_to_the_stated_limits(wrap, inner, assets):
    held = weights(wrap(inner(bounds=(-0.3, 0.6), max_leverage=1.2)), assets)
    assert held.min() >= -0.3
    assert held.max() == 0.6
    assert np.abs(held).sum(axis=1).max() <= 1.2 + ROUNDING


def test_a_band_trades_back_to_the_limit_that_a_loss_has_broken():
    timing = Timing(Fixed(0.1, 0.002), NoTradeBand(MeanVariance(), width=0.2), "forecast")
    result = backtest.run(timing, typed([-0.1, 0.1, 0.0]), start="2000-01")
    assert result.weights.tolist() == pytest.approx([1.5, 1.5, 1.5 * 1.1 / 1.15])


def test_a_band_does_not_borrow_for_a_rule_that_never_does():
    assert weights(NoTradeBand(MertonTiming(), width=0.05), 6).sum(axis=1).max() <= 1 + ROUNDING


def test_a_band_keeps_to_a_tactical_mandate():
    data, policy = simulated(200, 3), np.array([0.4, 0.3, 0.2])
    rule = Tactical(policy, ranges=0.2, cash=(0.0, 0.2), tracking_error=0.015)
    timing = Timing(HistoricalMean(window=12), NoTradeBand(rule, width=0.1))
    tilts = backtest.run(timing, data, start="2005-01").weights.to_numpy() - policy
    excess = data.returns.sub(data.risk_free, axis=0).to_numpy()
    errors = [12**0.5 * (excess[row : row + 60] @ tilt).std() for row, tilt in enumerate(tilts)]
    assert max(errors) == pytest.approx(0.015)
    assert np.abs(tilts).max() <= 0.2 + ROUNDING
    assert np.abs(tilts.sum(axis=1)).max() == pytest.approx(0.1)


def test_default_bounds_give_way_to_a_stated_leverage():
    assert weights(VolatilityTarget(MeanVariance(), volatility=0.9, max_leverage=3), 1).max() == 3


def test_a_change_limit_never_trades_further_from_the_limit():
    data = simulated(200, 6)
    result = backtest.run(Timing(HistoricalMean(window=12), ChangeLimit(MeanVariance())), data)
    grown = result.weights * (1 + data.returns.loc[result.index])
    drifted = grown.div(1 + result.returns, axis=0).sum(axis=1).shift()
    assert (result.weights.sum(axis=1) <= np.fmax(drifted, 1.5) + ROUNDING).all()


def test_a_band_around_a_schedule_trades_only_when_that_is_due():
    rule = NoTradeBand(RebalanceEvery(MeanVariance(risk_aversion=0.1)), width=0.01)
    turnover = backtest.run(Timing(HistoricalMean(), rule), simulated(100)).turnover
    assert set(turnover.index.month[turnover > 0]) == {12}


WITH_BOUNDS = [MeanVariance, MertonShare, FractionalKelly, PowerUtility]


@pytest.mark.parametrize("rule", WITH_BOUNDS)
def test_a_bound_on_each_asset_does_not_cap_the_portfolio(rule):
    timing = Timing(HistoricalMean(), rule(bounds=(0, 0.2)))
    held = backtest.run(timing, simulated(90, 10), start="2007-01").weights
    assert held.max(axis=None) == pytest.approx(0.2)
    assert held.sum(axis=1).max() == pytest.approx(1.0)


def test_a_swept_bound_on_each_asset_does_not_either():
    timing, grid = Timing(HistoricalMean(), MeanVariance()), {"allocation.bounds.1": [0.2, 0.15]}
    most = {"most": lambda result: result.weights.sum(axis=1).max()}
    table = backtest.sweep(timing, simulated(90, 10), grid, start="2007-01", metrics=most)
    assert table["most"].tolist() == pytest.approx([1.0, 1.0])


@pytest.mark.parametrize("rule", WITH_BOUNDS)
def test_a_stated_bound_holds_even_if_it_equals_the_default(rule):
    for inner, most in [(rule(bounds=(0, 1.5)), 1.5), (rule(), 3), (rule(max_leverage=2), 2)]:
        wrapped = VolatilityTarget(inner, volatility=0.9, max_leverage=3)
        assert weights(pickle.loads(pickle.dumps(wrapped)), 1).max() == pytest.approx(most)
    assert repr(rule(bounds=(0, 1.5))) != repr(rule()) == f"{rule.__name__}()"


@pytest.mark.parametrize("limit", [{"bounds": (0, 0.6)}, {"max_leverage": 0.6}])
@pytest.mark.parametrize(
    "wrap",
    [
        lambda rule: VolatilityTarget(rule, volatility=0.5),
        VolatilityManaged,
        lambda rule: NoTradeBand(rule, width=0.2),
    ],
)
def test_the_limits_of_a_users_rule_hold(wrap, limit):
    rule = type("Mine", (backtest.Allocation,), {"weights": lambda *_: 0.6, **limit})()
    assert weights(wrap(rule), 1).max() == pytest.approx(0.6)
