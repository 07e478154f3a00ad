"""Predictors that end before the returns do."""

import pandas as pd
import pytest

import backtest
from backtest import BacktestError, DataError, Dataset, Strategy, Timing, datasets
from signals import PCA, PLS, Combination, Detrended, FixedCoefficient, Momentum, Regression
from strategies import BuyAndHold, MeanVariance
from tests.support.markets import simulated
from tests.support.vintages import level, revised_series

WHOLE = simulated(160)
SAID = "'x1' has no value after the close of 2009-12, so the run ends in 2010-01"


def without(missing):
    frame = WHOLE.predictors
    return Dataset(WHOLE.returns, WHOLE.risk_free, frame.assign(x1=frame.x1.mask(missing)))


MONTHS = WHOLE.calendar.index
DATA = without(MONTHS > "2009-12")


def timed(signal):
    return Timing(signal, MeanVariance())


class Compares(Strategy):
    def weights(self, history):
        return float(history["x1"][-1] > 0)


class Scales(Strategy):
    def weights(self, history):
        return history["x1"][-1] / 10


class AlsoAsksAnIndex(Compares):
    def __init__(self):
        self.signal = Regression(PLS(["x1", "x2"]))

    def weights(self, history):
        return self.signal.forecast(history) and super().weights(history)


ALONE, AMONG = timed(Regression("x1")), timed(Regression(["x2", "x1"]))
POOLED = timed(Combination([Regression("x1"), Regression("x2")]))


@pytest.mark.parametrize(
    "strategy",
    [
        ALONE, AMONG, POOLED, Compares(), Scales(), AlsoAsksAnIndex(),
        timed(Regression([PLS(["x1", "x2"]), "x1"])),
        timed(Regression([PLS(["x1"]), "x2"])),
    ],
)  # fmt: skip
def test_the_run_ends_with_the_series_and_says_so(strategy):
    result = backtest.run(strategy, DATA)
    expected = backtest.run(strategy, WHOLE, end="2010-01")
    pd.testing.assert_series_equal(result.summary(), expected.summary())
    assert SAID in " ".join(str(result).split())
    with pytest.raises(BacktestError, match="2009-12, so the last position is out of date"):
        _ = result.next


def test_so_does_a_comparison_and_a_run_whose_rival_or_benchmark_reads_it():
    other = timed(Regression("x2"))
    results = [
        *backtest.compare({"hold": BuyAndHold(), "ended": ALONE}, DATA).values(),
        backtest.run(other, DATA, against=Regression("x1")),
        backtest.run(other, DATA, benchmark=Compares()),
    ]
    assert {str(result.index[-1]) for result in results} == {"2010-01"}
    assert backtest.run(other, DATA).index[-1] == MONTHS[-1]


@pytest.mark.parametrize("settings", [{"end": "2012-12"}, {"start": "2011-01"}])
def test_months_without_any_predictor_are_refused(settings):
    with pytest.raises(DataError, match="no value after the close of 2009-12"):
        backtest.run(ALONE, DATA, **settings)


@pytest.mark.parametrize(
    "index",
    [
        PLS(["x1", "x2"]),
        PCA([Detrended("x1"), "x2"]),
        PLS([PCA(["x1"]), Momentum(months=6)]),
    ],
    ids=repr,
)
def test_an_index_goes_on_without_a_member(index):
    strategy = timed(Regression([index, "x3"]))
    result = backtest.run(strategy, DATA)
    assert result.forecasts.equals(backtest.run(strategy, DATA, end=MONTHS[-1]).forecasts)
    assert "last 39 periods are traded without it" in " ".join(result.record.setup.cautions)
    assert "its mean stands in" in result.next.fallback
    table = backtest.sweep(lambda: strategy, DATA, {"cost": [0.0]})
    assert table["sharpe"].iloc[0] == pytest.approx(result.summary()["sharpe"])


