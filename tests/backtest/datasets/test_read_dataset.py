import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from backtest import DataError, SettingsError, datasets
from backtest.cli.data_flags import DataFlags, Timing
from backtest.datasets import read_dataset
from tests.support.goyal_file import write_goyal_file

RETURNS = [0.02, -0.01, 0.03, 0.0]
BILL = [0.001, 0.002, 0.003, 0.004]
PERCENT = [1.2, -3.4, 2.0, 0.5]


@pytest.fixture
def saved(write):
    def saved(columns, index=None):
        frame = pd.DataFrame(columns)
        months = pd.period_range("2020-01", periods=len(frame), freq="M")
        return write(frame.set_axis(months if index is None else index).to_csv(index_label="date"))

    return saved


@pytest.mark.parametrize(
    ("asset", "bill"),
    [("return", "rf"), ("RET", "Rfree"), ("Market Return", "Risk-free rate"), ("mkt", "T-Bill")],
)
def test_plain_names_need_no_settings(saved, asset, bill):
    data = read_dataset(saved({"dp": [1, 2, 3, 4], bill: BILL, asset: RETURNS, "note": "text"}))
    assert (list(data.returns), list(data.risk_free)) == (RETURNS, BILL)
    assert list(data.predictors) == ["dp"]
    assert data.source == f"data.csv: returns from {asset}, bill from {bill}"


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"return": RETURNS}, "which column holds the bill.*even 0"),
        ({"return": RETURNS, "rf": BILL, "bill": BILL}, "holds the bill.*'rf', 'bill'"),
        ({"a": RETURNS, "b": RETURNS, "rf": BILL}, "which column holds the returns.*'a', 'b'"),
        ({"return": RETURNS, "market": RETURNS, "rf": BILL}, "which column holds the returns"),
        ({"excess_return": RETURNS, "dp": BILL, "rf": BILL}, "kind='excess'"),
        ({"log return": RETURNS, "rf": BILL}, "kind='log'"),
        ({"return": PERCENT, "rf": BILL}, "looks like percent.*units='percent'"),
        ({"index": [100, 101, 99, 103], "rf": BILL}, "looks like prices.*kind='prices'"),
        ({"return": RETURNS, "rf": [0.05] * 4}, "looks like a yearly rate.*yearly_bill"),
        ({"return": RETURNS, "rf (annual)": [0.01] * 4}, "is a yearly rate.*yearly_bill"),
        ({"return": RETURNS, "rf (%)": [0.01] * 4}, "says percent"),
        ({"return": [0.01, np.nan, 0.02], "rf": 0}, "'return' has no return in 2020-02"),
        ({"return": [0.01, -99.99, 0.02], "rf": 0}, "'return' has no return in 2020-02"),
        ({"return": RETURNS, "rf": [0, np.nan, 0, 0]}, "risk_free .* 2020-02"),
    ],
)
def test_nothing_is_guessed(saved, columns, message):
    with pytest.raises(DataError, match=message):
        read_dataset(saved(columns))


@pytest.mark.parametrize("kind", ["returns", "prices"])
def test_a_skipped_or_repeated_month_is_named(saved, kind):
    columns = {"fund": [0.01, 0.02, 0.03, 0.04], "rf": 0}
    with pytest.raises(DataError, match="'fund' has no return in 2020-03"):
        read_dataset(saved(columns, [202001, 202002, 202004, 202005]), kind=kind)
    with pytest.raises(DataError, match="2020-02 appears more than once"):
        read_dataset(saved(columns, [202001, 202002, 202002, 202003]), kind=kind)


