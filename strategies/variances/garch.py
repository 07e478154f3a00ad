"""GARCH(1,1), fitted on the past only."""

from __future__ import annotations

import functools
from dataclasses import KW_ONLY
from itertools import pairwise

import numpy as np

from backtest import History
from backtest.extending import (
    Floats,
    Ints,
    PathVariance,
    check_sample_settings,
    frozen,
    pairs_needed,
    require_choice,
    require_count,
)
from strategies.schedule import is_due
from strategies.variances.garch_fit import Model, fit_garch

_FITS_REMEMBERED = 2048


@frozen
class GARCHVariance(PathVariance):
    """Bollerslev's (1986) GARCH(1,1); ``asymmetric`` lets falls matter more than rises.

    It is fitted to the last ``window`` periods (default: all) as soon as there are ``min_periods``
    and then every ``refit_months``, by default each December. In between, the fitted recursion
    takes in each new return. Several assets have a model each and a constant correlation.

    >>> from backtest import Timing, datasets, run
    >>> from signals import Regression
    >>> from strategies import GARCHVariance, MeanVariance
    >>> strategy = Timing(Regression("dfy"), MeanVariance(risk_aversion=10), GARCHVariance())
    >>> result = run(strategy, datasets.sample(), start="2018-01")
    >>> print(f"{result.next.weights:.2f}")
    0.38
    """

    _: KW_ONLY
    asymmetric: bool = False
    refit_months: int = 12
    window: int | None = None
    min_periods: int | None = None

    def __post_init__(self) -> None:
        require_choice("asymmetric", self.asymmetric, (False, True))
        require_count("refit_months", self.refit_months)
        check_sample_settings("simple", 1, self.window, self.min_periods, least=20)

    def variance_path(self, history: History, first: int) -> Floats:
        assets, last = len(history.assets), len(history)
        excess = history.excess.reshape(last, assets)
        path = np.full((last + 1 - first, assets, assets), np.nan)
        fitted_at = history.state(self, lambda: self._refit_rows(history))
        due = fitted_at[max(np.searchsorted(fitted_at, first, "right") - 1, 0) :]
        for row, stop in pairwise([*due[due <= last].tolist(), last + 1]):
            members, models, correlation = history.state(
                (self, row), functools.partial(self._fit, history, row)
            )
            if not members:
                continue
            begin = max(row, first)
            variances = [
                model.variances(excess[row - 1 : stop - 1, asset])[begin - row :]
                for asset, model in zip(members, models, strict=True)
            ]
            for asset, model in zip(members, models, strict=True):
                prefix = f"{history.assets[asset]}: " if assets > 1 else ""
                for period in range(begin, stop) if model.fallback else ():
                    history.report_fallback(prefix + model.fallback, period)
            spread = np.sqrt(np.transpose(variances))
            block = np.ix_(range(begin - first, stop - first), members, members)
            path[block] = correlation * spread[:, :, None] * spread[:, None, :]
        return path[:, 0, 0] if assets == 1 else path

    def _refit_rows(self, history: History) -> Ints:
        """The rows of the refits. They follow the calendar, whenever a run starts."""
        calendar = history.layout.calendar
        rows = np.arange(pairs_needed(history, self.window, self.min_periods), calendar.length + 1)
        return np.asarray(rows[is_due(calendar, rows, self.refit_months) | (rows == rows[:1])])

    def _fit(self, history: History, row: int) -> tuple[list[int], list[Model], Floats]:
        """The assets with enough returns before ``row``, their models and their correlations."""
        sample = history.excess.reshape(len(history), -1)[:row][-(self.window or row) :]
        known = ~np.isnan(sample)
        needed = pairs_needed(history, self.window, self.min_periods)
        members = np.flatnonzero(known.sum(axis=0) >= needed).tolist()
        models, residuals = [], np.zeros((len(sample), len(members)))
        for i, asset in enumerate(members):
            returns = sample[known[:, asset], asset]
            model, residuals[known[:, asset], i] = _estimate(returns.tobytes(), self.asymmetric)
            models.append(model)
        residuals /= np.maximum(np.linalg.norm(residuals, axis=0), 1e-100)
        correlation = residuals.T @ residuals
        np.fill_diagonal(correlation, 1.0)
        return members, models, correlation


@functools.lru_cache(_FITS_REMEMBERED)
def _estimate(sample: bytes, asymmetric: bool) -> tuple[Model, Floats]:
    """Remembered by the sample's own values, so that later runs on those returns are quick."""
    return fit_garch(np.frombuffer(sample), asymmetric)
