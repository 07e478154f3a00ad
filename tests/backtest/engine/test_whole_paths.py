"""Users' whole-path plugins, and subclasses of built-ins."""

import numpy as np
import pandas as pd
import pytest

import backtest
from backtest import LookAheadError, PluginError, Signal, Timing
from backtest.engine.decisions import Engine
from backtest.extending import (
    ForecastPath,
    PathAllocation,
    PathSignal,
    PathStrategy,
    PathVariance,
    forecasts_of,
    from_closes,
    frozen,
)
from signals import PLS, Combination, Momentum, Regression
from strategies import MeanVariance, NoTradeBand
from tests.support.markets import simulated

DATA = simulated(200)
CALLS = []


class Smooth(PathSignal):
    def __init__(self, change=lambda mean: mean):
        self.change = change

    def forecast_path(self, history, first):
        CALLS.append(len(history))
        mean = pd.Series(history.excess).rolling(12).mean()
        return ForecastPath(first, from_closes(self.change(mean), first))


class SmoothInTheLoop(Signal):
    def forecast(self, history):
        return history.excess[-12:].mean() if len(history) >= 12 else None


@frozen
class Above(PathStrategy):
    shift: int = 0

    def weight_path(self, history, first):
        return from_closes(pd.Series(history["x1"]).shift(self.shift) > 0, first)


@frozen
class Squares(PathVariance):
    centred: bool = False

    def variance_path(self, history, first):
        squares = pd.Series(history.excess) ** 2
        return from_closes(squares.rolling(9, center=self.centred, min_periods=2).mean(), first)


@frozen
class Scaled(PathAllocation):
    by_all: bool = False

    def weight_path(self, forecasts, history):
        return forecasts.mean / (np.abs(forecasts.mean).max() if self.by_all else 0.02)


def timed(signal):
    return Timing(signal, MeanVariance())


def test_it_is_asked_a_few_times_and_equals_the_event_loop():
    CALLS.clear()
    result = backtest.run(timed(Smooth()), DATA)
    assert len(CALLS) == 25
    expected = backtest.run(timed(SmoothInTheLoop()), DATA)
    pd.testing.assert_series_equal(result.weights, expected.weights)
    assert "Smooth() computed its whole path" in " ".join(result.to_report().cautions)
    assert "whole path" not in str(expected)


@pytest.mark.parametrize(
    "plugin",
    [
        Smooth(),
        Above(),
        Squares(),
        Scaled(),
        NoTradeBand(Scaled(), width=0.1),
        Combination([Smooth(), Regression("x1")]),
    ],
    ids=repr,
)
def test_honest_ones_keep_the_contract(plugin):
    assert Engine(DATA.panel).takes_path(plugin) and not Engine(DATA.panel).trusts(plugin)
    backtest.check_plugin(plugin, DATA)


@pytest.mark.parametrize(
    "strategy",
    [
        timed(Smooth(lambda mean: mean.shift(-1))),
        timed(Smooth(lambda mean: mean - mean.mean())),
        timed(Smooth(lambda mean: mean.bfill())),
        timed(Combination([Smooth(lambda mean: mean / mean.std() / 100), Regression("x1")])),
        Above(shift=-1),
        Timing(Regression("x1"), MeanVariance(), Squares(centred=True)),
        Timing(Regression("x1"), Scaled(by_all=True)),
    ],
)
def test_one_that_looks_ahead_is_never_used(strategy):
    with pytest.raises(LookAheadError, match=r"looks ahead: its \w+ for 20"):
        backtest.run(strategy, DATA)


def test_the_audit_cuts_at_every_month():
    def one_peek(mean):
        return mean.mask(mean.index == 100, mean.shift(-1).fillna(0))

    backtest.run(timed(Smooth(one_peek)), DATA)
    with pytest.raises(LookAheadError, match="2008-06"):
        backtest.audit(timed(Smooth(one_peek)), DATA)
    assert backtest.audit(timed(Smooth()), DATA).cuts == 188


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda mean: mean[1:], "must cover rows"),
        (lambda mean: mean.mask(mean.index == 99), "2008-04 for 2008-05: its forecast is missing"),
        (lambda mean: np.column_stack([mean, mean]), r"must have shape \(\)"),
        (lambda mean: mean.missing, "raised AttributeError"),
    ],
)
def test_bad_paths_are_named(change, message):
    with pytest.raises(PluginError, match=message):
        backtest.run(timed(Smooth(change)), DATA)


def test_one_may_hold_built_ins():
    @frozen
    class Halved(PathSignal):
        signal: Signal

        def forecast_path(self, history, first):
            path = forecasts_of(self.signal, history, first)
            return ForecastPath(path.first, path.mean / 2)

    inner = Regression(PLS(["x1", "x2", "x3"]))
    assert Engine(DATA.panel).takes_path(Halved(inner))
    halved, whole = (backtest.run(timed(one), DATA).forecasts for one in (Halved(inner), inner))
    np.testing.assert_allclose(halved, whole / 2)


def test_a_subclass_that_overrides_no_method_is_its_parent():
    class Mine(Regression):
        """Only a name."""

    class Preset(MeanVariance):
        def __init__(self):
            super().__init__(risk_aversion=5)

    class Joined(Timing):
        pass

    engine = Engine(DATA.panel)
    assert engine.trusts(Mine("x1")) and engine.trusts(Preset())
    result = backtest.run(Joined(Mine("x1"), Preset()), DATA)
    expected = backtest.run(Timing(Regression("x1"), MeanVariance(risk_aversion=5)), DATA)
    np.testing.assert_array_equal(result.summary(), expected.summary())


def test_a_subclass_that_overrides_one_never_sees_the_future():
    class Scaling(Momentum):
        def values(self, history):
            values = super().values(history)
            return values - np.nan_to_num(values).mean()

    class Doubled(Smooth):
        def forecast(self, history):
            return 0.01

    engine = Engine(DATA.panel)
    assert not engine.takes_path(Regression(Scaling())) and not engine.takes_path(Doubled())
    backtest.audit(timed(Regression(Scaling())), DATA, cuts=3)
