"""Plugins read past days, and later ones are absent."""

import gc
from types import FunctionType, ModuleType

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import backtest
from backtest import DataError, Timing
from backtest.engine.histories import histories, last_history
from backtest.plugins.one_asset import OneAsset
from signals import HistoricalMean
from strategies import MeanVariance, RealisedVariance
from tests.support.days import daily_prices, read_days, with_days
from tests.support.markets import simulated


def arrays_within_reach(root):
    seen, waiting = {}, [root]
    while waiting:
        one = waiting.pop()
        if id(one) not in seen and not isinstance(one, type | ModuleType | FunctionType):
            seen[id(one)] = one
            waiting += [one.base] if isinstance(one, np.ndarray) else gc.get_referents(one)
    return [one for one in seen.values() if isinstance(one, np.ndarray)]


@settings(max_examples=15)
@given(assets=st.integers(1, 3), first=st.integers(0, 12), seed=st.integers(0, 99))
def test_later_days_are_absent_from_all_that_a_plugin_can_reach(assets, first, seed):
    data = with_days(simulated(14, assets, seed))
    days = data.days
    for history in histories(data, first):
        known = 4 * len(history)
        assert_array_equal(history.daily.reshape(known, assets), days.returns[:known])
        assert_array_equal(history.days.dates, days.dates[:known])
        assert not history.daily.flags.writeable
        for array in arrays_within_reach([history, history.days, history.daily]):
            later = days.dates if array.dtype.kind == "M" else days.returns
            assert not np.isin(array, later[known:]).any()


def test_one_asset_s_view_has_its_own_days():
    data = with_days(simulated(14, 3))
    whole = last_history(data)
    assert_array_equal(
        OneAsset(whole, data.assets[1], 5).at(whole).daily, data.days.returns[20:, 1]
    )


@pytest.fixture(scope="module")
def prices():
    prices = daily_prices()
    prices.loc[:"2002-03-10", "C"] = np.nan
    return prices


@pytest.mark.parametrize("months", [1, 3])
def test_realised_variance_is_that_of_the_window_s_days(prices, months, tmp_path):
    data = read_days(tmp_path, prices)
    path = RealisedVariance(months=months).variance_path(last_history(data), 0)
    assert np.isnan(path[:months]).all()
    for row in range(months, len(data) + 1):
        first, last = (str(data.calendar.period(n)) for n in (row - months, row - 1))
        days = prices.pct_change()[first:last].dropna(axis=1)
        expected = (days.cov(ddof=0) * len(days) / months).reindex(prices.columns)
        assert_allclose(path[row], expected.reindex(columns=prices.columns), atol=1e-16)
    backtest.check_plugin(RealisedVariance(months=months), data)


def test_what_needs_days_is_refused_by_name_where_there_are_none():
    strategy = Timing(HistoricalMean(), MeanVariance(), RealisedVariance())
    with pytest.raises(DataError, match=r"RealisedVariance.*needs trading days"):
        backtest.run(strategy, simulated(40))
    with pytest.raises(DataError, match=r"simulated history: RealisedVariance.*needs trading days"):
        backtest.bootstrap(strategy, with_days(simulated(80)), draws=100)
