import numpy as np
import pandas as pd
import pytest

import backtest
from backtest import DataError, Dataset, closing_days, datasets, run
from strategies import ConstantWeights, TrendFollowing
from tests.support.accounts import account, closes
from tests.support.command import command
from tests.support.days import daily_prices, read_days

PRICES = daily_prices()
SPAN = {"start": "2002-03", "end": "2004-06"}
PARTS = ["cer_from_exposure", "cer_from_timing", "cer_from_costs"]


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    return read_days(tmp_path_factory.mktemp("days"), PRICES, risk_free=0.0)


@pytest.fixture(scope="module")
def found(data):
    return closing_days(TrendFollowing(), data, cost=0.002, **SPAN)


def by_hand(days_early, days_late):
    """It goes on past the run's last close, as a tranche does to the end of that month."""
    dates = closes(PRICES, days_early)
    at_closes = PRICES.loc[dates]
    targets = (at_closes > at_closes.rolling(10).mean()) / 3
    return account(PRICES, targets[dates["2002-02"] : dates["2004-06"]], days_late, cost=0.002)


@pytest.mark.parametrize("days_late", [0, 2])
def test_each_day_and_the_tranches_are_accounts_in_shares(data, days_late):
    found = closing_days(TrendFollowing(), data, cost=0.002, days_late=days_late, **SPAN)
    *results, tranches = found.values()
    accounts = [by_hand(days, days_late) for days in range(21)]
    for result, expected in zip(results, accounts, strict=True):
        # A run makes no trade at its last close.
        wealth = result.daily_wealth[:-1]
        np.testing.assert_allclose(wealth, expected[wealth.index], 1e-10)
    together = pd.concat([one / one.get("2002-02-28", 1.0) for one in accounts], axis=1, sort=True)
    wealth = tranches.daily_wealth
    assert (str(wealth.index[0].date()), str(wealth.index[-1].date())) == (
        "2002-03-01",
        "2004-06-30",
    )
    np.testing.assert_allclose(wealth[:-1], together.mean(axis=1)[wealth.index[:-1]], 1e-10)
    np.testing.assert_allclose(tranches.wealth, wealth.resample("ME").last())


@pytest.mark.parametrize(
    ("days_early", "days_late", "in_bt"),
    [
        (0, 0, [1.0462747473, 1.0900514478, 0.9969303991]),
        (0, 1, [1.0468123240, 1.0875726260, 1.0224402396]),
        (5, 3, [1.0513297105, 1.1053788718, 1.0611086158]),
    ],
)
def test_wealth_by_day_is_that_which_bt_gave(tmp_path, days_early, days_late, in_bt):
    data = read_days(tmp_path, daily_prices("ABC", "2003-06-30", "2006-12-29"), risk_free=0.0)
    closing = data.closing(days_early=days_early)
    wealth = run(TrendFollowing(), closing, start="2005-01", days_late=days_late).daily_wealth
    np.testing.assert_allclose(wealth[["2005-03-02", "2005-10-17", "2006-12-15"]], in_bt, 1e-9)


def test_ruined_tranches_stay_at_nothing(data):
    tranches = closing_days(ConstantWeights([-60, 0, 0]), data)["equal tranches"]
    assert tranches.summary()[["ruined", "wealth", "max_drawdown_daily"]].tolist() == [1, 0, -1]


def test_the_tranches_lead_splits_like_any_other(tmp_path):
    data = read_days(tmp_path, PRICES)
    free, paid = (
        closing_days(TrendFollowing(), data, fee=fee)["equal tranches"] for fee in (0.0, 0.01)
    )
    assert free.summary()["cer_from_costs"] == pytest.approx(0, abs=1e-13)
    scores = paid.summary()
    assert scores["cer_from_costs"] == pytest.approx(-0.01, rel=0.02)
    assert scores[PARTS].sum() == pytest.approx(scores["cer_vs_benchmark"])


def test_with_no_start_all_cover_the_same_months(data):
    assert closing_days(ConstantWeights(), data).returns.notna().all(axis=None)


def test_the_printout_gives_the_spread_and_no_winner(found, tmp_path):
    growth, text = found.summary()["growth"][:21], " ".join(str(found).split())
    assert f"{growth.min():.2%} to {growth.max():.2%}" in text
    assert growth.idxmax() not in text
    loaded = backtest.load(found.save(tmp_path / "days.parquet"))
    pd.testing.assert_frame_equal(loaded.summary(), found.summary())
    assert "Each closing day" in found.to_report().text()
    assert "equal tranches" in loaded["equal tranches"].to_report().text()


def test_a_report_shows_the_delay_and_the_closing_day(data, found):
    result = run(TrendFollowing(), data, cost=0.002, **SPAN)
    late = run(TrendFollowing(), data, cost=0.002, days_late=1, **SPAN).summary()["growth"]
    growth, text = found.summary()["growth"][:21], " ".join(result.to_report().text().split())
    assert f"a year to {late:.2%}" in text
    assert f"{growth.min():.2%} to {growth.max():.2%}" in text
    months = run(TrendFollowing(), Dataset(data.returns, 0.0))
    assert "day matter" not in months.to_report().text()


def test_the_report_says_which_data_and_version_made_it(data, found):
    settings = found.to_report().table("Settings").frame["value"]
    assert settings["Data hash"] == data.fingerprint
    assert "days.csv" in settings["Data"] and backtest.__version__ in settings["Version"]


def test_what_has_no_days_is_refused(data):
    with pytest.raises(DataError, match="closing_days needs trading days"):
        closing_days(TrendFollowing(), Dataset(data.returns, 0.0))
    with pytest.raises(DataError, match="needs a return for each day"):
        closing_days(TrendFollowing(), data, benchmark=data.returns["A"])


def test_the_commands(tmp_path, data, found):
    PRICES.to_csv(tmp_path / "days.csv")
    flags = [
        "TrendFollowing", "--data", str(tmp_path / "days.csv"), "--kind=prices", "--daily",
        "--returns=A", "--returns=B", "--returns=C", "--risk-free=0", "--cost=0.002",
        "--start=2002-03", "--end=2004-06", "--save", str(tmp_path / "saved.parquet"),
    ]  # fmt: skip
    assert command("closing-days", *flags).code == 0
    pd.testing.assert_frame_equal(backtest.load(flags[-1]).returns, found.returns)
    assert command("run", *flags, "--days-late=2", "--fee=0.01", "--short-cost=0.02").code == 0
    market = backtest.load(flags[-1]).record.market
    assert (market.days_late, market.fee, market.short_cost) == (2, 0.01, 0.02)


def test_the_trend_rule_on_five_funds(published_files):
    funds = datasets.read_dataset(
        published_files / "etf/etf_adjusted_close_daily.csv", kind="prices", daily=True,
        returns=["SPY", "EFA", "IEF", "VNQ", "DBC"], risk_free=0.0,
    )  # fmt: skip
    found = closing_days(TrendFollowing(), funds, start="2008-01", end="2024-12", cost=0.001)
    wealth = found.summary()["wealth"].to_numpy()[:21]
    np.testing.assert_allclose(wealth[[1, 2, 20]], [2.156222, 1.756114, 1.974155], 0, 5e-7)
    assert (wealth.argmax(), wealth.argmin()) == (1, 2)
