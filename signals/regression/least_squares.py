"""Ordinary least squares, with Campbell and Thompson's (2008) restrictions."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY
from typing import Any

import numpy as np

from backtest import History, SettingsError
from backtest.extending import (
    ABSENT,
    POOLED,
    RESTRICTED,
    ROUNDING,
    USED,
    Floats,
    ForecastPath,
    Ints,
    Moments,
    Pairs,
    frozen,
    frozen_weights,
    is_plain,
    lean_kernel,
    require,
    require_choice,
    solve_slopes,
    thawed_weights,
    unknown_name,
)
from signals.indices.models import MomentModel
from signals.model import (
    DROPPED,
    MISSING,
    POOLED_STATES,
    USED_MEAN,
    Estimate,
    Fits,
    FitSample,
    all_settled,
    catch_up,
)
from signals.regimes.median import latest_states, states_between
from signals.regression.changing import changes, is_redone, start_afresh, stretches

_TURNS_FLIPPING_ALL = 10


@frozen
class Regression(MomentModel):
    """Regresses the excess return on a constant and last period's ``features``.

    ``signs`` states the sign that theory gives each slope: +1, -1, or 0 for either; one for all,
    one per feature, or a dict by name. A slope that would have the other sign is set to zero. With
    ``positive``, a negative forecast becomes zero (Campbell and Thompson 2008).

    ``target`` is the "simple" or "log" excess return over ``horizon`` periods. Each close refits it
    to the last ``window`` pairs (default: all), one fit per state of ``regime``. It starts once it
    has ``min_periods`` pairs, by default five years.

    >>> from backtest import Timing, datasets, run
    >>> from signals import Regression
    >>> from strategies import MeanVariance
    >>> signal = Regression("tbl", signs=-1, positive=True)
    >>> result = run(Timing(signal, MeanVariance()), datasets.sample(), start="2010-01")
    >>> print(f"{result.next.forecast:.2%}")
    0.76%
    """

    _: KW_ONLY
    signs: int | Sequence[int] | Mapping[str, int] | None = None
    positive: bool = False

    def __post_init__(self) -> None:
        super().__post_init__()
        require_choice("positive", self.positive, (False, True))
        self.store(signs=frozen_weights(self.signs))

    def fit(self, sample: FitSample, fits: Fits, names: list[str], history: History) -> None:
        least_squares(sample, fits, self._signs(names))

    def is_causal(self) -> bool:
        return self._redoes() or super().is_causal()

    def estimate_asset(
        self, history: History, first: int, asset: int, states: Ints | None
    ) -> Estimate:
        features: Any = self.features
        parts = (*features, self.regime) if is_redone(self.regime) else features
        changing = first < len(history) and any(changes(one, history) for one in parts)
        if changing and self._redoes():
            return self._each_afresh(history, first, asset)
        return super().estimate_asset(history, first, asset, states)

    def forecast_path(self, history: History, first: int) -> ForecastPath:
        path = super().forecast_path(history, first)
        if self.positive:
            np.maximum(path.mean, 0.0, out=path.mean)
        return path

    def _redoes(self) -> bool:
        """Whether each part keeps its past, or can say how each close saw it."""
        features: Any = self.features
        others = (one for one in (*features, self.regime) if not is_redone(one))
        return is_plain(self, Regression) and all_settled(others)

    def _each_afresh(self, history: History, first: int, asset: int) -> Estimate:
        features: Any = self.features
        aim, switching, seen, made = self.aim(asset), self.regime is not None, [], []
        for start, stop, (names, columns, details, _) in stretches(features, history, aim, first):
            if start == first:
                places = np.flatnonzero([one.ndim == 2 for one in columns])
                blanks = [
                    one if one.ndim == 1 else np.full(len(history), np.nan) for one in columns
                ]
                pairs = Pairs(history, len(names), [asset], regimes=switching)
                pairs.update(history, first, self.target, self.horizon, blanks)
                sample = FitSample.of(pairs, history, first, aim, switching=switching)
                fits = Fits.empty(len(history) + 1 - first, len(names))
                work = _workspace(self._signs(names))
            pasts = np.array([columns[i] for i in places]).reshape(
                len(places), stop - start, stop - 1
            )
            states = np.empty((0, 0), np.int64)
            if self.regime is not None:
                states = states_between(self.regime, history, start, stop)
                seen.append(latest_states(states, start))
            _regress_afresh(sample, start, pasts, states, places, fits, *work)
            made.append(details)
        more = {name: np.hstack([one[name] for one in made]) for name in made[0]}
        return Estimate(names, fits, more, np.concatenate(seen) if seen else None)

    def _signs(self, names: list[str]) -> Floats:
        if self.signs is None:
            return np.zeros(len(names))
        stated = thawed_weights(self.signs)
        if isinstance(stated, dict):
            for name in stated.keys() - set(names):
                raise SettingsError(f"signs: {unknown_name('feature', name, names)}")
            stated = [stated.get(name, 0) for name in names]
        listed = list(stated) if isinstance(stated, list | tuple) else [stated] * len(names)
        require(
            len(listed) == len(names) and set(listed) <= {-1, 0, 1},
            f"signs must be +1, -1 or 0 for each of the {len(names)} features, not {stated!r}.",
        )
        return np.array(listed, dtype=float)


def least_squares(sample: FitSample, fits: Fits, signs: Floats) -> None:
    """Fill in ``fits`` at each origin. ``signs`` has +1, -1 or 0 for each slope."""
    regress(sample, fits, *_workspace(signs))


def _workspace(signs: Floats) -> tuple[Floats, Ints, Floats]:
    count = len(signs)
    return signs, np.empty(count, np.int64), np.empty((count + 1, count + 1))


@lean_kernel
def regress(sample: FitSample, fits: Fits, signs: Floats, parts: Ints, work: Floats) -> None:
    for step in range(len(fits.mean)):
        _fit_origin(sample, step, fits, signs, parts, work)


@lean_kernel
def _regress_afresh(
    sample: FitSample,
    start: int,
    pasts: Floats,
    states: Ints,
    places: Ints,
    fits: Fits,
    signs: Floats,
    parts: Ints,
    work: Floats,
) -> None:
    for origin in range(start, start + pasts.shape[1]):
        start_afresh(sample, origin, pasts, states, origin - start, places)
        _fit_origin(sample, origin - sample.first, fits, signs, parts, work)


@lean_kernel
def _fit_origin(
    sample: FitSample, step: int, fits: Fits, signs: Floats, parts: Ints, work: Floats
) -> None:
    moments, today, count = sample.moments, sample.rows[sample.first + step], len(signs)
    layer, flags = catch_up(sample, sample.first + step, sample.needed)
    while layer >= 0:
        for i in range(count):
            parts[i] = USED if math.isfinite(today[i]) else ABSENT
        residual = restricted_slopes(moments, layer, signs, parts, work)
        fitted, lost, losses = 0, 0, 0
        intercept = forecast = moments.mean[layer, count]
        for i in range(count):
            slope = fits.coefficients[step, i + 1] = work[count, i]
            if parts[i] == USED:
                fitted += 1
                intercept -= slope * moments.mean[layer, i]
                forecast += slope * (today[i] - moments.mean[layer, i])
            elif parts[i] != RESTRICTED:
                lost += 1
                losses |= MISSING if parts[i] == ABSENT else DROPPED
        if lost == count and layer != POOLED and losses == DROPPED:
            layer, flags = POOLED, POOLED_STATES
            continue
        flags |= losses | (USED_MEAN if 0 < lost == count else 0)
        freedom = moments.size[layer] - fitted - 1
        fits.mean[step] = forecast
        fits.variance[step] = residual / freedom if freedom > 0 else np.nan
        fits.sample_mean[step] = moments.mean[POOLED, count]
        fits.coefficients[step, 0] = intercept
        break
    fits.flags[step] = flags


@lean_kernel
def restricted_slopes(
    moments: Moments, layer: int, signs: Floats, parts: Ints, work: Floats
) -> float:
    """Least squares under sign restrictions: flip the violations, and refit.

    Flipping all at once is quick but can cycle. Murty's rule, to flip only the first, cannot.
    """
    scatter, count = moments.scatter, len(signs)
    residual = 0.0
    for turn in range(50 * count):
        residual, flipped = solve_slopes(moments, layer, parts, work), False
        for i in range(count):
            violated = parts[i] == USED and signs[i] * work[count, i] < 0.0
            if parts[i] == RESTRICTED:
                gradient = scatter[layer, count, i]
                for j in range(count):
                    gradient -= scatter[layer, max(i, j), min(i, j)] * work[count, j]
                scale = scatter[layer, i, i] * scatter[layer, count, count]
                violated = signs[i] * gradient > 0.0 and gradient * gradient > ROUNDING * scale
            if violated and (turn < _TURNS_FLIPPING_ALL or not flipped):
                parts[i], flipped = RESTRICTED if parts[i] == USED else USED, True
        if not flipped:
            break
    return residual
