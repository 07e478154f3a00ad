import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import backtest
from backtest import DataError, Dataset, SettingsError
from strategies import BuyAndHold
from tests.support.markets import months, simulated, typed
from tests.support.scripted import Calls, Holds


def run(strategy, data, **settings):
    return backtest.run(strategy, data, start="2000-01", **settings)


def test_ruin_stops_the_ledger():
    result = run(Holds(1.5), typed([-0.70, -0.80]))
    summary = result.summary()
    assert result.returns.iloc[0] == -1
    assert result.wealth.tolist() == [0, 0]
    assert (summary["ruined"], summary["wealth"], summary["max_drawdown"]) == (1, 0, -1)
    assert summary[["sharpe", "cer"]].isna().all()


@pytest.mark.parametrize(
    ("weight", "market", "turnover"), [(0.5, 0.1, 0.023810), (1.5, -0.1, 0.088235)]
)
def test_turnover_comes_from_drift(weight, market, turnover):
    result = run(Holds(weight), typed([market, 0.0]))
    assert result.turnover.tolist() == [pytest.approx(turnover, abs=5e-7), 0]


def test_leverage_is_held_and_pays_the_bill_rate():
    data = typed([0.02, 0.02], 0.004)
    result = run(Holds(1.5), data)
    assert result.weights.tolist() == [1.5, 1.5]
    assert_allclose(result.returns, 1.5 * 0.02 - 0.5 * 0.004)
    dearer = run(Holds(script=[1.5, 0.5, 0]), data, borrowing_spread=0.024)
    assert_allclose(dearer.returns, [1.5 * 0.02 - 0.5 * 0.006, 0.012])


@given(st.integers(0, 2**16), st.integers(1, 4), st.floats(0, 0.02))
def test_the_ledger_adds_up_in_money(seed, assets, cost):
    data = simulated(30, assets, seed)
    random = np.random.default_rng(seed)
    weights, costs = random.uniform(-0.5, 1.0, (31, assets)), cost * random.uniform(size=assets)
    result = run(Holds(script=weights), data, cost=costs)

    money, path = 1.0, []
    returns, bill = data.returns.to_numpy().reshape(30, -1), data.risk_free.to_numpy()
    for t in range(30):
        positions = money * weights[t] * (1 + returns[t])
        money = positions.sum() + money * (1 - weights[t].sum()) * (1 + bill[t])
        if t < 29:
            money -= costs @ np.abs(money * weights[t + 1] - positions)
        path.append(money)
    assert_allclose(result.wealth, path, rtol=1e-12)


def test_standing_still_costs_nothing():
    data = simulated(60, 3)
    result = run(BuyAndHold([0.5, 0.3, 0.2]), data, cost=0.01)
    assert (result.turnover == 0).all()
    assert result.wealth.iloc[-1] == pytest.approx((1 + data.returns).prod() @ [0.5, 0.3, 0.2])
    assert_allclose(result.next.held, result.next.weights)


def test_an_asset_may_start_late_but_not_be_held_before():
    returns = pd.DataFrame({"old": [0.01] * 4, "new": [np.nan, np.nan, 0.03, 0.03]}, months(4))
    data = Dataset(returns, 0.0)
    result = run(Holds(script=[{"old": 1}] * 2 + [{"new": 1}] * 3), data, benchmark={"old": 1})
    assert result.returns.tolist() == [0.01, 0.01, 0.03, 0.03]
    assert run(Holds([1, 0]), data).benchmark_returns.tolist() == [0.01, 0.01, 0.01, 0.02]
    for strategy in (Holds([0.5, 0.5]), Calls(lambda history: history.held + 0.1)):
        with pytest.raises(DataError, match="'new' is held in 2000-01"):
            run(strategy, data)


@pytest.mark.parametrize("cost", [-0.001, 50, float("nan"), "high", [0.1, 0.1]])
def test_an_impossible_cost_is_refused(cost):
    with pytest.raises(SettingsError, match="cost"):
        run(Holds(1.0), typed([0.01, 0.02]), cost=cost)
