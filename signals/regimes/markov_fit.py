"""Two-state Markov-switching models: fitting one, or filtering at given parameters."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from backtest import DataError
from backtest.extending import Floats, require
from signals.regimes.hamilton import Chain, maximise, run_filter

FEWEST_VALUES = 4
_SHARES = np.array([0.03, 0.15, 0.35, 0.5, 0.65, 0.85, 0.97])
_SPELL = 12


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
    target, design = _checked(values, predictors)
    known = ~np.isnan(target)
    centres, scales = _moments(np.vstack([target, design[1:]])[:, known])
    if scales[0] == 0:
        raise DataError("The values do not vary, so they have no high and low states.")
    centre, scale = centres[0], scales[0]
    centres[0], scales[0] = 0.0, 1.0
    factors = np.divide(1, scales, out=np.zeros_like(scales), where=scales > 0)
    standard = (design - centres[:, None]) * factors[:, None]
    chain = Chain.of((target - centre) / scale, standard, switching_variance=switching_variance)
    guesses = _splits(chain) if starts is None else _checked_starts(starts, len(target))
    best = np.empty(2 * len(design) + 4)
    likelihood = maximise(chain, guesses, float(least_size), best) - known.sum() * math.log(scale)
    if likelihood == -math.inf:
        raise DataError(f"No fit gives each state {least_size:g} of the {known.sum()} values.")
    order = slice(None, None, 1 if best[0] <= best[len(design)] else -1)
    coefficients = best[:-4].reshape(2, -1) * factors * scale
    coefficients[:, 0] += centre - coefficients @ centres
    return MarkovFit(
        float(likelihood),
        coefficients[order],
        np.exp(best[-4:-2][order]) * scale**2,
        1 / (1 + np.exp(best[-2:][order])),
        chain.filtered[order].T,
        chain.smoothed[order].T,
    )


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
    target, design = _checked(values, None, fewest=1)
    stated = [np.asarray(one, dtype=float) for one in (means, variances, staying)]
    require(all(one.shape in ((), (2,)) for one in stated), "Give one number for each of 2 states.")
    levels, spreads, stays = (np.broadcast_to(one, 2).copy() for one in stated)
    require(np.isfinite(levels + spreads).all(), "Means and variances must be finite.")
    require((spreads > 0).all(), "Variances must be positive.")
    require(((stays > 0) & (stays < 1)).all(), "staying lies strictly between 0 and 1.")
    chain = Chain.of(target, design, switching_variance=True)
    likelihood = run_filter(chain, np.concatenate([levels, np.log([*spreads, *(1 / stays - 1)])]))
    return MarkovFit(
        likelihood, levels[:, None], spreads, stays, chain.filtered.T, chain.smoothed.T
    )


def varies(values: Floats) -> bool:
    """Whether values without gaps differ by more than rounding."""
    return bool(_moments(values[None])[1][0] > 0)


def _moments(rows: Floats) -> tuple[Floats, Floats]:
    centres, scales = rows.mean(axis=1), rows.std(axis=1)
    return centres, np.where(scales > 1e-13 * np.abs(centres), scales, 0.0)


def _checked(
    values: ArrayLike, predictors: ArrayLike | None, fewest: int = FEWEST_VALUES
) -> tuple[Floats, Floats]:
    """The target, NaN in each incomplete row, and a design of finite numbers led by a constant."""
    target = np.array(values, dtype=float)
    if target.ndim != 1:
        raise DataError(f"A Markov model takes one series, not an array of shape {target.shape}.")
    design = np.ones((1, len(target)))
    if predictors is not None:
        given = np.asarray(predictors, dtype=float)
        if given.ndim not in (1, 2) or len(given) != len(target):
            raise DataError(f"The predictors need a row for each of the {len(target)} values.")
        design = np.vstack([design, given.T])
    missing = ~np.isfinite(target + design.sum(axis=0))
    if len(target) - missing.sum() < fewest:
        raise DataError(f"A Markov model needs at least {fewest} values that are not missing.")
    target[missing], design[:, missing] = np.nan, 0.0
    return target, np.ascontiguousarray(design)


def _checked_starts(starts: ArrayLike, length: int) -> Floats:
    guesses = np.array(starts, dtype=float, ndmin=2, order="C")
    require(
        guesses.shape[1:] == (length,) and len(guesses) and ((guesses >= 0) & (guesses <= 1)).all(),
        f"Each start is a row of {length} guesses, from 0 for one state to 1 for the other.",
    )
    return guesses


def _splits(chain: Chain) -> Floats:
    """Guesses of the states: by level, by spells of high values, and by whatever else switches."""
    level = np.nan_to_num(chain.target)
    tests = [(level, _SHARES), (_spells(level), _SHARES[1::2])]
    if chain.switching_variance:
        tests += [(_spells(level**2), _SHARES[3:6]), (level**2, _SHARES[5:6])]
    tests += [(_spells(level * row), _SHARES[1::2]) for row in chain.design[1:]]
    cuts = [
        score > np.sort(score)[(shares * len(score)).astype(int), None] for score, shares in tests
    ]
    return np.concatenate(cuts).astype(float)


def _spells(values: Floats) -> Floats:
    return np.convolve(values, np.ones(min(_SPELL, len(values))), "same")
