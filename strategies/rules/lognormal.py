"""A forecast restated for lognormal returns, and the rules that are solved in those terms."""

from __future__ import annotations

from dataclasses import KW_ONLY
from typing import Any

import numpy as np

from backtest import History
from backtest.extending import (
    Floats,
    ForecastPath,
    Mandate,
    PathAllocation,
    frozen,
    require,
    require_positive,
)
from strategies.bounds import DEFAULT_BOUNDS, Bounds
from strategies.rules.batches import Batch, Swept
from strategies.rules.mean_variance import MeanVariance
from strategies.rules.wrapper import just_earned

# A linear forecast can fall below a total loss, which has no logarithm.
LEAST_GROWTH = 0.01


def in_log_terms(forecasts: ForecastPath, history: History) -> ForecastPath:
    """The drift over bills and the log variance of a lognormal return with these moments.

    The last bill return stands for the next. Several assets keep their correlations.
    """
    mean, variance = forecasts.mean, forecasts.variance
    require(variance is not None, "This rule needs a forecast with a variance.")
    assert variance is not None
    bill = 1 + np.nan_to_num(just_earned(history.risk_free, forecasts)[:, 0])
    if mean.ndim == 1:
        growth = np.maximum(1 + mean / bill, LEAST_GROWTH)
        variance = np.log1p(variance / (bill * growth) ** 2)
    else:
        growth = np.maximum(1 + mean / bill[:, None], LEAST_GROWTH)
        own = np.maximum(variance.diagonal(axis1=1, axis2=2), 1e-200)
        scale = np.sqrt(np.log1p(own / (bill[:, None] * growth) ** 2) / own)
        variance = variance * scale[:, :, None] * scale[:, None, :]
    return ForecastPath(forecasts.first, np.log(growth), variance, forecasts.portfolio)


def quadratic_rule(rule: Any) -> MeanVariance:
    """The mean-variance rule with this rule's risk aversion and limits, which it also checks."""
    return MeanVariance(
        risk_aversion=rule.risk_aversion, bounds=rule.bounds, max_leverage=rule.max_leverage
    )


class LognormalRule(PathAllocation):
    """A rule with the settings of ``MeanVariance``, which it solves in log terms."""

    def weight_path(self, forecasts: ForecastPath, history: History) -> Floats:
        return quadratic_rule(self).weight_path(in_log_terms(forecasts, history), history)

    def batch(self, swept: Swept, count: int) -> Batch | None:
        """Many variants of this rule at once, for a sweep on one asset."""
        plain = quadratic_rule(self).batch(swept, count)
        return plain and plain._replace(
            prepare=lambda forecasts, past: plain.prepare(in_log_terms(forecasts, past), past)
        )

    def mandate(self, assets: tuple[str, ...], history: History) -> Mandate:
        return quadratic_rule(self).mandate(assets, history)


@frozen
class MertonShare(LognormalRule):
    """Merton's (1969) share for constant relative risk aversion: drift / (aversion x variance).

    ``risk_aversion``, ``bounds`` and ``max_leverage`` are those of ``MeanVariance``.

    >>> from backtest import Timing, datasets, run
    >>> from signals import Regression
    >>> from strategies import MertonShare
    >>> strategy = Timing(Regression("dfy"), MertonShare(risk_aversion=10))
    >>> result = run(strategy, datasets.sample(), start="1990-01")
    >>> print(f"{result.next.weights:.2f}")
    0.69
    """

    _: KW_ONLY
    risk_aversion: float = 3.0
    bounds: Bounds = DEFAULT_BOUNDS
    max_leverage: float | None = None

    def __post_init__(self) -> None:
        self.store(bounds=quadratic_rule(self).bounds)


@frozen
class FractionalKelly(LognormalRule):
    """A ``fraction`` of the weights that maximise long-run growth, then held within the limits.

    Those weights are Kelly's (1956), and this is the Merton share for a risk aversion of ``1 /
    fraction``. ``bounds`` and ``max_leverage`` are those of ``MeanVariance``.

    >>> from backtest import Timing, datasets, run
    >>> from signals import Regression
    >>> from strategies import FractionalKelly
    >>> strategy = Timing(Regression("dfy"), FractionalKelly(fraction=0.1))
    >>> result = run(strategy, datasets.sample(), start="1990-01")
    >>> print(f"{result.next.weights:.2f}")
    0.69
    """

    _: KW_ONLY
    fraction: float = 0.5
    bounds: Bounds = DEFAULT_BOUNDS
    max_leverage: float | None = None

    def __post_init__(self) -> None:
        require_positive("fraction", self.fraction)
        self.store(bounds=quadratic_rule(self).bounds)

    @property
    def risk_aversion(self) -> float:
        return 1 / self.fraction

    def batch(self, swept: Swept, count: int) -> Batch | None:
        """Many variants of this rule at once, for a sweep on one asset."""
        others = dict(swept)
        if "fraction" in others:
            with np.errstate(divide="ignore"):
                others["risk_aversion"] = 1 / others.pop("fraction")
        return super().batch(others, count)
