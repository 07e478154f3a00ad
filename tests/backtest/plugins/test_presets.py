"""Settings that subclasses of built-ins state as class attributes."""

import dataclasses

import pandas as pd
import pytest

import backtest
from backtest import SettingsError, Timing
from backtest.engine.decisions import Engine
from backtest.extending import frozen
from signals import Combination, Regression, SumOfParts
from signals.economies import Habit
from strategies import MeanVariance, MertonTiming
from tests.support.built_ins import built_ins
from tests.support.markets import simulated
from tests.support.sweeps import assert_row_is

DATA = simulated()


class Cautious(MeanVariance):
    risk_aversion = 10


class Recent(Regression):
    features = ("x1",)
    window = 40


def test_they_take_effect_by_the_fast_route():
    stated = Timing(Regression("x1", window=40), MeanVariance(risk_aversion=10))
    found = backtest.run(Timing(Recent(), Cautious()), DATA).summary()
    pd.testing.assert_series_equal(found, backtest.run(stated, DATA).summary(), check_names=False)
    assert Engine(DATA.panel).trusts(Recent()) and Engine(DATA.panel).trusts(Cautious())


def test_an_argument_wins_and_names_and_equality_follow():
    assert Recent("x2", window=None).features == ("x2",) and Recent(window=None).window is None
    assert repr(Cautious()) == "Cautious(risk_aversion=10)"
    assert repr(Cautious(risk_aversion=3.0)) == "Cautious(risk_aversion=3.0)"
    assert Cautious() == Cautious(risk_aversion=10) != Cautious(risk_aversion=3)


def test_they_pass_through_constructors_mixins_and_decorators():
    class Long:
        bounds = (0, 1)

    class Built(Long, Cautious):
        def __init__(self):
            super().__init__(max_leverage=2)

    @frozen
    class Extended(Cautious):
        extra: int = 1

    class Slow(Habit):
        persistence = 0.9

    assert (Built().risk_aversion, Built().bounds, Built().max_leverage) == (10, (0, 1), 2)
    assert (Extended().risk_aversion, Slow().persistence) == (10, 0.9)


@pytest.mark.parametrize("cls", built_ins(), ids=lambda cls: cls.__name__)
def test_every_built_in_takes_them(cls):
    values = {field.name: object() for field in dataclasses.fields(cls) if field.init}
    made = type("Mine", (cls,), {**values, "__post_init__": lambda self: None})()
    assert vars(made) == values


def test_a_sweep_keeps_them_and_can_change_them():
    table = backtest.sweep(Timing(Recent(), Cautious()), DATA, {"signal.window": [50]})
    expected = Timing(Regression("x1", window=50), MeanVariance(risk_aversion=10))
    assert_row_is(table.iloc[0], backtest.run(expected, DATA))


@pytest.mark.parametrize(
    ("base", "attributes", "arguments", "message"),
    [
        (MeanVariance, {"risk_aversion": -1}, (), "risk_aversion"),
        (MeanVariance, {"bounds": lambda self: (0, 1)}, (), "not a method"),
        (MertonTiming, {"bounds": (0, 0.5)}, (), "cannot take effect"),
        (SumOfParts, {"horizon": 12}, (), "cannot take effect"),
        (Combination, {"horizon": 12}, ([Regression("x1")],), "cannot take effect"),
    ],
)
def test_one_that_cannot_take_effect_is_refused(base, attributes, arguments, message):
    with pytest.raises(SettingsError, match=message):
        type("Mine", (base,), attributes)(*arguments)


def test_a_dataclass_must_annotate_them():
    @dataclasses.dataclass(frozen=True)
    class Plain(MeanVariance):
        risk_aversion = 10

    with pytest.raises(SettingsError, match="annotation"):
        Timing(Recent(), Plain())
