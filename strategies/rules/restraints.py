"""Limits on trading for a batch of variants on one asset, which advance through time together."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from backtest import History
from backtest.extending import Flags, Floats, ForecastPath, Ints, lean_kernel
from strategies.rules.bands import banded
from strategies.rules.batches import Batch, Fill, Range, clipped, reach_of, within
from strategies.schedule import months_into_block


class Restraints(NamedTuple):
    """Each variant's band, its budget for a trade, and when it may trade."""

    width: Floats | float = 0.0
    slack: Floats | float = 0.0
    budget: Floats | float = math.inf
    months: Floats | float = 1.0
    ending: Floats | float = 12.0


def restrained(inner: Batch, restraints: Restraints) -> Batch:
    """Limits inside each other all see the real holdings, so they are applied in one pass."""
    stack, free = (*inner.restraints, restraints), inner.unrestrained or inner

    def prepare(forecasts: ForecastPath, history: History) -> Fill:
        wanted, calendar = free.prepare(forecasts, history), history.layout.calendar
        terms = np.empty((len(stack), 6, len(inner.valid)))
        for own, (width, slack, budget, months, ending) in zip(terms, stack, strict=True):
            phase = months_into_block(calendar, forecasts.first, months, ending)
            own[0], own[1], own[2], own[3], own[4] = width, slack, budget, months, phase
            own[5] = calendar.months % months
        has_band, first = np.asarray(terms[:, 0].any(axis=1)), forecasts.first
        market = history.returns[first:].copy(), history.risk_free[first:].copy()
        reach = reach_of(forecasts, history)

        def fill(variants: Ints, weights: Floats) -> None:
            wanted(variants, weights)
            _trade_together(
                weights, *market, reach, terms.take(variants, axis=2), has_band,
                float(calendar.months), inner.limits.of(variants), np.empty((2, len(variants))),
            )  # fmt: skip

        return fill

    return inner._replace(prepare=prepare, remembers=True, restraints=stack, unrestrained=free)


@lean_kernel
def _trade_together(
    weights: Floats,
    returns: Floats,
    bills: Floats,
    reach: Floats,
    terms: Floats,
    has_band: Flags,
    step: float,
    limits: Range,
    room: Floats,
) -> None:
    """The inner loops run across the variants, so that the processor can take several at once."""
    held, aim = room[0], room[1]
    lowest, highest, gross, policy, tracking = limits
    for i in range(len(weights)):
        aim[i] = weights[i, 0]
    for row in range(1, weights.shape[1]):
        earned, bill, unit = returns[row - 1], bills[row - 1], reach[row]
        for i in range(len(weights)):
            # As the ledger has it, to the last digit, so that standing still trades nothing.
            made = aim[i] * earned + (1.0 - aim[i]) * bill
            held[i] = aim[i] * (1.0 + earned) / (1.0 + made) if made > -1.0 else 0.0
        for i in range(len(weights)):
            aim[i] = weights[i, row]
        for limit in range(len(terms)):
            own = terms[limit]
            width, slack, budget, months, phase, advance = (
                own[0], own[1], own[2], own[3], own[4], own[5],
            )  # fmt: skip
            if has_band[limit]:
                for i in range(len(weights)):
                    most = gross[i] if gross[i] < np.inf else clipped(abs(held[i]), 1.0, np.inf)
                    aim[i] = within(
                        banded(aim[i], held[i], width[i], slack[i]), aim[i],
                        clipped(lowest[i], -most, np.inf), clipped(highest[i], -np.inf, most),
                        policy[i], tracking[i] * unit,
                    )  # fmt: skip
                continue
            for i in range(len(weights)):
                later = phase[i] + advance[i]
                later = phase[i] = later - months[i] if later >= months[i] else later
                most = budget[i] if later < step else 0.0
                aim[i] = clipped(aim[i], held[i] - most, held[i] + most)
        for i in range(len(weights)):
            weights[i, row] = aim[i]