def test_named_columns_in_any_case_and_several_assets(saved):
    path = saved({"Stocks": RETURNS, "Bonds": BILL, "Safe": BILL, "CPI": BILL, "USREC": 0, "z": 1})
    data = read_dataset(
        path, returns=["stocks", "BONDS"], risk_free="safe", lags={"cpi": 1}, hindsight=["Z"]
    )
    assert data.assets == ("Stocks", "Bonds")
    assert data.lags == {"CPI": 1, "USREC": 0, "z": 0}
    assert data.hindsight == ("USREC", "z")
    with pytest.raises(DataError, match=r"no column 'stock'. Did you mean 'Stocks'"):
        read_dataset(path, returns="stock", risk_free=0)


def test_the_bill_as_a_number_or_a_series(saved):
    path = saved({"fund": RETURNS})
    assert list(read_dataset(path, risk_free=0.002).risk_free) == [0.002] * 4
    assert list(read_dataset(path, risk_free="0.002").risk_free) == [0.002] * 4
    assert_allclose(read_dataset(path, risk_free=0.024, yearly_bill=True).risk_free, 0.002)
    bill = pd.Series(BILL, pd.date_range("2020-01-31", periods=4, freq="ME"))
    assert list(read_dataset(path, risk_free=bill).risk_free) == BILL


@pytest.mark.parametrize(
    ("columns", "units"),
    [
        ({"return": PERCENT, "rf": 0.1}, "percent"),
        ({"Return (%)": PERCENT, "RF (%)": 0.1}, None),
        ({"return_pct": PERCENT, "rf": 0.001}, None),
        ({"Return (%)": np.divide(PERCENT, 100), "RF (%)": 0.001}, None),
        ({"return": [f"{value}%" for value in PERCENT], "rf": "0.1%"}, None),
        ({"return": [f"{value}%" for value in PERCENT], "rf": 0.1}, "percent"),
    ],
)
def test_percent_is_divided_exactly_once(saved, columns, units):
    data = read_dataset(saved(columns), units=units)
    assert_allclose(data.returns, [0.012, -0.034, 0.02, 0.005])
    assert_allclose(data.risk_free, 0.001)


def test_prices_with_a_late_thousands_separator(write):
    path = write('date,Close\n2020-01,990.50\n2020-02,"1,010.31"\n')
    assert_allclose(read_dataset(path, kind="prices", risk_free=0).returns, [0.02])


def test_a_price_of_zero_is_refused(saved):
    with pytest.raises(DataError, match="'price' is 0 in 2020-02"):
        read_dataset(saved({"price": [100, 0, 101]}), kind="prices", risk_free=0)


def test_excess_and_log_returns_become_total_returns(saved):
    excess = read_dataset(saved({"excess": np.subtract(RETURNS, BILL), "rf": BILL}), kind="excess")
    assert_allclose(excess.returns, RETURNS, atol=1e-15)
    logs = read_dataset(saved({"log_ret": np.log1p(RETURNS), "rf": BILL}), kind="log")
    assert_allclose(logs.returns, RETURNS)


@pytest.mark.parametrize(("name", "scale"), [("tbl", 0.01), ("TB3MS", 1), ("rf (%)", 1)])
def test_a_yearly_bill_is_earned_the_month_after_it_is_quoted(saved, name, scale):
    path = saved({"return": RETURNS, name: np.array([1.2, 2.4, 3.6, 4.8]) * scale})
    data = read_dataset(path, yearly_bill=True)
    assert list(data.returns) == RETURNS[1:]
    assert_allclose(data.risk_free, [0.001, 0.002, 0.003])


def test_a_column_may_not_hide_one_of_the_engine(saved):
    data = read_dataset(saved({"return": RETURNS, "rf": BILL, "excess": 7.0}))
    assert_allclose(data.published()["excess"], np.subtract(RETURNS, BILL))
    assert list(data.predictors) == ["excess_column"]


def test_the_current_month_is_not_over(saved):
    months = pd.period_range(end=pd.Timestamp.now(), periods=4, freq="M")
    assert list(read_dataset(saved({"return": RETURNS, "rf": 0}, months)).returns) == RETURNS[:3]


