"""What the formula of a score is given: one run or a block of runs, over the periods chosen."""

from __future__ import annotations

import math
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from backtest.arrays import Floats
from backtest.ledger import Ledger
from backtest.ledger.daily import Daily
from backtest.scores.record import Predictions, Record
from backtest.statistics import performance
from backtest.statistics.accuracy import Losses
from backtest.statistics.downside import Downside
from backtest.statistics.performance import Values, each_row, mean_and_variance, only_where
from backtest.statistics.significance import henriksson_merton, overlap_lags
from backtest.statistics.timing_test import TimingTest

Rows = Any
"""A slice or a boolean mask of a run's periods."""
EVERY_ROW = slice(None)


class Track:
    """A ledger over the chosen periods. ``net``, ``gross`` and ``turnover`` have periods on their
    last axis, and are NaN after ruin. ``weights`` has a further axis, of assets."""

    def __init__(self, ledger: Ledger, rows: Rows = EVERY_ROW) -> None:
        self.ledger, self._rows = ledger, rows
        self.net, self.gross = ledger.net[..., rows], ledger.gross[..., rows]
        self.turnover = ledger.turnover[..., rows]
        self.survived: Values = self.net.T[-1] > -1

    @property
    def weights(self) -> Floats:
        return self.ledger.weights[..., self._rows, :]

    @cached_property
    def moments(self) -> tuple[Values, Values]:
        """The mean and variance of the net returns, up to ruin."""
        return self.moments_of(self.net)

    def moments_of(self, values: Floats) -> tuple[Values, Values]:
        """The mean and variance of a value for each period, up to ruin."""
        if self.survived.all():
            return mean_and_variance(values)
        mean, variance = each_row(lambda one: mean_and_variance(one[~np.isnan(one)]), values)
        return mean, variance


