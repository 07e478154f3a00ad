"""Settling periods whose trade is made at the close that decided it."""

from __future__ import annotations

import numpy as np

from backtest.arrays import Floats, lean_kernel


@lean_kernel
def drift(weights: Floats, returns: Floats, risk_free: Floats, row: int, drifted: Floats) -> float:
    """The gross return of one period. ``drifted`` receives the weights at its close."""
    gross, _, _ = _earn(weights, returns, risk_free, row)
    for asset in range(weights.shape[1]):
        drifted[asset] = _drifted(weights[row, asset], returns[row, asset], gross)
    return gross


@lean_kernel
def settle(
    weights: Floats,
    returns: Floats,
    risk_free: Floats,
    cost: Floats,
    spread: float,
    short_cost: float,
    fee: float,
    gross: Floats,
    turnover: Floats,
    net: Floats,
) -> int:
    """Fill the last three arrays. Returns the periods settled: after ruin or a gap they are NaN."""
    # No period depends on another, so a loop with no early exit settles several at a time.
    last = len(weights) - 1
    stops = 0
    for row in range(last):
        uncharged, invested, short = _earn(weights, returns, risk_free, row)
        earned = uncharged - running_charge(invested, short, spread, short_cost, fee)
        traded = 0.0
        charge = 0.0
        for asset in range(weights.shape[1]):
            drifted = _drifted(weights[row, asset], returns[row, asset], uncharged)
            trade = abs(weights[row + 1, asset] - drifted)
            traded += trade
            charge += trade * cost[asset]
        alive = (earned > -1.0) & (charge < 1.0)
        gross[row] = earned
        turnover[row] = traded if earned > -1.0 else 0.0
        net[row] = earned - (1.0 + earned) * charge if alive else -1.0
        stops += not alive
    uncharged, invested, short = _earn(weights, returns, risk_free, last)
    gross[last] = uncharged - running_charge(invested, short, spread, short_cost, fee)
    turnover[last] = 0.0
    net[last] = gross[last] if gross[last] > -1.0 else -1.0
    if stops == 0:
        return last + 1
    settled = 1
    while net[settled - 1] > -1.0:
        settled += 1
    for row in range(settled, last + 1):
        gross[row] = turnover[row] = net[row] = np.nan
    return settled


@lean_kernel
def settle_each(
    weights: Floats, returns: Floats, risk_free: Floats, terms: Floats, found: Floats
) -> int:
    """``settle`` for each row of weights on one asset, whose ``returns`` have a row for each or one
    for all. ``terms`` and ``found`` stack its four charges and its three outputs."""
    settled = 0
    for i in range(len(weights)):
        # A new axis tells the compiler that there is one asset, so its loops over assets vanish.
        settled = settle(
            weights[i][:, None], returns[i % len(returns)][:, None], risk_free, terms[0, i : i + 1],
            terms[1, i], terms[2, i], terms[3, i], found[0, i], found[1, i], found[2, i],
        )  # fmt: skip
        for row in range(settled, len(risk_free)):
            weights[i, row] = 0.0
    return settled


@lean_kernel
def earn_each(weights: Floats, returns: Floats, risk_free: Floats, earned: Floats) -> bool:
    """The returns of ``settle_each`` where nothing is charged. Says whether all survive."""
    stops = 0
    for i in range(len(weights)):
        own, market = weights[i][:, None], returns[i % len(returns)][:, None]
        for row in range(len(risk_free)):
            earned[i, row] = made = _earn(own, market, risk_free, row)[0]
            stops += not made > -1.0
    return stops == 0


@lean_kernel
def _earn(
    weights: Floats, returns: Floats, risk_free: Floats, row: int
) -> tuple[float, float, float]:
    """One period's return before any charge, and the shares of wealth invested and sold short."""
    # Written with total returns so that being fully in or out leaves no rounding to trade on.
    invested = 0.0
    short = 0.0
    earned = 0.0
    for asset in range(weights.shape[1]):
        weight = weights[row, asset]
        gain = weight * returns[row, asset]
        invested += weight
        short -= weight if weight < 0.0 else 0.0
        earned += gain if weight != 0.0 else 0.0
    return earned + (1.0 - invested) * risk_free[row], invested, short


@lean_kernel
def running_charge(
    invested: float, short: float, spread: float, short_cost: float, fee: float
) -> float:
    """What a period's borrowing, shorting and fee take, as a share of its opening wealth."""
    return spread * (invested - 1.0 if invested > 1.0 else 0.0) + short_cost * short + fee


@lean_kernel
def _drifted(weight: float, asset_return: float, gross: float) -> float:
    moved = weight * (1.0 + asset_return) / (1.0 + gross)
    return moved if (weight != 0.0) & (gross > -1.0) else 0.0
