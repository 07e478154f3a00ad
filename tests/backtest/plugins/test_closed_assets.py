"""An asset that closes is sold at its last close, and known to have closed from then on."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import backtest
import strategies
from backtest import DataError, Dataset, Timing
from backtest.engine.histories import histories
from signals import MPP, HistoricalMean, PerAsset
from tests.support.days import daily_prices, read_days
from tests.support.markets import simulated

LAST = 79


@pytest.fixture(scope="module")
def data():
    returns = simulated(100, 3).returns.set_axis(list("ABC"), axis=1)
    returns["C"] = (returns["C"] + 0.04)[: LAST + 1]
    return Dataset(returns, 0.001)


def test_a_plugin_learns_of_it_at_its_last_close_and_no_earlier(data):
    told = [len(history) for history in histories(data) if history.closed == ("C",)]
    assert told == list(range(LAST + 1, 101))
    for last, closed in ((LAST - 1, {}), (LAST, {2: LAST + 1})):
        assert data.panel.head(last + 1).closed == closed
        assert data.between(None, data.calendar.period(last)).panel.closed == closed


class AllInC(backtest.Strategy):
    def weights(self, history):
        return {"C": 1.0}


@pytest.mark.parametrize(
    ("strategy", "invested"),
    [
        (AllInC(), 0.0),
        (strategies.EqualWeight(), 1.0),
        (strategies.ConstantWeights([0.2, 0.3, 0.5]), 0.5),
        (strategies.BuyAndHold(), None),
        (strategies.MinimumVariance(), 1.0),
        (strategies.RiskParity(), 1.0),
        (strategies.MinimumVariance(variance=strategies.EWMAVariance()), 1.0),
        (strategies.Rotation(absolute=False), 1.0),
        (strategies.RebalanceEvery(strategies.EqualWeight(), months=12), None),
        (Timing(HistoricalMean(), strategies.ChangeLimit(strategies.MeanVariance())), None),
        (strategies.Blend([strategies.BuyAndHold(), AllInC()]), None),
        (Timing(PerAsset({}, default=HistoricalMean()), strategies.MeanVariance()), None),
        (Timing(HistoricalMean(), strategies.MeanVariance()), None),
    ],
    ids=str,
)
def test_nothing_holds_it_afterwards(data, strategy, invested):
    weights = backtest.run(strategy, data, start=data.calendar.period(LAST)).weights
    assert weights["C"].iloc[0] > 0
    assert (weights["C"][1:] == 0).all()
    if invested is not None:
        assert_allclose(weights[1:].sum(axis=1), invested)
    backtest.check_plugin(strategy, data, start=data.calendar.period(LAST - 1), cuts=22)


@pytest.mark.parametrize(
    "strategy",
    [
        Timing(HistoricalMean(), strategies.Tactical([0.3] * 3)),
        Timing(MPP("x1", window=60), strategies.MeanVariance()),
    ],
    ids=["Tactical", "MPP"],
)
def test_what_cannot_do_without_it_says_so(data, strategy):
    data = data.join(simulated(100, 3).predictors, lags=0)
    with pytest.raises(backtest.BacktestError, match=r"'C', which has closed|these close: C"):
        backtest.run(strategy, data, start=data.calendar.period(LAST))


def test_a_recent_end_may_be_a_stale_file(data):
    assert backtest.run(AllInC(), data).next.weights.sum() == 0
    recent = backtest.run(AllInC(), data.between(None, "2006-10"))
    with pytest.raises(backtest.BacktestError, match=r"to 2006-10, but 'C'.*after 2006-08"):
        _ = recent.next


def test_the_sale_is_charged_and_the_benchmark_moves_on(data):
    result = backtest.run(AllInC(), data, cost=0.01, start=data.calendar.period(LAST))
    assert_allclose(result.returns[:2], [(1 + data.returns["C"].iloc[LAST]) * 0.99 - 1, 0.001])
    assert_allclose(result.record.benchmark.weights[:2], [[1 / 3] * 3, [0.5, 0.5, 0]])
    assert f"no returns for C after {data.calendar.period(LAST)}" in result.record.setup.cautions[0]


def test_its_holder_is_not_spared_its_last_days(tmp_path):
    prices = daily_prices()
    prices.loc["2003-02-05", "C"] *= 0.04
    prices.loc["2003-02-06":, "C"] = np.nan
    data, lost = read_days(tmp_path, prices), prices.C["2003-02-05"] / prices.C["2002-12-31"]
    for one in (data, data.resample(3)):
        assert (1 + one.returns["C"]["2003":]).prod() == pytest.approx(lost)
        assert_allclose(one.days.compounded(), one.returns)
    early = data.closing(days_early=19)
    lost = prices.C["2003-02-05"] / prices.C["2002-12-04"]
    assert (1 + early.returns["C"]["2003":]).prod() == pytest.approx(lost)


def test_a_file_that_lacks_only_the_last_month_is_ragged(tmp_path):
    prices = daily_prices()
    prices.loc["2004-12":, "C"] = np.nan
    with pytest.raises(DataError, match=r"'C' has no return in 2004-12.*end='2004-11'"):
        read_days(tmp_path, prices)


def test_a_late_trade_cannot_keep_it(tmp_path):
    prices = daily_prices()
    prices.loc["2003-02-06":, "C"] = np.nan
    result = backtest.run(AllInC(), read_days(tmp_path, prices), start="2003-01", days_late=2)
    grown = prices.C["2003-02-05"] / prices.C["2002-12-31"]
    assert (1 + result.returns[:"2003-02"]).prod() == pytest.approx(grown)
    assert_allclose(result.returns["2003-04":], 0.002)
