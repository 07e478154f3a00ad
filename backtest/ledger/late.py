"""Settling periods whose trade comes some days after the close that decided it."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from backtest.arrays import Floats, Ints, lean_kernel
from backtest.ledger.prompt import drift, running_charge

# An answer this near to what is held differs by rounding alone, and stands still.
_SAME = 1e-12


@lean_kernel
def pass_period(
    opening: Floats,
    wanted: Floats,
    returns: Floats,
    risk_free: float,
    days: Floats,
    days_late: int,
    cost: Floats,
    earned: Floats,
    placed: Floats,
    held: Floats,
) -> tuple[float, float, float, float]:
    """Drift from the ``opening`` weights for ``days_late`` days, trade, and drift to the close.

    It fills the last three arrays as ``Ledger`` describes them. It returns the growth of 1 up to
    the trade and up to the close, both before any charge, the turnover, and its cost.
    """
    wait = min(days_late, len(days))
    early_bill = (1.0 + risk_free) ** (wait / len(days))
    late_bill = (1.0 + risk_free) / early_bill
    invested = at_trade = 0.0
    trades = False
    for asset in range(len(opening)):
        # Until the second loop, ``held`` is each asset's growth up to the trade. One that has
        # stopped trading waits at its last price to be sold.
        held[asset] = 1.0
        for day in range(wait):
            if not math.isnan(days[day, asset]):
                held[asset] *= 1.0 + days[day, asset]
        placed[asset] = opening[asset] * held[asset]
        earned[asset] = opening[asset] * (held[asset] - early_bill) * late_bill
        invested += opening[asset]
        at_trade += placed[asset]
        trades |= abs(wanted[asset] - opening[asset]) > _SAME
    at_trade += (1.0 - invested) * early_bill
    traded = charge = invested = final = 0.0
    for asset in range(len(opening)):
        if trades and at_trade > 0.0:
            trade = abs(wanted[asset] - placed[asset] / at_trade)
            traded += trade
            charge += trade * cost[asset]
            placed[asset] = wanted[asset] * at_trade
        rest = (1.0 + returns[asset]) / held[asset] if held[asset] != 0.0 else 0.0
        held[asset] = placed[asset] * rest if placed[asset] != 0.0 else 0.0
        earned[asset] += held[asset] - placed[asset] * late_bill
        invested += placed[asset]
        final += held[asset]
    final += (at_trade - invested) * late_bill
    for asset in range(len(opening)):
        held[asset] = held[asset] / final if final > 0.0 else 0.0
    return at_trade, final, traded, charge


class Delay(NamedTuple):
    """The ``days`` of a path's periods, each of which ``stops`` at an index of them.

    The position of row ``opens`` is taken at once. ``room`` has four rows of zeros, by asset.
    """

    days_late: int
    opens: int
    days: Floats
    stops: Ints
    room: Floats


@lean_kernel
def drift_as_traded(
    weights: Floats, returns: Floats, risk_free: Floats, row: int, held: Floats, delay: Delay | None
) -> float:
    """As ``drift``. With a ``delay``, ``held`` must come with the weights at the close before."""
    if delay is None:
        return drift(weights, returns, risk_free, row, held)
    opening, earned, placed, free = delay.room[0], delay.room[1], delay.room[2], delay.room[3]
    at_once = row == 0 or row == delay.opens or math.isnan(weights[row - 1, 0])
    for asset in range(len(held)):
        opening[asset] = weights[row, asset] if at_once else held[asset]
    days = delay.days[delay.stops[row - 1] if row else 0 : delay.stops[row]]
    _, final, _, _ = pass_period(
        opening, weights[row], returns[row], risk_free[row], days, delay.days_late, free,
        earned, placed, held,
    )  # fmt: skip
    return final - 1.0


@lean_kernel
def settle_late(
    weights: Floats,
    returns: Floats,
    risk_free: Floats,
    days: Floats,
    stops: Ints,
    days_late: int,
    cost: Floats,
    spread: float,
    short_cost: float,
    fee: float,
    gross: Floats,
    turnover: Floats,
    net: Floats,
    earned: Floats,
    placed: Floats,
    held: Floats,
) -> int:
    """As ``settle``. A period's turnover is the trade made in it, so the first has none."""
    for row in range(len(weights)):
        gross[row] = turnover[row] = net[row] = np.nan
    for row in range(len(weights)):
        opening = held[row - 1] if row else weights[0]
        own = days[stops[row - 1] if row else 0 : stops[row]]
        at_trade, final, turnover[row], charge = pass_period(
            opening, weights[row], returns[row], risk_free[row], own, days_late, cost,
            earned[row], placed[row], held[row],
        )  # fmt: skip
        before = after = _charge_on(opening, 1.0, spread, short_cost, fee)
        if turnover[row] > 0.0:
            after = _charge_on(placed[row], at_trade, spread, short_cost, fee)
        gross[row] = final - 1.0 - after - (before - after) * days_late / len(own)
        if not (gross[row] > -1.0 and charge < 1.0):
            net[row] = -1.0
            return row + 1
        net[row] = gross[row] - (1.0 + gross[row]) * charge
    return len(weights)


@lean_kernel
def _charge_on(values: Floats, total: float, spread: float, short_cost: float, fee: float) -> float:
    invested = short = 0.0
    for value in values:
        invested += value / total
        short += max(-value / total, 0.0)
    return running_charge(invested, short, spread, short_cost, fee)
