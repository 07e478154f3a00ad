"""The search for a two-state model's highest likelihood, from each of several starts."""

from __future__ import annotations

import math

from backtest.extending import (
    Floats,
    Search,
    accept_trial,
    begin_search,
    lean_kernel,
    step_uphill,
)
from signals.regimes.hamilton import Chain, run_filter
from signals.regimes.surface import Surface, adopt_guess, fit_to_guess, move_to, survey

_MOST_TRIALS = 500
# A climb that is about to come this near to a higher optimum, in squared standard errors, would
# only find it again.
_NEAR = 2.0


@lean_kernel
def maximise(
    chain: Chain, surface: Surface, search: Search, guesses: Floats, optima: Floats, least: float
) -> float:
    """Climb from each guess of the states, and return the highest log-likelihood.

    An optimum counts only if each state holds ``least`` rows. If none does, this gives -inf.
    Otherwise the surface holds its model, and the chain its probabilities. ``optima`` has room for
    a model and its log-likelihood from each guess.
    """
    model, moves = surface.model, chain.moves
    found, best, highest = 0, 0, -math.inf
    for start in range(len(guesses)):
        adopt_guess(surface, chain, search, guesses[start])
        survey(surface, chain, search)
        fit_to_guess(surface, chain, search)
        begin_search(search)
        height, known = -math.inf, False
        for _ in range(_MOST_TRIALS):
            move_to(surface, search.trial)
            for row in range(found if height > -math.inf else 0):
                known |= optima[row, -1] > height and _is_near(surface, optima[row])
            if known:
                break
            height = run_filter(chain, model)
            if accept_trial(search, height):
                survey(surface, chain, search)
                if not step_uphill(search):
                    break
        if known:
            continue
        for i in range(len(model)):
            optima[found, i] = model[i]
        optima[found, -1] = height
        if height > highest and min(moves[0, 0] + moves[0, 1], moves[1, 0] + moves[1, 1]) >= least:
            best, highest = found, height
        found += 1
    if highest == -math.inf:
        return highest
    for i in range(len(model)):
        model[i] = optima[best, i]
    return run_filter(chain, model)


@lean_kernel
def _is_near(surface: Surface, other: Floats) -> bool:
    """Whichever way round its states are, by the standard errors if states were seen."""
    model, width = surface.model, len(surface.model) // 2 - 2
    for swap in range(2):
        distance = 0.0
        for state in range(2):
            twin, variance = state ^ swap, model[state - 4]
            one, two = model[state - 2], other[twin - 3]
            gaps = 4 * (one - two) ** 2 / ((one + two) * (2 - one - two))
            gaps += (variance / other[twin - 5] - 1) ** 2 / 2
            for i in range(width):
                gaps += (model[state * width + i] - other[twin * width + i]) ** 2 / variance
            distance += (surface.sums[state, 0] + 1) * gaps
        if distance < _NEAR:
            return True
    return False
