"""One predictor or forecast of one asset, on its own span. Papers and the referee both use it."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
import pandas as pd

import backtest
from backtest import DataError, Dataset, Result, Signal, insample
from backtest.extending import (
    Date,
    Reruns,
    Target,
    Tracks,
    hindsight_error,
    last_history,
    offers_path,
    target_of,
    unknown_name,
)
from signals import Feature, Regression
from signals.series import full_sample, real_time
from strategies.paper.family import Test
from strategies.paper.plan import Plan

_TRAINING_MONTHS = 240
_FEWEST_FORECASTS = 24
# Fewer separate outcomes than this say nothing about a horizon.
_FEWEST_OUTCOMES = 8
Value = TypeVar("Value")


@dataclass(frozen=True, eq=False)
class Study:
    """``subject`` is a column or a feature to regress on, or a signal that is taken as it is.

    ``data`` are ``whole`` cut to a predictor's span, so that the historical mean learns from the
    same periods as the regression. ``start`` is the first period forecast.
    """

    name: str
    subject: str | Feature | Signal
    whole: Dataset
    data: Dataset
    plan: Plan
    sign: int = 0
    start: Date | None = None

    @classmethod
    def of(
        cls, name: str, subject: str | Feature | Signal, whole: Dataset, plan: Plan, sign: int = 0
    ) -> Study:
        """Forecasts start as planned, or after twenty years or half the span, if they can."""
        study = cls(name, subject, whole, whole, plan, sign)
        if study.is_predictor:
            study = replace(study, data=whole.between(*study._span()))
        calendar, earliest = study.data.calendar, attempt if study.is_predictor else _call
        first = earliest(study.run)
        row = calendar.length if first is None else calendar.first_row(first.index[0])
        if plan.start is not None:
            row = max(row, calendar.first_row(plan.start))
        elif study.is_predictor:
            row = max(row, min(calendar.periods_in(_TRAINING_MONTHS), calendar.length // 2))
        if first is None or calendar.last_row(first.index[-1]) + 1 - row < _FEWEST_FORECASTS:
            needs = "five years and 20 periods to learn from, then " * study.is_predictor
            raise DataError(
                f"{name!r} leaves too few forecasts in {calendar}. It needs {needs}"
                f"{_FEWEST_FORECASTS} periods to forecast."
            )
        return replace(study, start=calendar.period(row))

    @property
    def is_predictor(self) -> bool:
        return not isinstance(self.subject, Signal)

    @property
    def is_rerun(self) -> bool:
        """Whether its accuracy is bootstrapped. A ready-made forecast cannot be, and it would take
        minutes with a rival of the user's, or a feature that revises its past at every close."""
        quick = isinstance(self.subject, str) or (self.is_predictor and offers_path(self.subject))
        return quick and self.plan.rival is None

    @cached_property
    def values(self) -> pd.Series[float]:
        """The predictor at each close, or the forecast of each period."""
        if isinstance(self.subject, Signal):
            return pd.Series(self.result.forecasts)
        return values_of(self.subject, self.whole, revised=self.plan.revised)

    @property
    def horizons(self) -> list[int]:
        """Those of the plan that the run is long enough for. A signal has only its own."""
        if not self.is_predictor:
            return [target_of(self.subject)[1]]
        first, *longer = self.plan.horizons
        return [first, *(h for h in longer if h * _FEWEST_OUTCOMES <= len(self.result.index))]

    def signal(self, horizon: int | None = None, target: Target | None = None) -> Signal:
        if isinstance(self.subject, Signal):
            return self.subject
        horizon = horizon or self.plan.horizons[0]
        return Regression(self.subject, target=target or self.plan.target, horizon=horizon)

    def run(
        self, signal: Signal | None = None, *, risk_aversion: float | None = None, **changes: Any
    ) -> Result:
        signal = signal or self.signal()
        strategy = self.plan.strategy(signal, risk_aversion)
        return backtest.run(strategy, **(self._settings(signal) | changes))

    @cached_property
    def result(self) -> Result:
        """The main run."""
        return self.run()

    def at(self, horizon: int, target: Target | None = None) -> Result:
        """The run at a horizon, made once."""
        signal = self.signal(horizon, target)
        if (key := target_of(signal)) not in self._runs:
            self._runs[key] = self.run(signal)
        return self._runs[key]

    def reruns(self, horizon: int | None = None, metrics: str | None = None) -> Reruns:
        signal, plan = self.signal(horizon), self.plan
        return backtest.bootstrap(
            plan.strategy(signal), metrics=metrics, draws=plan.draws, seed=plan.seed,
            **self._settings(signal),
        )  # fmt: skip

    def accuracy_test(self, horizon: int) -> Test:
        """The bootstrap of R², or the test behind ``forecast_p`` where refits are out of reach."""
        if not self.is_rerun:
            return self.timing_test(self.at(horizon), of_forecasts=True)
        reruns = self.reruns(horizon, "r2_oos")
        draws = reruns.draws["r2_oos"].to_numpy()
        return Test.of_draws(reruns.p_values["r2_oos"], reruns.observed["r2_oos"], draws)

    def timing_test(self, result: Result, *, of_forecasts: bool = False) -> Test:
        tracks, earned = Tracks(result.record), np.zeros(len(self.whole))
        test = tracks.forecast_timing if of_forecasts else tracks.timing
        earned[self.whole.calendar.first_row(result.index[0]) :][: tracks.periods] = test.earned
        return Test.of_bets(test.p, test.guarded_t, earned, self.plan.draws, self.plan.seed)

    def slope(
        self,
        horizon: int | None = None,
        controls: Sequence[str] | Mapping[str, pd.Series[float]] = (),
        **changes: Any,
    ) -> tuple[pd.Series[float], Test]:
        """In sample, per standard deviation over the whole span: the term, its fit and its test."""
        plan, horizon = self.plan, horizon or self.plan.horizons[0]
        fit = insample.regression(
            self.whole, {self.name: self.values / self.values.std()}, controls=controls,
            target=plan.target, horizon=horizon, newey_west=plan.lags(horizon), signs=self.sign,
            draws=plan.draws, seed=plan.seed, bootstrap="ivx", **changes,
        )  # fmt: skip
        row: pd.Series[float] = pd.concat([fit.terms.iloc[1], fit.samples.iloc[0]])
        draws = fit.ivx_draws[self.name].to_numpy()
        return row, Test.of_draws(row["ivx_bootstrap_p"], row["ivx_t"], draws, self.sign)

    @cached_property
    def _runs(self) -> dict[tuple[Target, int], Result]:
        return {target_of(self.signal()): self.result}

    def _settings(self, signal: Signal) -> dict[str, Any]:
        rival = self.plan.rival and self.plan.rival(*target_of(signal))
        return {
            "data": self.data,
            "start": self.start,
            "cost": self.plan.costs[0],
            "against": rival,
        }

    def _span(self) -> tuple[pd.Period, pd.Period]:
        """From when all that the predictor is made of exists, to the period after its last."""
        calendar, known = self.whole.calendar, self.values.dropna()
        if known.nunique() < 2:
            raise DataError(f"{self.name!r} does not vary while there are returns ({calendar}).")
        whole = None if isinstance(self.subject, str) else attempt(self.run)
        read = [self.subject] if whole is None else whole.record.setup.read or ()
        history = last_history(self.whole)
        rows = [np.isfinite(history[name]).argmax() for name in read if name in self.whole.lags]
        last = calendar.last_row(known.index[-1]) + 1
        return calendar.period(int(max(rows, default=0))), calendar.period(last)


def values_of(subject: str | Feature, data: Dataset, *, revised: bool = False) -> pd.Series[float]:
    """As known at each close, or if ``revised`` as seen from the last."""
    if isinstance(subject, str):
        if subject in data.panel.layout.withheld:
            raise hindsight_error(subject)
        if subject not in data.lags:
            raise DataError(unknown_name("predictor", subject, data.lags))
        if not revised:
            return pd.Series(data.published()[subject].to_numpy(), data.calendar.index)
    values = (full_sample if revised else real_time)(subject, data)
    if values.ndim > 1:
        raise DataError(f"{subject!r} gives several columns. Name each predictor by itself.")
    return pd.Series(values.to_numpy(), data.calendar.index)


def attempt(compute: Callable[[], Value]) -> Value | None:
    """None for a variation that the data are too short for, or in which the column is redundant."""
    try:
        return compute()
    except DataError:
        return None


def _call(compute: Callable[[], Value]) -> Value:
    return compute()
