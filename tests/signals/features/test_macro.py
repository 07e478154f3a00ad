import numpy as np
import pandas as pd
import pytest

import backtest
from backtest import DataError, SettingsError, Timing
from backtest.extending import histories, last_history
from signals import Detrended, Growth, Regression
from strategies import MeanVariance
from tests.support.markets import simulated


def with_level(values):
    data = simulated(len(values), 1, 0)
    return data.join(pd.Series(values, data.calendar.index, name="level"), lags=0)


def trending(months=150):
    level = 100 * np.exp(np.cumsum(np.random.default_rng(1).normal(0.002, 0.01, months)))
    level[[0, 1, 40]] = np.nan
    return level


def test_growth_is_the_log_difference_over_months_not_periods():
    data = with_level(trending())
    for dataset, back in ((data, 12), (data.resample(3), 4)):
        expected = np.log(dataset.published().level).diff(back)
        np.testing.assert_allclose(Growth("level").values(last_history(dataset)), expected)
    with pytest.raises(SettingsError, match="multiple of 3"):
        Growth("level", months=4).values(last_history(data.resample(3)))


@pytest.mark.parametrize("degree", range(6))
@pytest.mark.parametrize("log", [False, True])
def test_each_close_refits_the_trend_to_its_whole_past(degree, log):
    level = trending()
    for history in histories(with_level(level)):
        past = (np.log(level) if log else level)[: len(history)]
        known, expected = np.flatnonzero(np.isfinite(past)), np.full(len(past), np.nan)
        if len(known) > degree + 1:
            trend = np.polynomial.Polynomial.fit(known, past[known], degree)
            expected[known] = past[known] - trend(known)
        found = Detrended("level", degree=degree, log=log).values(history)
        np.testing.assert_allclose(found, expected, atol=1e-9)


def test_a_series_that_is_its_trend_leaves_no_rounding_to_regress_on():
    data = with_level(1e6 + 0.1 * np.arange(150.0) ** 2)
    assert not Detrended("level", degree=2).values(last_history(data)).any()


@pytest.mark.parametrize("feature", [Growth("level"), Detrended("level", log=True)])
def test_a_level_without_a_logarithm_is_named(feature):
    level = trending()
    level[70] = -2
    data = with_level(level)
    with pytest.raises(DataError, match=f"'level' is -2 in {data.calendar.period(70)}"):
        backtest.run(Timing(Regression(feature), MeanVariance()), data)
