"""The Sharpe ratio of a winner, against what the luckiest of many would reach."""

from __future__ import annotations

import math
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from backtest.data.calendar import place_rows
from backtest.errors import SettingsError, require
from backtest.scores.run import Run
from backtest.scores.tracks import Tracks
from backtest.statistics.performance import NO_VARIANCE, annual_ratio, mean_and_variance


@dataclass(frozen=True)
class DeflatedSharpe:
    """``hurdle`` is the yearly Sharpe ratio that the best of ``trials`` reaches by luck alone.

    ``probability`` is the confidence that the winner's true ratio is above it. The bar is 0.95.
    """

    sharpe: float
    hurdle: float
    probability: float
    trials: int


def deflated_sharpe(
    winner: Run | pd.Series[float], sharpes: ArrayLike, *, benchmark: float | None = None
) -> DeflatedSharpe:
    """Bailey and López de Prado's (2014) deflated Sharpe ratio.

    ``winner`` is a result, or a dated Series of excess returns. ``sharpes`` are the yearly ratios
    of every variant tried; one that is NaN still counts as a trial. ``benchmark`` is the ratio
    that a variant has without skill: by default that of the result's benchmark, or of its own
    mean weights held constant if that is higher. The published test has 0, which anything that
    holds stocks beats.

    >>> from backtest import Timing, compare, datasets, deflated_sharpe
    >>> from signals import Regression
    >>> from strategies import MeanVariance
    >>> line_up = {name: Timing(Regression(name), MeanVariance()) for name in ("tbl", "dfy")}
    >>> results = compare(line_up, datasets.sample(), start="1990-01")
    >>> sharpes = results.summary()["sharpe"]
    >>> print(f"{deflated_sharpe(results[sharpes.idxmax()], sharpes).probability:.1f}")
    0.5
    """
    if isinstance(winner, Run):
        record = winner.record
        calendar, net = record.market.calendar, record.ledger.net
        excess = np.where(net > -1, net - record.market.risk_free, np.nan)
        if benchmark is None:
            benchmark = _without_skill(winner)
    else:
        require(isinstance(winner, pd.Series), "winner is a Result or a Series of excess returns.")
        calendar, excess = place_rows(winner.index, "The winner")[0], winner.to_numpy(float)
    if benchmark is None:
        raise SettingsError(
            "State the Sharpe ratio that needs no skill: benchmark= that of buy-and-hold, or 0 for "
            "a strategy with no exposure to the market."
        )
    tried = np.asarray(sharpes, dtype=float).ravel()
    require(len(tried), "sharpes needs the Sharpe ratio of every variant tried.")
    known, normal, hurdle = tried[np.isfinite(tried)], NormalDist(), benchmark
    if len(known) > 1:
        low, high = (normal.inv_cdf(1 - 1 / (len(tried) * scale)) for scale in (1, math.e))
        hurdle += float(known.std(ddof=1)) * (low + np.euler_gamma * (high - low))
    mean, variance = mean_and_variance(excess)
    if not variance > NO_VARIANCE:
        return DeflatedSharpe(math.nan, hurdle, math.nan, len(tried))
    ratio, yearly = mean / math.sqrt(variance), math.sqrt(calendar.periods_per_year)
    z = (excess - mean) / excess.std()
    spread = float(np.mean((z - ratio / 2 * (z * z - 1)) ** 2))
    probability = normal.cdf((ratio - hurdle / yearly) * math.sqrt((len(excess) - 1) / spread))
    return DeflatedSharpe(ratio * yearly, hurdle, probability, len(tried))


def _without_skill(winner: Run) -> float:
    """A better mix of assets than the benchmark's has a higher Sharpe ratio with no timing."""
    tracks = Tracks(winner.record)
    constant = mean_and_variance(tracks.positions.constant, tracks.risk_free)
    ratios = tracks.sharpe(tracks.benchmark), annual_ratio(*constant, tracks.per_year)
    return float(np.nan_to_num(np.fmax(*ratios)))
