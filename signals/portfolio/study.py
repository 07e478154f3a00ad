"""The maximally predictable portfolio of a whole sample. Nothing here could have been traded."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from backtest import DataError, Dataset, History, Report, Section, Table
from backtest.extending import (
    NOMINAL,
    Date,
    Floats,
    Span,
    require_choice,
    require_identified,
    white_regression,
)
from signals.features.base import NEXT_RETURN, Features, as_features, columns_of
from signals.portfolio.eigen import best_free, independent, varying
from signals.portfolio.fitting import NORMALIZATIONS, Normalize, scale
from signals.portfolio.long_only import best_long_only
from signals.portfolio.null import NullDistribution, null_distribution
from signals.portfolio.sample import listed, require_enough

MOST, LONG_ONLY, COMPONENT = "most predictable", "long-only", "first component"
PORTFOLIOS = (MOST, LONG_ONLY, "least predictable", COMPONENT)
_TIE = 1e-12


@dataclass(frozen=True, eq=False)
class Regressions:
    """Excess returns regressed on the lagged predictors, a row each. The t-ratios are White's."""

    coefficients: pd.DataFrame
    t_ratios: pd.DataFrame
    r2: pd.Series[float]
    durbin_watson: pd.Series[float]

    @classmethod
    def of(cls, returns: pd.DataFrame, predictors: pd.DataFrame) -> Regressions:
        fit = white_regression(returns.to_numpy().T, predictors.to_numpy().T)
        rows, terms = returns.columns, ["intercept", *predictors.columns]
        return cls(
            pd.DataFrame(fit.coefficients, rows, terms),
            pd.DataFrame(fit.t_ratios, rows, terms),
            pd.Series(fit.r2, rows, name="r2"),
            pd.Series(fit.durbin_watson, rows, name="durbin_watson"),
        )

    def table(self, title: str, rows: Sequence[str] | None = None) -> Table:
        """Each regression's coefficients, with their t-ratios beneath."""
        fit = pd.DataFrame({"R²": self.r2, "Durbin-Watson": self.durbin_watson})
        both = {"estimate": pd.concat([self.coefficients, fit], axis=1), "t": self.t_ratios}
        order = pd.MultiIndex.from_product([rows or list(self.r2.index), list(both)])
        frame = pd.concat(both).swaplevel().reindex(order)
        return Table(title, frame, formats={"R²": ".1%", "Durbin-Watson": ".2f", "t": ".2f"})


@dataclass(frozen=True, eq=False, repr=False)
class Predictability:
    """``weights`` has a row per asset and a column per portfolio.

    ``assets`` and ``portfolios`` hold their regressions: a portfolio's coefficients are its
    sensitivities to the predictors. ``excess`` has the returns that were used.
    """

    weights: pd.DataFrame
    assets: Regressions
    portfolios: Regressions
    excess: pd.DataFrame

    def null(
        self, *, long_only: bool = False, draws: int = 10_000, seed: int = 0
    ) -> NullDistribution:
        """The maximal R² by luck, for this sample's size and its assets' covariance."""
        return null_distribution(
            *self.excess.shape,
            self.assets.coefficients.shape[1] - 1,
            long_only=long_only,
            covariance=self.excess.cov() if long_only else None,
            draws=draws,
            seed=seed,
        )

    def significance(self, *, draws: int = 10_000, seed: int = 0) -> pd.DataFrame:
        """The two maximal R², their mean and 5% critical value by luck, and nominal p-values.

        They are nominal because they ignore persistent predictors and changing volatility.
        """
        rows = {}
        for name in (MOST, LONG_ONLY):
            null = self.null(long_only=name == LONG_ONLY, draws=draws, seed=seed)
            r2, luck = self.portfolios.r2[name], null.summary()
            rows[name] = [r2, luck["mean"], luck["95%"], null.p_value(min(r2, 1.0))]
        return pd.DataFrame(rows, ["r2", "null_mean", "critical_value", "p_value"]).T

    def to_report(self, *, draws: int = 10_000, seed: int = 0) -> Report:
        tests, r2 = self.significance(draws=draws, seed=seed), self.portfolios.r2
        answer = (
            f"The most predictable portfolio has an R² of {r2[MOST]:.1%}, where independent "
            f"Gaussian returns give {tests['null_mean'][MOST]:.1%} on average (nominal p = "
            f"{tests['p_value'][MOST]:.2g}). Long-only it has {r2[LONG_ONLY]:.1%} (nominal p = "
            f"{tests['p_value'][LONG_ONLY]:.2g}). {NOMINAL} The "
            f"best single asset, {self.assets.r2.idxmax()}, has {self.assets.r2.max():.1%}, and "
            f"the first principal component {r2[COMPONENT]:.1%}."
        )
        portfolios = [
            significance_table("Could it be luck?", tests),
            Table("Weights", self.weights, default=".1%"),
            self.portfolios.table("Sensitivities to the predictors"),
        ]
        return Report(
            f"Predictability in sample, {self.excess.index[0]} to {self.excess.index[-1]}",
            [answer],
            [
                Section("Portfolios", portfolios),
                Section("Assets", [self.assets.table("Each asset")]),
            ],
            ["The weights use the whole sample, so nobody could have held them in it."],
        )

    def __repr__(self) -> str:
        return f"Weights\n{self.weights.round(4)}\n\nR²\n{self.portfolios.r2.round(4).to_string()}"


