import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import backtest
from backtest import DataError, Dataset, SettingsError, Strategy, Timing
from backtest.orders.account import account_of
from backtest.orders.shares import order_table
from signals import HistoricalMean, Regression
from strategies import ChangeLimit, ConstantMix, ConstantWeights, MeanVariance, NoTradeBand
from tests.support.command import command
from tests.support.days import daily_prices, read_days

MONTHS = pd.period_range("2010-01", "2020-12", freq="M")
RETURNS = pd.DataFrame(np.random.default_rng(1).normal(0.005, 0.04, (132, 2)), MONTHS, ["A", "B"])
DATA = Dataset(RETURNS, 0.002)
MIX = ConstantWeights([0.6, 0.3])


class Still(Strategy):
    def weights(self, history):
        return history.held


class LastWinner(Strategy):
    def __init__(self, share=1.0):
        self.share = share

    def weights(self, history):
        return self.share * (history.returns[-1] == history.returns[-1].max())


@pytest.fixture
def orders(tmp_path):
    def make(strategy=MIX, rows="A,20\nB,100\ncash,3000", data=DATA, **settings):
        (tmp_path / "h.csv").write_text(f"ticker,shares\n{rows}\n")
        settings = {"prices": {"A": 100, "B": 50, "X": 7}, "today": "2021-01-04"} | settings
        return backtest.monthly_orders(strategy, data, tmp_path / "h.csv", **settings)

    return make


def test_orders_by_hand_with_an_unknown_holding(orders):
    # The account is 10,073.50: A should be 60.4 shares, and B 60.4 too.
    found = orders(rows="A,20\nB,100\nX,10.5\ncash,3000")
    assert found.table["shares"].iloc[:-1].to_dict() == {"A": 40, "B": -39, "X": -10.5}
    assert found.table.loc["cash", "trade"] == -4000 + 1950 + 73.5
    assert str(found.date) == "2021-01"
    assert "for 2021-01" in str(found.result.trades([1, 1]))
    assert "does not know them: X" in found.to_report().cautions[0]
    parts = orders(rows="A,20\nB,100\nX,10.5\ncash,3000", fractional=True)
    assert parts.table["shares"].iloc[:2].tolist() == pytest.approx([40.441, -39.559])


@given(
    shares=st.lists(st.floats(0, 60).map(lambda x: round(x, 2)), min_size=3, max_size=3),
    prices=st.lists(st.floats(2, 900), min_size=3, max_size=3),
    weights=st.sampled_from([(0.6, 0.4), (0.0, 1.0), (0.01, 0.99), (1.2, -0.3), (0.3, 0.3)]),
    cost=st.sampled_from([0.0, 0.01]),
    fractional=st.booleans(),
)
def test_rounding_never_overspends_nor_strays_a_share(shares, prices, weights, cost, fractional):
    rows = pd.DataFrame({"ticker": [*"ABX", "cash"], "shares": [*shares, 100.0], "value": np.nan})
    account = account_of(rows.assign(price=[*prices, np.nan]), ("A", "B"), {})
    result = backtest.run(ConstantWeights(weights), DATA, cost=cost)
    table = order_table(result, account, fractional=fractional)
    held = np.multiply(shares, prices)
    ideal = result.trades(held[:2], cash=100 + held[2] * (1 - cost))
    after = table["held"] + table["trade"]
    assert after["cash"] >= ideal["target"]["cash"] - 1e-3
    assert after.sum() + table["cost"].sum() == pytest.approx(held.sum() + 100)
    for asset, price, weight in zip("AB", prices, weights, strict=False):
        assert abs(after[asset] - ideal["target"][asset]) <= price * (1.1e-4 if fractional else 1)
        assert weight < 0 or after[asset] >= -1e-9


def test_rules_see_the_real_holdings_also_inside_wrappers(orders):
    assert orders(Still()).decision.weights == pytest.approx({"A": 0.2, "B": 0.5}, abs=1e-14)
    assert orders(Still(), fractional=True).decision.orders == []
    assert orders(NoTradeBand(Still(), width=0.01)).decision.orders == []
    timed = Timing(HistoricalMean(), ChangeLimit(ConstantMix([0.6, 0.3]), limit=0.06))
    for limited in (ChangeLimit(MIX, limit=0.06), timed):
        found = orders(limited)
        assert found.decision.weights == pytest.approx({"A": 0.24, "B": 0.48})
        assert "--opening" in " ".join(found.to_report().cautions)
    opened = orders(timed, opening=True)
    assert opened.table["weight"].iloc[:2].tolist() == opened.result.next.weights.tolist()


