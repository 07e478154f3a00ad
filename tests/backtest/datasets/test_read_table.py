import datetime
import gzip
import re
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from backtest import DataError
from backtest.datasets import read_table
from backtest.datasets.reading import cells

NAN = np.nan
SUMMER = ["1926-07", "1926-08", "1926-09"]


def dated(*dates):
    return "date;x\n" + "".join(f"{date};{i}\n" for i, date in enumerate(dates))


def column(*values, delimiter=";"):
    rows = [f"2020-{month:02}{delimiter}{value}" for month, value in enumerate(values, start=1)]
    return "\n".join([f"date{delimiter}x", *rows])


def labels(frame):
    return list(frame.index.astype(str))


@pytest.mark.parametrize(
    "dates",
    [
        "192607|192608|192609",
        "192607.0|192608.0|192609.0",
        "1926-07|1926-08|1926-09",
        "1926/7|1926/8|1926/9",
        "1926M7|1926m08|1926-M09",
        "1926.07|1926.08|1926.09",
        "07/1926|8/1926|09.1926",
        "Jul 1926|AUGUST 1926|Sept. 1926",
        "Juli 1926|août 1926|1926 Sep",
        "31/07/1926|31/08/1926|30/09/1926",
        "7/31/1926|8/31/1926|9/30/1926",
        "31.07.1926|31.08.1926|30.09.1926",
        "19260731|19260831|19260930",
        "1926-07-01|1926-08-01|1926-09-01",
        "1926-07-31 00:00:00|1926-08-31T16:00:00Z|1926-09-30 23:00:00-05:00",
        "31-Jul-1926|Aug 31, 1926|Thursday, 30 September 1926",
        "9709|9740|9770",
        "1926-07|31/08/1926|Sep 1926",
    ],
)
def test_spellings_of_months(write, dates):
    assert labels(read_table(write(dated(*dates.split("|"))))) == SUMMER


@pytest.mark.parametrize(
    "dates",
    [
        "1926Q3|1926Q4|1927Q1",
        "1926-q3|Q4 1926|1Q1927",
        "19263|19264|19271",
        "1926.3|1926.4|1927.1",
        "1926-07-01|1926-10-01|1927-01-01",
        "1926-09-30|1926-12-31|1927-03-31",
    ],
)
def test_spellings_of_quarters(write, dates):
    assert labels(read_table(write(dated(*dates.split("|"))))) == ["1926Q3", "1926Q4", "1927Q1"]


@pytest.mark.parametrize("dates", ["1929|1930|1931", "1/1/1929|1/1/1930|1/1/1931"])
def test_spellings_of_years(write, dates):
    assert labels(read_table(write(dated(*dates.split("|"))))) == ["1929", "1930", "1931"]


def test_a_decimal_month_keeps_its_meaning_without_its_zero(write):
    frame = read_table(write(dated(1871.01, 1871.1, 1871.11)))
    assert labels(frame) == ["1871-01", "1871-10", "1871-11"]


@pytest.mark.parametrize("step", [1, -1])
def test_two_digit_years_run_on_through_centuries(write, step):
    months = pd.period_range("1899-07", "2018-12", freq="M")
    assert read_table(write(dated(*months.strftime("%b-%y")[::step]))).index.equals(months)


def test_year_and_month_in_their_own_columns(write):
    frame = read_table(write("Year,Month,x\n1926,7,1\n1926,8,2\n1926,9,3\n"))
    assert (labels(frame), list(frame)) == (SUMMER, ["x"])
    frame = read_table(write("year,quarter,x\n1926,Q4,1\n1927,1,2\n"))
    assert labels(frame) == ["1926Q4", "1927Q1"]


def test_an_undecidable_day_month_order_is_an_error_until_declared(write):
    path = write(dated("01/07/1926", "01/08/1926", "01/09/1926"))
    with pytest.raises(DataError, match=r"row 2: '01/07/1926' could have the day or the month"):
        read_table(path)
    assert labels(read_table(path, day_first=True)) == SUMMER
    assert labels(read_table(path, day_first=False))[0] == "1926-01-07"


@pytest.mark.parametrize("spelling", ["%d/%m/%Y", "%m/%d/%Y"])
def test_first_days_over_several_years_settle_the_order(write, spelling):
    months = pd.period_range("1999-06", "2001-03", freq="M")
    assert read_table(write(dated(*months.to_timestamp().strftime(spelling)))).index.equals(months)


