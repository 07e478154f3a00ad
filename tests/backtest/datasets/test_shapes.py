"""Prices written in each shape come back as they were, and look-alikes are not reshaped."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from backtest import DataError, SettingsError
from backtest.datasets import read_dataset, read_table
from tests.support.command import command

PRICES = {"kind": "prices", "risk_free": 0}


def closes(seed, tickers, days):
    steps = np.random.default_rng(seed).normal(0, 0.01, (len(days), len(tickers)))
    return pd.DataFrame(100 * np.exp(steps.cumsum(axis=0)), days.rename("Date"), tickers).round(4)


@st.composite
def prices(draw):
    names = st.sampled_from(["SPY", "EFA", "BRK-B", "7203.T", "^GSPC", "AGG", "A"])
    tickers = sorted(draw(st.lists(names, min_size=2, max_size=4, unique=True)))
    year, frequency = draw(st.integers(1960, 2020)), draw(st.sampled_from(["B", "ME", "MS"]))
    days = pd.date_range(f"{year}-01-01", f"{year}-06-30", freq=frequency)
    table = closes(draw(st.integers(0, 2**32)), tickers, days)
    table.iloc[: draw(st.integers(0, len(days) // 2)), 1] = np.nan
    return table


def with_fields(adjusted):
    fields = {"Close": adjusted + 7, "Adj Close": adjusted, "Volume": adjusted.round() * 10}
    return pd.concat(fields, axis=1, names=["Price", "Ticker"])


def written(adjusted, shape, folder):
    wide, path = with_fields(adjusted), folder / "prices"
    long = wide.stack(future_stack=True).dropna().reset_index()
    if shape in ("folder", "files"):
        for ticker in adjusted:
            wide.xs(ticker, axis=1, level=1).dropna().to_csv(folder / f"{ticker}.csv")
        return folder if shape == "folder" else [folder / f"{one}.csv" for one in adjusted]
    {
        "fields first": wide.to_csv,
        "tickers first": wide.swaplevel(axis=1).sort_index(axis=1).to_csv,
        "merged cells": lambda path: wide.to_excel(path, engine="openpyxl"),
        "two levels": wide.to_parquet,
        "long": long.to_csv,
        "long by ticker": lambda path: long.sort_values("Ticker").to_csv(
            path, sep=";", decimal=","
        ),
        "long parquet": long.set_index(["Date", "Ticker"]).to_parquet,
        "long stata": lambda path: long.rename(columns={"Adj Close": "adj_close"}).to_stata(
            path, write_index=False
        ),
    }[shape](path := path.with_suffix(".xlsx" if shape == "merged cells" else ".dat"))
    return path


SHAPES = ["fields first", "tickers first", "merged cells", "two levels", "folder", "files"]
SHAPES += ["long", "long by ticker", "long parquet", "long stata"]


@pytest.mark.parametrize("shape", SHAPES)
@settings(max_examples=8)
@given(adjusted=prices())
def test_several_tickers(tmp_path_factory, shape, adjusted):
    path = written(adjusted, shape, tmp_path_factory.mktemp("shape"))
    data = read_dataset(path, daily=True, **PRICES)
    expected = adjusted.groupby(adjusted.index.to_period("M")).last().pct_change()[1:]
    assert sorted(data.assets) == list(adjusted)
    assert data.returns.index.equals(expected.index)
    assert_allclose(data.returns[list(adjusted)], expected, rtol=1e-12)
    assert "dividends" not in data.source


@given(seed=st.integers(0, 99), first=st.integers(0, 1500), count=st.integers(14, 60))
def test_grids_spaces_and_rate_changes(tmp_path_factory, seed, first, count):
    path = tmp_path_factory.mktemp("shape") / "fund.csv"
    random = np.random.default_rng(seed)
    months = pd.period_range(pd.Period("1890-01") + first, periods=count)
    series = pd.Series(random.normal(size=count).round(3), months, name="fund")

    grid = series.groupby([months.year, months.month]).first().unstack()
    grid.columns = pd.period_range("2000-01", "2000-12", freq="M").strftime("%b")
    grid.assign(YTD=9.5)[:: 1 - 2 * (seed % 2)].to_csv(path, index_label="Year")
    assert read_table(path).to_dict() == {"fund": series.to_dict()}

    spaced = pd.DataFrame({"Lo 30": series, "fund": series}).set_axis(months.strftime("%Y%m"))
    lines = (f"{date} {a:9} {b:9}" for date, a, b in spaced.itertuples())
    path.write_text("\n".join(["Made up, in 2020", "", "         Lo 30      fund", *lines]))
    assert read_table(path).to_dict() == dict.fromkeys(spaced, series.to_dict())

    gaps = np.cumsum(random.integers(8, 200, count))
    rates = series.set_axis(months[0].start_time + pd.to_timedelta(gaps, "D")).rename("Bank Rate")
    rates[::-1].to_csv(path, index_label="Date Changed")
    for month, rate in read_table(path)["Bank Rate"].items():
        assert rate == rates[: month.end_time].iloc[-1]


@pytest.mark.parametrize("suffix", [".csv", ".parquet"])
def test_a_large_long_table_is_read_by_columns(tmp_path, suffix):
    wide = closes(0, [f"T{n:02}" for n in range(30)], pd.bdate_range("2001-01-01", "2008-12-31"))
    long = wide.melt(ignore_index=False, var_name="ticker", value_name="close").reset_index()
    path = tmp_path / f"long{suffix}"
    if suffix == ".csv":
        path.write_text(f"Closing prices\n{long.to_csv(index=False)}\nSource: our own\n")
    else:
        long.to_parquet(path)
    assert_array_equal(read_table(path), wide)
    assert_array_equal(read_table(path, select="T07")["close"], wide["T07"])
    path.write_text(pd.concat([long, long[-1:]]).to_csv(index=False))
    with pytest.raises(DataError, match=f"row {len(long) + 2}: T29 has 2008-12-31 more than once"):
        read_table(path)


def test_markets_that_close_a_month_on_different_days_share_its_row(write):
    rows = ["2021-04-30,US,1,9", "2021-05-28,US,2,8", "2021-04-30,JP,3,9", "2021-05-31,JP,4,8"]
    table = read_table(write("\n".join(["date,country,x,rf", *rows])))
    assert table.to_dict("list") == {"US": [1, 2], "JP": [3, 4], "rf": [9, 8]}


def test_two_labels_name_a_series_together(write):
    rows = [
        f"{c},{s},{y},{y % 7}"
        for c in ("AUS", "USA")
        for s in ("TOT", "ENRG")
        for y in (2001, 2002)
    ]
    path = write("\n".join(["LOCATION,SUBJECT,TIME,Value", *rows]))
    assert list(read_table(path)) == ["AUS TOT", "AUS ENRG", "USA TOT", "USA ENRG"]
    assert list(read_table(path, select="TOT")) == ["AUS", "USA"]


def test_what_only_looks_like_another_shape(write):
    skipped = "date,rate\n2020-01-31,1\n2020-02-28,2\n2020-06-30,3\n2020-07-31,4\n"
    assert len(read_table(write(skipped))) == 4
    assert len(read_table(write("date,price\n2020-01-11,1\n2020-02-25,2\n2020-09-03,3\n"))) == 3
    assert list(read_table(write("date,x\n2020-01,-12\n2020-02,-44\n2020-03,5\n"))["x"])[1] == -44
    with pytest.raises(DataError, match="have 2 and 3 values apart by spaces"):
        read_table(write("date a b\n200101 1 2\n200102   2\n200103 1 2\n"))
    with pytest.raises(SettingsError, match="select"):
        read_table(write(skipped), select="USA")


def test_a_flaw_in_the_adjusted_close_does_not_pass_the_choice_to_the_close(write):
    path = write("date,Close,Adj Close\n2020-01,5,4\n2020-02,6,5x\n2020-03,7,6\n")
    with pytest.raises(DataError, match="'5x' in column 'Adj Close'"):
        read_dataset(path, **PRICES)


def test_a_column_on_another_sheet_is_pointed_to(workbook):
    path = workbook(First=[["date", "ret"], [202001, 0.01]], Rates=[["date", "safe"], [202001, 0]])
    with pytest.raises(DataError, match="'safe' is on the sheet 'Rates'"):
        read_dataset(path, risk_free="safe")


def test_tickers_on_the_command_line(tmp_path):
    adjusted = closes(1, ["AGG", "EFA", "SPY"], pd.date_range("2001-01", periods=40, freq="ME"))
    written(adjusted.assign(BIL=90 * 1.002 ** np.arange(40)), "folder", tmp_path)
    data = "--data", tmp_path, "--kind", "prices", "--risk-free", "BIL", "--returns", "SPY,agg"
    assert_allclose(read_dataset(tmp_path, kind="prices", risk_free="BIL").risk_free, 0.002)
    assert read_dataset(tmp_path, kind="prices", risk_free="BIL").assets == tuple(adjusted)

    def tables(benchmark):
        return command("run", "BuyAndHold", *data, "--benchmark", benchmark, "--json").tables

    assert tables("spy") == tables("1,0") != tables("0.6,0.4") == tables("AGG=0.4,SPY=0.6")
    assert "(SPY, AGG)" in command("run", "BuyAndHold", *data, "--benchmark", "EFA").error


def test_one_countrys_years_from_the_macrohistory_workbook(published_files):
    path = published_files / "international" / "JSTdatasetR6.xlsx"
    flags = "--data", path, "--select", "USA", "--returns", "eq_tr", "--start", 1900
    assert "1900 to 2020" in command("run", "--signal", "Regression(eq_dp)", *flags).out
    usa = pd.read_excel(path, engine="calamine").query("iso == 'USA' and year >= 1872")
    data = read_dataset(path, select="USA")
    assert_array_equal([data.returns, data.risk_free], usa[["eq_tr", "bill_rate"]].T)


def test_a_folder_of_five_assets_and_a_bill(published_files):
    folder = published_files / "etf" / "faber"
    data = read_dataset(folder, kind="prices")
    assert data.assets == ("EAFE", "GSCI", "NAREIT", "SPXT", "US10YR")
    for name, ours in [*data.returns.items(), ("TBills", data.risk_free)]:
        levels = pd.read_csv(folder / f"{name}.csv").iloc[:, 1]
        assert_allclose(ours[-539:], levels.pct_change()[-539:], atol=1e-14)
    assert command("run", "BuyAndHold", "--data", folder, "--kind", "prices").code == 0


def test_a_quoted_name_in_a_padded_header_loses_its_quotes(tmp_path):
    rows = "".join(f"2000-{month:02}   0.01   {month}.5\n" for month in range(1, 13))
    (path := tmp_path / "padded.txt").write_text(f'"date"   "ret"   "term spread"\n{rows}')
    assert list(read_table(path)) == ["ret", "term spread"]
