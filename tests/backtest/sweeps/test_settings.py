from dataclasses import dataclass, field
from functools import cached_property

import pytest
from sklearn.linear_model import Ridge

import backtest
from backtest import SettingsError, Timing, run, sweep
from backtest.sweeps.settings import changed
from signals import Combination, Regression, Switch
from strategies import MeanVariance
from strategies.rules.trading import ChangeLimit, NoTradeBand
from tests.support.markets import simulated
from tests.support.sweeps import Trend, assert_row_is

DATA = simulated()


def test_paths_lead_through_wrappers_and_tuples():
    def built(window, aversion, highest):
        signal = Combination([Regression("x1"), Regression("x2", window=window)])
        rule = MeanVariance(risk_aversion=aversion, bounds=(0, highest))
        return Timing(signal, ChangeLimit(NoTradeBand(rule)))

    grid = {
        "signal.signals.1.window": [70],
        "allocation.rule.rule.risk_aversion": [6],
        "allocation.rule.rule.bounds.1": [0.7],
    }
    assert_row_is(sweep(built(None, 3, 1), DATA, grid).iloc[0], run(built(70, 6, 0.7), DATA))


def test_a_built_ins_dict_is_entered_by_its_keys():
    switch = Switch("state", {0: Regression("x1"), 1: Regression("x2")})
    other = Switch("state", {0: Regression("x1"), 1: Regression("x2", window=70)})
    assert changed(switch, {("by_state", "1", "window"): 70}) == other
    rule = changed(MeanVariance(bounds={"a": (0, 1), "b": (0, 1)}), {("bounds", "b"): (0, 0.5)})
    assert rule == MeanVariance(bounds={"a": (0, 1), "b": (0, 0.5)})


def test_settings_that_constrain_each_other_change_together():
    signal = Regression("x1", window=100, min_periods=90)
    other = changed(signal, {("window",): 30, ("min_periods",): 25})
    assert other == Regression("x1", window=30, min_periods=25)


def test_what_a_constructor_works_out_follows_the_setting():
    class Smooth:
        def __init__(self, span, /, floor=0.0):
            self._floor, self.span, self.alpha = floor, span, 2 / (span + 1)

        @cached_property
        def half(self):
            return self.span / 2

    original = Smooth(3, floor=0.5)
    original.label = "set by hand"
    assert original.half == 1.5
    other = changed(original, {("span",): 9})
    assert (other.alpha, other.half, other._floor, other.label) == (0.2, 4.5, 0.5, "set by hand")
    assert (original.span, original.alpha) == (3, 0.5)


def test_dataclasses_class_attributes_dicts_and_estimators():
    @dataclass
    class Holder:
        months: int
        model: Ridge
        options: dict
        years: float = field(init=False)
        threshold = 0.0

        def __post_init__(self):
            self.years = self.months / 12

        def is_high(self, value):
            return value > self.threshold

    original = Holder(12, Ridge(tol=0.1), {"a": 1, "b": 2})
    changes = {("months",): 6, ("model", "alpha"): 5, ("options", "b"): 3, ("threshold",): 1.0}
    other = changed(original, changes)
    assert (other.years, other.options, other.threshold) == (0.5, {"a": 1, "b": 3}, 1.0)
    assert (other.model.alpha, other.model.tol) == (5, 0.1)
    assert (original.model.alpha, original.options["b"], Holder.threshold) == (1, 2, 0.0)


class Rescales:
    def __init__(self, months, percent):
        self.months, self.percent = months, percent / 100


class Renames:
    def __init__(self, months, percent):
        self.n, self.percent = months, percent / 100


class Forgets:
    def __init__(self, months, percent=1):
        self.months, self.share = months, percent / 100


@pytest.mark.parametrize("kind", [Rescales, Renames, Forgets])
def test_a_plugin_that_would_be_rebuilt_wrongly_is_refused(kind):
    with pytest.raises(SettingsError, match="function that builds the strategy"):
        changed(kind(12, 5), {("months",): 6})


def test_an_argument_that_is_not_kept_can_still_be_swept():
    assert changed(Forgets(12, 5), {("percent",): 50}).share == 0.5


@pytest.mark.parametrize(
    "build", [Trend, lambda months: Trend(months), lambda **settings: Trend(**settings)]
)
def test_a_function_or_class_gets_the_keys_as_arguments(build):
    table = sweep(build, DATA, {"months": [24, 6], "cost": [0.01]})
    assert_row_is(table.iloc[0], run(Trend(24), DATA, cost=0.01))


def test_a_setting_named_like_one_of_the_run_or_like_a_score():
    @dataclass
    class Fixed(backtest.Strategy):
        cost: float = 0.1
        periods: int = 1

        def weights(self, history):
            return self.cost * self.periods

    with pytest.raises(SettingsError, match=r"'strategy\.cost' or 'run\.cost'"):
        sweep(Fixed(), DATA, {"cost": [0.2]})
    table = sweep(Fixed(), DATA, {"strategy.cost": [0.2], "run.cost": [0.01], "periods": [3]})
    assert table["strategy.periods"][0] == 3
    assert_row_is(table.iloc[0], run(Fixed(0.2, 3), DATA, cost=0.01))
