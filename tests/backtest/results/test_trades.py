import numpy as np
import pytest

import backtest
from backtest import SettingsError
from strategies import ConstantWeights
from tests.support.markets import simulated


def trades(result, holdings, **cash):
    return result.trades(holdings, **cash)


def run(mix, cost=0.0):
    return backtest.run(ConstantWeights(mix), simulated(12, assets=np.size(mix)), cost=cost)


def test_trades_reach_the_weights():
    found = trades(run([0.6, 0.3]), {"b": 700}, cash=300)
    assert found["trade"].to_dict() == pytest.approx({"a": 600, "b": -400, "cash": -200})


def test_costs_come_out_of_the_account():
    found = trades(run(1.0, cost=0.01), 0, cash=1010)
    assert found.loc["a", ["trade", "cost"]].tolist() == pytest.approx([1000, 10])
    assert found.loc["cash", "target"] == 0


def test_the_books_balance_when_costs_turn_a_purchase_into_a_sale():
    found = trades(run([0.5, 1.2, -0.4], cost=[0.01, 0.02, 0.05]), [499, 0, 501])
    assert found.loc["a", "trade"] < 0
    assert found["trade"].sum() + found["cost"].sum() == pytest.approx(0, abs=1e-9)
    np.testing.assert_allclose(found["target"] / found["target"].sum(), [0.5, 1.2, -0.4, -0.3])


@pytest.mark.parametrize(
    ("holdings", "message"),
    [
        ({"B": 1}, "Did you mean 'b'"),
        ([1], "per asset"),
        ([1, np.nan], "positive"),
        ({}, "positive"),
    ],
)
def test_refuses_bad_holdings(holdings, message):
    with pytest.raises(SettingsError, match=message):
        trades(run([0.6, 0.4]), holdings)
