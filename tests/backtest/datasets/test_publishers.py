"""Each publisher's layout, on small made-up files."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from backtest import DataError, datasets

NAN = np.nan
OLD_HEADER = ["yyyymm", "Index", "D12", "E12", "b/m", "tbl", "lty", "Rfree", "infl", "CRSP_SPvw"]
OLD_ROWS = [
    [192512, 100, 4.0, 8.0, 0.5, 0.012, 0.05, 0.001, 0.01, "NaN"],
    [192601, 105, 4.2, 8.4, 0.5, 0.024, 0.05, 0.002, 0.02, 0.05],
    [192602, 104, 4.2, 8.4, 0.5, 0.048, 0.05, 0.004, 0.03, -0.01],
]
FRENCH = """This file was created using the 202412 CRSP database.
Prose, with commas, of any length.

  Value Weight Returns -- Monthly
,Lo 30,Hi 30  \r
192607,   1.00,   2.00
192608, -99.99,   -999
192609,   3.00,   4.00

  Value Weight Returns -- Annual
,Lo 30,Hi 30  \r
  1927,  10.00,  20.00

  Number of Firms in Portfolios
,Lo 30,Hi 30  \r
192607,     41,     42

Copyright 2024
"""


def test_the_sample_is_real_and_lags_inflation():
    data = datasets.sample()
    assert (str(data.calendar), data.assets) == ("1926-07 to 2018-11", ("market",))
    assert data.lags == {"tbl": 0, "dfy": 0, "infl": 1}
    assert data.returns["1987-10"] == pytest.approx(-0.2264)
    assert data.predictors.loc["2008-12", "dfy"] == pytest.approx(0.0843 - 0.0505)
    assert_allclose(data.predictors["tbl"], 12 * data.risk_free)


class TestGoyalWelch:
    def test_ratios_and_lags(self, workbook):
        data = datasets.goyal_welch(workbook(Monthly=[OLD_HEADER, *OLD_ROWS]), timing="as_filed")
        assert str(data.calendar) == "1926-01 to 1926-02"
        first = data.published().iloc[0]
        assert_allclose(first[["dy", "dp"]], [-3.170086, -3.218876], atol=5e-7)
        assert_allclose(first[["ep", "de", "tms"]], [np.log(0.08), np.log(0.5), 0.026])
        assert first["infl"] == 0.01

    def test_a_quoted_yield_is_earned_a_period_later(self, workbook):
        path = workbook("Data2024.xlsx", Monthly=[OLD_HEADER, *OLD_ROWS])
        assert list(datasets.goyal_welch(path).risk_free) == [0.001, 0.002]
        assert list(datasets.goyal_welch(path, bill="as_filed").risk_free) == [0.002, 0.004]

    def test_an_earned_return_stays_whatever_the_file_is_called(self, workbook):
        header = ["yyyymm", "price", "d12", "e12", "b/m", "tbl", "lty", "Rfree", "infl", "ret"]
        rows = [[*row[:7], row[7] / 2, *row[8:], 0.1, 7] for row in OLD_ROWS]
        path = workbook("PredictorData2018.xlsx", Any=[[*header, "cay", "Mine"], *rows])
        data = datasets.goyal_welch(path)
        assert list(data.risk_free) == [0.001, 0.002]
        assert data.hindsight == ("cay",)
        assert list(data.predictors["Mine"]) == [7, 7]

    def test_is_recognised_as_a_users_file(self, workbook):
        path = workbook(Monthly=[OLD_HEADER, *OLD_ROWS])
        assert datasets.read_dataset(path).fingerprint == datasets.goyal_welch(path).fingerprint
        assert datasets.read_dataset(path, lags={"TMS": 2}).lags["infl"] == 1

    def test_a_frequency_or_layout_that_is_not_there(self, workbook, write):
        with pytest.raises(DataError, match="no annual table"):
            datasets.goyal_welch(workbook(Monthly=[OLD_HEADER, *OLD_ROWS]), "annual")
        with pytest.raises(DataError, match=r"no monthly table.*D12"):
            datasets.goyal_welch(write("date,x\n2020-01,1\n"))


class TestFrench:
    def test_the_first_table_in_decimals_without_missing_codes(self, write):
        frame = datasets.french(write(FRENCH))
        assert_allclose(frame["Lo 30"], [0.01, NAN, 0.03])
        assert_allclose(frame["Hi 30"], [0.02, NAN, 0.04])

    def test_other_tables_on_request(self, write):
        path = write(FRENCH)
        assert datasets.french(path, table="ANNUAL").loc["1927", "Lo 30"] == 0.1
        assert datasets.french(path, table=2).iloc[0, 0] == 41
        with pytest.raises(DataError, match=r"no table 'equal'.*2: Number of Firms"):
            datasets.french(path, table="equal")

    def test_a_portfolio_file_as_a_users_file(self, write):
        path = write(FRENCH.replace("-99.99", "2.00"))
        data = datasets.read_dataset(path, returns="lo 30", risk_free=0)
        assert_allclose(data.returns, [0.01, 0.02, 0.03])

    @pytest.mark.parametrize("scale", [1, 100])
    def test_factors_are_recognised_in_percent_or_decimals(self, write, scale):
        frame = pd.DataFrame({"Mkt-RF": [0.03, -0.02], "SMB": 0.01, "RF": 0.002}, [192607, 192608])
        data = datasets.read_dataset(write((frame * scale).to_csv()))
        assert_allclose(data.returns, [0.032, -0.018])
        assert_allclose(data.risk_free, 0.002)
        assert_allclose(data.predictors["SMB"], 0.01)

    def test_daily_factors_compound_as_total_returns(self, write):
        days = pd.bdate_range("2021-02-01", "2021-03-05").strftime("%Y%m%d")
        path = write(pd.DataFrame({"Mkt-RF": 0.9, "RF": 0.1}, days).to_csv())
        assert_allclose(datasets.french(path)["Mkt-RF"], [1.01**20 - 1.001**20])
        assert len(datasets.french(path, daily=True)) == 25


@pytest.mark.parametrize("header", ["DATE", "observation_date"])
def test_fred_gaps(write, header):
    series = datasets.fred(write(f"{header},GS10\n2020-01-01,1.5\n2020-02-01,.\n2020-03-01,\n"))
    assert_allclose(series.frame["GS10"], [1.5, NAN, NAN])


def test_fred_lags_releases_but_not_prices(write):
    series = datasets.fred(write("DATE,TB3MS,INDPRO,USREC\n2020-01-01,1,2,0\n"))
    assert series.lags == {"TB3MS": 0, "INDPRO": 1, "USREC": 0}
    assert series.hindsight == ("USREC",)


def test_a_quarter_from_fred_is_unseen_until_it_is_published(write):
    series = datasets.fred(write("DATE,GDP\n2000-01-01,1\n2000-04-01,2\n2000-07-01,3\n"))
    seen = datasets.sample().join(series).published()["GDP"]
    assert_allclose(seen["2000-03":"2000-07"], [NAN, 1, 1, 1, 2])


def test_daily_series_from_fred_give_the_last_value_of_whole_months(write):
    days = pd.bdate_range("2021-01-04", "2021-03-10")
    series = datasets.fred(write(pd.DataFrame({"DGS10": days.day}, days).to_csv()))
    assert list(series.frame["DGS10"]) == [29, 26]


@pytest.mark.parametrize("ending", ["", ",,,,,,,,\n"])
def test_fred_md_codes(write, ending):
    rows = [f"{month}/1/1959" + f",{level}" * 8 for month, level in [(11, 100), (12, 102)]]
    rows.append("1/1/1960" + ",101" * 8)
    text = "sasdate,a,b,c,d,INDPRO,AMBSL,g,mine\nTransform:,1,2,3,4,5,6,7,\n" + "\n".join(rows)
    panel = datasets.fred_md(write(f"{text}\n{ending}"))
    assert_allclose(panel.frame["INDPRO"], [NAN, 0.019803, -0.009852], atol=5e-7)
    last = [101, -1, -3, np.log(101), np.log(101 / 102), np.log(101 * 100 / 102**2)]
    assert_allclose(panel.frame.iloc[-1], [*last, 101 / 102 - 1.02, 101])
    assert panel.groups == {"output": ("INDPRO",), "money": ("AMBSL",)}
    assert set(panel.lags.values()) == {1}


def test_fred_md_needs_sound_codes(write):
    with pytest.raises(DataError, match="no row 'Transform:'"):
        datasets.fred_md(write("sasdate,RPI\n1959-01,1\n"))
    with pytest.raises(DataError, match="RPI has the code '9'"):
        datasets.fred_md(write("sasdate,RPI\nTransform:,9\n1959-01,1\n"))


@pytest.mark.parametrize("orthogonal", ["SENT_ORTH", "SENT^", "SENT2", "sent\N{UP TACK}"])
def test_published_sentiment_is_hindsight(workbook, orthogonal):
    header = ["yearmo", orthogonal, "SENT", "nipo", "indpro", "recess"]
    series = datasets.sentiment(
        workbook(README=[["Notes"]], DATA=[header, [196507, 1, 2, 3, ".", 0]])
    )
    assert set(series.hindsight) == {"sentiment", "sentiment_orth", "recess"}
    assert series.frame.iloc[0]["sentiment_orth"] == 1
    assert series.lags == {"indpro": 1}


def test_shiller_offers_lagged_predictors_and_no_returns(workbook):
    header = ["Date", "P", "D", "E", "Price", "Returns", "Real Return", "Real Return"]
    rows = [[date, 4.4, 0.26, 0.4, 99, 1.0, 0.1, 0.1] for date in (1871.01, 1871.1, 1871.11)]
    path = workbook(Data=[["Title"], ["", "S&P", "Dividend"], header, *rows, ["", "A footnote"]])
    series = datasets.shiller(path)
    assert list(series.frame.index.month) == [1, 10, 11]
    assert series.lags == {"average_price": 1, "dividends": 3, "earnings": 6}
    assert list(series.frame) == list(series.lags)


def test_shillers_workbook_is_no_source_of_returns(workbook):
    header = ["Date", "P", "D", "E", "CPI", "CAPE"]
    path = workbook(Data=[header, [1871.01, 4.4, 1, 1, 1, 1], [1871.02, 4.5, 1, 1, 1, 1]])
    with pytest.raises(DataError, match="monthly averages"):
        datasets.read_dataset(path, returns="P", kind="prices", risk_free=0)


def test_daily_prices_prefer_the_adjusted_close(write):
    path = write("Date,Close,Adj Close\n2020-01-03,11,6\n2020-01-02,10,5\n")
    assert list(datasets.daily_prices(path)) == [5, 6]
    assert list(datasets.daily_prices(path, "close")) == [10, 11]
    with pytest.raises(DataError, match="a row for each day"):
        datasets.daily_prices(write("Date,Close\n2020-01,1\n2020-02,2\n"))


def test_anomalies_gross_and_net(workbook):
    sheets = {
        "Long-Short Gross Returns": [["Month", "Size"], [196307, 2.0]],
        "Long-Short Net Returns": [["Month", "Size"], [196307, 1.0]],
    }
    path = workbook(**sheets)
    assert datasets.anomalies(path).iloc[0, 0] == 0.02
    assert datasets.anomalies(path, table="net").iloc[0, 0] == 0.01


@pytest.mark.parametrize("spelling", ["{}/1/1959", "01.0{}.1959"])
def test_fred_dates_are_first_days_in_either_order(write, spelling):
    rows = "".join(f"{spelling.format(month)},1\n" for month in (1, 2, 3))
    assert list(datasets.fred(write(f"DATE,GS10\n{rows}")).frame.index.month) == [1, 2, 3]
