"""Files that stop early, hold old prices or lack dividends, and outputs that cannot be written."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from backtest import DataError, Dataset, datasets
from backtest.datasets import read_dataset
from backtest.datasets.reading import periods
from tests.support.command import command

DAYS = pd.bdate_range("2019-11-01", "2020-06-30", name="date")
PRICES = {"kind": "prices", "daily": True, "risk_free": 0}


def funds(blank=0):
    table = pd.DataFrame(dict.fromkeys(["SPY", "EFA"], 100.0 + np.arange(len(DAYS))), DAYS)
    table.loc[table.loc["2020-02"].index[::-1][:blank], "EFA"] = np.nan
    return table


def test_a_stale_price_does_not_close_a_month_that_the_run_needs(write):
    path = write(funds(blank=7).to_csv())
    for needed in ({}, {"returns": "EFA"}, {"start": "2020-03"}, {"end": "2020-02"}):
        with pytest.raises(DataError, match="'EFA' has no price from 2020-02-20 to 2020-02-28"):
            read_dataset(path, **{"returns": "SPY,EFA", **PRICES, **needed})
    assert len(read_dataset(path, returns="SPY", **PRICES)) == 7
    assert len(read_dataset(path, returns="EFA", end="2020-01", **PRICES)) == 2
    late = read_dataset(path, returns="EFA", start="2020-05", **PRICES)
    assert str(late.calendar) == "2020-04 to 2020-06"
    assert len(read_dataset(write(funds(blank=3).to_csv()), returns="EFA", **PRICES)) == 7


@pytest.mark.parametrize("monthly", [False, True])
@pytest.mark.parametrize(("today", "last"), [("2020-05-29", "2020-05"), ("2020-05-28", "2020-04")])
def test_a_month_is_over_on_the_evening_of_its_last_trading_day(
    write, monkeypatch, monthly, today, last
):
    monkeypatch.setattr(periods, "today", lambda: pd.Timestamp(today))
    table = (funds().resample("BME").last() if monthly else funds())[:"2020-05-29"]
    assert (
        str(read_dataset(write(table.to_csv()), returns="SPY", **PRICES).returns.index[-1]) == last
    )


def test_a_short_bill_cuts_the_run_and_says_so(write):
    bill = write("date,rf\n2020-02,0.001\n2020-03,0.001\n", "bill.csv")
    data = read_dataset([write(funds().to_csv()), bill], returns="SPY", kind="prices", daily=True)
    assert str(data.calendar) == "2020-02 to 2020-03"
    assert "the bill ends in 2020-03, so the returns from 2020-04 to 2020-06 are" in data.source
    assert "the bill begins in 2020-02, so the returns from 2019-12 to 2020-01 are" in data.source


def test_a_yearly_bill_is_refused_by_its_peak():
    months = pd.period_range("2005-01", "2013-12", freq="M")
    yearly = pd.Series(np.where(months.year < 2008, 0.045, 0.001), months)
    with pytest.raises(DataError, match=r"4\.50% in 2005-01, which looks like a yearly rate"):
        Dataset(pd.Series(0.01, months), yearly)


@pytest.mark.parametrize(
    "rates", [[5.0] * 5, [5.0, 5.0, 5.25, 5.25, 5.5], [3.1, 3.12, 3.0, 3.2, 3.3]]
)
def test_a_rate_in_percent_is_not_taken_for_a_level(write, rates):
    months = pd.period_range("2020-01", periods=5, freq="M", name="date")
    path = write(pd.DataFrame({"fund": [9, 8, 9, 7, 8], "cash": rates}, months).to_csv())
    with pytest.raises(DataError, match="looks like a yearly rate"):
        read_dataset(path, kind="prices")


def test_a_level_that_falls_can_be_declared(write):
    path = write("date,fund,cash\n2020-01,9,1\n2020-02,8,0.9996\n2020-03,9,0.9992\n")
    assert_allclose(read_dataset(path, kind="prices", bill_units="level").risk_free, -4e-4, 1e-3)


@pytest.mark.parametrize(
    ("name", "columns", "remark"),
    [
        ("fund.csv", {"Close": 0}, "nothing shows that dividends are included in Close"),
        ("fund.csv", {"Close": 0, "Adj Close": 0}, "nothing shows that dividends"),
        ("SP500.csv", {"Close": 0, "Adj Close": 0}, "this price index has no dividends"),
        ("fund.csv", {"Close": 0, "Adj Close": -5}, None),
    ],
)
def test_reports_say_when_dividends_may_be_missing(write, name, columns, remark):
    path = write(
        pd.DataFrame({c: funds()["SPY"] + less for c, less in columns.items()}).to_csv(), name
    )
    flags = "--data", path, "--kind", "prices", "--daily", "--risk-free", 0
    assert command("run", "BuyAndHold", *flags, "--out", path.with_suffix(".md")).code == 0
    report = path.with_suffix(".md").read_text()
    assert remark in report if remark else "dividends" not in report


def test_python_takes_the_names_that_the_command_takes(write, monkeypatch, tmp_path):
    write("DATE,GS10\n2000-01-01,6.5\n2000-02-01,6.6\n", "mine/GS10.csv")
    monkeypatch.setenv("BACKTEST_DATA", str(tmp_path / "mine"))
    assert read_dataset("sample").fingerprint == datasets.sample().fingerprint
    assert read_dataset(["sample", "GS10"]).predictors.loc["2000-02", "GS10"] == 6.6
    assert list(datasets.read_table("GS10")["GS10"]) == [6.5, 6.6]


def test_sources_that_share_a_name_keep_their_own_lags(published_files):
    data = read_dataset(["goyal-welch", "sentiment", "shiller"], lags={"b/m": 2, "cpi_2": 3})
    assert (data.lags["cpi"], data.lags["cpi_2"], data.lags["cape"], data.lags["bm"]) == (
        1,
        3,
        6,
        2,
    )
    assert "its cpi as cpi_2" in data.source
    assert "sentiment" in data.hindsight


@pytest.mark.parametrize(
    "arguments",
    [
        ("run", "--out", "file/report.html"),
        ("run", "--out", "folder.html"),
        ("compare", "--save", "file/run.parquet"),
        ("sweep", "--vary", "cost=0,0.1", "--checkpoint", "file"),
    ],
)
def test_an_output_that_cannot_be_written_is_refused_first(tmp_path, monkeypatch, arguments):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "file").touch()
    (tmp_path / "folder.html").mkdir()
    assert "Cannot write" in command(*arguments, "BuyAndHold", "--data", "absent.csv").error


@pytest.mark.parametrize("roles", [{"returns": "SPY,EFA"}, {"returns": "SPY", "watch": "EFA"}])
def test_an_old_price_in_mid_month_is_named(write, roles):
    table = funds()
    table.loc["2020-03-09":"2020-03-11", "EFA"] = np.nan
    assert read_dataset(write(table.to_csv()), **roles, **PRICES).remarks == ()
    table.loc["2020-03-12", "EFA"] = np.nan
    data = read_dataset(write(table.to_csv()), **roles, **PRICES)
    for seen in (data, data.closing(days_early=14), data.between("2020-03", "2020-03")):
        assert "EFA from 2020-03-09 to 2020-03-12 (4 trading days)" in seen.remarks[0]
    assert data.between("2020-04").remarks == data.between(None, "2020-02").remarks == ()


@pytest.mark.parametrize("name", ["AAA.csv", "prices.csv"])
def test_a_folder_may_hold_a_table_and_the_bill_fund(tmp_path, name):
    funds().to_csv(tmp_path / name)
    bill = pd.DataFrame({"Adj Close": 90 * 1.0001 ** np.arange(len(DAYS))}, DAYS)
    bill.to_csv(tmp_path / "BIL.csv")
    reading = PRICES | {"risk_free": "BIL"}
    data = read_dataset(tmp_path, returns="SPY,EFA", **reading)
    assert (data.assets, data.provenance.bill_fund) == (("SPY", "EFA"), "BIL")
    with pytest.raises(DataError, match="say which column holds the prices"):
        read_dataset(tmp_path, **reading)


def test_the_bill_is_no_asset_and_a_lone_fund_has_its_ticker(write, tmp_path):
    with pytest.raises(DataError, match="'EFA' is the bill"):
        read_dataset(write(funds().to_csv()), returns="SPY,EFA", **PRICES | {"risk_free": "EFA"})
    (tmp_path / "one").mkdir()
    funds()[["SPY"]].set_axis(["Adj Close"], axis=1).to_csv(tmp_path / "one/SPY.csv")
    assert read_dataset(tmp_path / "one", **PRICES).assets == ("SPY",)
