"""A rule's limits, in the form in which the rules that wrap it keep to them."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np

from backtest.arrays import Floats, lean_kernel
from backtest.plugins.history import History

_ROUNDING = 1e-13


class Mandate(NamedTuple):
    """Each asset's bounds; the most that absolute weights sum to; the range of their plain sum;
    and the ``budget`` for one period's volatility of the difference from ``policy``."""

    lowest: Floats
    highest: Floats
    policy: Floats
    gross: float = math.inf
    floor: float = -math.inf
    cap: float = math.inf
    budget: float = math.inf

    @classmethod
    def free(cls, assets: int) -> Mandate:
        return cls(np.full(assets, -np.inf), np.full(assets, np.inf), np.zeros(assets))


def mandate_of(rule: Any, assets: tuple[str, ...], history: History) -> Mandate:
    """What a rule's ``mandate`` method gives. One that has none is taken to have no limits."""
    if not callable(getattr(rule, "mandate", None)):
        return Mandate.free(len(assets))
    mandate: Mandate = rule.mandate(assets, history)
    return mandate


@lean_kernel
def keep_within(
    weights: Floats, wanted: Floats, mandate: Mandate, gross: float, risk: Floats
) -> None:
    """Move ``weights`` toward the ``wanted`` ones until they break no limit more than those do.

    ``gross`` takes the place of the mandate's own. Weights within the limits are left as they are.
    """
    size = size_wanted = net = net_wanted = surplus = 0.0
    for i in range(len(weights)):
        lowest, highest = min(mandate.lowest[i], wanted[i]), max(mandate.highest[i], wanted[i])
        if weights[i] < lowest or weights[i] > highest:
            weights[i] = lowest if weights[i] < lowest else highest
        size += abs(weights[i])
        size_wanted += abs(wanted[i])
        surplus += max(abs(weights[i]) - abs(wanted[i]), 0.0)
    excess = size - max(gross, size_wanted)
    for i in range(len(weights)):
        own = abs(weights[i]) - abs(wanted[i])
        if excess > _ROUNDING and own > 0.0:
            weights[i] -= math.copysign(own * (excess / surplus), weights[i])
        net += weights[i]
        net_wanted += wanted[i]
    # The other limits are convex too, so going straight toward the wanted weights undoes none.
    allowed = min(max(net, min(mandate.floor, net_wanted)), max(mandate.cap, net_wanted))
    kept = (allowed - net_wanted) / (net - net_wanted) if abs(net - allowed) > _ROUNDING else 1.0
    if mandate.budget < math.inf:
        kept = min(kept, _share_in_budget(weights, wanted, mandate, risk))
    if kept < 1.0:
        for i in range(len(weights)):
            weights[i] = wanted[i] + kept * (weights[i] - wanted[i])


@lean_kernel
def _share_in_budget(weights: Floats, wanted: Floats, mandate: Mandate, risk: Floats) -> float:
    """How much of the way from ``wanted`` to ``weights`` the tracking error allows."""
    spent = slope = curve = 0.0
    for i in range(len(weights)):
        for j in range(len(weights)):
            if not math.isnan(risk[i, j]):
                tilt, step = wanted[j] - mandate.policy[j], weights[i] - wanted[i]
                spent += (wanted[i] - mandate.policy[i]) * risk[i, j] * tilt
                slope += step * risk[i, j] * tilt
                curve += step * risk[i, j] * (weights[j] - wanted[j])
    room = max(mandate.budget**2 - spent, 0.0)
    if not (curve > 0.0 and curve + 2 * slope > room):
        return 1.0
    return (math.sqrt(slope * slope + curve * room) - slope) / curve


@lean_kernel
def keep_band_within(
    weights: Floats, wanted: Floats, held: Floats, mandate: Mandate, risk: Floats
) -> None:
    """A band buys some assets without selling others, so it needs a limit even if none is stated:
    it then borrows no more than is wanted or already held."""
    gross = mandate.gross
    if gross == math.inf:
        gross = 0.0
        for weight in held:
            gross += abs(weight)
        gross = max(gross, 1.0)
    keep_within(weights, wanted, mandate, gross, risk)


@lean_kernel
def keep_rows_within(weights: Floats, wanted: Floats, mandate: Mandate, risks: Floats) -> None:
    """Move each row of ``weights`` toward ``wanted`` until it breaks no limit more than that does.

    ``risks`` has each row's covariance matrix, for the ``mandate``'s budget.
    """
    for row in range(len(weights)):
        keep_within(weights[row], wanted[row], mandate, mandate.gross, risks[row])
