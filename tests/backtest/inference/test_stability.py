import numpy as np
import pandas as pd
import pytest

import backtest
from backtest import SettingsError, Timing, any_start_test, fluctuation_test
from signals import Regression
from strategies import BuyAndHold, MeanVariance
from tests.support.markets import typed
from tests.support.nulls import earning


def working_from(first, length=600, seed=0):
    """A forecast that follows x throughout, which predicts only from row ``first`` on."""
    random = np.random.default_rng(seed)
    x = random.normal(0, 0.015, length)
    returns = (
        0.005 + np.where(np.arange(length) >= first, x, -0.6 * x) + random.normal(0, 0.04, length)
    )
    return earning(returns, returns, 0.005 + x, np.full(length, 0.005))


def test_a_late_edge_is_found_from_its_start_and_in_its_window():
    result = working_from(400)
    later, window = any_start_test(result), fluctuation_test(result)
    assert result.summary()["forecast_p"] > 0.05 > max(later.p, window.p)
    assert result.index[340] < later.date < result.index[480] and window.date > result.index[540]
    alone = result.summary(start=later.date)["forecast_p"]
    assert alone < later.p <= 100 * alone


def test_the_fluctuation_statistic_is_the_rolling_saving_over_its_error():
    result = working_from(300)
    made = result.record.predictions
    saved = pd.Series(
        (made.actual - made.rival) ** 2 - (made.actual - made.mean) ** 2, result.index
    )
    expected = (saved.rolling(50).sum() / saved.std() / 50**0.5).dropna()
    found = fluctuation_test(result, window=50).statistics
    pd.testing.assert_series_equal(found, expected, check_names=False)


@pytest.mark.parametrize(("share", "published"), [(0.1, 3.176), (0.3, 2.770), (0.4, 2.624)])
def test_with_steady_errors_the_critical_value_is_giacomini_and_rossis(share, published):
    random = np.random.default_rng(0)
    outcomes, gaps = random.normal(0, 0.04, 1000), random.choice([-1e-4, 1e-4], 1000)
    result = earning(outcomes, outcomes, gaps, -gaps)
    found = fluctuation_test(result, window=int(1000 * share), draws=8000)
    assert found.critical == pytest.approx(published, abs=0.08)


def test_short_runs_have_no_p_and_bad_settings_are_refused():
    data = typed(np.random.default_rng(0).normal(0, 0.04, 70), x=np.arange(70) % 7)
    result = backtest.run(Timing(Regression("x"), MeanVariance()), data)
    assert np.isnan([any_start_test(result).p, fluctuation_test(result).p]).all()
    with pytest.raises(SettingsError, match="window"):
        fluctuation_test(result, window=100)
    with pytest.raises(SettingsError, match="min_periods"):
        any_start_test(result, min_periods=100)
    with pytest.raises(SettingsError, match="makes no forecasts"):
        any_start_test(backtest.run(BuyAndHold(), data))
