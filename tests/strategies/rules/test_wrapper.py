import numpy as np
import pytest

import backtest
from backtest import Dataset, PluginError, SettingsError, Strategy, Timing
from backtest.plugins.paths import offers_path
from signals import HistoricalMean
from strategies import MeanVariance, MertonTiming
from strategies.rules.trading import ChangeLimit, NoTradeBand, RebalanceEvery
from strategies.rules.volatility import VolatilityManaged, VolatilityTarget
from tests.support.markets import simulated
from tests.support.rules import OwnRule, Scripted

RESTLESS = HistoricalMean(window=12)


def stacked(rule):
    return RebalanceEvery(NoTradeBand(ChangeLimit(VolatilityManaged(rule), limit=0.5)), months=2)


WRAPPERS = [VolatilityTarget, VolatilityManaged, NoTradeBand, ChangeLimit, RebalanceEvery, stacked]


def market(assets):
    """With several assets, the last starts late."""
    data = simulated(110, assets)
    returns = data.returns
    if assets > 1:
        returns.iloc[:15, -1] = np.nan
    return Dataset(returns, data.risk_free)


@pytest.mark.parametrize("assets", [1, 3])
@pytest.mark.parametrize("wrap", WRAPPERS)
def test_a_users_rule_gives_what_the_compiled_path_does(wrap, assets):
    inner, data = MeanVariance(risk_aversion=7, bounds=(-1, 1.5)), market(assets)
    assert offers_path(wrap(inner))
    assert not offers_path(wrap(OwnRule(inner)))
    compiled, looped = (
        backtest.run(Timing(RESTLESS, wrap(rule)), data, cost=0.002)
        for rule in (inner, OwnRule(inner))
    )
    np.testing.assert_allclose(looped.weights, compiled.weights, atol=1e-10)
    np.testing.assert_array_equal(looped.turnover == 0, compiled.turnover == 0)
    assert looped.summary()["cer_gain"] == pytest.approx(compiled.summary()["cer_gain"])
    assert compiled.record.setup.risk_aversion == 7
    backtest.check_plugin(wrap(inner), data, cuts=2)


@pytest.mark.parametrize("wrap", WRAPPERS)
def test_waits_for_an_inner_rule_that_is_not_ready(wrap):
    timing = Timing(RESTLESS, wrap(Scripted([None] * 5 + [0.5])))
    assert str(backtest.run(timing, market(1)).index[0]) == "2000-06"


def test_needs_a_variance_only_if_something_uses_it():
    assert not ChangeLimit(MertonTiming()).uses_variance
    assert not NoTradeBand(MertonTiming(), width=0.1).uses_variance
    assert ChangeLimit(MeanVariance()).uses_variance
    assert NoTradeBand(MertonTiming()).uses_variance
    assert VolatilityTarget(MertonTiming()).uses_variance


def test_blames_the_inner_rule_for_a_bad_answer():
    timing = Timing(RESTLESS, ChangeLimit(Scripted([0.5] * 5 + [float("nan")])))
    with pytest.raises(PluginError, match=r"^Scripted\(\), at the close of 2000-05"):
        backtest.run(timing, market(1))


def test_one_memory_is_not_shared_between_two_signals():
    class Blend(Strategy):
        def __init__(self, one, other):
            self.parts = Timing(RESTLESS, one), Timing(HistoricalMean(), other)

        def weights(self, history):
            return sum(part.weights(history) for part in self.parts) / 2

    one, other = VolatilityManaged(MeanVariance()), VolatilityManaged(MeanVariance())
    data, blend = market(1), Blend(one, other)
    apart = [backtest.run(part, data, start="2001-01").weights for part in blend.parts]
    np.testing.assert_allclose(backtest.run(blend, data, start="2001-01").weights, sum(apart) / 2)
    with pytest.raises(SettingsError, match="instance of its own"):
        backtest.run(Blend(one, one), data, start="2001-01")


def test_refuses_what_is_not_a_rule():
    with pytest.raises(SettingsError, match="Allocation"):
        ChangeLimit(RESTLESS)
