"""From simulated statistics to p-values."""

from __future__ import annotations

from typing import Any

import numpy as np

from backtest.arrays import Floats
from backtest.errors import require, require_count

MOST_DRAWS = 1_000_000


def share_as_high(simulated: Floats, observed: Any) -> Any:
    """The share of draws (first axis) at or above what was observed, counting that as a draw.

    A draw without a value counts as lower. With no draws, or nothing observed, it is NaN.
    """
    share = (1 + np.sum(simulated >= observed, axis=0)) / (1 + len(simulated))
    return np.where(np.isnan(observed) | (len(simulated) == 0), np.nan, share)[()]


def require_draws(draws: int, seed: int, least: int = 1) -> None:
    """Raise ``SettingsError`` unless a simulation can use these ``draws`` and ``seed``."""
    require_count("draws", draws, least)
    require(draws <= MOST_DRAWS, f"draws is limited to {MOST_DRAWS:,}, not {draws:,}.")
    require_count("seed", seed, least=0)
