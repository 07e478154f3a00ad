"""What the formula of a score is given: one run or a block of runs, over the periods chosen."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from backtest.arrays import Floats
from backtest.ledger import Ledger, Market
from backtest.ledger.daily import Daily
from backtest.ledger.delay import constant_earnings, excess_between_trades
from backtest.scores.record import Predictions, Record
from backtest.statistics import performance
from backtest.statistics.accuracy import Losses
from backtest.statistics.downside import Course
from backtest.statistics.performance import mean_and_variance
from backtest.statistics.positions import Positions
from backtest.statistics.rows import Values, only_where
from backtest.statistics.significance import henriksson_merton, overlap_lags
from backtest.statistics.timing_test import TimingTest

if TYPE_CHECKING:
    from functools import cached_property as once
else:

    class once:
        """``cached_property`` without Python 3.11's lock, which costs more than many a score."""

        def __init__(self, method: Callable[[Any], Any]) -> None:
            self._method, self._name, self.__doc__ = method, method.__name__, method.__doc__

        def __get__(self, owner: Any, kind: Any = None) -> Any:
            if owner is None:
                return self
            value = owner.__dict__[self._name] = self._method(owner)
            return value


Rows = Any
"""A slice or a boolean mask of a run's periods."""
EVERY_ROW = slice(None)


class Track:
    """A ledger over the chosen periods. ``net``, ``gross`` and ``turnover`` have periods on their
    last axis, and are NaN after ruin. ``weights`` has a further axis, of assets."""

    def __init__(self, ledger: Ledger, rows: Rows = EVERY_ROW) -> None:
        self.ledger = ledger
        self.weights, self.net = ledger.weights, ledger.net
        self.gross, self.turnover = ledger.gross, ledger.turnover
        if rows is not EVERY_ROW:
            self.weights, self.net = self.weights[rows], self.net[rows]
            self.gross, self.turnover = self.gross[rows], self.turnover[rows]
        self.survived: Values = self.net.T[-1] > -1

    @once
    def moments(self) -> tuple[Values, Values]:
        """The mean and variance of the net returns, up to ruin."""
        return mean_and_variance(self.net, until_ruin=True)


