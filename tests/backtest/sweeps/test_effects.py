"""A swept attribute takes effect or is refused."""

import pytest

from backtest import SettingsError, Strategy, Timing, run, sweep
from signals import SumOfParts
from strategies import MeanVariance
from tests.support.markets import simulated
from tests.support.sweeps import assert_row_is

DATA = simulated(40)


class Smooths(Strategy):
    def weights(self, history):
        return self.alpha


class InConstructor(Smooths):
    def __init__(self):
        self.span = 12
        self.alpha = 2 / (self.span + 1)


class AlsoReadLater(InConstructor):
    def weights(self, history):
        return self.alpha if len(history) > self.span else 0.0


class InHelper(AlsoReadLater):
    span = 12

    def __init__(self):
        self.prepare()

    def prepare(self):
        self.alpha = 2 / (self.span + 1)


class InClass(Smooths):
    span = 12
    alpha = 2 / (span + 1)
    weights = AlsoReadLater.weights


class FromLocal(AlsoReadLater):
    def __init__(self):
        span = 12
        self.span, self.alpha = span, 2 / (span + 1)


class NeverRead(Smooths):
    span, alpha = 12, 2 / 13


@pytest.mark.parametrize(
    "kind", [InConstructor, AlsoReadLater, InHelper, InClass, FromLocal, NeverRead]
)
def test_one_that_something_else_was_worked_out_from_is_refused(kind):
    with pytest.raises(SettingsError, match="span cannot be swept"):
        sweep(kind(), DATA, {"span": [3, 6]})


def test_one_that_a_parents_constructor_only_stores_is_swept():
    class Parent(Smooths):
        def __init__(self, alpha):
            self.alpha = alpha

    class Preset(Parent):
        def __init__(self):
            super().__init__(alpha=0.1)

    assert_row_is(sweep(Preset(), DATA, {"alpha": [0.5]}).iloc[0], run(Parent(0.5), DATA))


def _share(settings):
    return 1 / settings.span


class Settings:
    span = 12


class ThroughOthers(Strategy):
    def __init__(self):
        self.settings, self.scale = Settings(), 1.0

    def weights(self, history):
        return self.scale * _share(self.settings)


def test_one_that_any_of_the_strategys_code_reads_is_swept():
    table = sweep(ThroughOthers(), DATA, {"settings.span": [4], "scale": [2.0]})
    by_hand = Smooths()
    by_hand.alpha = 0.5
    assert_row_is(table.iloc[0], run(by_hand, DATA))


def test_a_built_ins_fixed_horizon_is_no_setting_of_its_subclass():
    class Mine(SumOfParts):
        pass

    with pytest.raises(SettingsError, match="horizon"):
        sweep(Timing(Mine(), MeanVariance()), DATA, {"signal.horizon": [1, 12]})
