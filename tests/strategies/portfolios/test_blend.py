import numpy as np
import pytest

import backtest
from backtest import SettingsError, Timing
from signals import Regression
from strategies import (
    Blend,
    BuyAndHold,
    ChangeLimit,
    ConstantWeights,
    MeanVariance,
    NoTradeBand,
    RebalanceEvery,
    RiskParity,
    Rotation,
    TrendFollowing,
    VolatilityManaged,
)
from tests.support.markets import simulated
from tests.support.universes import staggered

DATA = simulated(120, 3)
START = "2006-01"
QUARTERLY = RebalanceEvery(RiskParity(), months=3)


class Halfway(backtest.Strategy):
    def weights(self, history):
        return (history.held + np.array([0.4, 0.6, 0])) / 2


def weights(strategy):
    return backtest.run(strategy, DATA, start=START).weights


@pytest.mark.parametrize(
    "sleeve",
    [
        TrendFollowing(),
        QUARTERLY,
        BuyAndHold(),
        Halfway(),
        Timing(Regression("x1"), NoTradeBand(MeanVariance(), cost=0.005)),
    ],
    ids=repr,
)
def test_it_is_the_mix_of_the_sleeves_run_alone(sleeve):
    expected = 0.3 * weights(sleeve) + 0.7 * weights(RiskParity())
    np.testing.assert_allclose(weights(Blend([sleeve, RiskParity()], [0.3, 0.7])), expected, 1e-12)


def test_one_instance_can_run_two_sleeves():
    sleeve = VolatilityManaged(BuyAndHold())
    np.testing.assert_allclose(weights(Blend([sleeve, sleeve])), weights(sleeve), 1e-12)


def test_the_shares_of_sleeves_that_cannot_drift_are_restored():
    blend = Blend([ConstantWeights({"a": 1}), BuyAndHold({"b": 1})], [0.6, 0.4])
    np.testing.assert_allclose(weights(blend), [[0.6, 0.4, 0]] * 48, atol=1e-14)


@pytest.mark.parametrize(
    "other", [RebalanceEvery(Rotation(top=2), months=3), BuyAndHold()], ids=repr
)
def test_it_trades_exactly_nothing_when_no_sleeve_does(other):
    result = backtest.run(Blend([QUARTERLY, other]), DATA, start=START)
    turnover = result.turnover.iloc[:-1]
    assert ((turnover == 0) == (turnover.index.month % 3 != 0)).all()
    expected = (weights(QUARTERLY) + weights(other)) / 2
    np.testing.assert_allclose(result.weights[::3], expected[::3], 1e-12)


@pytest.mark.parametrize(
    "blend",
    [
        Blend([QUARTERLY, RebalanceEvery(TrendFollowing(), months=6)]),
        Blend([Blend([QUARTERLY, Rotation()]), BuyAndHold(), Halfway()]),
        ChangeLimit(Blend([QUARTERLY, RebalanceEvery(Rotation(top=2))])),
        VolatilityManaged(Blend([QUARTERLY, RebalanceEvery(Rotation(top=2))])),
    ],
    ids=repr,
)
def test_keeps_the_contract_with_sleeves_that_start_apart(blend):
    backtest.check_plugin(blend, staggered())


def test_a_sleeve_that_fails_is_named():
    class Broken(backtest.Strategy):
        def weights(self, history):
            return 1 / 0

    with pytest.raises(backtest.PluginError, match=r"^Broken\(\), at the close of 2005-12"):
        weights(Blend([Rotation(), Broken()]))


def test_a_sweep_reaches_the_shares_and_the_sleeves():
    grid = {"shares": [(0.2, 0.8)], "strategies.0.months": [6]}
    table = backtest.sweep(Blend([TrendFollowing(), Rotation()]), DATA, grid, start=START)
    alone = backtest.run(
        Blend([TrendFollowing(months=6), Rotation()], [0.2, 0.8]), DATA, start=START
    )
    assert table["sharpe"].iloc[0] == pytest.approx(alone.summary()["sharpe"])


@pytest.mark.parametrize("shares", [[60, 40], [1.0], [1.5, -0.5], 0.5, {"a": 0.5, "b": 0.5}])
def test_bad_shares_are_refused(shares):
    with pytest.raises(SettingsError, match="adding up to 1"):
        Blend([Rotation(), TrendFollowing()], shares)


@pytest.mark.parametrize("sleeves", [[], Rotation(), [MeanVariance()]], ids=repr)
def test_it_takes_a_list_of_strategies(sleeves):
    with pytest.raises(SettingsError, match=r"(?i)strateg"):
        Blend(sleeves)
