import numpy as np
import pytest

import backtest
from backtest import Dataset, LookAheadError, PluginError, Timing
from backtest.plugins.forecast import ForecastPath
from backtest.plugins.paths import PathSignal, frozen
from signals import Regression
from strategies import MeanVariance
from tests.support.markets import simulated
from tests.support.scripted import Calls, Holds

STRATEGY = Timing(Regression("x", min_periods=20), MeanVariance())


@pytest.fixture
def raw():
    data = simulated(70)
    return data.predictors.assign(ret=data.returns)


def builder(formula):
    return lambda raw: Dataset(raw["ret"], 0.002, formula(raw).to_frame("x"))


def test_a_clean_pipeline_passes_at_every_month(raw):
    found = backtest.audit(STRATEGY, raw, build=builder(lambda f: f.x1 - f.x1.expanding().mean()))
    assert (found.cuts, found.months, found.covered_build) == (49, "2001-10 to 2005-10", True)


@pytest.mark.parametrize(
    ("formula", "month"),
    [
        (lambda f: f.ret.shift(-1), "2001-10"),
        (lambda f: (f.x1 > f.x1.median()).astype(float), "2001-10"),
        (lambda f: f.x1.where(np.arange(len(f)) != 40).interpolate(), "2003-06"),
    ],
)
def test_a_leak_in_building_the_data_names_its_first_month(raw, formula, month):
    with pytest.raises(LookAheadError, match=f"for {month} changes"):
        backtest.audit(STRATEGY, raw, build=builder(formula))


def test_a_leak_that_drops_its_last_row_is_caught_by_scrambling(raw):
    def build(raw):
        frame = raw.assign(x=raw.ret.shift(-1)).dropna()
        return Dataset(frame["ret"], 0.002, frame[["x"]])

    with pytest.raises(LookAheadError, match="scrambled"):
        backtest.audit(STRATEGY, raw, build=build)


def test_raw_data_may_come_in_parts(raw):
    def build(parts):
        return Dataset(
            parts["returns"], 0.002, parts["x"].rolling(3, center=True).mean().rename("x")
        )

    with pytest.raises(LookAheadError):
        backtest.audit(STRATEGY, {"returns": raw.ret, "x": raw.x1}, build=build)


def test_a_strategy_tuned_on_the_whole_sample_is_caught():
    with pytest.raises(LookAheadError, match="weight for 2000-02"):
        backtest.audit(lambda data: Holds(10 * data.returns.mean()), simulated())


def test_unseeded_randomness_is_named():
    strategy = Calls(lambda history: np.random.default_rng().uniform())
    with pytest.raises(LookAheadError, match="second run"):
        backtest.check_plugin(strategy, simulated())


def test_the_contract_catches_a_compiled_path_that_peeks():
    @frozen
    class Peeks(PathSignal):
        def forecast_path(self, history, first):
            return ForecastPath(first, np.full(len(history) + 1 - first, history.excess.mean()))

    with pytest.raises(LookAheadError):
        backtest.check_plugin(Peeks(), simulated())


def test_the_contract_catches_a_compiled_path_that_differs_from_the_loop():
    @frozen
    class Differs(PathSignal):
        def forecast_path(self, history, first):
            return ForecastPath(first, np.arange(len(history) + 1 - first) / 100)

    with pytest.raises(PluginError, match="in the event loop"):
        backtest.check_plugin(Differs(), simulated())


def test_a_users_plugin_can_be_checked_on_the_sample():
    backtest.check_plugin(Calls(lambda history: float(history.excess[-12:].sum() > 0)))
    with pytest.raises(PluginError, match="is nan"):
        backtest.check_plugin(Calls(lambda history: history["infl"][-1]))