class Lead(NamedTuple):
    """The moments of two returns that lie between the benchmark's and the strategy's net return.

    ``constant`` holds the strategy's mean weights throughout. ``costless`` is the strategy with no
    costs or fees. ``mean_weight`` is the sum of the weights, on average.
    """

    constant: tuple[Values, Values]
    costless: tuple[Values, Values]
    mean_weight: Values

    @classmethod
    def of(cls, weights: Floats, excess: Floats, risk_free: Floats, made: Floats | None) -> Lead:
        """An asset's mean weight is taken over, and held in, the periods in which it exists.

        ``made`` is each asset's part of the excess return, where weights were not held throughout.
        """
        held, missing, lives = weights.sum(axis=-2), np.isnan(excess), len(excess)
        if missing.any():
            excess, lives = np.where(missing, 0.0, excess), np.maximum(lives - missing.sum(0), 1)
        constant = np.dot(held / lives, excess.T)
        costless = np.einsum("...ta,ta->...t", weights, excess) if made is None else made.sum(-1)
        return cls(
            mean_and_variance(risk_free + constant),
            mean_and_variance(risk_free + costless),
            held.sum(axis=-1) / len(excess),
        )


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

    @cached_property
    def excess(self) -> Floats:
        """The assets' excess returns, periods by assets."""
        return self.record.market.returns[self.rows] - self.risk_free[:, None]

    @cached_property
    def own(self) -> Track:
        return Track(self.record.ledger, self.rows)

    @cached_property
    def benchmark(self) -> Track:
        return Track(self.record.benchmark, self.rows)

    @cached_property
    def rival(self) -> Track:
        assert self.record.rival is not None
        return Track(self.record.rival, self.rows)

    def cer(self, track: Track) -> Values:
        found = performance.certainty_equivalent(*track.moments, self.risk_aversion, self.per_year)
        return only_where(track.survived, found)

    def sharpe(self, track: Track) -> Values:
        found = performance.annual_ratio(
            *mean_and_variance(track.net - self.risk_free), self.per_year
        )
        return only_where(track.survived, found)

    @cached_property
    def switches(self) -> Values:
        """A portfolio that is forecast, and only ever scaled, counts as one asset."""
        weights, made = self.own.ledger.weights, self.record.predictions
        if math.isnan(weights.flat[0]) and weights.ndim == 2:
            return math.nan
        if made is not None and (mix := made.portfolio) is not None:
            scale = np.vecdot(weights, mix) / np.maximum(np.vecdot(mix, mix), 1e-300)
            if np.allclose(weights, scale[..., None] * mix):
                weights = scale[..., None]
        changes = performance.switches(weights)[..., self.rows] & ~np.isnan(self.own.net)
        return only_where(~np.isnan(self.own.net.T[0]), changes.sum(axis=-1))

    @cached_property
    def lead(self) -> Lead:
        earned = self.own.ledger.earned
        made = None if earned is None else earned[self.rows]
        return Lead.of(self.own.weights, self.excess, self.risk_free, made)

    def cer_of(self, moments: tuple[Values, Values]) -> Values:
        """The CER of a variation of the strategy's returns; NaN if the strategy was ruined."""
        found = performance.certainty_equivalent(*moments, self.risk_aversion, self.per_year)
        return only_where(self.own.survived, found)

    @cached_property
    def timing(self) -> TimingTest:
        """The timing test of the weights. For a block, each field has a row for each variant."""
        weights, survived = self.own.weights, self.own.survived
        t: Values
        guarded_t: Values
        if weights.ndim == 2:
            earned, t, guarded_t = TimingTest.of(weights, self.excess)
        else:
            tests = [TimingTest.of(one, self.excess) for one in weights]
            earned, t, guarded_t = map(np.array, zip(*tests, strict=True))
        return TimingTest(earned, only_where(survived, t), only_where(survived, guarded_t))

    @cached_property
    def departures(self) -> Floats:
        """The forecast less the rival's, as a position in each asset."""
        made = self.predictions
        departures = (made.mean - made.rival).reshape(len(made.mean), -1)
        return (departures if made.portfolio is None else departures * made.portfolio)[self.rows]

    @cached_property
    def forecast_timing(self) -> TimingTest:
        return TimingTest.of(self.departures, self.excess)

    @cached_property
    def compounded(self) -> tuple[Values, Values, Values]:
        """Final wealth, its growth a year, and the deepest drawdown."""
        years = self.periods / self.per_year
        final, growth, fall = each_row(lambda net: performance.compounded(net, years), self.own.net)
        return final, growth, fall

    @property
    def daily_drawdown(self) -> float:
        market = self.record.market
        daily = None if market.days is None else Daily.of(self.record.ledger, market)
        if daily is None or math.isnan(self.own.net[0]):
            return math.nan
        return float(performance.drawdown(daily.wealth(self.rows)).min())

    @cached_property
    def downside(self) -> Downside:
        return Downside.of(self.own.net, self.risk_free)

    @cached_property
    def active(self) -> tuple[Values, Values]:
        """The mean and variance of the net return over the benchmark's."""
        mean, variance = mean_and_variance(self.own.net - self.benchmark.net)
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

    @cached_property
    def clark_west(self) -> float:
        overlap = overlap_lags(self.predictions.horizon)
        return self.losses.clark_west(overlap if self.lags is None else self.lags)

    @cached_property
    def calls(self) -> tuple[float, float, float]:
        """The shares of up and of down periods called rightly, and the p-value of their sum."""
        made = self.predictions
        if made.mean.ndim > 1:
            return math.nan, math.nan, math.nan
        mean, actual = made.mean[self.rows], made.actual[self.rows]
        complete = EVERY_ROW if math.isfinite(mean.dot(actual)) else ~np.isnan(mean + actual)
        up, down, p_value = henriksson_merton(mean[complete] > 0, actual[complete] > 0)
        # The exact test counts independent calls, which overlapping targets are not.
        return up, down, p_value if made.horizon == 1 else math.nan
