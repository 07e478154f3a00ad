"""Fully invested portfolios that spread risk, not wealth, evenly."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import KW_ONLY

import numpy as np

from backtest import DataError, History, RollingVariance, Variance
from backtest.extending import (
    Flags,
    Floats,
    PathStrategy,
    blame,
    closed_by,
    covariances_of,
    frozen,
    require_plugin,
)
from strategies.portfolios.universe import checked_names, named, seasoned

_LEAST_MONTHS = 12
_LEAST_VARIANCE = 1e-20
_MOST_STEPS = 200
# Newton's method squares its error, so the step that follows one this small is lost in rounding.
_LAST_STEP = 1e-8
# A long-only mix this much less volatile than its parts is riskless, but for rounding.
_LARGEST_MULTIPLE = 1e5


@frozen
class EqualRisk(PathStrategy):
    """Weights that sum to one, among the ``assets`` that ``variance`` has an estimate for."""

    assets: Sequence[str] | None = None
    _: KW_ONLY
    variance: Variance = RollingVariance(months=60)

    def __post_init__(self) -> None:
        self.store(assets=checked_names(self.assets))
        require_plugin(self.variance, Variance)

    @abstractmethod
    def multiples(self, covariances: Floats, volatilities: Floats, members: Flags) -> Floats:
        """By row, each weight times its volatility, up to a factor; NaN if there are none."""

    def periods_needed(self, history: History, assets: int) -> int:
        return max(history.layout.calendar.periods_in(_LEAST_MONTHS), 2)

    def weight_path(self, history: History, first: int) -> Floats:
        chosen = named("assets", self.assets, history)
        covariances = covariances_of(self.variance, history, first)
        variances = covariances.diagonal(axis1=1, axis2=2)
        begun = chosen & seasoned(history, first, self.periods_needed(history, int(chosen.sum())))
        trading = ~closed_by(history, first)
        members = begun & trading & ~np.isnan(variances)
        for step, asset in np.argwhere(members & (variances < _LEAST_VARIANCE))[:1]:
            problem = f"{history.assets[asset]!r} has no risk. Name the others in assets."
            raise blame(DataError(problem), self, history.layout.calendar, first + int(step))
        volatilities = np.sqrt(np.where(members, variances, 1.0))
        weights = members * self.multiples(covariances, volatilities, members) / volatilities
        for step in np.flatnonzero(np.isnan(weights).any(axis=1))[:1]:
            problem = (
                "a long-only mix of the assets has no risk, so none spreads risk evenly. Leave out "
                "an asset that mirrors others, or use a longer variance window or shrinkage."
            )
            raise blame(DataError(problem), self, history.layout.calendar, first + int(step))
        totals = weights.sum(axis=1, keepdims=True)
        # It waits for a first asset, but holds bills once the last has stopped.
        totals[begun.any(axis=1) & ~(begun & trading).any(axis=1)] = 1.0
        return np.asarray(weights / np.where(totals == 0, np.nan, totals))


@frozen
class InverseVolatility(EqualRisk):
    """Weights in proportion to one over each asset's volatility. Correlations are ignored.

    ``assets`` names those to hold, by default all. Each joins once it has a year of returns and
    ``variance`` has an estimate for it.

    >>> import numpy as np
    >>> import pandas as pd
    >>> from backtest import Dataset, run
    >>> from strategies import InverseVolatility
    >>> noise = np.random.default_rng(0).normal(0.005, [0.04, 0.02], (120, 2))
    >>> months = pd.period_range("2000-01", periods=120, freq="M")
    >>> data = Dataset(pd.DataFrame(noise, months, ["stocks", "bonds"]), risk_free=0.002)
    >>> print(run(InverseVolatility(), data).next.weights.round(2).to_dict())
    {'stocks': 0.35, 'bonds': 0.65}
    """

    def multiples(self, covariances: Floats, volatilities: Floats, members: Flags) -> Floats:
        return np.ones(members.shape)


@frozen
class RiskParity(EqualRisk):
    """The long-only weights at which every asset contributes the same to the portfolio's variance.

    ``assets`` and ``variance`` are those of ``InverseVolatility``. It also waits for more returns
    than assets. The weights are solved as in Spinu (2013).

    >>> import numpy as np
    >>> import pandas as pd
    >>> from backtest import Dataset, run
    >>> from strategies import RiskParity
    >>> noise = np.random.default_rng(0).normal(0.005, [0.04, 0.02], (120, 2))
    >>> months = pd.period_range("2000-01", periods=120, freq="M")
    >>> data = Dataset(pd.DataFrame(noise, months, ["stocks", "bonds"]), risk_free=0.002)
    >>> print(run(RiskParity(), data).next.weights.round(2).to_dict())
    {'stocks': 0.35, 'bonds': 0.65}
    """

    def periods_needed(self, history: History, assets: int) -> int:
        return max(super().periods_needed(history, assets), assets + 1)

    def multiples(self, covariances: Floats, volatilities: Floats, members: Flags) -> Floats:
        correlations = covariances / (volatilities[:, :, None] * volatilities[:, None, :])
        pairs = members[:, :, None] & members[:, None, :]
        return equal_contributions(np.where(pairs, correlations, np.eye(members.shape[1])))


def equal_contributions(correlations: Floats) -> Floats:
    """For each matrix C, the positive x with x * (C x) = 1; NaN if there is none.

    That x minimises x'Cx / 2 - sum(log x), which damped Newton steps find (Spinu 2013).
    """
    count = correlations.shape[1]
    spread = np.maximum(correlations.sum(axis=(1, 2)), 1.0)
    x = np.repeat(np.sqrt(count / spread)[:, None], count, axis=1)
    left = np.arange(len(x))
    for _ in range(_MOST_STEPS):
        if len(left) == 0:
            return x
        scaled = correlations[left] * x[left, :, None] * x[left, None, :]
        gaps = scaled.sum(axis=2) - 1
        steps = np.linalg.solve(scaled + np.eye(count), gaps[:, :, None])[:, :, 0]
        sizes = np.abs(steps).max(axis=1)
        x[left] *= 1 - steps / (1 + sizes[:, None])
        x[x.max(axis=1) > _LARGEST_MULTIPLE] = np.nan
        left = left[(sizes > _LAST_STEP) & np.isfinite(x[left, 0])]
    x[left] = np.nan
    return x
