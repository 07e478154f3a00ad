"""The predictive regression with a Gamma-Normal prior and a nonnegative premium."""

from __future__ import annotations

import math
from dataclasses import KW_ONLY
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from backtest import DataError, Dataset, History
from backtest.extending import (
    Date,
    Floats,
    ForecastPath,
    Span,
    Target,
    forecasts_between,
    fresh,
    frozen,
    histories,
    require,
    require_choice,
    require_count,
    unknown_name,
)
from signals.bayesian.posterior import TODAY, Belief, Posterior
from signals.bayesian.proposal import Proposal
from signals.bayesian.recursion import (
    FLAT,
    INCOMPLETE,
    LEAST_MASS,
    MOSTLY_NEGATIVE,
    Uncertainty,
    advance,
)
from signals.bayesian.restriction import enclosed_from, premia_at
from signals.bayesian.sampler import restrict
from signals.bayesian.views import CoefficientDensity, CoefficientPath
from signals.indices.models import MomentModel
from signals.model import USED_MEAN, WAITING, Fits, FitSample
from signals.prior import Prior, PriorSource, last_month
from signals.regimes.base import regime_states

_REASONS = {
    FLAT: "the returns do not vary",
    INCOMPLETE: "the prior needs every predictor, so the empirical prior is used",
    MOSTLY_NEGATIVE: (
        f"less than {LEAST_MASS:.0%} of the posterior has a nonnegative premium, so the empirical "
        "prior is used"
    ),
}
_TIGHTEST, _LOOSEST = 1e-12, 1e12
_LEAST_DRAWS, _MOST_DRAWS = 256, 2**20


