"""The strategy that joins a signal and a rule."""

from __future__ import annotations

from typing import Any, Literal, TypeVar, cast

import numpy as np

from backtest.arrays import Floats
from backtest.errors import PluginError, require_choice, require_count
from backtest.plugins.answers import ask_signal, ask_variance, blame, checked_weights
from backtest.plugins.authorship import is_built_in
from backtest.plugins.base import (
    Allocation,
    Signal,
    Target,
    Variance,
    Weights,
    describe,
    require_plugin,
)
from backtest.plugins.forecast import Forecast, ForecastPath, rows_until_ready
from backtest.plugins.history import History
from backtest.plugins.paths import PathStrategy, covariances_of, forecasts_of, frozen
from backtest.plugins.variance import RollingVariance

Forecasts = TypeVar("Forecasts", Forecast, ForecastPath)


@frozen
class Timing(PathStrategy):
    """Feeds the forecasts of ``signal`` to the rule ``allocation``.

    The rule always gets one period's simple excess mean and variance. The variance comes from
    ``variance``, or from the signal itself with ``variance="forecast"``. If the forecast is of a
    portfolio, the rule sees that one asset and the portfolio is scaled by its answer.

    >>> from backtest import Timing, datasets, run
    >>> from signals import Regression
    >>> from strategies import MeanVariance
    >>> strategy = Timing(Regression("dfy"), MeanVariance(risk_aversion=10))
    >>> print(f"{run(strategy, datasets.sample()).next.weights:.2f}")
    0.68
    """

    signal: Signal
    allocation: Allocation
    variance: Variance | Literal["forecast"] = RollingVariance(months=60)

    def __post_init__(self) -> None:
        require_plugin(self.signal, Signal)
        require_plugin(self.allocation, Allocation)
        target_of(self.signal)
        if isinstance(self.variance, str):
            require_choice("variance", self.variance, ("forecast",))
        else:
            require_plugin(self.variance, Variance)

    @property
    def risk_aversion(self) -> float | None:
        return getattr(self.allocation, "risk_aversion", None)

    @property
    def needs_variance(self) -> bool:
        uses = getattr(self.allocation, "uses_variance", True)
        return uses or getattr(self.signal, "target", "simple") == "log"

    def weights(self, history: History) -> Weights | None:
        forecast = ask_signal(self.signal, history)
        return None if forecast is None else self.allocate(forecast, history)

    def is_causal(self) -> bool:
        return is_built_in(self) and super().is_causal()

    def weight_path(self, history: History, first: int) -> Floats:
        """For a ``Timing`` inside another strategy. The engine asks a lone one part by part."""
        count, rule = len(history.assets), cast(Any, self.allocation)
        weights = np.full((len(history) + 1 - first, count), np.nan)
        forecasts, estimate = forecasts_of(self.signal, history, first), None
        if len(forecasts) and self.needs_variance and not isinstance(self.variance, str):
            estimate = covariances_of(self.variance, history, forecasts.first)[: len(forecasts)]
            estimate = estimate if count > 1 else estimate[:, 0, 0]
        if len(inputs := self.path_inputs(forecasts, estimate, history)):
            path = on_assets(rule.weight_path(inputs, history), inputs)
            weights[inputs.first - first : inputs.stop - first] = path
        return weights

    def path_inputs(self, forecasts: ForecastPath, estimate: Any, history: History) -> ForecastPath:
        """Forecasts as the rule gets them, from the first row that has a variance too."""
        if len(forecasts) == 0:
            return forecasts
        mean, variance = self._rule_inputs(forecasts, estimate, history)
        inputs = ForecastPath(
            forecasts.first, mean, variance, forecasts.portfolio, forecasts.details,
            forecasts.fallbacks,
        )  # fmt: skip
        return inputs.rows(inputs.first + (0 if variance is None else rows_until_ready(variance)))

    def allocate(self, forecast: Forecast, history: History) -> Weights | None:
        """The weights for a forecast, or None while there is no variance to go with it."""
        estimate = None
        if self.needs_variance and not isinstance(self.variance, str):
            estimate = ask_variance(self.variance, history)
        mean, variance = self._rule_inputs(forecast, estimate, history)
        if variance is not None and np.isnan(variance).all():
            return None
        inputs = Forecast(mean, variance, forecast.portfolio, forecast.details, forecast.fallback)
        return ask_rule(self.allocation, inputs, history)

    def _rule_inputs(self, forecast: Forecasts, estimate: Any, history: History) -> tuple[Any, Any]:
        """One period's simple mean and variance, for one forecast or a path of them."""
        target, horizon = target_of(self.signal)
        mean = forecast.mean / horizon if horizon > 1 else forecast.mean
        if not self.needs_variance:
            return mean, None
        if estimate is None:
            if forecast.variance is None:
                raise PluginError(f"variance='forecast', but {describe(self.signal)} gives none.")
            variance = forecast.variance / horizon
        elif forecast.portfolio is not None and forecast.portfolio.shape[-1] > 1:
            self._require_covariances(forecast, estimate, history)
            products = forecast.portfolio[..., :, None] * forecast.portfolio[..., None, :]
            variance = np.where(products == 0, 0.0, products * estimate).sum(axis=(-2, -1))
        elif forecast.portfolio is not None:
            variance = forecast.portfolio[..., 0] ** 2 * estimate
        else:
            variance = estimate
        if target == "log":
            several = np.ndim(variance) > np.ndim(mean)
            mean = mean + (np.diagonal(variance, axis1=-2, axis2=-1) if several else variance) / 2
        return mean, variance

    def _require_covariances(self, forecast: Forecasts, estimate: Any, history: History) -> None:
        unknown = np.atleast_2d(np.isnan(np.diagonal(estimate, axis1=-2, axis2=-1)))
        lacking = unknown & (forecast.portfolio != 0) & ~unknown.all(axis=1, keepdims=True)
        for step, asset in np.argwhere(lacking)[:1]:
            row = forecast.first + step if isinstance(forecast, ForecastPath) else len(history)
            problem = PluginError(
                f"its portfolio holds {history.assets[asset]!r}, which has too little history for "
                f"{describe(self.variance)}. Use a shorter variance window."
            )
            raise blame(problem, self.signal, history.layout.calendar, row)


def on_assets(weights: Floats, inputs: ForecastPath) -> Floats:
    """A rule's path, as rows of weights on the underlying assets."""
    rows = weights.reshape(len(weights), -1)
    return rows if inputs.portfolio is None else rows * inputs.portfolio


def ask_rule(rule: Allocation, inputs: Forecast, history: History) -> Weights | None:
    """A rule's checked answer, as weights on the underlying assets."""
    try:
        answer = rule.weights(inputs, history)
        if answer is None:
            return None
        if inputs.portfolio is None:
            return checked_weights(answer, history.layout.assets)
        return checked_weights(answer, ("portfolio",)) * inputs.portfolio
    except Exception as error:
        raise blame(error, rule, history.layout.calendar, len(history))  # noqa: B904


def target_of(signal: object) -> tuple[Target, int]:
    """What a signal forecasts: the kind of return, and over how many periods."""
    target: Target = getattr(signal, "target", "simple")
    horizon: int = getattr(signal, "horizon", 1)
    if target != "simple" or horizon != 1:
        require_choice("A signal's target", target, ("simple", "log"))
        require_count("A signal's horizon", horizon)
    return target, horizon
