"""The paper's scaled predictors, and the two simple models set beside its random features."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import KW_ONLY
from os import PathLike
from typing import Literal

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view

from backtest import Dataset, Predictors, datasets
from backtest.extending import Floats, described, frozen, is_goyal_welch, path_of, tables_in
from signals.classic import CLASSIC
from signals.regression.scaled import ScaledModel

PREDICTORS = [f"scaled {name}" for name in (*CLASSIC, "excess")]
_MONTHS_TO_SCALE = 36
# The control's units mean nothing. This keeps its weights about as large as the other models'.
_CONTROL_SCALE = 3e-4


def scaled_data(
    path: str | PathLike[str] | None,
    timing: Literal["published", "as_filed"],
    lags: Mapping[str, int] | None = None,
) -> Dataset:
    """Goyal and Welch's data, with each predictor also over its deviation since its first month.

    Some begin in 1871, and a signal's history only with the returns, so they are scaled here.
    """
    file = path_of(path or "goyal-welch")
    data = datasets.goyal_welch(file, timing=timing, lags=lags)
    table = next(filter(is_goyal_welch, tables_in(file, first="monthly")))
    whole = described(table, "earned", timing, lags).frame
    raw = whole[list(CLASSIC)].assign(excess=whole["market"] - whole["risk_free"])
    scaled: pd.DataFrame = raw / raw.expanding(_MONTHS_TO_SCALE).std()
    return data.join(Predictors(scaled.add_prefix("scaled ")))


@frozen
class _LinearRidge(ScaledModel):
    """Ridge regression on the predictors themselves, with no intercept."""

    _: KW_ONLY
    penalty: float

    def __repr__(self) -> str:
        return f"ridge on the scaled predictors, window {self.window}, penalty {self.penalty:g}"

    def predict(self, predictors: Floats, returns: Floats) -> Floats:
        past, earned = (_windows(values, self.window) for values in (predictors, returns))
        system = past @ past.mT / self.window + self.penalty * np.eye(predictors.shape[1])
        slopes = np.linalg.solve(system, past @ earned.mT / self.window)
        return np.asarray(np.einsum("tk,tka->ta", predictors[self.window :], slopes))


@frozen
class _Momentum(ScaledModel):
    """Recent returns, weighted by recency, over how much the predictors varied in the window."""

    def __repr__(self) -> str:
        return f"the last {self.window} scaled returns over the predictors' variance"

    def predict(self, predictors: Floats, returns: Floats) -> Floats:
        past, earned = (_windows(values, self.window) for values in (predictors, returns))
        variance = past.var(axis=-1).mean(axis=-1, keepdims=True)
        trend = earned @ np.arange(1.0, self.window + 1)
        return np.asarray(_CONTROL_SCALE * trend / np.where(variance > 0, variance, np.inf))


def simple_models(window: int, penalty: float) -> tuple[ScaledModel, ScaledModel]:
    """The linear ridge and the momentum control."""
    ridge = _LinearRidge(PREDICTORS, window=window, standardise=False, penalty=penalty)
    return ridge, _Momentum(PREDICTORS, window=window, standardise=False)


def _windows(values: Floats, window: int) -> Floats:
    """For each origin and column, the ``window`` values before it."""
    return sliding_window_view(values[:-1], window, axis=0)
