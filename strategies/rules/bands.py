"""How wide a no-trade band should be, learned from the run so far.

The known formulas assume a target that moves smoothly and is free of bounds. They are far too wide
for one that jumps, so each candidate width is traded on paper instead.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from backtest import History
from backtest.extending import Floats, ForecastPath, Mandate, drift, keep_band_within, lean_kernel
from strategies.rules.wrapper import covariances, just_earned

# The widths tried, as fractions of the distance at which a trade pays for itself in one period.
_FRACTIONS = np.append(0.0, 2.0 ** np.arange(-10, 1.5, 0.5))
_ROUNDING = 1e-11


class Trials(NamedTuple):
    """A paper portfolio for each of the widths tried, and its loss so far."""

    weights: Floats
    losses: Floats
    held: Floats

    @classmethod
    def blank(cls, assets: int) -> Trials:
        count = len(_FRACTIONS)
        return cls(np.full((count, assets), np.nan), np.zeros(count), np.empty(assets))


class _Terms(NamedTuple):
    """Each row's inputs. ``slope`` and ``risk`` are the derivatives of expected utility."""

    wanted: Floats
    returns: Floats
    bills: Floats
    slope: Floats
    risk: Floats
    units: Floats
    cost: Floats


def best_widths(
    trials: Trials,
    wanted: Floats,
    forecasts: ForecastPath,
    history: History,
    *,
    aversion: float,
    cost: Floats,
    to_edge: bool,
    mandate: Mandate,
) -> Floats:
    """For each row, the widths that have lost least in costs and in expected utility.

    Being off the ``wanted`` weights is never counted as a gain.
    """
    risk = aversion * covariances(forecasts)
    # An asset that has no variance yet is not restrained.
    units = np.nan_to_num(cost / np.maximum(risk.diagonal(axis1=1, axis2=2), 1e-100))
    risk = np.nan_to_num(risk)
    slope = forecasts.mean.reshape(wanted.shape) - np.einsum("tij,tj->ti", risk, wanted)
    returns, bills = (just_earned(x, forecasts) for x in (history.returns, history.risk_free))
    parts = wanted, returns, bills.ravel(), np.nan_to_num(slope), risk, units, cost
    best = np.empty(len(wanted))
    # The trials measure risk as the investor feels it, so the budget is put in those units.
    mandate = mandate._replace(budget=mandate.budget * math.sqrt(aversion))
    _try_widths(trials, _Terms(*map(np.ascontiguousarray, parts)), mandate, float(to_edge), best)
    return np.asarray(best[:, None] * units)


@lean_kernel
def banded(target: float, held: float, width: float, slack: float) -> float:
    """A target on the edge, as after a ``ChangeLimit`` of the same size, is inside the band."""
    inside = abs(target - held) <= width * (1.0 + _ROUNDING)
    return held if inside else target - math.copysign(slack, target - held)


@lean_kernel
def _try_widths(
    trials: Trials, terms: _Terms, mandate: Mandate, to_edge: float, best: Floats
) -> None:
    weights, losses, held = trials
    wanted, returns, bills, slope, risk, units, cost = terms
    for row in range(len(wanted)):
        leader = 0
        for trial in range(len(weights)):
            is_open = drift(weights[trial:], returns[row:], bills[row:], 0, held) > -1.0
            loss = forgone = 0.0
            for i in range(len(held)):
                width = _FRACTIONS[trial] * units[row, i] * is_open
                weights[trial, i] = banded(wanted[row, i], held[i], width, to_edge * width)
            keep_band_within(weights[trial], wanted[row], held, mandate, risk[row])
            for i in range(len(held)):
                gap = weights[trial, i] - wanted[row, i]
                forgone -= slope[row, i] * gap
                loss += cost[i] * abs(weights[trial, i] - held[i]) + risk[row, i, i] / 2 * gap**2
                for j in range(i):
                    loss += risk[row, i, j] * gap * (weights[trial, j] - wanted[row, j])
            if is_open and math.isfinite(loss):
                losses[trial] += loss + max(forgone, 0.0)
            if losses[trial] < losses[leader]:
                leader = trial
        best[row] = _FRACTIONS[leader]
