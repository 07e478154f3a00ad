import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import backtest
from backtest.datasets import read_dataset
from backtest.orders.account import account_of
from backtest.orders.shares import order_table
from strategies import ConstantWeights, NoTradeBand
from tests.backtest.orders.test_routine import DATA, MIX, RETURNS, Still

PRICES = (100 * (1 + RETURNS).cumprod()).assign(BIL=90 * 1.002 ** np.arange(len(RETURNS)))


@pytest.fixture
def data(tmp_path):
    PRICES.rename_axis("date").to_csv(tmp_path / "p.csv")
    return read_dataset(tmp_path / "p.csv", kind="prices", returns="A,B", risk_free="bil")


@pytest.fixture
def orders(tmp_path, data):
    def make(rows, strategy=MIX, **settings):
        (tmp_path / "h.csv").write_text(f"ticker,shares\n{rows}\n")
        settings = {"prices": {"A": 100, "B": 50, "BIL": 90}, "today": "2021-01-04"} | settings
        return backtest.monthly_orders(strategy, data, tmp_path / "h.csv", **settings)

    return make


def test_a_dataset_remembers_its_bill_fund(data, tmp_path):
    changed = data.between("2012").join(RETURNS.add_prefix("x"), lags=0).resample(3)
    assert changed.provenance.bill_fund == "BIL"
    (tmp_path / "etf").mkdir()
    for ticker, prices in PRICES.rename_axis("date").items():
        prices.to_frame("Adj Close").assign(Close=prices).to_csv(tmp_path / f"etf/{ticker}.csv")
    read = read_dataset(tmp_path / "etf", kind="prices", risk_free="BIL")
    assert read.provenance.bill_fund == "BIL"
    RETURNS.assign(RF=0.001).rename_axis("date").to_csv(tmp_path / "r.csv")
    assert read_dataset(tmp_path / "r.csv", returns="A,B").provenance.bill_fund is None


@pytest.mark.parametrize(
    ("rows", "settings", "bought", "cash"),
    [
        # Each account is 9,000, of which 900 belong in bills.
        ("A,54\nB,54\nbil,10\ncash,0", {}, 0, 0),
        ("BIL,100\ncash,0", {}, -90, 0),
        ("A,54\nB,53\nBIL,10\ncash,50", {}, 0, 0),
        ("A,53\nB,54\nBIL,11\ncash,10", {}, -1, 0),
        ("cash,9000", {}, 10, 0),
        ("cash,9000", {"keep_cash": True}, 0, 900),
        ("BIL,100\ncash,0", {"keep_cash": True}, -90, 0),
    ],
)
def test_the_fund_is_traded_only_to_reach_the_weight_of_bills(orders, rows, settings, bought, cash):
    found = orders(rows, **settings)
    assert found.table["shares"]["BIL"] == bought
    assert (found.table["held"] + found.table["trade"])["cash"] == pytest.approx(cash)
    assert found.table["weight"].sum() == pytest.approx(1)
    assert "does not know" not in str(found)


def test_a_rule_that_stands_still_keeps_the_fund(orders):
    for rule in (Still(), NoTradeBand(MIX, width=0.05)):
        found = orders("A,55\nB,53\nBIL,10\ncash,20", rule, cost=0.01)
        assert found.decision.orders == []


def test_a_bill_that_may_be_an_index_is_not_bought(orders):
    found = orders("cash,9000", prices={"A": 100, "B": 50})
    assert "BIL" not in found.table.index
    assert "stay in cash" in found.to_report().cautions[0]
    listed = orders("BIL,0\ncash,9000", prices={"A": 100, "B": 50})
    assert listed.table["trade"]["BIL"] == pytest.approx(900)


@given(
    shares=st.lists(st.floats(0, 60).map(lambda x: round(x, 2)), min_size=4, max_size=4),
    prices=st.lists(st.floats(2, 900), min_size=4, max_size=4),
    weights=st.sampled_from([(0.6, 0.4), (0, 0), (0.6, 0.399), (1.2, 0.3), (0.3, -0.3)]),
    cost=st.sampled_from([0.0, 0.01]),
    fractional=st.booleans(),
)
def test_the_fund_is_never_short_nor_overdraws(shares, prices, weights, cost, fractional):
    rows = pd.DataFrame({"ticker": [*"ABXF", "cash"], "shares": [*shares, 100.0], "value": np.nan})
    account = account_of(rows.assign(price=[*prices, np.nan]), ("A", "B"), {}, "F")
    result = backtest.run(ConstantWeights(weights), DATA, cost=cost)
    table = order_table(result, account, fractional=fractional)
    after = table["held"] + table["trade"]
    assert after.sum() + table["cost"].sum() == pytest.approx(account.total)
    assert after["F"] >= -1e-6
    if sum(weights) >= 1:
        assert after["F"] == pytest.approx(0, abs=1e-6)
    if sum(weights) <= 1:
        # Cash holds what rounding leaves, and bills too few to pay for selling the fund.
        rounding = 2 * sum(prices) * (1e-4 if fractional else 1)
        assert -0.01 <= after["cash"] <= rounding + cost * table["held"]["F"] + 0.01
