"""Tests on one scale, so that their p-values can allow for one another."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from backtest.extending import Floats, step_down_from

_NORMAL = NormalDist()


class Test(NamedTuple):
    """A p-value, with its statistic and that statistic's draws under no predictability.

    Both are on the scale of a standard normal, and high values reject.
    """

    p: float
    observed: float = np.nan
    simulated: Floats | None = None

    @classmethod
    def of_draws(cls, p: float, observed: float, draws: Floats, sign: int = 1) -> Test:
        """From a bootstrap. It is two-sided if ``sign`` is 0."""
        if np.isnan(p) or np.isnan(draws).all():
            return cls(np.nan)
        values = (sign or 1) * np.append(observed, draws)
        low, middle, high = np.nanquantile(values[1:], [0.1, 0.5, 0.9])
        # The draws are off centre and skewed, so each tail gets its own scale.
        spread = np.where(values > middle, high - middle, middle - low) / _NORMAL.inv_cdf(0.9)
        scores = (values - middle) / np.where(spread > 0, spread, np.inf)
        scores = scores if sign else np.abs(scores)
        return cls(p, scores[0], scores[1:])

    @classmethod
    def of_bets(cls, p: float, t: float, earned: Floats, draws: int, seed: int) -> Test:
        """From a timing test. ``earned`` has a value for each period of the data."""
        if np.isnan(p):
            return cls(np.nan)
        return cls(p, t, earned @ _normals(len(earned), draws, seed) / np.linalg.norm(earned))


def adjusted(tests: Sequence[Test]) -> Floats:
    """Each p-value allowing for all: by Romano and Wolf if each test has draws, else by Holm."""
    found = np.array([test.p for test in tests], float)
    made = [test for test in tests if not np.isnan(test.p)]
    alone = found[~np.isnan(found)]
    draws = [test.simulated for test in made if test.simulated is not None]
    if len(made) > 1 and len(draws) == len(made):
        observed = np.array([test.observed for test in made])
        found[~np.isnan(found)] = step_down_from(np.column_stack(draws), observed, alone)
    elif len(made) > 1:
        found[~np.isnan(found)] = step_down_from(None, -alone, alone)
    return found


@lru_cache(maxsize=1)
def _normals(periods: int, draws: int, seed: int) -> Floats:
    return np.random.default_rng(seed).standard_normal((periods, draws))