@pytest.mark.parametrize(
    ("column", "settings"),
    [
        ("bm", {"growth": True}),
        ("infl", {"less_real_rate": True}),
        ("price", {"ratio": "smooth_ep"}),
    ],
)
def test_a_member_is_needed_by_a_valuation_that_reads_it_too(column, settings):
    frame = WHOLE.predictors.assign(dp=-3.4, ep=-2.7, bm=0.5, infl=0.002, price=100.0)
    frame[column] = frame[column].mask(MONTHS > "2012-01")
    signal = Combination([Regression(PCA(["x2", column])), FixedCoefficient(**settings)])
    result = backtest.run(timed(signal), Dataset(WHOLE.returns, WHOLE.risk_free, frame, lags=0))
    assert str(result.index[-1]) == "2012-02"


def test_an_index_ends_with_its_last_member():
    frame = DATA.predictors
    data = Dataset(DATA.returns, DATA.risk_free, frame.assign(x2=frame.x2.mask(MONTHS > "2011-06")))
    assert str(backtest.run(timed(Regression(PLS(["x1", "x2"]))), data).index[-1]) == "2011-07"


def test_an_index_outlasts_a_series_that_leaves_the_vintages():
    stays, leaves = (revised_series(level(WHOLE, seed)) for seed in (0, 1))
    leaves.loc[leaves.vintage > "2009-12", "value"] = float("nan")
    data = WHOLE.join(datasets.vintages(stays, "stays")).join(datasets.vintages(leaves, "leaves"))
    assert backtest.run(timed(Regression(["stays", "leaves"])), data).index[-1] < MONTHS[-12]
    assert backtest.run(timed(Regression(PLS(["stays", "leaves"]))), data).index[-1] == MONTHS[-1]


def test_a_stated_end_holds_while_another_predictor_is_left():
    result = backtest.run(POOLED, DATA, end="2010-12")
    assert str(result.index[-1]) == "2010-12"
    assert "last 11 periods are traded without it" in " ".join(result.record.setup.cautions)


@pytest.mark.parametrize("missing", [MONTHS[-3] < MONTHS, MONTHS.month != 6])
def test_a_ragged_end_and_a_habit_of_gaps_are_no_ending(missing):
    result = backtest.run(timed(Regression("x1", min_periods=5)), without(missing))
    assert result.index[-1] == MONTHS[-1]
    assert "no value" in result.next.fallback
    assert "no value of x1" in backtest.run(Compares(), without(missing)).next.fallback


def test_trades_without_the_latest_value_must_be_asked_for(tmp_path):
    result = backtest.run(ALONE, without(MONTHS[-3] < MONTHS))
    for one in (result, backtest.load(result.save(tmp_path / "late.parquet"))):
        with pytest.raises(DataError, match="no value of x1 at the close before 2013-05"):
            one.trades(100.0)
        assert one.trades(100.0, allow_missing=True)["trade"].notna().all()


def test_a_column_that_only_came_along_in_a_frame_ends_nothing():
    class Frames(Strategy):
        def weights(self, history):
            return float(history.frame()["x2"].iloc[-1] > 0)

    assert backtest.run(Frames(), DATA, start="2012-01").index[-1] == MONTHS[-1]


@pytest.mark.parametrize("ended", [ALONE, POOLED, Compares(), Scales()])
def test_a_sweep_ends_there_for_every_variant(ended):
    strategies, grid = [timed(Regression("x2")), ended], {"which": [0, 1], "cost": [0.0, 0.01]}
    with pytest.warns(UserWarning, match=SAID):
        table = backtest.sweep(lambda which: strategies[which], DATA, grid)
    expected = backtest.sweep(lambda which: strategies[which], WHOLE, grid, end="2010-01")
    pd.testing.assert_frame_equal(table, expected)


@pytest.mark.parametrize("metrics", [None, "r2_oos"])
def test_so_does_a_bootstrap(metrics):
    found = backtest.bootstrap(ALONE, DATA, draws=20, metrics=metrics)
    expected = backtest.bootstrap(ALONE, DATA, draws=20, metrics=metrics, end="2010-01")
    pd.testing.assert_frame_equal(found.draws, expected.draws)
    assert SAID in " ".join(str(found.result).split())
