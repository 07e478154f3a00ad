"""The trading cost at which a lead vanishes.

A winner gets the smallest positive root, or +inf. A loser gets the nearest negative one, or -inf.
"""

import math
from collections.abc import Callable

import numpy as np

from backtest.arrays import Floats, lean_kernel

_TIE = 1e-13


def break_even_wealth(
    gross: Floats, turnover: Floats, benchmark_gross: Floats, benchmark_turnover: Floats
) -> float:
    """The cost at which both end with equal wealth, each paying on its own turnover."""
    lead = float(np.add.reduce(np.log((1 + gross) / (1 + benchmark_gross))))
    if abs(lead) < _TIE:
        return math.nan if np.allclose(turnover, benchmark_turnover) else 0.0
    heaviest = max(turnover.max(), benchmark_turnover.max())
    if heaviest < _TIE:
        return math.copysign(math.inf, lead)

    def lead_at(cost: float) -> float:
        return lead + _log_cost_ratio(cost, turnover, benchmark_turnover)

    # Step away from zero, from well inside the smallest cost that could matter, until the lead
    # changes sign. A cost of 1 / heaviest takes everything, so positive steps only approach it.
    limit = 1 / heaviest if lead > 0 else math.inf
    near, near_lead = 0.0, lead
    far = lead / float(np.add.reduce(turnover) + np.add.reduce(benchmark_turnover)) / 2
    for _ in range(150):
        far = min(far, (near + limit) / 2)
        if far == near or far >= limit:
            break
        far_lead = lead_at(far)
        if far_lead * lead <= 0:
            return _root(lead_at, near, near_lead, far, far_lead)
        near, near_lead, far = far, far_lead, far * 1.5
    if lead > 0 and turnover.max() > benchmark_turnover.max():
        return limit
    return math.copysign(math.inf, lead)


def _root(function: Callable[[float], float], a: float, fa: float, b: float, fb: float) -> float:
    """The Illinois method: scipy.optimize takes longer to import than a run takes."""
    for _ in range(100):
        if abs(fb) < _TIE or abs(b - a) <= 1e-14 * abs(b):
            break
        c = b - fb * (b - a) / (fb - fa) if math.isfinite(fa + fb) else (a + b) / 2
        fc = function(c)
        a, fa = (b, fb) if fc * fb < 0 else (a, fa / 2)
        b, fb = c, fc
    return b


@lean_kernel
def _log_cost_ratio(cost: float, turnover: Floats, benchmark_turnover: Floats) -> float:
    total = 0.0
    ratio = 1.0
    for row in range(len(turnover)):
        ratio *= (1.0 - cost * turnover[row]) / (1.0 - cost * benchmark_turnover[row])
        if not 1e-100 < ratio < 1e100:
            total += math.log(ratio)
            ratio = 1.0
    return total + math.log(ratio)


def break_even_utility(
    gross: Floats, turnover: Floats, rival_gross: Floats, rival_turnover: Floats, aversion: float
) -> float:
    """The cost at which both have the same certainty-equivalent return: a quadratic's root."""
    own = utility_in_cost(gross, turnover, aversion)
    rival = utility_in_cost(rival_gross, rival_turnover, aversion)
    lead, slope, curve = own[0] - rival[0], own[1] - rival[1], own[2] - rival[2]
    if abs(lead) < 1e-16 or math.isnan(lead):
        return 0.0 if abs(slope) > _TIE else math.nan
    discriminant = slope * slope - 4 * curve * lead
    roots = []
    if discriminant >= 0:
        half = -(slope + math.copysign(math.sqrt(discriminant), slope)) / 2
        roots = [top / bottom for top, bottom in ((lead, half), (half, curve)) if bottom]
    on_its_side = [root for root in roots if root * lead > 0]
    return min(on_its_side, key=abs, default=math.copysign(math.inf, lead))


@lean_kernel
def utility_in_cost(gross: Floats, turnover: Floats, aversion: float) -> tuple[float, float, float]:
    """The coefficients of 1, cost and cost squared; a net return is gross - cost * traded."""
    count, mean, mean_traded = len(gross), 0.0, 0.0
    for row in range(count):
        mean += gross[row]
        mean_traded += (1 + gross[row]) * turnover[row]
    mean, mean_traded = mean / count, mean_traded / count
    squares = products = squares_traded = 0.0
    for row in range(count):
        own, traded = gross[row] - mean, (1 + gross[row]) * turnover[row] - mean_traded
        squares += own * own
        products += own * traded
        squares_traded += traded * traded
    weight = aversion / (count - 1) if count > 1 else math.nan
    return (
        mean - weight / 2 * squares,
        weight * products - mean_traded,
        -weight / 2 * squares_traded,
    )
