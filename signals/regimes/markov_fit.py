"""Two-state Markov-switching models: fitting one, or filtering at given parameters."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import ArrayLike

from backtest import DataError
from backtest.extending import Floats, Ints, Search, require
from signals.regimes.climb import maximise
from signals.regimes.hamilton import Chain, run_filter
from signals.regimes.surface import Surface

FEWEST_VALUES = 4
_SHARES = np.array([0.03, 0.15, 0.35, 0.5, 0.65, 0.85, 0.97])
_SPELL = np.ones(12)
_ROUNDING = 1e-13


@dataclass(frozen=True, eq=False)
class MarkovFit:
    """A two-state model, the low state first. ``coefficients`` has a row per state, led by the
    intercept; ``staying`` holds each state's probability of lasting another period.

    ``filtered`` and ``smoothed`` have a row per period and a column per state. Only a filtered
    probability was known at the time, and then only if the parameters were.
    """

    log_likelihood: float
    coefficients: Floats
    variances: Floats
    staying: Floats
    filtered: Floats
    smoothed: Floats

    @property
    def means(self) -> Floats:
        """Each state's mean: with predictors, its intercept."""
        return self.coefficients[:, 0]

    @property
    def ahead(self) -> Floats:
        """The probability of each state in the period after the last."""
        now = self.filtered[-1]
        return np.asarray(now * self.staying + (now * (1 - self.staying))[::-1])


def fit_markov(
    values: ArrayLike,
    predictors: ArrayLike | None = None,
    *,
    switching_variance: bool = False,
    starts: ArrayLike | None = None,
    least_size: float = 0.0,
) -> MarkovFit:
    """The maximum-likelihood model in which the mean of ``values`` follows a two-state chain.

    It is Hamilton's (1989) model. With ``predictors`` (a row for each value) the mean is a
    regression whose coefficients switch. The states share one variance, unless
    ``switching_variance``. They are ordered by their means, at the average predictors. Missing
    values are passed over.

    The search climbs from several splits of the data, or from ``starts``: rows of 0 and 1 that
    guess each period's state. It ignores optima that give a state fewer than ``least_size`` rows.

    >>> import numpy as np
    >>> from backtest import datasets
    >>> from signals import fit_markov
    >>> fit = fit_markov(datasets.sample().predictors["dfy"])
    >>> np.round(fit.means, 3).tolist()
    [0.009, 0.024]
    """
    table = _checked(values, predictors)
    centres, scales = _standardise(table)
    likelihood, best, chain = _search(table, switching_variance, starts, least_size)
    count, scale = table[0].sum(), scales[-1]
    if likelihood == -math.inf:
        raise DataError(f"No fit gives each state {least_size:g} of the {count:.0f} values.")
    order = slice(None, None, 1 if best[0] <= best[len(chain.design)] else -1)
    coefficients = best[:-4].reshape(2, -1) * (scale / scales[:-1])
    coefficients[:, 0] += centres[-1] - coefficients @ centres[:-1]
    return MarkovFit(
        float(likelihood - count * math.log(scale)),
        coefficients[order],
        best[-4:-2][order] * scale**2,
        1 - best[-2:][order],
        chain.filtered[order].T,
        chain.smoothed[order].T,
    )


def chance_of_high(values: Floats) -> Floats:
    """``fit_markov(values).smoothed[:, 1]``, without the rest of the fit."""
    table = _checked(values, None)
    _standardise(table)
    _, best, chain = _search(table, False, None, 0.0)
    return np.asarray(chain.smoothed[int(best[0] <= best[1])])


def filter_markov(
    values: ArrayLike,
    *,
    means: Sequence[float],
    variances: float | Sequence[float],
    staying: float | Sequence[float],
) -> MarkovFit:
    """The likelihood and the state probabilities of ``values``, at given parameters.

    ``means``, ``variances`` and the probabilities of ``staying`` have a value for each state, in
    the order given. One number for either of the last two serves both states.

    >>> from signals import filter_markov
    >>> fit = filter_markov([0.1, -0.2, 2.1, 1.9], means=[0, 2], variances=0.25, staying=0.9)
    >>> fit.filtered[:, 1].round(2).tolist()
    [0.0, 0.0, 1.0, 1.0]
    """
    table = _checked(values, None, fewest=1)
    stated = [np.asarray(one, dtype=float) for one in (means, variances, staying)]
    require(all(one.shape in ((), (2,)) for one in stated), "Give one number for each of 2 states.")
    levels, spreads, stays = (np.broadcast_to(one, 2).copy() for one in stated)
    require(np.isfinite(levels + spreads).all(), "Means and variances must be finite.")
    require((spreads > 0).all(), "Variances must be positive.")
    require(((stays > 0) & (stays < 1)).all(), "staying lies strictly between 0 and 1.")
    chain = Chain.of(table[-1], table[:-1])
    likelihood = run_filter(chain, np.concatenate([levels, spreads, 1 - stays]))
    return MarkovFit(
        likelihood, levels[:, None], spreads, stays, chain.filtered.T, chain.smoothed.T
    )


