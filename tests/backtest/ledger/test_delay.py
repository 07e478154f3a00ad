from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from backtest import Dataset, run
from backtest.data.days import Days
from backtest.statistics.timing_test import TimingTest
from strategies import ConstantWeights, EqualWeight
from tests.support.days import daily_prices, read_days, with_days
from tests.support.scripted import Holds

PARTS = ["cer_from_exposure", "cer_from_timing", "cer_from_costs"]


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    return read_days(tmp_path_factory.mktemp("days"), daily_prices())


@pytest.mark.parametrize("strategy", [EqualWeight(), ConstantWeights([0.9, -0.2, 0.5])])
@pytest.mark.parametrize("part", [{}, {"start": "2002-03", "end": "2004-01"}])
def test_constant_weights_traded_late_gain_nothing_from_timing(data, strategy, part):
    result = run(strategy, data, days_late=5, cost=0.002)
    scores = result.summary(**part)
    assert scores["cer_from_timing"] == pytest.approx(0, abs=1e-14)
    assert scores[PARTS].sum() == pytest.approx(scores["cer_vs_benchmark"], abs=1e-14)
    assert np.isnan(scores["timing_p"])
    assert result.by_asset()["cer_from_timing"].tolist() == pytest.approx([0, 0, 0], abs=1e-14)


def test_late_weights_are_tested_on_the_returns_from_one_trade_to_the_next(tmp_path):
    prices = daily_prices()
    data = read_days(tmp_path, prices, risk_free=0.0)
    weights = np.random.default_rng(0).random((49, 3))
    result = run(Holds(script=weights), data, days_late=2)
    trades = prices[str(result.index[1]) :].groupby(lambda day: day.to_period("M")).nth(1)
    opening = prices[: str(result.index[0] - 1)].tail(1)
    held = pd.concat([opening, trades, prices.tail(1)]).pct_change().to_numpy()[1:]
    weights = result.weights.to_numpy()
    assert result.summary()["timing_t"] == pytest.approx(TimingTest.of(weights, held).t)
    alone = TimingTest.of(weights[:, [1]], held[:, [1]]).t
    assert result.summary(asset="B")["timing_t"] == pytest.approx(alone)
    assert result.by_asset()["timing_t"]["B"] == pytest.approx(alone)


def test_foreseeing_a_day_that_the_delay_misses_is_no_timing():
    by_day = np.random.default_rng(1).normal(0, 0.02, (400, 2))
    months = pd.period_range("1980-01", periods=400, freq="M")
    data = with_days(Dataset(pd.Series((1 + by_day).prod(axis=1) - 1, months), 0.0), each=2)
    days = Days(data.panel.days.dates, by_day.reshape(-1, 1), data.panel.days.stops)
    data = data._with(_earned=replace(data._earned, days=days))
    seer = Holds(script=np.append(by_day[:, 0] > 0, 0.0))
    assert run(seer, data).summary()["timing_p"] < 1e-10
    assert run(seer, data, days_late=1).summary()["timing_p"] > 0.1
