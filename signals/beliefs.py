"""Beliefs about a mean growth rate, learned from the growth experienced so far.

Growth is i.i.d. normal with known variance. The learner holds its mean to be normal around
``mean``, with ``gain`` times that variance. Each observation moves ``mean`` by the new gain times
the surprise. With full memory the gain falls as 1/t; with fading memory it stays constant.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from numbers import Real

import numpy as np
from numpy.typing import ArrayLike

from backtest import DataError
from backtest.extending import Floats, kernel, require


@dataclass(frozen=True, eq=False)
class Beliefs:
    """The belief after each observation. With a flat prior, both are NaN until the first."""

    mean: Floats
    gain: Floats

    def posterior_variance(self, volatility: float) -> Floats:
        """Uncertainty about mean growth, given the standard deviation of growth."""
        return self.gain * volatility**2

    def predictive_variance(self, volatility: float) -> Floats:
        """Uncertainty about next period's growth."""
        return (1 + self.gain) * volatility**2


def decreasing_gain(
    growth: ArrayLike, *, prior_mean: float = 0.0, prior_gain: float = math.inf
) -> Beliefs:
    """Bayesian learning from a normal prior worth ``1 / prior_gain`` observations.

    The default prior is flat, which gives the sample mean so far.
    """
    require(prior_gain > 0, f"prior_gain must be positive (inf is flat), not {prior_gain!r}.")
    return _learned(growth, prior_mean if prior_gain < math.inf else None, prior_gain, False)


def constant_gain(growth: ArrayLike, gain: float, *, prior_mean: float | None = None) -> Beliefs:
    """Learning with fading memory, from ``prior_mean`` or else from a flat prior.

    A flat prior scales the fading weights to add up to one, so its gain falls toward ``gain``.
    """
    require_gain(gain)
    if prior_mean is not None:
        return _learned(growth, prior_mean, gain, True)
    weighted = _learned(growth, 0.0, gain, True).mean
    weights = _learned(0 * np.array(growth, dtype=float) + 1, 0.0, gain, True).mean
    weights[weights == 0] = np.nan
    return Beliefs(weighted / weights, gain / weights)


def convert_gain(gain: float, *, from_months: float, to_months: float) -> float:
    """The constant gain that forgets as fast, in calendar time, at another frequency."""
    require_gain(gain)
    require(from_months > 0 and to_months > 0, "from_months and to_months must be positive.")
    return 1.0 if gain == 1 else -math.expm1(math.log1p(-gain) * to_months / from_months)


def require_gain(gain: object) -> None:
    require(
        isinstance(gain, Real) and 0 < float(gain) <= 1,
        f"gain is the weight of the latest observation and must lie in (0, 1], not {gain!r}.",
    )


@kernel
def learn(
    growth: Floats, mean: float, gain: float, fading: bool, means: Floats, gains: Floats
) -> tuple[float, float]:
    """Write the belief after each observation, and return the last so that a caller can resume.

    A NaN ``mean`` is no belief yet (with full memory, pass an infinite ``gain``). A missing
    observation leaves the belief as it was.
    """
    for t in range(len(growth)):
        if not math.isnan(growth[t]):
            if not fading:
                gain = 1 / (1 / gain + 1)
            mean = growth[t] if math.isnan(mean) else mean + gain * (growth[t] - mean)
        means[t] = mean
        gains[t] = math.nan if math.isnan(mean) else gain
    return mean, gain


def _learned(growth: ArrayLike, mean: float | None, gain: float, fading: bool) -> Beliefs:
    require(mean is None or math.isfinite(mean), f"prior_mean must be finite, not {mean!r}.")
    values = np.array(growth, dtype=float)
    if values.ndim != 1 or np.isinf(values).any():
        raise DataError("growth must be one series of finite numbers; NaN marks a gap.")
    means, gains = np.empty_like(values), np.empty_like(values)
    learn(values, math.nan if mean is None else float(mean), float(gain), fading, means, gains)
    return Beliefs(means, gains)
