"""Months that end some trading days early."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import backtest
from backtest import DataError, Dataset, SettingsError, datasets
from strategies import TrendFollowing
from tests.support.days import daily_prices, read_days

MONTHS = pd.period_range("2000-01", "2004-12", freq="M")
NUMBERED = pd.Series(MONTHS.astype("int64"), MONTHS, name="month", dtype=float)


@pytest.fixture(scope="module")
def table():
    table = daily_prices("ABCWX").drop(pd.Timestamp("2003-02-17"))
    return table.assign(filed=table.X.where(table.index.is_month_start))


@pytest.fixture(scope="module")
def data(table, tmp_path_factory):
    bill = pd.Series(np.linspace(0.001, 0.004, len(MONTHS)), MONTHS)
    return read_days(tmp_path_factory.mktemp("closing"), table, watch="W", risk_free=bill)


def closes_of(table, days_early):
    last_rows = pd.Series(np.arange(len(table))).groupby(table.index.to_period("M")).last()[1:]
    return pd.Series(table.index[last_rows - days_early], last_rows.index)


@pytest.mark.parametrize("days_early", [1, 7, 20])
def test_returns_and_daily_predictors_are_those_of_the_early_close(data, table, days_early):
    closes, early = closes_of(table, days_early), data.closing(days_early=days_early)
    at_closes = table.loc[closes].set_axis(closes.index)
    expected, known = at_closes[list("ABCW")].pct_change()[1:], early.published()
    assert known.index.equals(expected.index)
    assert_allclose(known[list("ABCW")], expected, atol=1e-13)
    assert_allclose(known["X"], at_closes.X[1:])
    assert_allclose(early.days.compounded(), early.returns, atol=1e-14)
    assert list(pd.DatetimeIndex(early.days.closes)) == list(closes[1:])


def test_the_bill_compounds_evenly_over_its_months_days(data):
    bill, early = data.risk_free, data.closing(days_early=5)
    # January 2002 has 23 weekdays, and February 20.
    expected = (1 + bill["2002-01"]) ** (5 / 23) * (1 + bill["2002-02"]) ** (15 / 20) - 1
    assert early.risk_free["2002-02"] == pytest.approx(expected)


@pytest.mark.parametrize("days_early", [1, 19, 20])
@pytest.mark.parametrize("joined_first", [True, False])
def test_a_monthly_value_waits_for_its_month_end(data, table, days_early, joined_first):
    rows = pd.DataFrame({"date": MONTHS, "vintage": MONTHS, "value": NUMBERED.to_numpy()})
    each = [rows[: n + 1].assign(vintage=month) for n, month in enumerate(MONTHS)]
    releases = datasets.vintages(pd.concat(each), "released")

    def joined(one):
        return one.join(NUMBERED, lags=1).join(releases)

    early = (joined(data) if joined_first else data).closing(days_early=days_early)
    known = (early if joined_first else joined(early)).published()
    ends, closes = closes_of(table, 0), closes_of(table, days_early)[2:]
    ended = pd.Series([ends[ends <= close].index[-1] for close in closes], closes.index)
    assert_allclose(known["month"][1:], NUMBERED[ended] - 1)
    assert_allclose(known["released"][1:], joined(data).published()["released"][ended])
    assert_allclose(known["filed"][1:], data.published()["filed"][ended])
    assert (ended["2003-02"] == pd.Period("2002-12")) == (days_early == 20)


def test_the_wait_travels_through_pandas(data):
    early = data.join(NUMBERED, lags=0).closing(days_early=3)
    rebuilt = Dataset(early.returns, early.risk_free, early.predictors)
    assert_allclose(rebuilt.published()["month"][1:], early.published()["month"][1:])


def test_a_column_derived_afterwards_is_current(data):
    early = data.closing(days_early=3).derive(twice=lambda frame: 2 * frame["A"])
    assert_allclose(early.published()["twice"], 2 * early.returns["A"])


def test_it_commutes_with_cutting_and_resampling(data):
    data = data.join(NUMBERED, lags=1)
    one = data.closing(days_early=4).resample(3).between("2002-01")
    other = data.resample(3).closing(days_early=4).between("2002-01")
    for name in ("A", "W", "X", "month"):
        assert_allclose(one.published()[name], other.published()[name])


def test_none_changes_nothing_and_the_rest_is_refused(data):
    assert data.closing(days_early=0) is data
    with pytest.raises(DataError, match="closing needs trading days"):
        Dataset(data.returns, 0.0).closing(days_early=1)
    with pytest.raises(SettingsError, match="close early already"):
        data.closing(days_early=1).closing(days_early=1)
    with pytest.raises(DataError, match="too short"):
        data.closing(days_early=5000)


def test_reports_say_so(data):
    result = backtest.run(TrendFollowing(), data.closing(days_early=1))
    assert "Each period closes 1 trading day before its last." in result.record.setup.cautions