def test_the_data_must_reach_the_last_completed_month(orders):
    for today in ("2020-12-31", "2021-01-31"):
        assert str((found := orders(today=today)).date) == "2021-01"
        assert ("days after the close" in str(found)) == (today == "2021-01-31")
    with pytest.raises(DataError, match="to the end of 2021-01"):
        orders(today="2021-02-01")
    with pytest.raises(DataError, match="after today"):
        orders(today="2020-11-30")
    with pytest.raises(DataError, match="out of date"):
        orders(today=None)


def test_a_leaked_run_says_so_first(orders):
    class Peek(Strategy):
        def weights(self, history):
            return float(history["x"][-1] > 0)

    data = Dataset(RETURNS["A"], 0.002, RETURNS[["A"]].shift(-1).fillna(0).set_axis(["x"], axis=1))
    found = orders(Peek(), "A,1\ncash,100", data)
    assert "looks leaked" in " ".join(found.to_report().answer[:2])
    assert "x" in found.decision.suspects


def test_the_journal_says_whether_data_or_code_changed_a_decision(orders, tmp_path):
    def causes(strategy, data):
        (tmp_path / "copy.json").write_bytes(journal.read_bytes())
        found = orders(strategy, data=data, journal=tmp_path / "copy.json")
        assert ("would be different" in str(found)) == bool(found.changes)
        return [(change.entry.close, change.cause) for change in found.changes]

    journal = tmp_path / "j.json"
    orders(LastWinner(), data=DATA.between(None, "2020-11"), today="2020-12-01", journal=journal)
    swapped = RETURNS.copy()
    swapped.loc["2020-11"] = swapped.loc["2020-11"].to_numpy()[::-1]
    revised = Dataset(swapped, 0.002)
    assert causes(LastWinner(), DATA) == []
    assert causes(LastWinner(), Dataset(RETURNS * 1.01, 0.002)) == []
    assert causes(LastWinner(), revised) == [("2020-11", "data")]
    assert causes(LastWinner(0.5), DATA) == [("2020-11", "code")]
    assert causes(LastWinner(0.5), revised) == [("2020-11", "data and code")]


def test_past_decisions_are_made_again_on_the_holdings_of_their_day(orders, tmp_path):
    limited, journal = ChangeLimit(MIX, limit=0.06), tmp_path / "j.json"
    orders(limited, "cash,500", DATA.between(None, "2020-11"), today="2020-12-01", journal=journal)
    found = orders(limited, journal=journal)
    assert (found.earlier, found.changes) == (1, [])


def test_a_second_run_in_a_month_neither_repeats_nor_trades_twice(orders, tmp_path):
    limited, journal = ChangeLimit(MIX, limit=0.06), tmp_path / "j.json"
    assert orders(limited, journal=journal).added
    first = journal.read_bytes()
    assert not orders(limited, journal=journal, today="2021-01-05").added
    traded = "A,24\nB,96\ncash,2800"
    for data in (DATA, Dataset(RETURNS.round(6), 0.002)):
        with pytest.raises(SettingsError, match="trade twice"):
            orders(limited, traded, data, journal=journal)
    assert journal.read_bytes() == first
    assert orders(limited, traded, journal=journal, redo=True).changes[0].cause == "holdings"
    kept = json.loads(journal.read_bytes())["decisions"]
    assert [one["weights"]["A"] for one in kept] == pytest.approx([0.24, 0.28])


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: text[:-20], "damaged"),
        (lambda text: "", "damaged"),
        (lambda text: "[1]", "not a journal"),
        (lambda text: text.replace("0.6", '"x"'), "damaged"),
        (lambda text: text.replace("0.6", "NaN"), "damaged"),
        (lambda text: text.replace('"format": 1', '"format": 2'), "Upgrade"),
    ],
)
def test_a_damaged_or_newer_journal_is_left_alone(orders, tmp_path, damage, message):
    journal = tmp_path / "j.json"
    orders(journal=journal)
    journal.write_text(text := damage(journal.read_text()))
    with pytest.raises(DataError, match=message):
        orders(journal=journal)
    assert journal.read_text() == text


