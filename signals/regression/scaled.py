"""Models fitted on a short window of scaled data, as in Kelly, Malamud and Zhou (2024)."""

from __future__ import annotations

from abc import abstractmethod
from dataclasses import KW_ONLY
from typing import Any

import numpy as np
import pandas as pd

from backtest import History
from backtest.extending import (
    Flags,
    Floats,
    ForecastPath,
    HistoricalMean,
    PathSignal,
    add_reason,
    from_closes,
    frozen,
    require_choice,
    require_count,
)
from signals.features.base import NEXT_RETURN, Features, as_features, columns_of, trailing

_MONTHS_TO_SCALE_A_PREDICTOR = 36
_MONTHS_TO_SCALE_A_RETURN = 12


@frozen
class ScaledModel(PathSignal):
    """Each predictor is divided by its standard deviation so far, and is not demeaned, unless
    ``standardise`` is off. Each return is divided by the root mean square of the year before it.

    A subclass supplies ``predict``. Its answer is scaled back into an excess return, with that
    mean square as its variance.
    """

    features: Features
    _: KW_ONLY
    window: int = 12
    standardise: bool = True

    def __post_init__(self) -> None:
        self.store(features=as_features(self.features))
        require_count("window", self.window, least=2)
        require_choice("standardise", self.standardise, (False, True))

    @abstractmethod
    def predict(self, predictors: Floats, returns: Floats) -> Floats:
        """The scaled return of each row after the first ``window``, from the ``window`` before it.

        A row has the predictors known before a period, and each asset's return in it.
        """

    def forecast_path(self, history: History, first: int) -> ForecastPath:
        predictors, window = self._scaled_predictors(history), self.window
        excess = history.excess.reshape(-1, len(history.assets))
        year = history.layout.calendar.periods_in(_MONTHS_TO_SCALE_A_RETURN)
        variance = from_closes(trailing(excess**2, 0, year).mean(axis=-1), 0)
        scale = np.sqrt(np.where(variance > 0, variance, np.nan))
        returns = np.vstack([excess, np.zeros(excess.shape[1])]) / scale
        # A row's own return is not known yet. A scale shows that the return before it is.
        complete = np.isfinite(predictors).all(axis=1, keepdims=True) & np.isfinite(scale)
        usable = trailing(complete.astype(float), 0, window + 1).sum(axis=-1) == window + 1
        begun = np.logical_or.accumulate(usable)
        on_time = ~np.isnan(excess[:1]).any(axis=0)
        begun &= begun[:, on_time].all(axis=1, keepdims=True)
        first = max(first, int((~begun.any(axis=1)).sum()))
        if first > len(history):
            return ForecastPath(first, np.empty(0))
        known = (np.nan_to_num(values[first - window :]) for values in (predictors, returns))
        mean = np.where((usable & begun)[first:], self.predict(*known) * scale[first:], np.nan)
        fallbacks = _fill_in(mean, (begun & ~usable)[first:], history, first)
        if len(history.assets) > 1:
            return ForecastPath(first, mean, fallbacks=fallbacks)
        return ForecastPath(first, mean[:, 0], variance[first:, 0], fallbacks=fallbacks)

    def _scaled_predictors(self, history: History) -> Floats:
        features: Any = self.features
        values = np.column_stack(columns_of(features, history, NEXT_RETURN).values)
        if not self.standardise:
            return from_closes(values, 0)
        needed = max(history.layout.calendar.periods_in(_MONTHS_TO_SCALE_A_PREDICTOR), 3)
        deviation = pd.DataFrame(values).expanding(needed).std().to_numpy()
        return from_closes(values / np.where(deviation == 0, np.inf, deviation), 0)


def _fill_in(mean: Floats, failed: Flags, history: History, first: int) -> dict[int, str]:
    fallbacks: dict[int, str] = {}
    for asset in np.flatnonzero(failed.any(axis=0)).tolist():
        rows = np.flatnonzero(failed[:, asset])
        mean[rows, asset] = HistoricalMean().moments(history, first, asset)[0][rows]
        for row in (first + rows).tolist():
            add_reason(fallbacks, row, "the window lacks a value, so the historical mean is used")
    return fallbacks
