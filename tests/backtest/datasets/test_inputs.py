"""A small file of each shape that people keep. The numbers are invented."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import backtest
from backtest import DataError, datasets
from backtest.datasets import read_dataset, read_table
from strategies import BuyAndHold
from tests.support.command import command
from tests.support.old_workbooks import xls_with_unsorted_directory

INPUTS = Path(__file__).with_name("inputs")
NAN = np.nan
PRICES = {"kind": "prices", "risk_free": 0}


@pytest.mark.parametrize(
    ("file", "column", "first", "values"),
    [
        ("own_date_columns.csv", "BBB", "2020-01", [NAN, NAN, 50, 55, 44, 48]),
        ("minus_99.txt", "Traded", "2001-01", [NAN, NAN, 0.012, -0.007, 0.021]),
        ("crsp_numeric_codes.csv", "peer", "2010-01", [NAN, 0.02, -0.01, NAN]),
        ("live_row_new_month.csv", "Adj Close", "2020-10", [100, 104, 107, 105, 109]),
        ("stamp_as_name.csv", "XX.RATE1", "2019-10", [-0.21, -0.2, NAN, -0.19]),
        ("two_header_rows.csv", "BBB Close", "2020-01", [50, 51, 52, 50]),
        ("year_by_month.csv", "year_by_month", "2018-01", range(100, 136)),
        ("range_footer.csv", "Stocks", "2001", [0.11, -0.08, 0.17, 0.06]),
        ("dividend_rows.csv", "Adj Close", "2020-01", [100, 103, 97, 101]),
        ("live_row_same_month.csv", "Adj Close", "2020-01", [100, 103, 97]),
        ("clock_row.csv", "close", "2020-02-28", [10.2, 10.4, 10.5, 10.6]),
        ("long.csv", "BBB eq_tr", "2001", [0.05, 0.02, -0.04]),
        (
            "rate_changes.csv",
            "Rate",
            "2000-03",
            np.repeat([5.5, 4.5, 4.25, 4, 3.5], [10, 5, 8, 9, 1]),
        ),
        ("spaces.txt", "p2", "2001-01", [95.2, 95.0, 95.5]),
        ("crsp_letters.csv", "RET", "2010-01", [NAN, 0.05, -0.02, 0.03, NAN]),
        ("stata.dta", "ret", "2001-01", [0.01, -0.02, 0.03]),
    ],
)
def test_tables(file, column, first, values):
    table = read_table(INPUTS / file)
    assert str(table.index[0])[:10] == first
    assert_array_equal(table[column], values)


def test_a_live_quote_shows_that_its_month_is_not_over():
    for file, last in ("live_row_new_month.csv", "2021-02"), ("live_row_same_month.csv", "2020-03"):
        assert str(read_dataset(INPUTS / file, **PRICES).returns.index[-1]) == last


def test_midnights_in_utc():
    with pytest.raises(DataError, match="time_zone="):
        read_table(INPUTS / "utc_month_starts.csv")
    tokyo = read_dataset(INPUTS / "utc_month_starts.csv", time_zone="Asia/Tokyo", **PRICES)
    assert tokyo.returns["2020-02"] == pytest.approx(0.1)
    berlin = read_dataset(INPUTS / "utc_days.csv", daily=True, **PRICES)
    assert berlin.returns["2020-10"] == pytest.approx(0.1)


def test_an_old_workbook_with_an_unsorted_directory(tmp_path):
    rows = [("Date", "Index"), ("2020-01-31", 100), ("2020-02-28", 103), ("2020-03-31", 97)]
    (path := tmp_path / "index.xls").write_bytes(xls_with_unsorted_directory(rows))
    table = read_table(path)
    assert str(table.index[0])[:10] == "2020-01"
    assert_array_equal(table["Index"], [100, 103, 97])


def test_the_equity_share_under_its_other_name(tmp_path):
    names = ["yearmo", "SENT^", "SENT", "pdnd", "ripo", "nipo", "cefd", "eqti", "indpro"]
    rows = [[200101 + i, i / 10, i / 5, -5, 9, 3, 7, 0.11 + i / 100, 90 + i] for i in range(6)]
    path = tmp_path / "sentiment.xlsx"
    pd.DataFrame(rows, columns=names).to_excel(path, sheet_name="DATA", index=False)
    known = datasets.sentiment(path)
    assert (known.frame["s"].iloc[0], known.lags["s"]) == (0.11, 1)
    assert "s" in known.groups["proxies"]


def test_two_header_rows_give_an_asset_for_each_ticker():
    data = read_dataset(INPUTS / "two_header_rows.csv", **PRICES)
    assert data.assets == ("AAA", "BBB")
    assert_allclose(data.returns.loc["2020-02"], [0.03, 0.02])


def test_a_long_table_gives_one_country_or_all():
    path = INPUTS / "long.csv"
    one = read_dataset(path, select="bbb")
    assert list(one.returns) == [0.05, 0.02, -0.04]
    assert list(one.risk_free) == [0.04, 0.03, 0.03]
    assert read_dataset(path, returns="BBB", risk_free="BBB").risk_free.equals(one.risk_free)
    for returns in (None, "eq_tr", "AAA,BBB"):
        both = read_dataset(path, returns=returns, risk_free="AAA bill_rate")
        assert both.returns.loc["2003"].to_dict() == {"AAA": 0.17, "BBB": -0.04}
    with pytest.raises(DataError, match=r"its own 'bill_rate'.*'AAA bill_rate'"):
        read_dataset(path, risk_free="bill_rate")
    with pytest.raises(DataError, match=r"no ticker or country 'BBC'. Did you mean 'BBB'"):
        read_dataset(path, select="BBC")


def test_an_early_gap_stops_only_a_run_that_needs_it():
    path = INPUTS / "early_gap.csv"
    with pytest.raises(DataError, match=r"no return in 2000-03.*start='2000-08'"):
        read_dataset(path, **PRICES)
    with pytest.raises(DataError, match="no return in 2000-03"):
        read_dataset(path, start="2000-06", **PRICES)
    assert_allclose(read_dataset(path, end="2000-02", **PRICES).returns, [0.1])
    data = read_dataset(path, start="2000-08", **PRICES)
    assert "before 2000-07 are left out" in data.source
    result = backtest.run(BuyAndHold(), data, start="2000-08")
    assert (1 + result.returns).prod() == pytest.approx(10.6 / 9.5)
    flags = "--data", path, "--kind", "prices", "--risk-free", 0
    assert "2000-08 to 2000-12" in command("run", "BuyAndHold", *flags, "--start", "2000-08").out


def test_text_in_a_column_stops_only_those_who_ask_for_it():
    path, reason = INPUTS / "header_runs_into_data.csv", "row 2: 'in constant' in column 'C'"
    with pytest.warns(UserWarning, match=reason):
        assert list(read_table(path)) == ["P", "D", "E"]
    assert reason in read_dataset(path, returns="P", **PRICES).source
    for asking in ({"returns": "c"}, {"lags": {"C": 1}}, {"hindsight": "C"}, {"risk_free": "C"}):
        with pytest.raises(DataError, match=reason):
            read_dataset(path, **{"returns": "P", **PRICES, **asking})
    late = read_dataset(path, returns="C", start=1906, **PRICES)
    assert_allclose(late.returns, [920 / 900 - 1, 950 / 920 - 1])


def test_letter_codes_are_no_returns():
    data = read_dataset(INPUTS / "crsp_letters.csv", risk_free=0)
    assert str(data.calendar) == "2010-02 to 2010-04"


def test_one_bad_transformation_code_costs_one_series():
    with pytest.warns(UserWarning, match="BBB has the code '0'"):
        known = datasets.fred_md(INPUTS / "transform_code_zero.csv")
    assert list(known.frame) == ["AAA"]
    assert "BBB" in known.source
    assert_allclose(known.frame["AAA"][1:], np.diff(np.log([100, 101, 103, 104])))


def test_the_bill_as_an_index_level():
    data = read_dataset(INPUTS / "bill_as_index.csv", kind="prices")
    assert_allclose(data.returns["2001-02"], -0.05)
    assert_allclose(data.risk_free, [0.004, 1.008 / 1.004 - 1, 1.011 / 1.008 - 1])