@pytest.mark.parametrize(
    ("dates", "message"),
    [
        (["2020-01", "2020-13", "2020-03"], "row 3: '2020-13' is not a date"),
        (["2020-11", "2020-12", "2020-13"], "row 4: '2020-13' is not a date"),
        (["2020-00", "2020-01", "2020-02"], "row 2: '2020-00' is not a date"),
        (["2020-01", "", "2020-03"], "row 3: there are values but no date"),
        (["2020-01", "2020-02", "Marhc 2020"], "row 4: 'Marhc 2020' is not a date"),
        (["2021-01-31", "2021-02-30"], "row 3: '2021-02-30' is not a day"),
        (["31/01/2020", "02/29/2020", "31/03/2020"], "row 3: '02/29/2020' is not a day"),
        (["2020-01", "2020", "2020-03"], "row 3: '2020' is not the same kind"),
        (["202001", "20202", "202003"], "row 3: '20202' is not a date like the others"),
        (["2020-01", "2020-02", "March 2020 (early)"], "row 4: .* is not a date"),
        (["20-01-31", "20-02-29", "20-03-31"], "Write years in full"),
        (["1926.542", "1926.625"], "no table with dates"),
        (["2020-01", "2020-02", "2020-02"], "2020-02 appears more than once"),
    ],
)
def test_bad_dates_are_named(write, dates, message):
    with pytest.raises(DataError, match=message):
        read_table(write(dated(*dates)))


def test_an_unfinished_last_month_is_left_out(write):
    ends = ["2021-02-26", "2021-03-31", "2021-04-30"]
    assert labels(read_table(write(dated(*ends, "2021-05-14"))))[-1] == "2021-04"
    # 2021-05-31 was Memorial Day.
    assert labels(read_table(write(dated(*ends, "2021-05-28"))))[-1] == "2021-05"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (column("990.50", '"1,010.31"', delimiter=","), [990.5, 1010.31]),
        (column("990", '"1,010"', delimiter=","), [990, 1010]),
        (column("990,5", "1.010,31", "1.200"), [990.5, 1010.31, 1200]),
        (column("1\xa0010,5", "1'200,25"), [1010.5, 1200.25]),
        (column("1.234.567", "1.234"), [1234567, 1234]),
        (column("0,125", "1,250"), [0.125, 1.25]),
        (column("1.125", "2.250", delimiter="\t"), [1.125, 2.25]),
        (column("1.1%", "-2 %", "0", "(0.5%)"), [0.011, -0.02, 0, -0.005]),
        (
            column("\N{MINUS SIGN}1.5", "(2.5)", "3.5-", "+4", "$5", "1E-2"),
            [-1.5, -2.5, -3.5, 4, 5, 0.01],
        ),
        (column("1.5", ".", "", "NA", "#N/A", "n/a", "-"), [1.5, *[NAN] * 6]),
        (column("TRUE", "false"), [1, 0]),
        (column("1.5", "-99.99", "-999"), [1.5, NAN, NAN]),
        (column("-800", "-999"), [-800, -999]),
    ],
)
def test_spellings_of_numbers(write, text, expected):
    assert_array_equal(read_table(write(text))["x"], expected)


def test_other_columns_settle_a_doubtful_decimal_mark(write):
    assert read_table(write("date;x;y\n2020-01;1.234;0,5\n")).iloc[0, 0] == 1234
    assert read_table(write("date;x;y\n2020-01;1.234;0.5\n")).iloc[0, 0] == 1.234


def test_a_doubtful_decimal_mark_is_an_error_until_declared(write):
    path = write(column("1,234", "2,345"))
    with pytest.raises(DataError, match=r"row 2: '1,234' in column 'x' could have a decimal"):
        read_table(path)
    assert read_table(path, decimal=",").iloc[0, 0] == 1.234
    assert read_table(path, decimal=".").iloc[0, 0] == 1234


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (column("1.5", "about 2", "3"), "row 3: 'about 2' in column 'x' is not a number"),
        (column("1.5", "1_000", "3"), "row 3: '1_000'"),
        (column("1.5%", "2.5", "3%"), "row 3: column 'x' mixes values with and without a percent"),
        (column("990.50", "1,010.31", delimiter=","), "row 3 has more cells than the header"),
        ('date,x,note\n2020-01,1,"open\n2020-02,2,\n2020-03,3,\n', "row 2: a quote is opened"),
        ("2020-01,1.5\n2020-02,2.5\n", "no row of column names"),
        ("date,x,y\n2020-01,990.5,1\n2020-02,1,010.31,\n", "row 3 has more cells"),
        ("a,b\n1.5,2.5\n", "no table with dates"),
        ("date,name\n2020-01,abc\n2020-02,abc\n", "no column of numbers"),
        ("", "is empty"),
        ("<!DOCTYPE html><html>Not found</html>", "is a web page"),
        (bytes(range(256)), "not a text, Excel"),
        (b"PK\x03\x04 cut short", "damaged"),
        (b"\xd0\xcf\x11\xe0 cut short", "damaged"),
        (b"PAR1 cut short", "damaged"),
        (gzip.compress(column(1, 2).encode(), mtime=0)[:-9], "damaged"),
    ],
)
def test_bad_files_get_a_reason(write, text, message):
    with pytest.raises(DataError, match=message):
        read_table(write(text))


