import pickle

import numpy as np
import pandas as pd
import pytest

import backtest
from backtest import Allocation, Dataset, SettingsError, Signal, Strategy, Timing
from backtest.engine import routes
from signals import HistoricalMean, Regression
from strategies import EqualWeight, MeanVariance, MinimumVariance, NoTradeBand
from tests.support.markets import simulated

DATA = simulated()
TIMED = Timing(Regression("x1"), MeanVariance())


class Counts:
    """Is ready only when it has been asked twelve times, wherever a run begins."""

    asked = 0

    def answer(self, value):
        self.asked += 1
        return value if self.asked >= 12 else None


class SlowStrategy(Counts, Strategy):
    def weights(self, history):
        return self.answer(len(history) / 1000)


class SlowSignal(Counts, Signal):
    def forecast(self, history):
        return self.answer(HistoricalMean().forecast(history))


class SlowRule(Counts, Allocation):
    def weights(self, forecast, history):
        return self.answer(MeanVariance().weights(forecast, history))


def test_a_strategy_that_gathers_its_own_history_joins_a_later_one():
    compared = backtest.compare({"slow": SlowStrategy(), "timed": TIMED}, DATA)
    assert compared["slow"].index.equals(backtest.run(TIMED, DATA).index)
    assert compared["slow"].weights.tolist() == [row / 1000 for row in range(61, 160)]


def test_so_do_a_rival_and_a_benchmark():
    settings = {"against": SlowSignal(), "benchmark": SlowStrategy()}
    found, plain = backtest.run(TIMED, DATA, **settings).summary(), backtest.run(TIMED, DATA)
    same = ["periods", "r2_oos", "cer_gain"]
    pd.testing.assert_series_equal(found[same], plain.summary()[same])
    table = backtest.sweep(TIMED, DATA, {"cost": [0.0, 0.01]}, **settings)
    np.testing.assert_allclose(table.loc[0, found.index].astype(float), found)


def test_such_a_rule_still_has_a_gain_over_the_mean():
    slow = backtest.run(Timing(Regression("x1"), SlowRule()), DATA)
    plain = backtest.run(TIMED, DATA, start=slow.index[0])
    assert slow.summary()["cer_gain"] == pytest.approx(plain.summary()["cer_gain"])


@pytest.mark.parametrize("benchmark", [DATA.returns.to_frame(), Regression("x1"), [0.6, 0.4]])
def test_a_bad_benchmark_is_named_in_a_short_message(benchmark):
    with pytest.raises(SettingsError, match="benchmark takes weights") as error:
        backtest.run(TIMED, DATA, benchmark=benchmark)
    assert len(str(error.value)) < 200


@pytest.mark.parametrize("strategy", [EqualWeight()])
def test_a_start_at_the_first_row_leaves_out_assets_that_are_not_yet_listed(strategy):
    returns = simulated(20, 3).returns
    returns.iloc[:5, 2] = np.nan
    result = backtest.run(strategy, Dataset(returns, 0.0), start="2000-01")
    assert result.weights.iloc[0].tolist() == [0.5, 0.5, 0.0]


def test_numpy_scalars_are_numbers_and_are_shown_as_such():
    typed = Timing(Regression("x1", window=np.int64(40), horizon=np.int64(1)), MeanVariance())
    terms = {"cost": np.float32(2**-8), "borrowing_spread": np.float32(2**-6)}
    result = backtest.run(typed, simulated(80, 2), **terms)
    assert result.name == "Timing(Regression('x1', window=40), MeanVariance())"
    assert result.record.market.cost.tolist() == [2**-8] * 2


def test_a_name_holds_no_memory_address():
    class Duck:
        def forecast(self, history):
            return 0.01

    assert (
        backtest.run(Timing(Duck(), MeanVariance()), DATA).name == "Timing(Duck(), MeanVariance())"
    )


def test_a_result_is_the_same_whenever_its_comparisons_are_worked_out():
    late, pickled = backtest.run(TIMED, DATA), pickle.dumps(backtest.run(TIMED, DATA))
    forecasts, at_once = late.forecasts, backtest.run(TIMED, DATA, against=HistoricalMean())
    assert b"Engine" not in pickled
    for result in (late, pickle.loads(pickled)):
        pd.testing.assert_series_equal(result.summary(), at_once.summary())
    pd.testing.assert_series_equal(forecasts, at_once.forecasts)


@pytest.mark.parametrize(
    "strategy", [TIMED, Timing(Regression("x1"), NoTradeBand(MeanVariance())), MinimumVariance()]
)
def test_a_large_universe_never_holds_every_covariance_matrix(strategy, monkeypatch):
    data, lengths = simulated(90, 3), []
    whole = backtest.run(strategy, data).summary()
    path = backtest.RollingVariance.variance_path

    def watched(self, history, first):
        lengths.append(len(history) + 1 - first)
        return path(self, history, first)

    monkeypatch.setattr(backtest.RollingVariance, "variance_path", watched)
    monkeypatch.setattr(routes, "_LARGEST_COVARIANCE_PATH", 100)
    pd.testing.assert_series_equal(backtest.run(strategy, data).summary(), whole, rtol=1e-9)
    assert set(lengths) == {1}
