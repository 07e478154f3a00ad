"""Which period a row belongs to, however its date is written."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from backtest import DataError, Dataset, SettingsError
from backtest.cli.data_flags import DataFlags, Kind
from backtest.datasets import read_dataset, read_table
from tests.support.markets import months, typed

INPUTS = Path(__file__).parent / "inputs"
MARKET = Dataset(pd.Series(0.01, months(96)), 0.0)
NAN = np.nan


def saved(folder, text):
    (folder / "table.csv").write_text(text.replace("|", "\n"))
    return folder / "table.csv"


def published(table, lag=0):
    return MARKET.join(table, lags=lag).published()["x"].to_numpy()


def spellings(periods):
    first, last = periods.asfreq("M", "start"), periods.asfreq("M", "end")
    starts, ends = first.to_timestamp(), last.to_timestamp(how="end").normalize()
    indices = [periods, first, last, starts, ends, last.to_timestamp(), pd.Index(starts.date)]
    indices += [ends - pd.offsets.BDay(1), starts.to_period("D"), starts.tz_localize("Asia/Tokyo")]
    indices += [starts.tz_localize("America/New_York").tz_convert("UTC")]
    forms = ("%Y-%m", "%Y%m", "%b %Y", "%m/%Y", "%YM%m")
    texts = [side.strftime(form) for side in (first, last) for form in forms]
    return indices, [*texts, *(index.astype(str) for index in indices)]


@settings(max_examples=20)
@given(st.sampled_from("MQY"), st.integers(0, 2), st.integers(2, 5), st.integers(0, 4))
def test_any_spelling_gives_the_same_published_table(
    tmp_path_factory, frequency, skipped, count, lag
):
    periods = pd.period_range("2000", periods=skipped + count, freq=frequency)[skipped:]
    values, span = np.arange(count) + 0.5, {"M": 1, "Q": 3, "Y": 12}[frequency]
    expected = np.full(len(MARKET), NAN)
    first = span * (skipped + 1) - 1 + lag
    expected[first : first + span * count] = np.repeat(values, span)[: len(MARKET) - first]
    indices, texts = spellings(periods)
    for index in indices:
        assert_array_equal(published(pd.Series(values, index, name="x")[::-1], lag), expected)
    folder = tmp_path_factory.mktemp("spellings")
    for dates in texts:
        rows = "|".join(f"{date},{value}" for date, value in zip(dates, values, strict=True))
        assert_array_equal(published(read_table(saved(folder, f"date,x|{rows}")), lag), expected)


class TestCoarseRows:
    @pytest.mark.parametrize(
        ("first", "step", "known"),
        [("2000-02", 3, "2000-04"), ("2000-07", 12, "2001-06"), ("2000-01", 6, "2000-06")],
    )
    def test_doubt_gives_a_predictor_the_later_date(self, first, step, known):
        series = pd.Series([1.0, 2.0, 3.0], months(3 * step, first)[::step], name="x")
        for dated in (series, series.to_timestamp()):
            assert str(MARKET.join(dated, 0).published()["x"].first_valid_index()) == known

    def test_doubt_is_refused_for_returns(self, tmp_path):
        with pytest.raises(DataError, match="2000-02 could be the start or the end"):
            Dataset(pd.Series(0.01, months(9, "2000-02")[::3]), 0.0)
        with pytest.raises(DataError, match="last day"):
            read_dataset(saved(tmp_path, "date,r|200002,.01|200005,-.01|200008,0"), risk_free=0)

    @pytest.mark.parametrize("length", [3, 6, 9, 12, 24])
    @pytest.mark.parametrize("ending", [1, 2, 6, 7, 12])
    def test_our_own_blocks_come_back_as_they_were(self, length, ending):
        data = typed([0.01] * 120, x=range(120)).resample(length, ending=ending)
        again = Dataset(data.returns, data.risk_free, pd.DataFrame(data.predictors))
        assert again.calendar == data.calendar
        assert_array_equal(again.published(), data.published())

    def test_a_quarterly_column_of_a_monthly_table_waits_for_its_quarter(self):
        table = pd.DataFrame({"x": [1, NAN, NAN, 2, NAN, NAN, 3], "y": 1.0}, months(7))
        assert_array_equal(published(table)[:9], [NAN, NAN, 1, NAN, NAN, 2, NAN, NAN, 3])


class TestDatesOfTheirOwn:
    def test_each_series_is_on_its_own(self):
        table = read_table(INPUTS / "own_date_columns.csv")
        assert table.index.equals(months(6, "2020-01"))
        assert_array_equal(table["AAA"], [100, 103, 97, 101, 104, 108])
        assert_array_equal(table["BBB"], [NAN, NAN, 50, 55, 44, 48])

    @pytest.mark.parametrize(
        "header", ["Date,A,Date,B", "Date,A,Date.1,B", "A Date,A,B Date,B", "month,A,,B"]
    )
    def test_the_later_series_may_be_the_longer(self, tmp_path, header):
        rows = "2020-02,1,2020-01,5|2020-03,2,2020-02,6|,,2020-03,7|,,2020-04,8"
        table = read_table(saved(tmp_path, f"{header}|{rows}"))
        assert list(table) == ["A", "B"]
        assert_array_equal(table.T, [[NAN, 1, 2, NAN], [5, 6, 7, 8]])

    def test_a_short_coarse_series_may_come_first(self, tmp_path):
        quarters = ["202001,1", "202004,2", "202007,3", *[","] * 9]
        rows = "|".join(f"{q},{202001 + i},{i}" for i, q in enumerate(quarters))
        table = read_table(saved(tmp_path, f"date,q,date,m|{rows}"))
        assert table["m"].tolist() == list(range(12))
        assert list(table["q"].dropna().index.month) == [3, 6, 9]

    def test_a_date_among_the_values_dates_nothing(self, tmp_path):
        text = "date,price,ex date,dividend|2020-01,1,2019-12-15,3|2020-02,2,2019-12-15,4"
        assert read_table(saved(tmp_path, text))["dividend"].to_dict() == dict(
            zip(months(2, "2020-01"), [3, 4], strict=True)
        )

    def test_a_value_without_its_date_is_refused(self, tmp_path):
        with pytest.raises(DataError, match=r"row 3.*not a date"):
            read_table(saved(tmp_path, "date,a,date,b|2020-01,1,2020-02,3|2020-02,2,,4"))


class TestMidnightsInUtc:
    def test_month_starts_need_their_zone(self):
        path = INPUTS / "utc_month_starts.csv"
        with pytest.raises(DataError, match="--time-zone"):
            read_dataset(path, kind="prices", risk_free=0)
        flags = DataFlags([str(path)], risk_free="0", kind=Kind.prices, time_zone="Asia/Tokyo")
        assert flags.load().returns["2020-02"] == pytest.approx(0.1)
        assert read_table(path, time_zone="UTC")["Close"]["2020-01"] == 110
        with pytest.raises(SettingsError, match="Asia/Tokyo"):
            read_table(path, time_zone="Asia/Tokio")

    @pytest.mark.parametrize("zone", [None, "Europe/Berlin"])
    def test_days_show_their_zone_by_their_weekdays(self, zone):
        data = read_dataset(
            INPUTS / "utc_days.csv", kind="prices", daily=True, risk_free=0, time_zone=zone
        )
        assert data.returns[["2020-09", "2020-10"]].tolist() == pytest.approx([0, 0.1])

    @pytest.mark.parametrize("zone", ["Asia/Tokyo", "Europe/London", "Pacific/Auckland"])
    def test_a_pandas_index_is_right_or_refused(self, zone):
        def in_utc(frequency):
            local = pd.date_range("2000-01-01", periods=24, freq=frequency, tz=zone)
            return pd.Series(np.arange(24.0), local.tz_convert("UTC"), name="x")

        with pytest.raises(DataError, match="tz_convert"):
            published(in_utc("MS"))
        assert_array_equal(published(in_utc("MS").tz_convert(zone))[:24], range(24))
        assert_array_equal(published(in_utc("BMS"))[:24], range(24))
        assert_array_equal(published(in_utc("BME"))[:24], range(24))

    def test_closing_times_stay_on_their_day(self):
        closes = pd.date_range("2000-01-01 16:00", periods=24, freq="BME", tz="America/New_York")
        series = pd.Series(np.arange(24.0), closes.tz_convert("UTC"), name="x")
        assert_array_equal(published(series)[:24], range(24))


def test_a_blanket_lag_never_shortens_a_publishers(tmp_path):
    path = saved(tmp_path, "date,r,mine|2000-01,.01,1|2000-02,-.01,2|2000-03,0,3")
    read = {"returns": "r", "risk_free": 0}
    assert read_dataset([path, "sample"], lags=0, **read).lags["infl"] == 1
    assert set(read_dataset([path, "sample"], lags=2, **read).lags.values()) == {2}
    assert read_dataset([path, "sample"], lags={"INFL": 0}, **read).lags["infl"] == 0