def varies(values: Floats) -> bool:
    """Whether values without gaps differ by more than rounding."""
    gaps = values - values.sum() / len(values)
    return bool(gaps @ gaps > len(values) * (2 * _ROUNDING * values[0]) ** 2)


def _search(
    table: Floats, switching_variance: bool, starts: ArrayLike | None, least_size: float
) -> tuple[float, Floats, Chain]:
    """The log-likelihood, the model and the probabilities, for a standardised table."""
    chain = Chain.of(table[-1], table[:-1])
    surface = Surface.of(len(chain.design), switching_variance=switching_variance)
    if starts is None:
        guesses = _splits(chain, switching_variance)
    else:
        guesses = _checked_starts(starts, len(chain.target))
    search, optima = (
        Search.empty(len(surface.model)),
        np.empty((len(guesses), len(surface.model) + 1)),
    )
    return (
        maximise(chain, surface, search, guesses, optima, float(least_size)),
        surface.model,
        chain,
    )


def _standardise(table: Floats) -> tuple[Floats, Floats]:
    """Do so in place, and return the centres and scales. A constant predictor's scale is inf."""
    totals = table.sum(axis=1)
    centres = totals / totals[0]
    centres[0] = 0.0
    table -= centres[:, None] * table[0]
    scales = np.sqrt((table * table).sum(axis=1) / totals[0])
    scales[scales <= _ROUNDING * np.abs(centres)] = np.inf
    if scales[-1] == np.inf:
        raise DataError("The values do not vary, so they have no high and low states.")
    table /= scales[:, None]
    return centres, scales


def _checked(
    values: ArrayLike, predictors: ArrayLike | None, fewest: int = FEWEST_VALUES
) -> Floats:
    """A row for the constant, each predictor and the target. An incomplete period is all zero."""
    target = np.asarray(values, dtype=float)
    if target.ndim != 1:
        raise DataError(f"A Markov model takes one series, not an array of shape {target.shape}.")
    given = np.empty((len(target), 0)) if predictors is None else np.asarray(predictors, float)
    if given.ndim not in (1, 2) or len(given) != len(target):
        raise DataError(f"The predictors need a row for each of the {len(target)} values.")
    table = np.empty((2 + math.prod(given.shape[1:]), len(target)))
    table[0], table[1:-1], table[-1] = 1.0, given.T, target
    known = np.isfinite(table).all(axis=0)
    if (count := np.count_nonzero(known)) < fewest:
        raise DataError(f"A Markov model needs at least {fewest} values that are not missing.")
    return table if count == len(target) else np.where(known, table, 0.0)


def _checked_starts(starts: ArrayLike, length: int) -> Floats:
    guesses = np.array(starts, dtype=float, ndmin=2, order="C")
    require(
        guesses.shape[1:] == (length,) and len(guesses) and ((guesses >= 0) & (guesses <= 1)).all(),
        f"Each start is a row of {length} guesses, from 0 for one state to 1 for the other.",
    )
    return guesses


def _splits(chain: Chain, switching_variance: bool) -> Floats:
    """Guesses of the states: by level, by spells of high values, and by whatever else switches."""
    level = chain.target
    scores = [level, *(_spells(level * row) for row in chain.design)]
    if switching_variance:
        scores += [_spells(level**2), level**2]
    table, (rows, shares) = np.array(scores), _cuts(len(chain.design), switching_variance)
    edges = np.sort(table)[rows, (shares * len(level)).astype(int)]
    return np.asarray(table[rows] > edges[:, None], dtype=float)


@cache
def _cuts(regressors: int, switching_variance: bool) -> tuple[Ints, Floats]:
    """For each guess, the score that it cuts and the share of periods below the cut."""
    shares = [_SHARES, *[_SHARES[1::2]] * regressors]
    if switching_variance:
        shares += [_SHARES[3:6], _SHARES[5:6]]
    return np.repeat(range(len(shares)), list(map(len, shares))), np.concatenate(shares)


def _spells(values: Floats) -> Floats:
    return np.correlate(values, _SPELL[: len(values)], "same")