def test_the_command_counts_shares_at_the_last_unadjusted_close(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "etf").mkdir()
    for ticker, adjusted in daily_prices(["0050", "B"], last="2005-01-04").items():
        table = pd.DataFrame({"Close": 2 * adjusted, "Adj Close": adjusted})
        table.iloc[-1, 0] = 200.0
        table.to_csv(f"etf/{ticker}.csv")
    (tmp_path / "h.csv").write_text("ticker,value\n=1+1,1000\ncash,9100\n")
    flags = ["orders", "ConstantWeights", "--data", "etf", "--kind", "prices", "--daily"]
    flags += ["--risk-free", "0", "--holdings", "h.csv", "--today", "2005-01-05"]
    outcome = command(*flags, "--out", "o.csv", "--out", "o.xlsx")
    assert outcome.code == 0, outcome.error
    (decision,) = json.loads((tmp_path / "orders-journal.json").read_text())["decisions"]
    shares = {order["ticker"]: order["shares"] for order in decision["orders"]}
    assert shares == {"0050": 25, "B": 25, "=1+1": None}
    written = (tmp_path / "o.csv").read_text()
    assert "0050" in written and "'=1+1" in written
    for own in ("h.csv", "orders-journal.json"):
        assert "write over" in command(*flags, "--out", own).error


def test_later_days_in_the_files_are_no_change_to_the_data(orders, tmp_path):
    prices, journal = daily_prices(), tmp_path / "j.json"
    for share, today in ((1.0, "2004-11-03"), (0.5, "2004-12-02")):
        data = read_days(tmp_path, prices[:today], returns="AB")
        found = orders(LastWinner(share), data=data, today=today, journal=journal)
    assert [(one.entry.close, one.cause) for one in found.changes] == [("2004-10", "code")]


def test_a_band_is_sized_for_the_cost_as_in_the_backtest(orders):
    banded = backtest.Timing(HistoricalMean(), NoTradeBand(ConstantMix([0.6, 0.3])))
    held = backtest.run(banded, DATA, cost=0.02).next.held
    rows = f"A,{100 * held['A']}\nB,{200 * held['B']}\ncash,{10_000 * (1 - held.sum())}"
    found = orders(banded, rows, cost=0.02)
    assert found.decision.weights == pytest.approx(found.result.next.weights.to_dict())


def test_no_price_is_from_after_today(orders, tmp_path):
    days = pd.bdate_range("2020-12-28", "2021-01-08", name="date")
    pd.DataFrame({"A": 100.0 + np.arange(10), "B": 50.0}, days).to_csv(tmp_path / "p.csv")
    found = orders(prices=tmp_path / "p.csv", today="2021-01-04")
    assert found.table.loc["A", ["price", "source"]].tolist() == [105, "2021-01-04"]


def with_predictors(**months_missing):
    values = np.random.default_rng(2).normal(size=132)
    columns = {name: pd.Series(values, MONTHS)[: 132 - n] for name, n in months_missing.items()}
    return DATA.join(pd.DataFrame(columns), lags=0)


class FromTheFrame(Strategy):
    def weights(self, history):
        return [float(history.frame()["x"].iloc[-1] > 0), 0]


@pytest.mark.parametrize("late", [1, 6])
@pytest.mark.parametrize("strategy", [Timing(Regression("x"), MeanVariance()), FromTheFrame()])
def test_orders_without_a_late_predictor_must_be_asked_for(orders, tmp_path, strategy, late):
    data, journal = with_predictors(x=late, y=0), tmp_path / "journal.json"
    with pytest.raises(DataError, match="no value of x at the close before 2021-01"):
        orders(strategy, data=data, journal=journal)
    assert not journal.exists()
    found = orders(strategy, data=data, allow_missing=True)
    assert found.to_report().answer[0] == "These orders were decided without a value of x."


def test_columns_that_are_not_read_or_ended_long_ago_stop_no_orders(orders):
    assert not orders(
        Timing(Regression("x"), MeanVariance()), data=with_predictors(x=0, y=2)
    ).result.next.missing
    assert not orders(FromTheFrame(), data=with_predictors(x=0, y=40)).result.next.missing


def test_any_other_fallback_comes_before_the_orders(orders):
    class Unsure(Strategy):
        def weights(self, history):
            history.report_fallback("the solver failed")
            return [0.5, 0.5]

    first = orders(Unsure()).to_report().answer[0]
    assert first == "These orders rest on a fallback: the solver failed."
