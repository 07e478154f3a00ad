"""Do-nothing subclasses and users' whole-path plugins, inside the built-ins."""

import numpy as np
import pytest

import backtest
from backtest import LookAheadError, PluginError, Timing
from backtest.extending import ForecastPath, PathAllocation, PathSignal, from_closes, offers_path
from signals import PCA, PLS, Combination, PathFeature, PathRegime, PerAsset, Regression, Switch
from strategies import ChangeLimit, MeanVariance, NoTradeBand
from tests.support.markets import simulated

DATA = simulated(160, 1, 0)
MEMBERS = ["x1", "x2", "x3"]


def subclass(parent):
    return type("Mine", (parent,), {})


def weights(signal, rule=None):
    return backtest.run(Timing(signal, rule or MeanVariance()), DATA).weights.to_numpy()


class Column(PathFeature):
    def values(self, history):
        return history["x1"]


class Demeaned(PathFeature):
    def values(self, history):
        return history["x1"] - history["x1"].mean()


class State(PathRegime):
    def states(self, history):
        return history["state"]


@pytest.mark.parametrize("index", [PLS, PCA])
def test_a_subclass_of_an_index_or_of_its_regression_keeps_the_whole_path(index):
    expected = weights(Regression(index(MEMBERS)))
    for signal in (Regression(subclass(index)(MEMBERS)), subclass(Regression)(index(MEMBERS))):
        assert offers_path(signal)
        np.testing.assert_array_equal(weights(signal), expected)


def test_an_index_that_overrides_a_method_is_asked_through_it():
    class FirstMember(PLS):
        def values(self, history):
            return history["x1"]

    signal = Regression(FirstMember(MEMBERS))
    assert not offers_path(signal)
    np.testing.assert_allclose(weights(signal), weights(Regression("x1")), atol=1e-12)


def test_a_subclass_of_an_inner_trading_limit_sees_the_real_holdings():
    def limited(band):
        return weights(Regression("x1"), ChangeLimit(band(MeanVariance(), width=0.2), limit=0.05))

    np.testing.assert_array_equal(limited(subclass(NoTradeBand)), limited(NoTradeBand))


def test_a_users_path_feature_and_regime_keep_the_whole_path():
    signal = Regression(PLS([Column(), "x2"]), regime=State())
    assert offers_path(signal)
    expected = weights(Regression(PLS(["x1", "x2"]), regime="state"))
    np.testing.assert_array_equal(weights(signal), expected)


def test_a_users_path_feature_that_revises_its_past_is_refused():
    with pytest.raises(LookAheadError, match="looks ahead"):
        weights(Regression(Demeaned()))


def test_a_users_path_rule_in_a_wrapper_may_give_a_list():
    class Half(PathAllocation):
        def weight_path(self, forecasts, history):
            return [0.5] * len(forecasts)

    assert (weights(Regression("x1"), ChangeLimit(Half(), limit=1.0)) == 0.5).all()


def test_a_users_path_rule_in_a_wrapper_must_give_one_weight_per_asset():
    class Twice(PathAllocation):
        def weight_path(self, forecasts, history):
            return np.ones((len(forecasts), 2))

    with pytest.raises(PluginError, match="weight_path must give the shape"):
        weights(Regression("x1"), ChangeLimit(Twice(), limit=1.0))


@pytest.mark.parametrize(
    "around",
    [
        lambda one: Combination([one, one]),
        lambda one: Switch("state", {0: one, 1: one}),
        lambda one: PerAsset({}, default=one),
    ],
    ids=["Combination", "Switch", "PerAsset"],
)
def test_a_users_path_signal_keeps_the_whole_path_inside_a_built_in(around):
    class Scaled(PathSignal):
        def forecast_path(self, history, first):
            return ForecastPath(first, from_closes(history["x1"] / 100, first))

    assert offers_path(around(Scaled()))
    np.testing.assert_array_equal(weights(around(Scaled())), weights(Scaled()))