def test_a_missing_file_or_a_folder(tmp_path):
    with pytest.raises(DataError, match="There is no file"):
        read_table(tmp_path / "absent.csv")
    with pytest.raises(DataError, match="cannot be read"):
        read_table(tmp_path)


@pytest.mark.parametrize(
    "text",
    [
        "Returns, monthly, net\nExported,2024-01-05\n2024-01-05\n\ndate,a,b\n{0}\n{1}\n{2}\n",
        "date,a,b\n{0}\n\n,,\n{1}\nsee below,revised\n{2}\n\nMean,2.5,3.5\nSource: us\n\n2024\n",
        "date,a,b\n{2}\n{1}\n{0}",
        "sep=,\n date , a , b ,\n,(%),(%)\n{0},\n{1},\n{2},\n",
        ",Group,\ndate,a,b\n{0}\nTotal 1926,1.5,2.5\n{1}\n{2}\n",
        "date,Group,\n,a,b\n{0}\n{1}\n{2}\n",
        "Price,a,b\nTicker,SPY,SPY\nDate,,\n{0}\n{1}\n{2}\n",
        "date,a,b\n{0}\nPage 2\ndate,a,b\n{1}\n{2}\n",
        ",date,a,b,note\n0,{0},fine\n1,{1},\n2,{2},odd\n",
        ",,,\n,,a,b\n,{0}\n,{1}\n,{2}\n",
        "date,a,b\r{0}\r{1}\r{2}\r",
    ],
)
def test_what_surrounds_a_table_is_passed_over(write, text):
    frame = read_table(write(text.format("1926-07,1.5,2.5", "1926-08,2.5,3.5", "1926-09,3.5,4.5")))
    assert labels(frame) == SUMMER
    assert frame.to_dict("list") == {"a": [1.5, 2.5, 3.5], "b": [2.5, 3.5, 4.5]}


def test_exports_pasted_together_may_not_overlap(write):
    with pytest.raises(DataError, match="2020-02 appears more than once"):
        read_table(write(column(1, 2) + "\ndate;x\n2020-02;2\n2020-03;3"))


def test_repeated_and_missing_names_are_numbered(write):
    frame = read_table(write("date,r,r,,10\n2020-01,1,2,3,4\n"))
    assert list(frame) == ["r (1)", "r (2)", "column 4", "10"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_encodings(write, encoding):
    frame = read_table(write("Datum;Prämie €\nMär 2020;1,5\nApr 2020;2\n", encoding=encoding))
    assert frame["Prämie €"].to_dict() == {pd.Period("2020-03"): 1.5, pd.Period("2020-04"): 2}


def test_archives_and_misleading_names(write, workbook, tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("a.CSV", column(1, 2))
    book = workbook("book.csv", Data=[["date", "x"], [202001, 1], [202002, 2]])
    packed = write(gzip.compress(column(1, 2).encode()), "a.gz")
    for path in (tmp_path / "a.zip", book, packed, write(column(1, 2), "text.XLS")):
        assert list(read_table(path)["x"]) == [1, 2]


def test_workbooks_skip_a_cover_sheet_and_offer_the_others(workbook):
    path = workbook(
        Notes=[["Updated", datetime.date(2024, 1, 5)], ["Contact", "the desk"]],
        First=[["date", "x"], ["1899-12-31", 1], [datetime.datetime(1900, 3, 31), "2"]],
        Second=[[], [None, "date", "x"], [None, 192607, 3]],
    )
    assert read_table(path)["x"].to_dict() == {pd.Period("1899Q4"): 1, pd.Period("1900Q1"): 2}
    assert list(read_table(path, sheet="second")["x"]) == [3]
    with pytest.raises(DataError, match=r"no sheet 'Secnod'. Did you mean 'Second'"):
        read_table(path, sheet="Secnod")


@pytest.mark.parametrize(
    ("text", "limit"),
    [
        ("date,x\n" + "2020-01,1\n" * 2_000_001, "2,000,000 rows"),
        ("date" + ",x" * 10_001 + "\n2020-01,1\n", "10,000 columns"),
    ],
    ids=["rows", "columns"],
)
def test_too_many_rows_or_columns(write, text, limit):
    with pytest.raises(DataError, match=f"too large.*{limit}"):
        read_table(write(text))


def test_too_many_bytes_are_refused_unread(tmp_path):
    with (tmp_path / "big.csv").open("wb") as stream:
        stream.truncate(cells.MAX_BYTES + 1)
    with pytest.raises(DataError, match=re.escape("too large: the limit is 1,000 MB")):
        read_table(tmp_path / "big.csv")


def test_a_stray_cell_in_a_far_corner_is_refused_unloaded(tmp_path):
    book = openpyxl.Workbook()
    book.active["A1"], book.active["XFD1048576"] = "date", 1
    book.save(tmp_path / "far.xlsx")
    with pytest.raises(DataError, match="too large"):
        read_table(tmp_path / "far.xlsx")
