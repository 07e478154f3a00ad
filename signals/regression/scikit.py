"""Any scikit-learn regressor as a signal."""

from __future__ import annotations

from dataclasses import KW_ONLY, dataclass, replace
from importlib.util import find_spec
from typing import Any

import numpy as np

from backtest import History, PluginError
from backtest.extending import (
    EXPANDING,
    POOLED,
    Floats,
    ForecastPath,
    Identity,
    describe,
    frozen,
    require,
    require_count,
)
from signals.model import Fits, FitSample, PredictiveModel
from signals.regression.screening import choose_sample


@dataclass(frozen=True, eq=False)
class Refit:
    origin: int
    columns: list[int]
    model: Any
    revisions: int


@frozen
class ScikitLearn(PredictiveModel):
    """Fits a fresh clone of ``estimator`` to the completed pairs, every ``refit`` periods.

    Scaling and tuning belong inside the estimator, as a pipeline or a search, where they too see
    only the past. ``seed`` fills each ``random_state`` that is None, so that runs repeat. The
    forecast's variance is that of the targets: a flexible model's own residuals understate it.

    ``features``, ``window``, ``regime``, ``target``, ``horizon`` and ``min_periods`` are those of
    ``Regression``.

    >>> from backtest import Timing, datasets, run
    >>> from signals import ScikitLearn
    >>> from strategies import MeanVariance
    >>> from sklearn.linear_model import LinearRegression
    >>> signal = ScikitLearn(["tbl", "dfy"], LinearRegression(), refit=12)
    >>> result = run(Timing(signal, MeanVariance()), datasets.sample(), start="2010-01")
    >>> print(f"{result.next.forecast:.2%}")
    0.71%
    """

    estimator: Any
    _: KW_ONLY
    refit: int = 1
    seed: int = 0

    def __post_init__(self) -> None:
        super().__post_init__()
        require(find_spec("sklearn"), "ScikitLearn needs scikit-learn: pip install scikit-learn.")
        require(
            not isinstance(self.estimator, type)
            and all(hasattr(self.estimator, method) for method in ("fit", "predict")),
            "estimator must be an instance with fit and predict, such as Lasso(), not "
            f"{describe(self.estimator)}.",
        )
        require_count("refit", self.refit)
        require_count("seed", self.seed, least=0)

    def is_causal(self) -> bool:
        """The estimator is a user's code, so it always runs in the event loop."""
        return False

    def fit(self, sample: FitSample, fits: Fits, names: list[str], history: History) -> None:
        latest: dict[int, Refit] = history.state((Refit, Identity(sample.rows)), dict)
        moments, used = sample.moments, np.empty(len(names), np.int64)
        for step in range(len(fits.mean)):
            origin = sample.first + step
            layer, count, fits.flags[step] = choose_sample(sample, origin, sample.needed, used)
            if count == 0:
                continue
            columns, fitted = used[:count].tolist(), latest.get(layer)
            if fitted is None or fitted.columns != columns or origin >= fitted.origin + self.refit:
                fitted = latest[layer] = self._fitted(sample, origin, layer, columns, history)
            elif fitted.revisions != history.revisions:
                # The same periods in today's vintage, whose levels may have another base.
                enough = len(_pairs(sample, fitted.origin, layer)) >= sample.needed
                since = fitted.origin if enough else origin
                fitted = latest[layer] = self._fitted(sample, since, layer, columns, history)
            forecast = np.asarray(fitted.model.predict(sample.rows[origin, columns][None]), float)
            if forecast.size != 1 or not np.isfinite(forecast).all():
                raise PluginError(f"the estimator predicts {forecast}, not one finite number.")
            fits.mean[step] = forecast.item()
            fits.variance[step] = moments.scatter[layer, -1, -1] / (moments.size[layer] - 1)
            fits.sample_mean[step] = moments.mean[POOLED, -1]

    def forecast_path(self, history: History, first: int) -> ForecastPath:
        path = super().forecast_path(history, first)
        # An arbitrary estimator has no coefficients to show.
        kept = ("sample_mean", "state")
        return replace(path, details={k: v for k, v in path.details.items() if k.endswith(kept)})

    def _fitted(
        self, sample: FitSample, origin: int, layer: int, columns: list[int], history: History
    ) -> Refit:
        pairs, model = _pairs(sample, origin, layer), self._unfitted()
        model.fit(pairs[:, columns], pairs[:, -1].copy())
        return Refit(origin, columns, model, history.revisions)

    def _unfitted(self) -> Any:
        from sklearn.base import clone

        model = clone(self.estimator, safe=False)
        if hasattr(model, "get_params"):
            unset = (name for name, value in model.get_params().items() if value is None)
            model.set_params(**{name: self.seed for name in unset if name.endswith("random_state")})
        return model


def _pairs(sample: FitSample, origin: int, layer: int) -> Floats:
    """A copy of the complete rows that the moments describe, oldest first."""
    stop = origin - sample.horizon + 1
    start = 0 if sample.window == EXPANDING else max(stop - sample.window, 0)
    rows = sample.rows[start:stop]
    chosen = np.isfinite(rows).all(axis=1)
    if layer != POOLED:
        chosen &= sample.states[start:stop] == layer - 1
    return np.asarray(rows[chosen])
