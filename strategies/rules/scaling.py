"""The loops behind the rules that scale by risk."""

import math

from backtest.extending import Floats, lean_kernel
from strategies.rules.batches import Range, clipped, within


@lean_kernel
def manage(plain: Floats, precision: Floats, sums: Floats, least: float, ratios: Floats) -> None:
    """The variance so far of the ``plain`` returns, over that of the same times ``precision``.

    It is NaN before there are ``least`` of them. ``sums`` carries the run's totals between calls.
    """
    count, total, squares, managed, managed_squares = sums[0], sums[1], sums[2], sums[3], sums[4]
    for row in range(len(ratios)):
        one, other = plain[row], plain[row] * precision[row]
        if math.isfinite(other):
            count, total, squares = count + 1.0, total + one, squares + one * one
            managed, managed_squares = managed + other, managed_squares + other * other
        above, below = count * squares - total * total, count * managed_squares - managed * managed
        ratios[row] = above / below if count >= least and above > 0 and below > 0 else math.nan
    sums[0], sums[1], sums[2], sums[3], sums[4] = count, total, squares, managed, managed_squares


@lean_kernel
def scale_managed(
    weights: Floats, rows: Floats, least: Floats, limits: Range, room: Floats
) -> None:
    """Scale each variant's weights on one asset, in place."""
    reach, precision, last_precision, earned = rows[0], rows[1], rows[2], rows[3]
    plain, sums, scales, periods = room[0], room[1], room[2, : len(reach)], len(reach)
    for i in range(len(weights)):
        changed = i == 0
        for row in range(periods - 1):
            made = weights[i, row] * earned[row + 1]
            changed |= made != plain[row + 1]
            plain[row + 1] = made
        # Neighbours often differ only in their limits or in when they begin.
        if changed:
            sums[0] = sums[1] = sums[2] = sums[3] = sums[4] = 0.0
            manage(plain, last_precision, sums, 2.0, scales)
            for row in range(periods):
                scales[row] = math.sqrt(scales[row]) * precision[row]
        lowest, highest, gross = limits.lowest[i], limits.highest[i], limits.gross[i]
        policy, budget, first = limits.policy[i], limits.budget[i], int(min(least[i], periods))
        for row in range(periods):
            wanted, scale = weights[i, row], scales[row]
            scale = scale if (row >= first) & (scale >= 0) else 1.0
            size = clipped(wanted * scale, -gross, gross)
            weights[i, row] = within(size, wanted, lowest, highest, policy, budget * reach[row])


@lean_kernel
def scale_to_target(weights: Floats, reach: Floats, volatility: Floats, limits: Range) -> None:
    """Scale each variant's weights on one asset, in place."""
    for i in range(len(weights)):
        lowest, highest, gross = limits.lowest[i], limits.highest[i], limits.gross[i]
        policy, budget, target = limits.policy[i], limits.budget[i], volatility[i]
        for row in range(len(reach)):
            wanted, size = weights[i, row], clipped(target * reach[row], 0.0, gross)
            size = math.copysign(size, wanted) if wanted != 0.0 else 0.0
            weights[i, row] = within(size, wanted, lowest, highest, policy, budget * reach[row])
