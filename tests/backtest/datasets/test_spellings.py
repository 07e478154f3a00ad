"""Whole columns are read as their cells would be, however tickers, dates and numbers are typed."""

import csv
import io
import unicodedata

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from backtest import DataError
from backtest.datasets import daily_prices, fred_md, read_dataset, read_table
from backtest.datasets.reading.columns import as_list, as_texts
from backtest.datasets.reading.dates import are_dates, is_date
from backtest.datasets.reading.numerals import readings, usual_numbers
from backtest.datasets.reading.text import text_sheet

QUICK = settings(max_examples=150, derandomize=True, deadline=None)
NUMBERS = r"[-+(\u2212]?[$€]?[0-9]{1,4}([.,' \xa0][0-9]{3})?([.,][0-9]{1,3})?( ?[%€])?\)?"
PRICES = {"kind": "prices", "daily": True}
DAYS = pd.bdate_range("2018-01-01", "2019-12-31", name="Date")


def full_width(text):
    return "".join(chr(ord(character) + 0xFEE0) for character in text)


@QUICK
@given(st.lists(st.lists(st.text('ab1,"\n', max_size=3), max_size=4), max_size=9))
def test_rows_and_columns_are_those_that_the_csv_module_wrote(others):
    rows = [["date", "x", "y"]] + [[f"2020-{month:02}", "1", "2"] for month in range(1, 13)]
    for number, row in enumerate(others):
        rows.insert(2 * number, row)
    csv.writer(text := io.StringIO()).writerows(rows)
    sheet = text_sheet("data.csv", text.getvalue().encode())
    padded = [[*row, "", "", "", ""][:4] for row in rows]
    assert [[*row, "", "", "", ""][:4] for row in sheet.rows] == padded
    assert [as_list(sheet.column(at)) for at in range(4)] == np.transpose(padded).tolist()


@QUICK
@given(
    st.lists(st.from_regex(NUMBERS, fullmatch=True)),
    st.sampled_from([".", ",", ".,"]),
)
def test_a_column_of_numbers_is_read_as_each_is_alone(cells, marks):
    for cell, value in zip(cells, usual_numbers(as_texts(cells), marks), strict=True):
        assert np.isnan(value) or {value} == readings(cell, marks)


@QUICK
@given(st.lists(st.lists(st.sampled_from([*"-/. ='q1", "2020", "07", "31", "Mär"])), min_size=1))
def test_a_column_of_dates_is_told_as_each_is_alone(parts):
    cells = ["".join(one[:5]) for one in parts]
    for serials in (False, True):
        assert are_dates(cells, serials=serials).tolist() == [
            is_date(cell, serials=serials) for cell in cells
        ]


def test_a_file_of_several_blocks_keeps_its_row_numbers(write):
    days = pd.date_range("1800-01-01", periods=60_000).strftime("%Y-%m-%d")
    lines = [f'{day},{number},"{"a, note " * 12}"' for number, day in enumerate(days)]
    lines = ["Title", "date,x,note", *lines[:50_000], "Page 2", *lines[50_000:]]
    assert_array_equal(read_table(write("\n".join(lines)))["x"], np.arange(60_000))
    lines[55_000] = lines[55_000].replace(",", ",about ", 1)
    with pytest.raises(DataError, match="row 55001: 'about 54997'"):
        read_table(write("\n".join(lines)))


def test_an_empty_row_after_every_row(write):
    lines = ["Title", "date,x", *(f"{day.date()},{n}" for n, day in enumerate(DAYS)), "Mean,3"]
    assert_array_equal(read_table(write("\r\r\n".join(lines)))["x"], np.arange(len(DAYS)))


@pytest.mark.parametrize("mark", ",. '")
def test_months_that_a_spreadsheet_gave_a_thousands_separator(write, mark):
    table = read_table(write(f"yyyymm;x\n192{mark}610;1\n192{mark}611;2\n192{mark}612;3\n"))
    assert list(map(str, table.index)) == ["1926-10", "1926-11", "1926-12"]


