"""Did the forecast work from some start date, or in some stretch, by more than luck?"""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd

from backtest.arrays import Floats
from backtest.errors import require, require_count
from backtest.inference.contributions import losses_of
from backtest.inference.forecasts import predictions_of, shortest_scored
from backtest.scores.run import Run
from backtest.scores.tracks import Tracks
from backtest.statistics.block_bootstrap import block_length, long_enough
from backtest.statistics.p_values import require_draws, share_as_high
from backtest.statistics.significance import overlap_lags, t_ratio
from backtest.statistics.step_down import step_down
from backtest.statistics.timing_test import TimingTest

_MOST_STARTS = 100
_WINDOW_SHARE = 0.3
_CELLS_AT_ONCE = 500_000


@dataclass(frozen=True, eq=False, repr=False)
class DateSearch:
    """A test's statistic at each date, and the one-sided ``p`` of the highest of them.

    ``critical`` is what the highest must pass at the 5% level, where that is known.
    """

    statistics: pd.Series[float]
    p: float
    critical: float = math.nan

    @property
    def statistic(self) -> float:
        return float(self.statistics.max())

    @property
    def date(self) -> pd.Period | None:
        """Where the statistic is highest."""
        known = self.statistics.dropna()
        return pd.PeriodIndex(known.index)[int(known.argmax())] if len(known) else None

    def __repr__(self) -> str:
        return f"<{self.statistics.name}: {self.statistic:.2f} at {self.date}, p = {self.p:.3f}>"


def any_start_test(
    result: Run, *, min_periods: int | None = None, draws: int = 2000, seed: int = 0
) -> DateSearch:
    """The test behind ``forecast_p`` from its best first month, allowing for that choice.

    It tries up to 100 evenly spaced starts that leave ``min_periods``, as in ``r2_by_start``. Its
    p-value comes from ``draws`` simulations, fixed by ``seed``.

    >>> from backtest import Timing, any_start_test, datasets, run
    >>> from signals import Regression
    >>> from strategies import MeanVariance
    >>> strategy = Timing(Regression("dfy"), MeanVariance())
    >>> result = run(strategy, datasets.sample(), start="1990-01")
    >>> print(any_start_test(result, draws=200).p < 0.05)
    False
    """
    require_draws(draws, seed)
    predictions_of(result)
    tracks = Tracks(result.record)
    last = tracks.periods - shortest_scored(result, tracks.periods, min_periods)
    require(last >= 0, f"min_periods is more than the run's {tracks.periods} periods.")
    starts = np.unique(np.linspace(0, last, _MOST_STARTS).round().astype(int))
    earned, t_ratios = np.zeros((len(starts), tracks.periods)), np.empty(len(starts))
    for row, start in enumerate(starts):
        test = TimingTest.of(tracks.departures[start:], tracks.excess[start:])
        earned[row, start:], t_ratios[row] = test.earned, test.guarded_t
    statistics = pd.Series(t_ratios, result.index[starts].rename("start"), name="Any start")
    return DateSearch(statistics, float(np.fmin.reduce(step_down(earned, t_ratios, draws, seed))))


def fluctuation_test(
    result: Run, *, window: int | None = None, draws: int = 2000, seed: int = 0
) -> DateSearch:
    """Giacomini and Rossi's (2010) test that the forecast beat its rival in some ``window``.

    The statistic is the squared error saved in each window, over its standard error from the whole
    run, dated by the window's last period. By default a window is 30% of the periods. The critical
    value is simulated by flipping the signs of the savings, which keeps their changing volatility.
    There are ``draws`` simulations, fixed by ``seed``.

    >>> from backtest import Timing, datasets, fluctuation_test, run
    >>> from signals import Regression
    >>> from strategies import MeanVariance
    >>> strategy = Timing(Regression("dfy"), MeanVariance())
    >>> result = run(strategy, datasets.sample(), start="1990-01")
    >>> print(fluctuation_test(result, window=120, draws=200).p < 0.05)
    False
    """
    require_draws(draws, seed)
    made = predictions_of(result)
    losses = losses_of(made)
    saved, dates = losses.rival - losses.own, result.index[losses.scored].rename("end")
    count, name = len(saved), "Fluctuation"
    if window is None:
        window = max(round(_WINDOW_SHARE * count), 1)
    else:
        require_count("window", window)
        require(window <= count, f"window ({window}) is more than the {count} periods scored.")
    whole = t_ratio(saved, overlap_lags(made.horizon))
    if not long_enough(count, block_length(count, made.horizon, None)) or not abs(whole) > 0:
        return DateSearch(pd.Series(np.nan, dates[window - 1 :], name=name), math.nan)
    scaled = saved / (saved.mean() / whole * math.sqrt(count * window))
    # Overlapping targets share their errors, so they are flipped in blocks.
    blocks = np.arange(count) // (overlap_lags(made.horizon) + 1)
    random, step, highest = np.random.default_rng(seed), max(_CELLS_AT_ONCE // count, 1), []
    for done in range(0, draws, step):
        signs = random.choice([-1.0, 1.0], (min(step, draws - done), blocks[-1] + 1))
        highest.append(_window_sums(signs[:, blocks] * scaled, window).max(axis=1))
    simulated, statistics = np.concatenate(highest), _window_sums(scaled, window)
    return DateSearch(
        pd.Series(statistics, dates[window - 1 :], name=name),
        float(share_as_high(simulated, statistics.max())),
        float(np.quantile(simulated, 0.95)),
    )


def _window_sums(values: Floats, window: int) -> Floats:
    totals = values.cumsum(axis=-1)
    sums = totals[..., window - 1 :].copy()
    sums[..., 1:] -= totals[..., :-window]
    return sums