def significance_table(title: str, tests: pd.DataFrame) -> Table:
    return Table(
        title,
        tests.set_axis(["R²", "Mean by luck", "5% critical value", "p (nominal)"], axis=1),
        formats={"p (nominal)": "p"},
        default=".1%",
        note=(
            "Luck is the maximal R² of serially independent Gaussian returns with the assets' own "
            "covariance. Persistent predictors and changing volatility make real luck larger. "
            f"{NOMINAL}"
        ),
    )


def predictability(
    data: Dataset,
    features: Features,
    *,
    start: Date | None = None,
    end: Date | None = None,
    normalize: Normalize = "gross",
) -> Predictability:
    """Regress every asset on last period's ``features``, and find the extreme portfolios.

    ``start`` and ``end`` are the first and last period whose return is explained. It uses the
    periods in which every feature is known. For longer horizons, ``resample`` the data first.
    ``normalize`` is that of ``MPP``, and the method Lo and MacKinlay's (1997).

    >>> import numpy as np
    >>> import pandas as pd
    >>> from backtest import Dataset
    >>> from signals import Momentum
    >>> from signals.portfolio import predictability
    >>> noise = np.random.default_rng(0).normal(0.005, [0.04, 0.02], (120, 2))
    >>> months = pd.period_range("2000-01", periods=120, freq="M")
    >>> data = Dataset(pd.DataFrame(noise, months, ["stocks", "bonds"]), risk_free=0.002)
    >>> study = predictability(data, Momentum(months=3, asset="stocks"))
    >>> study.weights.columns.tolist()
    ['most predictable', 'long-only', 'least predictable', 'first component']
    """
    require_choice("normalize", normalize, NORMALIZATIONS)
    excess, predictors = _sample(data, features, Span.of(data, start, end))
    returns = (excess - excess.mean()).to_numpy()
    basis = np.linalg.qr((predictors - predictors.mean()).to_numpy())[0]
    weights = extreme_portfolios(basis.T @ returns, returns.T @ returns, normalize)
    weights.index = excess.columns
    return Predictability(
        weights,
        Regressions.of(excess, predictors),
        Regressions.of(excess @ weights, predictors),
        excess,
    )


def extreme_portfolios(loadings: Floats, total: Floats, normalize: Normalize) -> pd.DataFrame:
    """A column of weights for each of ``PORTFOLIOS``. See ``eigen`` for the two matrices."""
    assets, found = np.arange(len(total)), np.empty((len(PORTFOLIOS), len(total)))
    best_free(loadings, total, assets, found[0])
    best_long_only(loadings, total, assets, found[1])
    found[2] = _least_predictable(loadings, total)
    found[3] = np.linalg.eigh(total)[1][:, -1]
    for weights in found:
        scale(weights, normalize == "budget")
    return pd.DataFrame(found.T, columns=list(PORTFOLIOS))


def _least_predictable(loadings: Floats, total: Floats) -> Floats:
    """The portfolio with the lowest R². If several tie, it is the least risky per unit invested."""
    from scipy.linalg import eigh

    r2, vectors = eigh(loadings.T @ loadings, total)
    tied = vectors[:, r2 <= r2[0] + _TIE]
    return np.asarray(tied[:, 0] if tied.shape[1] == 1 else tied @ tied.sum(axis=0))


def _sample(data: Dataset, features: Features, span: Span) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Excess returns, and beside them the predictors known when their period began."""
    history = History(data.panel.layout, data.panel.table, span.stop)
    names, columns, *_ = columns_of(as_features(features), history, NEXT_RETURN)
    first = max(span.first, 1)
    index = data.calendar.index[first : span.stop]
    lagged = np.column_stack(columns)[first - 1 : -1]
    known = np.flatnonzero(np.isfinite(lagged).all(axis=1))
    predictors = pd.DataFrame(lagged[known], index[known], names)
    excess = pd.DataFrame(history.excess[first:][known], index[known], list(data.assets))
    late = excess.columns[excess.isna().any()].tolist()
    if late:
        raise DataError(
            f"These assets begin after {excess.index[0]}: {listed(late)}. Leave them out, or "
            f"start in {excess.dropna().index.min()}."
        )
    require_enough(len(excess), "the sample", data.assets, len(names))
    design = np.vstack([np.ones(len(excess)), (predictors - predictors.mean()).to_numpy().T])
    require_identified(design, np.ones(len(excess), bool), ["intercept", *names], "The sample")
    _require_distinct(excess)
    return excess, predictors


def _require_distinct(excess: pd.DataFrame) -> None:
    scatter = np.ascontiguousarray(excess.cov() * (len(excess) - 1))
    risky = varying(
        scatter, excess.mean().to_numpy(copy=True), len(excess), np.arange(len(scatter))
    )
    repeated = excess.columns.delete(independent(scatter, risky)[0]).tolist()
    if repeated:
        raise DataError(
            f"These assets earn the bill rate plus a constant, or are a mix of those before them: "
            f"{listed(repeated)}. Leave them out."
        )