def test_full_width_digits_and_signs(write):
    rows = [("2020/01/31", "-1.5%"), ("2020/02/29", "2%")]
    table = read_table(write("date,x\n" + "\n".join(",".join(map(full_width, r)) for r in rows)))
    assert table["x"].to_dict() == {pd.Period("2020-01"): -0.015, pd.Period("2020-02"): 0.02}


def test_a_transformation_code_is_a_number_however_it_is_formatted(write):
    rows = "sasdate,A,B\nTransform:,2.00E+00,2.00\n1/1/2020,1,5\n2/1/2020,4,6\n"
    assert fred_md(write(rows)).frame.iloc[-1].tolist() == [3, 1]


def test_a_word_among_frenchs_factors_is_placed(write):
    with pytest.raises(DataError, match="row 3: 'about 2' in column 'Mkt-RF'"):
        read_dataset(write(",Mkt-RF,RF\n202001,1.5,0.1\n202002,about 2,0.1\n"))


@pytest.mark.parametrize(
    "typed",
    ["café", "Café.", " Café ", unicodedata.normalize("NFD", "Café"), full_width("Caf") + "é"],
)
def test_a_ticker_that_is_typed_otherwise_once_stays_one_asset(write, typed):
    labels = [typed, "Café", "Café"]
    rows = [f"2020-0{n},{label},{n}\n2020-0{n},Tea,9\n" for n, label in enumerate(labels, start=1)]
    path = write("date,ticker,x\n" + "".join(rows))
    assert read_table(path).to_dict("list") == {"Café": [1, 2, 3], "Tea": [9, 9, 9]}
    assert read_table(path, select="Café")["x"].tolist() == [1, 2, 3]


def test_like_tickers_that_share_a_date_are_two(write):
    path = write("date,ticker,x\n2020-01,BP,1\n2020-01,BP.,2\n2020-02,BP,3\n2020-02,BP.,4\n")
    assert read_table(path).to_dict("list") == {"BP": [1, 3], "BP.": [2, 4]}


def quotes(seed=0):
    """A close, and the same with a dividend of 1% each quarter, both in cents."""
    close = pd.Series(80 * np.exp(np.random.default_rng(seed).normal(0, 0.01, 522).cumsum()), DAYS)
    return close.round(2), (close * 0.99 ** (7 - np.arange(len(DAYS)) // 66)).round(2)


def test_a_price_that_only_gains_on_the_close_is_the_adjusted_close(tmp_path):
    for seed, ticker in enumerate(["SPY", "EFA"]):
        close, adjusted = quotes(seed)
        pd.DataFrame({"Price": adjusted, "Close": close}).to_csv(tmp_path / f"{ticker}.csv")
    expected = adjusted.resample("ME").last().pct_change()[1:]
    alone = read_dataset(tmp_path / "EFA.csv", risk_free=0, **PRICES)
    assert_allclose(alone.returns, expected)
    assert not alone.remarks
    assert_allclose(read_dataset(tmp_path, risk_free=0, **PRICES).returns["EFA"], expected)
    assert_array_equal(daily_prices(tmp_path / "EFA.csv"), adjusted)


def test_any_other_price_beside_a_close_must_be_named_unless_it_is_the_same(tmp_path):
    close, path = quotes()[0], tmp_path / "fund.csv"
    pd.DataFrame({"Price": close.shift().bfill(), "Close": close}).to_csv(path)
    with pytest.raises(DataError, match="'Price' and 'Close' differ"):
        read_dataset(path, risk_free=0, **PRICES)
    named = read_dataset(path, returns="Close", risk_free=0, **PRICES)
    pd.DataFrame({"Price": close, "Close": close}).to_csv(path)
    same = read_dataset(path, risk_free=0, **PRICES)
    assert_array_equal(same.returns, named.returns)
    assert "dividends" in same.remarks[0]