@frozen
class BayesianRegression(MomentModel):
    """Forecasts with the posterior mean of a regression on last period's ``features``.

    The method is Kruttli's (2022, doi:10.1093/jjfinec/nbaa023). ``prior`` is a ``Prior``, an
    economy, or None to shrink toward the historical mean. ``scale`` multiplies the coefficients'
    prior variance, and ``dof`` is the weight, in periods, of the prior on the residual variance.
    Prior variances follow the sample's own, up to the date ``scaled_through`` if one is given.

    ``positive`` keeps only coefficients whose premium is nonnegative at every predictor value
    seen. Where that leaves less than 5% of the posterior, the empirical prior stands in.

    The result is exact, except that with ``positive`` and several predictors it comes from
    ``draws`` simulated coefficients, fixed by ``seed``.

    ``window``, ``regime``, ``target``, ``horizon`` and ``min_periods`` are those of ``Regression``.

    >>> from backtest import Timing, datasets, run
    >>> from signals import BayesianRegression
    >>> from strategies import MeanVariance
    >>> signal = BayesianRegression("dfy", scale=0.1)
    >>> result = run(Timing(signal, MeanVariance()), datasets.sample(), start="2010-01")
    >>> print(f"{result.next.forecast:.2%}")
    0.51%
    """

    _: KW_ONLY
    prior: PriorSource | None = None
    positive: bool = True
    scale: float = 1.0
    dof: float = 10.0
    target: Target = "log"
    scaled_through: Date | None = None
    draws: int = 4096
    seed: int = 0

    def __post_init__(self) -> None:
        super().__post_init__()
        require(
            self.prior is None
            or (isinstance(self.prior, PriorSource) and not isinstance(self.prior, type)),
            "prior must be a Prior, an economy such as economies.Habit(), or None for the "
            f"empirical prior, not {self.prior!r}.",
        )
        require_choice("positive", self.positive, (True, False))
        for name, value in (("scale", self.scale), ("dof", self.dof)):
            require(
                isinstance(value, Real) and _TIGHTEST <= value <= _LOOSEST,
                f"{name} must be a number from {_TIGHTEST:g} to {_LOOSEST:g}, not {value!r}.",
            )
        require_count("seed", self.seed, least=0)
        require_count("draws", self.draws, _LEAST_DRAWS)
        require(self.draws <= _MOST_DRAWS, f"draws must be at most {_MOST_DRAWS:,}.")
        if self.scaled_through is not None:
            self.store(scaled_through=last_month(self.scaled_through))

    def fit(
        self, sample: FitSample, fits: Fits, names: list[str], history: History
    ) -> dict[str, Floats]:
        belief = self._belief(sample, names, history)
        uncertainty, post = Uncertainty.like(fits), Posterior.empty(len(names))
        step = advance(sample, fits, uncertainty, belief, post, 0, False)
        if step < len(fits.mean):
            proposal, enclosed = Proposal.empty(len(names)), enclosed_from(sample, len(fits.mean))
        while step < len(fits.mean):
            premia = premia_at(sample, post, sample.first + step, enclosed)
            restrict(post, proposal, premia, int(self.draws), int(self.seed))
            step = advance(sample, fits, uncertainty, belief, post, step, True)
        history.state((Posterior, self), list[object])[:] = sample, post  # for ``density``
        labels = (f"sd({name})" for name in ("intercept", *names))
        details = dict(zip(labels, uncertainty.sd.T, strict=True))
        return details | ({"positive_probability": uncertainty.mass} if self.positive else {})

    def projects(self) -> bool:
        """The restriction and frozen scales need an index's past values."""
        return not self.positive and self.scaled_through is None and super().projects()

    def forecast_path(self, history: History, first: int) -> ForecastPath:
        path = super().forecast_path(history, first)
        if self.positive:  # the historical mean, where it stands in, can be negative
            np.maximum(path.mean, 0.0, out=path.mean)
        return path

    def reason(self, flags: int) -> str:
        own = [text for flag, text in _REASONS.items() if flags & flag]
        reasons = [*own, super().reason(flags)] if flags & FLAT else [super().reason(flags), *own]
        return "; ".join(filter(None, reasons))

    def cautions(self, first: pd.Period) -> list[str]:
        """A warning if forecasts from ``first`` on use a prior that did not exist yet."""
        origin = getattr(self.prior, "economy", self.prior)  # printed priors name their economy
        through = getattr(origin, "calibrated_through", None)
        if through is None or first.asfreq("M", "start") > pd.Period(through, "M"):
            return []
        name = getattr(origin, "source", "") or repr(origin)
        return [
            f"The prior from {name} was calibrated on data through {through}. Forecasts "
            f"from {first} until then are not out of sample: no investor could have held it."
        ]

    def coefficient_path(
        self,
        data: Dataset,
        *,
        start: Date | None = None,
        end: Date | None = None,
        asset: str | None = None,
    ) -> CoefficientPath:
        """Each coefficient's posterior mean and standard deviation, by the period forecast."""
        path = forecasts_between(self, data, start, end)
        chosen = data.assets[_asset_number(data, asset)]
        details = pd.DataFrame(dict(path.details), data.calendar.index[path.first : path.stop])
        opening = f"{chosen}: " * (len(data.assets) > 1)
        names = [
            name[len(opening) + 3 : -1] for name in path.details if name.startswith(f"{opening}sd(")
        ]
        return CoefficientPath(
            details[[opening + name for name in names]].set_axis(names, axis=1),
            details[[f"{opening}sd({name})" for name in names]].set_axis(names, axis=1),
        )

    def density(
        self, data: Dataset, date: Date | None = None, *, asset: str | None = None
    ) -> CoefficientDensity:
        """The posterior behind the forecast for ``date``; by default, the period after the data."""
        from signals.bayesian.marginals import marginals  # it loads scipy.stats, which is slow

        calendar = Span.of(data, None, None).calendar
        row = len(data) if date is None else calendar.first_row(date)
        if not 0 < row <= len(data):
            raise DataError(f"The data ({calendar}) give no forecast for {date}.")
        signal, period, history = fresh(self), calendar.period(row), next(histories(data, row))
        states = None if signal.regime is None else regime_states(signal.regime, history)
        estimate = signal.estimate_asset(history, row, _asset_number(data, asset), states)
        flags = int(estimate.fits.flags[0])
        if flags & (WAITING | USED_MEAN):
            why = signal.reason(flags) or "there are too few pairs yet"
            raise DataError(f"There is no posterior for {period}: {why}.")
        sample, post = history.state((Posterior, signal), list[Any])
        premia = premia_at(sample, post, row, enclosed_from(sample, 1)) if signal.positive else None
        rows = {name: i for i, name in enumerate(["intercept", *estimate.names])} | {
            "premium": TODAY
        }
        curves = marginals(post, premia, rows, int(signal.seed))
        return CoefficientDensity(period, curves, signal.reason(flags) or None)

    def _belief(self, sample: FitSample, names: list[str], history: History) -> Belief:
        prior = history.state((Prior, self, len(names)), lambda: self._prior(names, history))
        frozen, frozen_from = self._frozen_scales(sample, history)
        return Belief(
            np.array(prior.coefficients if prior else [], dtype=float),
            prior.precision if prior else math.nan,
            float(self.scale), float(self.dof), bool(self.positive), frozen, frozen_from,
        )  # fmt: skip

    def _prior(self, names: list[str], history: History) -> Prior | None:
        if self.prior is None:
            return None
        months = history.layout.calendar.months * self.horizon
        require(
            self.horizon == 1 or isinstance(self.prior, Prior) or names == ["dp"],
            f"An economy would measure growth and rates over the horizon's {months} months, but "
            f"the data's are per period. Use data.resample(months={months}) and horizon=1.",
        )
        return self.prior.prior(names, months=months, target=self.target)

    def _frozen_scales(self, sample: FitSample, history: History) -> tuple[Floats, int]:
        """The standard deviations of the pairs known at ``scaled_through``, and the row after."""
        never = np.empty(0), len(sample.rows)
        if self.scaled_through is None:
            return never
        calendar = history.layout.calendar
        origin = calendar.last_row(pd.Period(str(self.scaled_through), "M") + 1)
        if origin > len(history):
            return never
        pairs = sample.rows[: max(origin - self.horizon + 1, 0)]
        pairs = pairs[np.isfinite(pairs).all(axis=1)]
        require(
            len(pairs) >= 2,
            f"scaled_through={self.scaled_through!r} leaves {len(pairs)} pairs to measure the "
            "predictors and returns by. Choose a later date.",
        )
        return (pairs - pairs[0]).std(axis=0, ddof=1), origin


def _asset_number(data: Dataset, asset: str | None) -> int:
    if asset is None:
        require(len(data.assets) == 1, f"Choose an asset, as in asset={data.assets[0]!r}.")
        return 0
    if asset not in data.assets:
        raise DataError(unknown_name("asset", asset, data.assets))
    return data.assets.index(asset)
