"""The forecast to beat: its errors beside the signal's, and the same rule trading on it."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cache, cached_property, partial

import numpy as np

from backtest.arrays import Floats
from backtest.engine.decisions import Decisions, Engine
from backtest.engine.loop import Answers
from backtest.engine.start import in_time
from backtest.errors import BacktestError, SettingsError
from backtest.plugins.authorship import is_plain
from backtest.plugins.base import Signal, describe
from backtest.plugins.baselines import HistoricalMean
from backtest.plugins.forecast import ForecastPath
from backtest.plugins.pairs import targets
from backtest.plugins.timing import Timing, target_of
from backtest.scores.record import Predictions

_historical_mean = cache(HistoricalMean)


@dataclass(frozen=True, eq=False)
class Rival:
    """The rival of a ``strategy`` that made the forecasts ``own``: ``against``, else the mean."""

    engine: Engine
    strategy: Timing
    own: ForecastPath
    against: Signal | None

    @property
    def name(self) -> str:
        return "the historical mean" if self.against is None else describe(self.against)

    def predictions(self) -> Predictions:
        target, horizon = target_of(self.strategy.signal)
        own, rival = self.own.rows(self.own.first, len(self.engine.panel)), self.forecasts.values
        completed = targets(self.engine.complete, target, horizon, own.first)
        if own.portfolio is not None:
            completed = _of_portfolio(completed, own.portfolio[: len(completed)])
        actual, rival_mean = np.full((2, *own.mean.shape), np.nan)
        actual[: len(completed)] = completed.reshape(-1, *own.mean.shape[1:])
        if rival.first < own.stop:
            rival_mean[rival.first - own.first :] = rival.mean[: own.stop - rival.first]
        return Predictions(
            target, horizon, own.mean, rival_mean, actual, own.details, own.portfolio
        )

    @cached_property
    def forecasts(self) -> Answers[ForecastPath]:
        """Of the same thing as ``own``, and from its first row if they can be."""
        own, signal = self.own, self._signal()
        answers = in_time(partial(self.engine.forecasts, signal), own.first)
        if answers.first < own.first:
            answers = replace(answers, first=own.first, values=answers.values.rows(own.first))
        path = answers.values
        if path.portfolio is not None and not (
            own.portfolio is not None
            and np.array_equal(path.portfolio[: len(own)], own.portfolio[: len(path)])
        ):
            raise SettingsError(
                f"{self.name} forecasts another portfolio than {describe(self.strategy.signal)}."
            )
        if own.portfolio is not None and path.portfolio is None:
            path = path.rows(own.first, own.stop)
            portfolio = own.rows(path.first, path.stop).portfolio
            assert portfolio is not None
            mean = _of_portfolio(path.mean.reshape(portfolio.shape), portfolio)
            answers = replace(answers, values=ForecastPath(path.first, mean, None, portfolio))
        return answers

    def decisions(self) -> Decisions | None:
        """The same rule fed the rival, if the rule can work with that from the first month."""
        first = self.own.first
        try:
            decisions = in_time(self._decide, first)
        except BacktestError:
            # A user's rule may need details that only its own signal gives.
            if self.against is not None and is_plain(self.strategy, Timing):
                raise
            return None
        return decisions.since(first) if decisions.first <= first else None

    def _decide(self, first: int) -> Decisions:
        strategy = self.strategy
        # A rival's forecasts of the strategy's portfolio exist only where that portfolio does.
        if first == self.own.first or self.own.portfolio is not None:
            forecasts = self.forecasts
        else:
            forecasts = self.engine.forecasts(self._signal(), first)
        if not is_plain(strategy, Timing):
            twin = object.__new__(type(strategy))
            vars(twin).update(vars(strategy), signal=self._signal())
            return self.engine.decide(twin, forecasts.first)
        if forecasts.values.variance is None and strategy.variance == "forecast":
            strategy = Timing(strategy.signal, strategy.allocation)
        return self.engine.allocate(strategy, forecasts)

    def _signal(self) -> Signal:
        target, horizon = target_of(self.strategy.signal)
        if self.against is None:
            return _historical_mean(target=target, horizon=horizon)
        if target_of(self.against) != (target, horizon):
            raise SettingsError(
                f"{self.name} must forecast what {describe(self.strategy.signal)} does: "
                f"target={target!r}, horizon={horizon}."
            )
        return self.against


def _of_portfolio(values: Floats, portfolio: Floats) -> Floats:
    """Weighted sums in which an asset that is not held may be missing."""
    return np.asarray(np.where(portfolio == 0, 0.0, values * portfolio).sum(axis=1))
