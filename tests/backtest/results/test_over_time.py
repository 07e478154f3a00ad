import numpy as np
import pandas as pd
import pytest

import backtest
from backtest import DataError, Dataset, SettingsError
from strategies import BuyAndHold
from tests.support.markets import months, simulated, typed
from tests.support.scripted import Holds

RATES = pd.Series(np.random.default_rng(0).normal(0.003, 0.002, 60), months(60))


def with_column(name, values, lag=1):
    return Dataset(pd.Series(0.01, months(60)), 0.002).join(values.rename(name), lag)


def test_episodes_by_hand():
    data = typed([0, -0.1, 0.3, -0.2, -0.2, 0.1, 0.6, -0.02, 0.01])
    found = backtest.run(Holds(0.5), data).worst_episodes()
    assert found[["peak", "trough"]].astype(str).to_numpy().tolist() == [
        ["2000-03", "2000-05"], ["2000-01", "2000-02"], ["2000-07", "2000-08"],
    ]  # fmt: skip
    assert found["recovery"].tolist() == [pd.Period("2000-07"), pd.Period("2000-03"), pd.NaT]
    assert found["depth"].tolist() == pytest.approx([-0.19, -0.05, -0.01])
    assert found["months"].tolist() == [4, 2, 2]
    assert found["benchmark"].tolist() == pytest.approx([-0.36, -0.1, -0.02])


def test_windows_and_years_compound():
    result = backtest.run(Holds(0.5), simulated(100), cost=0.001)
    for window, power in ((6, 1), (12, 1), (36, 1 / 3)):
        expected = (1 + result.returns).rolling(window).apply(np.prod).dropna() ** power - 1
        found = result.rolling_returns(window)["strategy"]
        pd.testing.assert_series_equal(found, expected, check_names=False)
    years = result.calendar_years()
    assert years["months"].tolist() == [11, *[12] * 7, 4]
    assert years.loc[2003, "benchmark"] == pytest.approx(
        (1 + result.benchmark_returns["2003"]).prod() - 1
    )


@pytest.mark.parametrize(("window", "why"), [(4, "multiple"), (600, "shorter"), (0, "months")])
def test_a_window_that_cannot_be_is_refused(window, why):
    with pytest.raises(SettingsError, match=why):
        backtest.run(BuyAndHold(), simulated().resample(3)).rolling_returns(window)


@pytest.mark.parametrize(("name", "values"), [("infl", RATES), ("CPI", 80 * (1 + RATES).cumprod())])
@pytest.mark.parametrize("length", [1, 3])
def test_inflation_is_that_of_the_period_earned_whatever_its_lag(name, values, length):
    data = with_column(name, values, lag=2)
    real = backtest.run(BuyAndHold(), data.resample(3) if length > 1 else data).real_returns()
    prices = (1 + RATES).to_numpy().reshape(-1, length).prod(axis=1)[1:]
    assert real["strategy"].tolist() == pytest.approx(1.01**length / prices - 1)
    assert real["bills"].tolist() == pytest.approx(1.002**length / prices - 1)


def test_a_quarters_inflation_is_spread_over_its_months():
    quarters = pd.Series([0.01, 0.02] * 10, pd.period_range("2000Q1", periods=20, freq="Q"))
    found = backtest.run(BuyAndHold(), with_column("infl", quarters)).real_returns()["inflation"]
    assert found["2000-04":"2000-06"].tolist() == pytest.approx([1.02 ** (1 / 3) - 1] * 3)


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("other", RATES),
        ("infl", 100 * RATES),
        ("inflation", RATES.rolling(12).sum()),
        ("inflation", pd.Series(np.linspace(0.002, 0.01, 60), months(60))),
        ("cpi", RATES.abs()),
    ],
    ids=["none", "percent", "yearly", "low and yearly", "no index"],
)
def test_what_is_not_each_periods_inflation_gives_no_real_returns(name, values):
    result = backtest.run(BuyAndHold(), with_column(name, values))
    assert "Real" not in result.to_report().json()
    with pytest.raises(DataError, match="each period's own rate in decimals"):
        result.real_returns()


def test_real_returns_are_saved_and_the_report_says_what_they_cover(tmp_path):
    result = backtest.run(BuyAndHold(), with_column("infl", RATES["2002":]))
    again = backtest.load(result.save(tmp_path / "saved.parquet"))
    pd.testing.assert_frame_equal(again.real_returns(), result.real_returns())
    table = again.to_report().table("Real returns")
    growth = 1.01**12 / (1 + RATES["2002":]).prod() ** (1 / 3) - 1
    assert table.frame.loc["Real growth a year", "strategy"] == pytest.approx(growth)
    assert "2002-01 to 2004-12, by the column 'infl'. That is 36 of the run's 59" in table.note
