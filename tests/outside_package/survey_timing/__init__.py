"""A separate package that adds a signal, a rule, a score, a section and a data source."""

from typing import NamedTuple

import numpy as np

from backtest import Predictors, Section
from backtest.extending import (
    EXPANDING,
    POOLED,
    ForecastPath,
    Mandate,
    Pairs,
    PathAllocation,
    PathSignal,
    Score,
    Source,
    add_score,
    add_section,
    add_source,
    frozen,
    lean_kernel,
    slide,
)

__all__ = ["OneSlope", "Threshold"]


@lean_kernel
def _fit(moments, rows, states, first, forecasts):
    for step in range(len(forecasts)):
        slide(moments, rows, states, first + step, EXPANDING)
        if moments.size[POOLED] >= 60:
            mean, scatter = moments.mean[POOLED], moments.scatter[POOLED]
            departure = rows[first + step, 0] - mean[0]
            forecasts[step] = mean[1] + scatter[1, 0] / scatter[0, 0] * departure


@frozen
class OneSlope(PathSignal):
    column: str

    def forecast_path(self, history, first):
        pairs = history.state(self, lambda: Pairs(history, 1, [0]))
        pairs.update(history, first, "simple", 1, [history[self.column]])
        forecasts = np.full(len(history) + 1 - first, np.nan)
        _fit(pairs.moments, pairs.rows, pairs.states, first, forecasts)
        return ForecastPath(first, forecasts)


class _Thresholds(NamedTuple):
    levels: np.ndarray
    valid: np.ndarray

    def fill(self, variants, forecasts, weights):
        weights[:] = forecasts.mean > self.levels[variants, None]


@frozen
class Threshold(PathAllocation):
    level: float = 0.0
    uses_variance = False

    def weight_path(self, forecasts, history):
        return (forecasts.mean > self.level).astype(float)

    def mandate(self, assets, history):
        return Mandate(np.zeros(len(assets)), np.ones(len(assets)), np.zeros(len(assets)))

    def batch(self, swept, count):
        return _Thresholds(swept.get("level", np.full(count, self.level)), np.ones(count, bool))


def _describe(frame):
    return Predictors(frame, lags=2, hindsight=["revised"])


add_score(Score("worst_month", "Worst month", ".1%", lambda run: run.own.net.min(axis=-1)))
add_section(lambda result: Section("Months out", [f"{(result.weights == 0).sum()} months."]))
add_source(Source("survey", "A survey", "survey.csv", "its web page", describe=_describe))
