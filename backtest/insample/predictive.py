"""Predictive regressions: overall, by regime, with switching slopes, and by channel."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from backtest.arrays import Flags, Floats
from backtest.data.calendar import Date
from backtest.data.dataset import Dataset
from backtest.errors import DataError, SettingsError, require, require_count, unknown_name
from backtest.insample.fit import Fit
from backtest.insample.persistence import ivx, stambaugh_bias
from backtest.insample.sample import FullSample, Lookup, Spans, Variable, Variables, earned_within
from backtest.insample.wild import null_t_ratios
from backtest.statistics.least_squares import LeastSquares, coefficients_of, require_identified
from backtest.statistics.p_values import require_draws, share_as_high
from backtest.statistics.significance import overlap_lags

ALL = "all"
NEWEY_WEST_MONTHS = 12


def regression(
    data: Dataset,
    predictors: Variables,
    *,
    controls: Variables = (),
    regime: Variable | None = None,
    start: Date | None = None,
    end: Date | None = None,
    exclude: Spans = (),
    target: Variable = "log",
    horizon: int = 1,
    asset: str | None = None,
    standardize: bool = False,
    newey_west: int | None = None,
    signs: int | Mapping[str, int] = 0,
    draws: int = 2000,
    seed: int = 0,
    joint: bool = False,
) -> Fit:
    """Regress the next ``horizon`` periods' excess return on ``predictors`` and ``controls``.

    Variables are column names, hindsight included and publication lags applied, or Series dated
    by the close at which they are used. There is one fit on all periods, and one for each state
    of ``regime``; with ``joint``, a single fit as in ``switching``. ``start``, ``end`` and the
    (first, last) pairs in ``exclude`` name months earned. ``target`` is the "log" or "simple"
    excess return, or any variable. ``standardize`` gives slopes per standard deviation.
    Bootstrap p-values are two-sided, or one-sided for the predictors that ``signs`` gives +1 or
    -1; ``draws=0`` skips them.
    """
    require_count("horizon", horizon)
    require_draws(draws, seed, least=0)
    require(regime is not None or not joint, "A switching regression needs a regime.")
    columns = Lookup(data)
    allowed = earned_within(data.calendar, start, end, exclude)
    outcomes = columns.outcomes(target, horizon, asset)
    sample = FullSample.of(columns, predictors, controls, regime, outcomes, horizon, allowed)
    if newey_west is None:
        newey_west = max(data.calendar.periods_in(NEWEY_WEST_MONTHS), overlap_lags(horizon))
    require_count("newey_west", newey_west, least=0)
    require(ALL not in sample.states, f"{ALL!r} names the whole sample, so no state may use it.")
    if regime is not None and not sample.states:
        raise DataError(f"The regime has no state in the periods of the fit ({sample.calendar}).")
    lags = min(newey_west, len(sample.x))
    return _Model(sample, _signs(signs, sample), standardize, joint, lags, draws, seed).fit()


def switching(data: Dataset, predictors: Variables, regime: Variable, **settings: Any) -> Fit:
    """One regression in which the intercept and the predictors' slopes depend on the state.

    The terms are the lowest state's intercept, each other state's shift in it ("state 1"), a
    slope for each state ("dp in state 1"), and the controls. Settings are those of ``regression``.
    """
    return regression(data, predictors, regime=regime, joint=True, **settings)


def channels(
    data: Dataset,
    predictors: Variables,
    *,
    dividend_price: Variable = "dp",
    dividends: Variable = "d12",
    **settings: Any,
) -> dict[str, Fit]:
    """Do the predictors forecast the "discount rate" or the "cash flow"?

    The next log dividend-price ratio stands for the first, and the next log growth of twelve-month
    ``dividends`` for the second. Both use dividends as filed, whatever their publication lag, and
    control for today's ratio. Settings are those of ``regression``.
    """
    columns, index = Lookup(data), data.calendar.index
    paid = columns.as_filed(dividends)
    if (paid <= 0).any():
        raise DataError(
            f"dividends must be positive levels; see {index[int((paid <= 0).argmax())]}."
        )
    ratio = pd.Series(columns.as_filed(dividend_price), index)
    if isinstance(dividend_price, str) and data.lags.get(dividend_price) == 0:
        # A ratio that is known at once holds the published dividends, and the outcome needs these.
        ratio += np.log(paid / columns.one(dividends))
    outcomes = {"discount rate": ratio, "cash flow": pd.Series(np.log(paid), index).diff()}
    others = columns.many(settings.pop("controls", ()))
    controls = {"dp": ratio} | {name: pd.Series(values, index) for name, values in others}
    fits = {}
    for channel, outcome in outcomes.items():
        fit = regression(data, predictors, controls=controls, target=outcome, **settings)
        # The other tests need serially uncorrelated errors, which dividend growth does not have.
        fits[channel] = replace(
            fit, terms=fit.terms[["coefficient", "newey_west_t", "bootstrap_p"]]
        )
    return fits


def _signs(signs: int | Mapping[str, int], sample: FullSample) -> list[int]:
    if not isinstance(signs, Mapping):
        signs = dict.fromkeys(sample.names[: sample.predictors], signs)
    for name, sign in signs.items():
        if name not in sample.names:
            raise SettingsError(f"signs: {unknown_name('predictor', name, sample.names)}")
        require(sign in (-1, 0, 1), f"signs must be +1, -1 or 0, not {sign!r}.")
    return [signs.get(name, 0) for name in sample.names]


class _Model:
    """A regression's terms: each is a constant or a variable, in all periods or in one state."""

    def __init__(
        self,
        sample: FullSample,
        signs: list[int],
        standardize: bool,
        joint: bool,
        lags: int,
        draws: int,
        seed: int,
    ) -> None:
        self.sample, self.joint, self.lags, self.draws, self.seed = sample, joint, lags, draws, seed
        always = np.ones(len(sample.x), bool)
        states = {f"state {name}": on for name, on in sample.states.items()} if joint else {}
        constants = {"intercept": always} | dict(list(states.items())[1:])
        slopes = []
        for i, name in enumerate(sample.names):
            if joint and i < sample.predictors:
                slopes += [(f"{name} in {state}", i, on) for state, on in states.items()]
            else:
                slopes.append((name, i, always))
        self.terms = [*constants, *(name for name, _, _ in slopes)]
        self.constants = np.array(list(constants.values()), dtype=float)
        self.variables = [i for _, i, _ in slopes]
        self.active = np.array([on for _, _, on in slopes], dtype=float)
        self.signs = np.array([0] * len(constants) + [signs[i] for i in self.variables])
        self.samples = {ALL: sample.usable, **sample.states}
        if joint:
            self.samples = {ALL: np.logical_or.reduce(list(states.values()))}
        self.units = (
            np.eye(len(self.terms)) if standardize else self._original_units(self.samples[ALL])
        )

    def design(self, x: Floats) -> Floats:
        """Terms by rows, from variables (rows by columns) behind any leading axes."""
        constants = np.broadcast_to(self.constants, (*x.shape[:-2], *self.constants.shape))
        return np.concatenate([constants, x.mT[..., self.variables, :] * self.active], axis=-2)

    def fit(self) -> Fit:
        sample, design = self.sample, self.design(self.sample.x)
        terms, fits = {}, {}
        for name, chosen in self.samples.items():
            label = "The sample" if name == ALL else f"State {name!r}"
            require_identified(design, chosen, self.terms, label)
            solved = LeastSquares.of(design, sample.outcome, chosen)
            terms[name] = self._inference(solved, chosen)
            count, total = int(chosen.sum()), sample.outcome[chosen].var()
            if not total > 0:
                raise DataError(f"{label}: the outcome does not vary.")
            unexplained = solved.residuals.dot(solved.residuals) / count / total
            adjusted = unexplained * (count - 1) / (count - len(self.terms))
            fits[name] = {"r2": 1 - unexplained, "adjusted_r2": 1 - adjusted, "periods": count}
            if name == ALL:
                outcome = pd.Series(sample.outcome, sample.calendar.index, name="outcome").where(
                    chosen
                )
                fitted = (outcome - solved.residuals).rename("fitted")
        index = pd.MultiIndex.from_product([list(terms), self.terms], names=["sample", "term"])
        return Fit(
            pd.concat(terms.values()).set_axis(index),
            pd.DataFrame.from_dict(fits, orient="index").rename_axis("sample"),
            outcome,
            fitted,
            sample.calendar,
        )

    def _inference(self, solved: LeastSquares, chosen: Flags) -> pd.DataFrame:
        sample, reported = self.sample, solved.contrasts(self.units)
        t_ratios = reported.newey_west_t(self.lags)
        unpredictable = np.column_stack([self.constants.T, sample.x[:, sample.predictors :]])
        found = pd.DataFrame(
            {
                "coefficient": reported.coefficients,
                "newey_west_t": t_ratios,
                "bootstrap_p": self._bootstrap_p(t_ratios, chosen),
                "hodrick_t": reported.hodrick_t(
                    sample.surprises(chosen, unpredictable), sample.horizon
                ),
            }
        )
        if self.joint:
            return found
        from scipy.special import chdtrc

        slopes, covariance = ivx(sample, chosen)
        variances, per_unit = np.diag(covariance), np.diag(self.units)[1:]
        wald = slopes**2 / np.where(variances > 0, variances, np.nan)
        persistent = {
            "stambaugh": (solved.coefficients[1:] - stambaugh_bias(sample, chosen)) * per_unit,
            "ivx": slopes * per_unit,
            "ivx_wald": wald,
            "ivx_p": chdtrc(1, wald),
        }
        return found.join(pd.DataFrame(persistent, found.index[1:]))

    def _bootstrap_p(self, observed: Floats, chosen: Flags) -> Floats:
        if not self.draws:
            return np.full(len(observed), np.nan)
        simulated = null_t_ratios(
            self.sample, chosen, self.design,
            lambda solved: solved.contrasts(self.units).newey_west_t(self.lags),
            self.draws, self.seed,
        )  # fmt: skip
        above, below = share_as_high(simulated, observed), share_as_high(-simulated, -observed)
        # The null distribution is off centre, so each tail is measured on its own.
        either = np.minimum(2 * np.minimum(above, below), 1.0)
        return np.asarray(np.select([self.signs > 0, self.signs < 0], [above, below], either))

    def _original_units(self, rows: Flags) -> Floats:
        """Turns coefficients on the standardised variables into those on the variables as given."""
        scales = self.sample.scales[self.variables]
        offsets = self.sample.centres[self.variables] / scales
        count = len(self.constants)
        units = np.diag([*np.ones(count), *1 / scales])
        # Each slope's periods are a sum of the constant terms, so centring shifts those terms.
        moved = coefficients_of(self.constants.T[rows], self.active.T[rows])
        units[:count, count:] = -offsets * moved
        return units
