import pickle

import numpy as np
import pandas as pd
import pytest

from backtest import Dataset
from backtest.checks.futures import other_future
from backtest.data.one_asset import asset_alone
from tests.support.days import daily_prices, read_days


@pytest.fixture(scope="module")
def prices():
    prices = daily_prices()
    prices.loc[:"2001-06-13", "C"] = np.nan
    prices.loc["2002-03-12", "B"] = np.nan
    prices.loc["2002-07-04"] = np.nan
    return prices


@pytest.fixture(scope="module")
def data(prices, tmp_path_factory):
    return read_days(tmp_path_factory.mktemp("days"), prices)


def assert_days_make_the_periods(panel):
    days = panel.days
    assert days.stops[-1] == len(days.dates) == len(days.returns)
    by_hand = [np.prod(1 + part, axis=0) - 1 for part in np.split(days.returns, days.stops[:-1])]
    np.testing.assert_allclose(by_hand, panel.returns, atol=1e-13)


def test_days_are_the_changes_in_price(data, prices):
    expected = prices.dropna(how="all").ffill().pct_change().iloc[1:]
    expected.loc[:"2001-06", "C"] = np.nan
    assert data.days.dates.dtype == "datetime64[D]"
    assert list(pd.DatetimeIndex(data.days.dates)) == list(expected.index)
    np.testing.assert_allclose(data.days.returns, expected, atol=1e-14)


@pytest.mark.parametrize("kind", ["returns", "log", "excess"])
def test_daily_returns_keep_their_days(kind, tmp_path):
    returns = daily_prices(first="2001-01-10", last="2003-02-12").pct_change().iloc[1:]
    assert_days_make_the_periods(read_days(tmp_path, returns, kind=kind).panel)


@pytest.mark.parametrize(
    "change",
    [
        lambda data: data.panel,
        lambda data: data.panel.head(7),
        lambda data: data.between("2001-04", "2003-02").panel,
        lambda data: data.between("2001-02").resample(3).panel,
        lambda data: asset_alone(data, "C").panel,
        lambda data: pickle.loads(pickle.dumps(data)).panel,
        lambda data: other_future(data, data, 20, np.random.default_rng(0)).panel,
    ],
)
def test_days_follow_the_periods(data, change):
    assert_days_make_the_periods(change(data))


def test_another_future_changes_the_later_days_alone(data):
    other, cut = other_future(data, data, 20, np.random.default_rng(0)), data.days.stops[19]
    np.testing.assert_array_equal(other.days.returns[:cut], data.days.returns[:cut])
    np.testing.assert_array_equal(other.panel.returns[:20], data.panel.returns[:20])
    assert (other.days.returns[cut:] != data.days.returns[cut:]).mean() > 0.99


def test_the_fingerprint_sees_a_day_inside_a_month(data, prices, tmp_path):
    moved = prices.copy()
    moved.loc["2003-05-14", "A"] *= 1.01
    other = read_days(tmp_path, moved)
    assert other.returns.equals(data.returns)
    assert other.fingerprint != data.fingerprint


def test_monthly_data_have_no_days(data):
    assert Dataset(data.returns, 0.0).panel.days is None