class Tracks:
    """The strategy's ``own`` track, the ``benchmark``'s, and that of its rule fed the ``rival``.

    ``lags`` are Newey-West lags for the tests. ``losses`` replaces those of the run's forecasts.
    """

    def __init__(
        self,
        record: Record,
        rows: Rows = EVERY_ROW,
        lags: int | None = None,
        losses: Losses | None = None,
    ) -> None:
        self.record, self.rows, self.lags, self._losses = record, rows, lags, losses
        self.risk_aversion: Values = record.setup.risk_aversion
        self.per_year = record.market.calendar.periods_per_year
        self.risk_free = record.market.risk_free[rows]
        self.periods = len(self.risk_free)
        self._cers: dict[Track, Values] = {}

    @once
    def excess(self) -> Floats:
        """The assets' excess returns, periods by assets."""
        returns = self.record.market.returns[self.rows]
        if returns.shape[1] == 1:
            # numpy is much quicker when it has nothing to broadcast.
            return (returns.ravel() - self.risk_free).reshape(-1, 1)
        return returns - self.risk_free[:, None]

    @once
    def own(self) -> Track:
        return Track(self.record.ledger, self.rows)

    @once
    def benchmark(self) -> Track:
        return Track(self.record.benchmark, self.rows)

    @once
    def rival(self) -> Track:
        assert self.record.rival is not None
        return Track(self.record.rival, self.rows)

    def cer(self, track: Track) -> Values:
        if (found := self._cers.get(track)) is None:
            found = self._cers[track] = self.cer_of(track.moments, track)
        return found

    def sharpe(self, track: Track) -> Values:
        moments = mean_and_variance(track.net, self.risk_free)
        return only_where(track.survived, performance.annual_ratio(*moments, self.per_year))

    @once
    def positions(self) -> Positions:
        return Positions.of(self.own.weights, self.excess, self.risk_free)

    @property
    def switches(self) -> Values:
        """A portfolio that is forecast, and only ever scaled, counts as one asset."""
        own, made, positions = self.own, self.record.predictions, self.positions
        weights = own.ledger.weights
        if made is not None and (mix := made.portfolio) is not None:
            scale = np.vecdot(weights, mix) / np.maximum(np.vecdot(mix, mix), 1e-300)
            if np.allclose(weights, scale[..., None] * mix):
                weights = scale[..., None]
        if weights is not own.weights:
            # The first period chosen may differ from the one before it.
            positions = Positions.of(weights, weights, self.record.market.risk_free)
        elif own.survived is np.True_ or own.survived.all():
            return positions.switches + 0 * positions.invested
        counts = np.vecdot(positions.switched[..., self.rows], ~np.isnan(own.net))
        return only_where(~np.isnan(own.net.T[0] + positions.invested), counts)

    @once
    def constant(self) -> tuple[Values, Values]:
        """The mean and variance of holding the strategy's mean weights throughout, at no cost.

        They are traded as late as the strategy, or the delay would pass for timing.
        """
        market = self.record.market
        if not market.days_late:
            return mean_and_variance(self.positions.constant)
        parts = constant_earnings(self.positions.mean, market)[self.rows]
        return mean_and_variance(self.risk_free + parts.sum(axis=1))

    @once
    def costless(self) -> tuple[Values, Values]:
        """The mean and variance of the strategy's returns with no costs or fees."""
        parts = self.own.ledger.earned
        if parts is None:
            return mean_and_variance(self.positions.earned)
        return mean_and_variance(self.risk_free + parts[self.rows].sum(axis=1))

    def cer_of(self, moments: tuple[Values, Values], track: Track | None = None) -> Values:
        """The CER of a variation of a track, by default the strategy's; NaN if that was ruined."""
        found = performance.certainty_equivalent(*moments, self.risk_aversion, self.per_year)
        return only_where((track or self.own).survived, found)

    @once
    def excess_while_held(self) -> Floats:
        """What each period's weights went on to earn: with a delay, from one trade to the next."""
        market = self.record.market
        return excess_between_trades(market)[self.rows] if market.days_late else self.excess

    @once
    def timing(self) -> TimingTest:
        """The timing test of the weights. For a block, each field has a row for each variant."""
        test, survived = TimingTest.of(self.own.weights, self.excess_while_held), self.own.survived
        if survived is np.True_:
            return test
        return TimingTest(test.earned, *(only_where(survived, t) for t in test[1:]))

    @once
    def departures(self) -> Floats:
        """The forecast less the rival's, as a position in each asset."""
        made = self.predictions
        departures = (made.mean - made.rival).reshape(len(made.mean), -1)
        return (departures if made.portfolio is None else departures * made.portfolio)[self.rows]

    @once
    def forecast_timing(self) -> TimingTest:
        return TimingTest.of(self.departures, self.excess)

    @once
    def course(self) -> Course:
        return Course.of(self.own.net, self.risk_free)

    @property
    def daily_drawdown(self) -> Values:
        if self.record.market.days is None or math.isnan(self.own.net[0]):
            return math.nan
        return deepest_fall_by_day(self.record.ledger, self.record.market, self.rows)

    @once
    def active(self) -> tuple[Values, Values]:
        """The mean and variance of the net return over the benchmark's."""
        mean, variance = mean_and_variance(self.own.net, self.benchmark.net)
        both = self.own.survived & self.benchmark.survived
        return only_where(both, mean), only_where(both, variance)

    @property
    def predictions(self) -> Predictions:
        assert self.record.predictions is not None
        return self.record.predictions

    @property
    def losses(self) -> Losses:
        """The squared errors of the forecast and of its rival."""
        if self._losses is None:
            self._losses = self.losses_beside(self.predictions.rival)
        return self._losses

    def losses_beside(self, rival: Floats) -> Losses:
        made, rows = self.predictions, self.rows
        return Losses.of(made.actual[rows], made.mean[rows], rival[rows])

    @once
    def clark_west(self) -> Values:
        overlap = overlap_lags(self.predictions.horizon)
        return self.losses.clark_west(overlap if self.lags is None else self.lags)

    @once
    def calls(self) -> tuple[float, float, float]:
        """The shares of up and of down periods called rightly, and the p-value of their sum."""
        made = self.predictions
        if made.mean.ndim > 1:
            return math.nan, math.nan, math.nan
        called, actual = made.mean[self.rows].flatten(), made.actual[self.rows].flatten()
        up, down, p_value = henriksson_merton(called, actual)
        # The exact test counts independent calls, which overlapping targets are not.
        return up, down, p_value if made.horizon == 1 else math.nan


def deepest_fall_by_day(ledger: Ledger, market: Market, rows: Rows = EVERY_ROW) -> float:
    daily = Daily.of(ledger, market)
    return math.nan if daily is None else float(performance.drawdown(daily.wealth(rows)).min())
