"""The trading cost at which a lead vanishes. Arrays have periods on their last axis.

A winner gets the smallest positive root, or +inf. A loser gets the nearest negative one, or -inf.
"""

import math

import numpy as np

from backtest.arrays import Floats, lean_kernel
from backtest.statistics.rows import Values, by_row, flat, larger, plus, row_of, times

_TIE = 1e-13


def break_even_wealth(
    gross: Floats, turnover: Floats, other_gross: Floats, other_turnover: Floats
) -> Values:
    """The cost at which both end with equal wealth, each paying on its own turnover."""
    others = turnover.ravel(), other_gross.ravel(), other_turnover.ravel()
    return by_row(_even_wealth, 1, gross, *others)[0]


@lean_kernel
def _even_wealth(
    gross: Floats,
    periods: int,
    turnover: Floats,
    other_gross: Floats,
    other_turnover: Floats,
    found: Floats,
) -> None:
    for row in range(found.shape[1]):
        own, other = row_of(turnover, row, periods), row_of(other_turnover, row, periods)
        lead = _log_ratio(1.0, row_of(gross, row, periods), row_of(other_gross, row, periods))
        traded = apart = peak = other_peak = 0.0
        for period in range(0 if math.isnan(lead) else periods):
            traded = plus(traded, own[period] + other[period])
            apart = plus(apart, abs(own[period] - other[period]))
            peak, other_peak = larger(peak, own[period]), larger(other_peak, other[period])
        if not abs(lead) >= _TIE:
            found[0, row] = 0.0 if apart > 1e-8 * periods else math.nan
            continue
        # A cost of 1 / peak takes everything, so positive steps only approach it.
        limit = 1 / max(peak, other_peak) if lead > 0 and traded > 0 else math.inf
        least = lead / (traded + lead / limit)
        root = _root(lead, own, other, least, limit) if traded > _TIE else math.nan
        if math.isnan(root):
            wiped_out = lead > 0 and peak > max(other_peak, _TIE)
            root = limit if wiped_out else math.copysign(math.inf, lead)
        found[0, row] = root


@lean_kernel
def _root(lead: float, own: Floats, other: Floats, cost: float, limit: float) -> float:
    """Step away from zero, from the smallest ``cost`` that could erase the lead, until the
    lead changes sign. Then close in by the Anderson-Bjorck method. NaN if it never does."""
    a, lead_a, b, lead_b = 0.0, lead, 0.0, lead
    crossed = False
    for step in range(250):
        if not crossed:
            cost = min(cost, (b + limit) / 2)
            if cost == b or cost >= limit or step == 150:
                return math.nan
        left = lead + _log_ratio(-cost, own, other)
        if left * lead_b <= 0:
            a, lead_a, crossed = b, lead_b, True
        else:
            lead_a *= 1 - left / lead_b if abs(left) < abs(lead_b) else 0.5
        b, lead_b = cost, left
        if not crossed:
            cost *= 1.5
        elif abs(left) < _TIE or abs(b - a) <= 1e-14 * abs(b):
            break
        elif math.isfinite(lead_a + left):
            cost = b - left * (b - a) / (left - lead_a)
        else:
            cost = (a + b) / 2
    return b


@lean_kernel
def _log_ratio(scale: float, own: Floats, other: Floats) -> float:
    """The log of the product of 1 + scale * own, over that of 1 + scale * other."""
    total, done, stride = 0.0, 0, len(own)
    while done < len(own):
        above = below = 1.0
        part, other_part = own[done : done + stride], other[done : done + stride]
        for period in range(len(part)):
            above = times(above, 1.0 + scale * part[period])
            below = times(below, 1.0 + scale * other_part[period])
        if stride == 1 or (1e-150 < above < 1e150 and 1e-150 < below < 1e150):
            total, done = total + math.log(above / below), done + stride
        elif math.isnan(above + below):
            return math.nan
        else:
            stride = (stride + 3) // 4
    return total


def break_even_utility(
    gross: Floats, turnover: Floats, other_gross: Floats, other_turnover: Floats, aversion: Values
) -> Values:
    """The cost at which both have the same certainty-equivalent return: a quadratic's root."""
    others = turnover.ravel(), other_gross.ravel(), other_turnover.ravel()
    return by_row(_even_utility, 1, gross, *others, flat(aversion))[0]


@lean_kernel
def _even_utility(
    gross: Floats,
    periods: int,
    turnover: Floats,
    other_gross: Floats,
    other_turnover: Floats,
    aversions: Floats,
    found: Floats,
) -> None:
    for row in range(found.shape[1]):
        lead = slope = curve = 0.0
        for sign, returns, traded in ((1.0, gross, turnover), (-1.0, other_gross, other_turnover)):
            terms = utility_in_cost(
                row_of(returns, row, periods),
                row_of(traded, row, periods),
                aversions[row % len(aversions)],
            )
            lead += sign * terms[0]
            slope += sign * terms[1]
            curve += sign * terms[2]
        nearest = math.copysign(math.inf, lead)
        half = -(slope + math.copysign(np.sqrt(slope * slope - 4 * curve * lead), slope)) / 2
        for root in (lead / half, half / curve):
            if root * lead > 0 and abs(root) < abs(nearest):
                nearest = root
        tied = 0.0 if abs(slope) > _TIE else math.nan
        found[0, row] = nearest if abs(lead) >= 1e-16 else tied


@lean_kernel
def utility_in_cost(gross: Floats, turnover: Floats, aversion: float) -> tuple[float, float, float]:
    """The coefficients of 1, cost and cost squared; a net return is gross - cost * traded."""
    count, first, first_traded = len(gross), gross[0], (1 + gross[0]) * turnover[0]
    total = total_traded = squares = products = squares_traded = 0.0
    for row in range(count):
        own, traded = gross[row] - first, (1 + gross[row]) * turnover[row] - first_traded
        total, total_traded = plus(total, own), plus(total_traded, traded)
        squares, products = plus(squares, own * own), plus(products, own * traded)
        squares_traded = plus(squares_traded, traded * traded)
    mean, mean_traded, weight = total / count, total_traded / count, aversion / (count - 1)
    return (
        first + mean - weight / 2 * (squares - total * mean),
        weight * (products - total * mean_traded) - first_traded - mean_traded,
        -weight / 2 * (squares_traded - total_traded * mean_traded),
    )
