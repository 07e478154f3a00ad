"""Trend, rotation, equal risk and their combinations, beside bt on the same rules."""

import warnings

import bt
import numpy as np
import pandas as pd

import backtest
from benchmarks.harness import alone, market, race
from strategies import (
    Blend,
    InverseVolatility,
    RebalanceEvery,
    RiskParity,
    Rotation,
    TrendFollowing,
)

FIRST, ASSETS = 60, 10
DATA = backtest.Dataset(market(300, ASSETS).returns, 0.0)
PRICES = (1 + DATA.returns).cumprod().to_timestamp(how="end")


def wealth(strategy, data=DATA):
    return backtest.run(strategy, data, start=data.returns.index[FIRST]).summary()["wealth"]


def in_bt(*algos):
    opening = bt.algos.RunAfterDate(PRICES.index[FIRST - 2])
    strategy = bt.Strategy("peer", [opening, *algos, bt.algos.Rebalance()])
    test = bt.Backtest(strategy, PRICES, integer_positions=False, progress_bar=False)
    with warnings.catch_warnings(action="ignore"):
        test.run()
    return test.strategy.prices.iloc[-1] / 100


def trend():
    return (PRICES.rolling(10).mean() < PRICES) / ASSETS


def rotation():
    gains = PRICES.pct_change(12)
    return ((gains.rank(axis=1, ascending=False) <= 3) & (gains > 0)) / 3


def nearly(ours, peer):
    """bt's solver for risk parity stops short of rounding error."""
    np.testing.assert_allclose(ours, peer, 1e-6)


def rows():
    target, everything = bt.algos.WeighTarget, bt.algos.SelectAll()
    # 37 month ends, however long the months are.
    window = {"lookback": pd.DateOffset(months=36, days=5)}
    variance = backtest.RollingVariance(months=36)
    parity = {"covar_method": "standard", "tolerance": 1e-20, "maximum_iterations": 1000}
    races = {
        "Ten-month trend": (TrendFollowing(), lambda: in_bt(target(trend()))),
        "Top three by momentum": (Rotation(top=3), lambda: in_bt(target(rotation()))),
        "Inverse volatility": (
            InverseVolatility(variance=variance),
            lambda: in_bt(everything, bt.algos.WeighInvVol(**window)),
        ),
        "Risk parity": (
            RiskParity(variance=variance),
            lambda: in_bt(everything, bt.algos.WeighERC(**window, **parity)),
        ),
        "Trend and rotation blended, traded quarterly": (
            RebalanceEvery(Blend([TrendFollowing(), Rotation(top=3)]), months=3),
            lambda: in_bt(target(((trend() + rotation()) / 2).iloc[FIRST - 1 :: 3])),
        ),
    }
    for name, (strategy, peer) in races.items():
        yield race(
            f"{name}, {ASSETS} assets", lambda one=strategy: wealth(one), "bt", peer,
            target=2, agree=nearly if name == "Risk parity" else None,
        )  # fmt: skip
    blend = Blend([strategy for strategy, _ in races.values()])
    for months in (300, 3_000):
        data = market(months, ASSETS)
        yield alone(f"A blend of all five, {months:,} months", lambda d=data: wealth(blend, d))
