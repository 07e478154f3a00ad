"""Is one forecast more accurate than another, and since when?"""

from __future__ import annotations

import math
from collections.abc import Callable

import numpy as np
import pandas as pd

from backtest.errors import SettingsError, require, require_count
from backtest.inference.contributions import losses_of, records_of
from backtest.results.result import Result
from backtest.scores.record import Predictions
from backtest.statistics.accuracy import Losses
from backtest.statistics.block_bootstrap import block_length, long_enough
from backtest.statistics.significance import overlap_lags, t_ratio, upper_tail

_SHORTEST_SCORED_MONTHS = 60


def _per_own_error(losses: Losses, total: float, horizon: int) -> float:
    own = float(np.add.reduce(losses.own))
    return (len(losses.own) - horizon + 1) * total / own if own > 0 else math.nan


def diebold_mariano(losses: Losses, horizon: int) -> float:
    """The t-ratio of the squared error saved, with Harvey, Leybourne and Newbold's correction."""
    count = len(losses.own)
    if count <= horizon:
        return math.nan
    # t_ratio divides by n - 1, which is the whole correction at a horizon of one.
    shrinkage = (count - horizon) * (count - horizon + 1) / (count * (count - 1))
    return t_ratio(losses.rival - losses.own, overlap_lags(horizon)) * math.sqrt(shrinkage)


def mse_f(losses: Losses, horizon: int) -> float:
    """McCracken's (2007) F-type statistic of equal accuracy."""
    return _per_own_error(losses, float(np.add.reduce(losses.rival - losses.own)), horizon)


def enc_new(losses: Losses, horizon: int) -> float:
    """Clark and McCracken's (2001) statistic of whether the rival encompasses the forecast."""
    total = float(np.add.reduce(losses.rival - losses.own + losses.gap))
    return _per_own_error(losses, total / 2, horizon)


STATISTICS: dict[str, Callable[[Losses, int], float]] = {
    "r2_oos": lambda losses, _: losses.r2(),
    "clark_west": lambda losses, horizon: losses.clark_west(overlap_lags(horizon)),
    "diebold_mariano": diebold_mariano,
    "mse_f": mse_f,
    "enc_new": enc_new,
}


def forecast_tests(
    result: Result, other: Result | None = None, *, nested: bool | None = None
) -> pd.DataFrame:
    """A ``statistic`` and one-sided ``p`` for each test; high values favour ``result``.

    The rival is the forecast of ``other``, or else the one the run was scored against. That one is
    taken to be ``nested``, a special case of the signal's model, and ``other`` is not.
    "clark_west" is also the t-test that the rival encompasses the forecast. The other statistics
    have no standard law for nested forecasts, so their p is NaN: ``backtest.bootstrap`` finds it.
    """
    own = _predictions(result)
    losses = losses_of(own)
    if other is not None:
        records_of([result, other])
        theirs = _predictions(other)
        require(
            np.array_equal(own.actual, theirs.actual, equal_nan=True),
            f"{result.name} and {other.name} must forecast the same target, horizon and portfolio.",
        )
        losses = Losses.of(own.actual, own.mean, theirs.mean)
    names = [name for name in STATISTICS if name != "r2_oos"]
    found = pd.DataFrame({"statistic": [STATISTICS[n](losses, own.horizon) for n in names]}, names)
    normal = ["clark_west"]
    if not (other is None if nested is None else nested):
        normal.append("diebold_mariano")
    count = len(losses.own)
    testable = long_enough(count, block_length(count, own.horizon, None))
    return found.assign(p=found["statistic"][normal].map(upper_tail) if testable else math.nan)


def r2_by_start(result: Result, *, min_periods: int | None = None) -> pd.Series[float]:
    """The out-of-sample R² from each period to the end, while ``min_periods`` remain.

    By default that is five years, or half of a shorter run.
    """
    losses = losses_of(_predictions(result))
    if min_periods is None:
        years = result.record.market.calendar.periods_in(_SHORTEST_SCORED_MONTHS)
        min_periods = max(min(years, len(losses.own) // 2), 1)
    require_count("min_periods", min_periods)
    own, rival = (
        part[::-1].cumsum()[min_periods - 1 :][::-1] for part in (losses.own, losses.rival)
    )
    r2 = 1 - own / np.where(rival > 0, rival, np.nan)
    return pd.Series(r2, result.index[losses.scored][: len(r2)].rename("start"), name="r2_oos")


def _predictions(result: Result) -> Predictions:
    (record,) = records_of([result])
    if record.predictions is None:
        raise SettingsError(f"{result.name} makes no forecasts: only a Timing strategy does.")
    return record.predictions
