"""The wild bootstrap: samples like the real one, in which every slope is zero."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from backtest.arrays import Flags, Floats, lean_kernel
from backtest.insample.sample import FullSample
from backtest.statistics.feedback import feed_back, fit_feedback
from backtest.statistics.least_squares import LeastSquares, coefficients_of, moving_sums
from backtest.statistics.p_values import share_as_high

_VALUES_AT_ONCE = 40_000
# A year of returns, as in momentum, for a predictor that is published up to a year late.
_FEEDBACK_MONTHS = 24
_FEWEST_EQUAL_PERIODS = 64


class WildNull:
    """Each period's surprise changes sign, or not, on the toss of a coin, which keeps volatility.

    A variable keeps its own news, and answers the new surprises as it did the real ones. States
    stay as they were. A surprise is what the ``free`` regressors (rows by terms) leave unexplained.
    """

    def __init__(self, sample: FullSample, chosen: Flags, free: Floats) -> None:
        self._sample, self._chosen, self._free = sample, chosen, free

    def simulate(
        self, statistic: Callable[[Floats, Floats], Floats], draws: int, seed: int
    ) -> Floats:
        """A row per draw of ``statistic(x, single)``, which gets many draws at once.

        ``x`` is draws by variables by rows. A seed gives a period of the data the same coin in
        every regression, so that the draws keep the dependence between regressions.
        """
        if not draws:
            return np.empty((0, 1))
        sample, random = self._sample, np.random.PCG64(seed)
        values, length = np.ascontiguousarray(sample.x.T), len(sample.x)
        errors = sample.surprises(self._chosen, self._free)
        batch, found = max(8, _VALUES_AT_ONCE // values.size), []
        for done in range(0, draws, batch):
            words = random.random_raw((min(batch, draws - done), sample.closes // 64 + 1))
            coins = np.unpackbits(words.astype("<u8").view(np.uint8), axis=1)
            signs = 1.0 - 2.0 * coins[:, sample.first : sample.first + length]
            changes = np.zeros(signs.shape)
            changes[:, 1:] = (signs[:, :-1] - 1) * self._surprises[1:]
            # The real surprises sum to zero, and a drift would be new to a persistent variable.
            changes -= changes.mean(axis=1, keepdims=True)
            x = np.empty((len(signs), *values.shape))
            for i, (root, impacts) in enumerate(self._feedback):
                _redraw(values, i, root, impacts, changes, x)
            found.append(statistic(x, signs * errors))
        return np.concatenate(found)

    @cached_property
    def _surprises(self) -> Floats:
        """By the close that ends their period, in every state."""
        single, free = self._sample.single, self._free
        known = np.isfinite(single + free.sum(axis=1))
        left = single - free @ coefficients_of(free[known], single[known])
        return np.append(0.0, np.where(known, left, 0.0)[:-1])

    @cached_property
    def _feedback(self) -> list[tuple[float, Floats]]:
        longest = self._sample.calendar.periods_in(_FEEDBACK_MONTHS)
        return [fit_feedback(column, self._surprises, longest) for column in self._sample.x.T]


def widening(solved: LeastSquares, errors: Floats, horizon: int) -> Floats:
    """How much wider than its draws each term's t-ratio must be taken to be; as a rule, 1.

    Changing signs hides skewness. That matters if a few periods carry a slope and happened to be
    calm, so such periods are counted as no calmer than the rest. ``errors`` are one period's.
    """
    weights = np.abs(moving_sums(solved.influence, horizon)[:, : len(errors)])
    squares = (weights**2).sum(axis=1)
    few = squares**3 < _FEWEST_EQUAL_PERIODS * (weights**3).sum(axis=1) ** 2
    usual, own = squares * errors.dot(errors), np.count_nonzero(errors) * weights**2 @ errors**2
    ratios: Floats = np.divide(usual, own, out=np.ones(len(own)), where=few & (own > 0))
    return np.asarray(np.sqrt(ratios.clip(1)))


def p_values(simulated: Floats, observed: Floats, signs: ArrayLike) -> Floats:
    """One-sided where ``signs`` is +1 or -1, and otherwise twice the smaller tail."""
    above, below = share_as_high(simulated, observed), share_as_high(-simulated, -observed)
    # The null distribution is off centre, so each tail is measured on its own.
    either = np.minimum(2 * np.minimum(above, below), 1.0)
    return np.asarray(np.select([np.greater(signs, 0), np.less(signs, 0)], [above, below], either))


@lean_kernel
def _redraw(
    values: Floats, i: int, root: float, impacts: Floats, changes: Floats, x: Floats
) -> None:
    real = values[i]
    for draw in range(len(x)):
        path = x[draw, i]
        feed_back(real, root, impacts, changes[draw], path)
        for row in range(len(path)):
            path[row] += real[row]