class TestDaily:
    days = pd.bdate_range("2021-01-15", "2021-04-20")

    def test_must_be_declared(self, saved):
        with pytest.raises(DataError, match="daily=True"):
            read_dataset(saved({"return": [0.001] * len(self.days), "rf": 0}, self.days))

    def test_returns_compound_over_whole_months_only(self, saved):
        path = saved({"return": 0.001, "rf": 0.0001, "day": self.days.day}, self.days)
        data = read_dataset(path, daily=True)
        assert str(data.calendar) == "2021-02 to 2021-03"
        assert_allclose(data.returns, [1.001**20 - 1, 1.001**23 - 1])
        assert_allclose(data.risk_free, [1.0001**20 - 1, 1.0001**23 - 1])
        assert list(data.predictors["day"]) == [26, 31]

    def test_excess_returns_get_their_bill_before_compounding(self, saved):
        path = saved({"excess": [0.0009] * len(self.days), "rf": 0.0001}, self.days)
        data = read_dataset(path, daily=True, kind="excess")
        assert_allclose(data.returns, [1.001**20 - 1, 1.001**23 - 1])

    def test_prices_run_from_close_to_close(self, saved):
        closes = 100.0 + np.arange(len(self.days))
        path = saved({"Open": 1.0, "Close": closes - 50, "Adj Close": closes}, self.days)
        data = read_dataset(path, daily=True, kind="prices", risk_free=0)
        assert_allclose(data.returns, [130 / 110 - 1, 153 / 130 - 1])

    @pytest.mark.parametrize(
        ("first", "last", "span"),
        [
            ("2018-01-02", "2018-03-29", "2018-01 to 2018-03"),  # New Year, Good Friday
            ("2018-01-03", "2018-03-28", "2018-02 to 2018-02"),
            ("2019-09-03", "2019-12-30", "2019-09 to 2019-11"),  # Labor Day
        ],
    )
    def test_holidays_at_the_turn_of_a_month(self, saved, first, last, span):
        days = pd.bdate_range(first, last)
        path = saved({"return": [0.001] * len(days)}, days)
        assert str(read_dataset(path, daily=True, risk_free=0).calendar) == span

    @pytest.mark.parametrize(
        ("spoil", "message"),
        [
            (lambda r: r.mask(r.index == "2021-02-10"), "no return on 2021-02-10"),
            (lambda r: r.drop(r["2021-02-08":"2021-02-26"].index), "between 2021-02-05 and"),
            (lambda r: r.iloc[::5], "weeks do not add up"),
            (lambda r: r * -400, "looks like percent"),
            (lambda r: r + 100, "looks like prices"),
            (lambda r: r.iloc[:8], "one whole month"),
        ],
    )
    def test_what_compounding_would_hide(self, saved, spoil, message):
        returns = spoil(pd.Series(0.001, self.days))
        with pytest.raises(DataError, match=message):
            read_dataset(saved({"return": returns}, returns.index), daily=True, risk_free=0)


def test_timing_and_lags_reach_goyal_and_welchs_ratios(tmp_path):
    path = write_goyal_file(tmp_path)
    for settings in ({"timing": "as_filed"}, {"lags": {"E12": 2}}):
        expected = datasets.goyal_welch(path, **settings).published()["ep"]
        assert not expected.equals(datasets.goyal_welch(path).published()["ep"])
        assert datasets.read_dataset(path, **settings).published()["ep"].equals(expected)
    flags = DataFlags([str(path)], timing=Timing.as_filed)
    assert flags.load().fingerprint == datasets.goyal_welch(path, timing="as_filed").fingerprint


def test_timing_is_refused_where_it_would_do_nothing(write):
    path = write("date,r,rf\n2000-01,0.01,0\n2000-02,-0.01,0\n")
    for data in (None, [str(path)], ["sample", str(path)]):
        with pytest.raises(SettingsError, match="--timing"):
            DataFlags(data, timing=Timing.as_filed).load()
