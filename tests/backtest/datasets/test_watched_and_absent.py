"""Watched assets, a reader's remarks, and names that are no column."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import backtest
from backtest import DataError, Dataset, SettingsError, Timing, datasets
from backtest.data.predictors import Predictors
from signals import Regression
from strategies import BuyAndHold, MeanVariance
from tests.support.command import command
from tests.support.days import daily_prices, read_days

MONTHS = pd.period_range("2000-01", periods=90, freq="M", name="date")
TABLE = pd.DataFrame(np.random.default_rng(0).normal(0, 0.03, (90, 3)), MONTHS, ["ret", "x", "y"])


class Canary(backtest.Strategy):
    def weights(self, history):
        return {"A": float(history["C"][-1] > 0)}


def regressing(name, data):
    return backtest.run(Timing(Regression(name), MeanVariance()), data)


def test_a_watched_asset_is_read_and_never_held(tmp_path):
    held = read_days(tmp_path, daily_prices())
    read = read_days(tmp_path, daily_prices(), returns="AB", watch=["C"])
    for data in (read, Dataset(held.returns, 0.002, watch="C")):
        assert (data.assets, data.watched) == (("A", "B"), ("C",))
        result = backtest.run(Canary(), data)
        assert_allclose(result.weights["A"], held.returns["C"][:-1] > 0)
        assert_allclose(result.record.benchmark.weights, 0.5)
        assert_allclose(data.resample(3).published()["C"], held.resample(3).returns["C"])


def test_watching_from_the_command_takes_a_ticker_out_of_a_folder(tmp_path):
    for ticker, prices in daily_prices().items():
        prices.rename("Adj Close").to_csv(tmp_path / f"{ticker}.csv")
    flags = "--data", tmp_path, "--kind", "prices", "--daily", "--risk-free", 0, "--watch", "C"
    assert command("run", "ConstantWeights({'A': 0.5, 'B': 0.5})", *flags).code == 0
    assert (
        "no asset 'C'. Available: A, B" in command("run", "ConstantWeights({'C': 1})", *flags).error
    )


def test_a_benchmark_that_is_neither_held_nor_watched_asks_for_a_watch(tmp_path):
    daily_prices().to_csv(tmp_path / "days.csv")
    line = ["run", "EqualWeight", "--data", tmp_path / "days.csv", "--kind=prices", "--daily"]
    line += ["--returns=A,B", "--risk-free=0", "--benchmark=C"]
    error = " ".join(command(*line).error.split())
    assert "neither held nor watched. Add --watch C" in error and "plugin" not in error
    assert command(*line, "--watch=C").code == 0


def test_a_watch_that_makes_no_sense_is_refused(tmp_path):
    with pytest.raises(SettingsError, match="'C' is in both"):
        read_days(tmp_path, daily_prices(), watch="C")
    with pytest.raises(SettingsError, match="none to hold"):
        Dataset(TABLE, 0.0, watch=list(TABLE))
    with pytest.raises(DataError, match="no asset to watch 'z'"):
        Dataset(TABLE, 0.0, watch="z")


def test_a_reader_s_remarks_are_cautions(tmp_path):
    prices, bill = daily_prices(["Close"]), pd.Series(0.001, MONTHS[:50])
    data = read_days(tmp_path, prices, returns=["Close"], risk_free=bill).between("2002")
    cut, dividends = backtest.run(BuyAndHold(), data).record.setup.cautions
    assert cut == "The bill ends in 2004-02, so the returns from 2004-03 to 2004-12 are left out."
    assert dividends.startswith("Nothing shows that dividends are included in Close")


def test_a_short_bill_leaves_no_position_for_now(tmp_path):
    data = read_days(tmp_path, daily_prices(), risk_free=pd.Series(0.001, MONTHS[:50]))
    for one in (data, data.resample(3), data.closing(days_early=2)):
        result = backtest.run(BuyAndHold(), one)
        for ask in (lambda own: own.next, lambda own: own.trades(1000)):
            with pytest.raises(
                backtest.BacktestError, match="2004-12, but the bill ends in 2004-02"
            ):
                ask(result)
    assert str(backtest.run(BuyAndHold(), data, end="2003-06").next.date) == "2003-07"


def test_the_sp500_is_no_total_return(published_files):
    data = datasets.read_dataset("sp500", kind="prices", daily=True, risk_free=0)
    assert "no dividends" in backtest.run(BuyAndHold(), data).record.setup.cautions[0]


def test_a_column_that_was_not_read_is_explained(tmp_path):
    table = TABLE.set_axis(MONTHS.astype(str)).astype({"x": object})
    table.iloc[40, 1] = "see note"
    with pd.ExcelWriter(tmp_path / "book.xlsx") as book:
        table[["ret", "x"]].to_excel(book, sheet_name="Returns")
        table[["y"]].to_excel(book, sheet_name="More")
    data = datasets.read_dataset(tmp_path / "book.xlsx", risk_free=0)
    for name, reason in (("x", r"left out.*see note"), ("y", "on the sheet 'More'")):
        with pytest.raises(DataError, match=reason):
            regressing(name, data)
        with pytest.raises(DataError, match=reason):
            data.derive(new=lambda frame, name=name: frame[name])


def test_publishers_own_names_are_understood(published_files):
    for data in (datasets.goyal_welch(), datasets.read_dataset("goyal-welch")):
        theirs = regressing("b/m", data)
        assert theirs.forecasts.equals(regressing("bm", data).forecasts)
        assert theirs.record.setup.read == ("bm",)
        with pytest.raises(DataError, match="on the sheet 'Quarterly'"):
            regressing("i/k", data)
    assert regressing("i/k", datasets.goyal_welch(frequency="quarterly")).record.setup.read == (
        "ik",
    )


def test_two_sources_may_share_a_name():
    data = Dataset(TABLE.ret, 0.0, TABLE[["x"]])
    second = Predictors(TABLE[["x", "y"]] * 2, lags={"x": 2}, source="other.csv")
    joined = data.join(second)
    assert joined.lags == {"x": 0, "x_2": 2, "y": 0}
    assert joined.source == "other.csv, its x as x_2"
    with pytest.raises(DataError, match="already have"):
        joined.join(second)


def test_a_price_beside_a_close_is_the_adjusted_one(tmp_path):
    rows = [f"2020-0{n}-28,{70 + n},91,92" for n in range(1, 5)]
    header = ["Price,Price,Close,High", "Ticker,BIL,BIL,BIL", "Ticker,BIL,BIL,BIL", "Date,,,"]
    (tmp_path / "bil.csv").write_text("\n".join(header + rows))
    data = datasets.read_dataset(tmp_path / "bil.csv", kind="prices", risk_free=0)
    assert_allclose(data.returns[:2], [1 / 71, 1 / 72])
    assert data.remarks == ()
