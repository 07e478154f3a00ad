import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from backtest import BacktestError, DataError
from backtest.datasets import french, read_dataset, sample

MONTHS = pd.period_range("2000-01", periods=36, freq="M", name="date")
RETURNS = pd.Series(np.random.default_rng(0).normal(0.01, 0.04, 36), MONTHS)
BILL = pd.Series(np.linspace(0.001, 0.004, 36), MONTHS)


@pytest.fixture
def saved(write):
    return lambda name="data.csv", **columns: write(pd.DataFrame(columns).to_csv(), name)


@pytest.mark.parametrize(
    ("returns", "bill", "settings", "message"),
    [
        (RETURNS, BILL, {"units": "percent"}, "looks like decimals"),
        (RETURNS, BILL * 1200, {"units": "percent", "yearly_bill": True}, "only the bill"),
        (RETURNS, BILL * 1200, {"yearly_bill": True}, "--bill-units percent"),
        (RETURNS, BILL * 100, {"yearly_bill": True}, "reaches 0.4.*--bill-units percent"),
        (RETURNS * 100, BILL, {"units": "percent"}, "could also be decimals"),
        (RETURNS + 1, BILL * 100, {"units": "percent"}, "one plus the return"),
        (RETURNS + 1, BILL, {"kind": "prices"}, "one plus the return"),
        (8 * (RETURNS + 1).cumprod(), BILL * 100, {"units": "percent"}, "looks like prices"),
    ],
)
def test_units_that_the_values_belie_are_refused(saved, returns, bill, settings, message):
    with pytest.raises(DataError, match=message):
        read_dataset(saved(ret=returns, rf=bill), **settings)


@pytest.mark.parametrize(
    ("returns", "bill", "settings"),
    [
        (RETURNS, BILL * 100, {"bill_units": "percent"}),
        (RETURNS * 100, BILL, {"units": "percent", "bill_units": "decimal"}),
        (RETURNS, BILL.shift(-1) * 1200, {"yearly_bill": True, "bill_units": "percent"}),
    ],
)
def test_the_bill_has_units_of_its_own(saved, returns, bill, settings):
    data = read_dataset(saved(ret=returns, rf=bill), **settings)
    assert_allclose(data.returns[-35:], RETURNS[1:])
    assert_allclose(data.risk_free[-35:], BILL[1:])


def test_a_price_near_one_is_still_a_price(saved):
    prices = (1 + (RETURNS - RETURNS.mean()) / 4).cumprod()
    data = read_dataset(saved(close=prices), kind="prices", risk_free="3%", yearly_bill=True)
    assert_allclose(data.returns, prices.pct_change()[1:])
    assert_allclose(data.risk_free, 0.0025)


def test_further_files_add_predictors_and_the_bill(saved, write):
    days = pd.bdate_range("1999-12-01", "2002-12-31", name="date")
    daily = write(pd.DataFrame({"vix": days.month, "DTB3": 6.0}, days).to_csv(), "days.csv")
    fred = write("observation_date,UNRATE\n2000-01-01,4.0\n2000-02-01,4.1\n", "fredgraph.csv")
    files = [saved(ret=RETURNS, own=BILL), daily, fred]
    data = read_dataset(files, yearly_bill=True, lags={"VIX": 2})
    assert_allclose(data.returns, RETURNS)
    assert_allclose(data.risk_free, 0.005)
    assert dict(data.lags) == {"own": 0, "vix": 2, "UNRATE": 1}
    assert data.published().loc["2000-02", ["vix", "UNRATE"]].tolist() == [12, 4.0]


def test_further_sheets_add_predictors(workbook):
    path = workbook(
        signals=[["date", "dp"], ["2000-01", 3], ["2000-02", 4]],
        prices=[["date", "ret", "rf"], ["2000-01", 0.01, 0], ["2000-02", 0.02, 0]],
    )
    assert list(read_dataset(path, sheet=["prices", "signals"]).predictors["dp"]) == [3, 4]


def test_the_sample_lends_its_bill(saved):
    data = read_dataset([saved(ret=RETURNS), "sample"])
    assert_allclose(data.risk_free, sample().risk_free[MONTHS])
    assert data.lags["infl"] == 1


def test_a_shared_name_is_numbered_and_the_wrong_order_refused(saved):
    returns, spreads = saved(ret=RETURNS, rf=BILL, dfy=-BILL), saved("more.csv", dfy=BILL)
    assert_allclose(read_dataset([returns, spreads]).predictors[["dfy", "dfy_2"]].T, [-BILL, BILL])
    with pytest.raises(DataError, match="Name the file of returns first"):
        read_dataset([spreads, returns])


def test_sentiment_stays_hindsight_beside_added_returns(saved):
    path = saved(SENT=BILL, pdnd=BILL, nipo=BILL, ret=RETURNS, rf=BILL)
    assert list(read_dataset(path).hindsight) == ["SENT"]


@pytest.mark.parametrize("scale", [100, 1])
def test_a_copy_of_frenchs_factors_is_divided_once_and_an_added_column_never(saved, scale):
    frame = french(saved(**{"Mkt-RF": RETURNS * scale, "RF": BILL * scale, "cape": 20.0}))
    assert_allclose(frame, np.column_stack([RETURNS, BILL, np.full(36, 20)]))


def test_a_column_added_to_the_first_of_stacked_tables(write):
    path = write(",Mom,mine\n192701,1,5\n192702,3,6\n,,\nAnnual,,\n,Mom,\n1927,4,\n1928,8,\n")
    assert list(french(path)["Mom"]) == [0.01, 0.03]
    assert list(french(path, table=1)["Mom"]) == [0.04, 0.08]


@pytest.mark.parametrize(("scale", "bill_units"), [(1, None), (100, "percent")])
def test_a_series_is_in_decimals_unless_declared(saved, scale, bill_units):
    path = saved(ret=RETURNS * 100)
    data = read_dataset(path, units="percent", risk_free=BILL * scale, bill_units=bill_units)
    assert_allclose(data.risk_free, BILL)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"path": RETURNS.to_frame()}, "path of a file, not DataFrame"),
        ({"lags": ["dfy"]}, "lags takes months"),
        ({"returns": 1}, "a column's name"),
    ],
)
def test_a_setting_of_the_wrong_type_is_explained(saved, settings, message):
    with pytest.raises(BacktestError, match=message):
        read_dataset(**{"path": saved(ret=RETURNS, rf=BILL, dfy=BILL), **settings})
