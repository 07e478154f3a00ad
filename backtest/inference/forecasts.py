"""Is one forecast more accurate than another, and since when?"""

from __future__ import annotations

import math

import numpy as np
import pandas as pd

from backtest.errors import SettingsError, require, require_count
from backtest.inference.contributions import losses_of, records_of
from backtest.scores.record import Predictions
from backtest.scores.run import Run
from backtest.scores.table import score_named
from backtest.scores.tracks import Tracks
from backtest.statistics.accuracy import Losses
from backtest.statistics.block_bootstrap import block_length, long_enough
from backtest.statistics.significance import upper_tail

_SHORTEST_SCORED_MONTHS = 60
_TESTS = ("clark_west", "diebold_mariano", "mse_f", "enc_new")


def forecast_tests(
    result: Run, other: Run | None = None, *, nested: bool | None = None
) -> pd.DataFrame:
    """A ``statistic`` and one-sided ``p`` for each test; high values favour ``result``.

    The rival is the forecast of ``other``, or else the one the run was scored against. That one is
    taken to be ``nested``, a special case of the signal's model, and ``other`` is not.
    "clark_west" is also the t-test that the rival encompasses the forecast. The other statistics
    have no standard law for nested forecasts, so their p is NaN: ``backtest.bootstrap`` finds it.
    The p-values are nominal, for replication. The test that holds its size is ``forecast_p``.

    >>> from backtest import Timing, datasets, forecast_tests, run
    >>> from signals import Regression
    >>> from strategies import MeanVariance
    >>> strategy = Timing(Regression("dfy"), MeanVariance())
    >>> result = run(strategy, datasets.sample(), start="1990-01")
    >>> print(f"{forecast_tests(result).loc['clark_west', 'statistic']:.2f}")
    -0.61
    """
    own = predictions_of(result)
    losses = losses_of(own)
    if other is not None:
        records_of([result, other])
        theirs = predictions_of(other)
        require(
            np.array_equal(own.actual, theirs.actual, equal_nan=True),
            f"{result.name} and {other.name} must forecast the same target, horizon and portfolio.",
        )
        losses = Losses.of(own.actual, own.mean, theirs.mean)
    tracks = Tracks(result.record, losses=losses)
    found = pd.DataFrame({"statistic": [score_named(name).of(tracks) for name in _TESTS]}, _TESTS)
    normal = ["clark_west"]
    if not (other is None if nested is None else nested):
        normal.append("diebold_mariano")
    count = len(losses.own)
    testable = long_enough(count, block_length(count, own.horizon, None))
    return found.assign(p=found["statistic"][normal].map(upper_tail) if testable else math.nan)


def r2_by_start(result: Run, *, min_periods: int | None = None) -> pd.Series[float]:
    """The out-of-sample R² from each period to the end, while ``min_periods`` remain.

    By default that is five years, or half of a shorter run.

    >>> from backtest import Timing, datasets, r2_by_start, run
    >>> from signals import Regression
    >>> from strategies import MeanVariance
    >>> strategy = Timing(Regression("dfy"), MeanVariance())
    >>> result = run(strategy, datasets.sample(), start="1990-01")
    >>> print(f"{r2_by_start(result)['2000-01']:.2%}")
    -0.46%
    """
    losses = losses_of(predictions_of(result))
    min_periods = shortest_scored(result, len(losses.own), min_periods)
    own, rival = (
        part[::-1].cumsum()[min_periods - 1 :][::-1] for part in (losses.own, losses.rival)
    )
    r2 = 1 - own / np.where(rival > 0, rival, np.nan)
    return pd.Series(r2, result.index[losses.scored][: len(r2)].rename("start"), name="r2_oos")


def shortest_scored(result: Run, periods: int, min_periods: int | None) -> int:
    if min_periods is None:
        years = result.record.market.calendar.periods_in(_SHORTEST_SCORED_MONTHS)
        return max(min(years, periods // 2), 1)
    require_count("min_periods", min_periods)
    return min_periods


def predictions_of(result: Run) -> Predictions:
    (record,) = records_of([result])
    if record.predictions is None:
        raise SettingsError(f"{result.name} makes no forecasts: only a Timing strategy does.")
    return record.predictions
