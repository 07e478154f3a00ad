"""The terms of an in-sample regression, and the tests of each."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
import pandas as pd

from backtest.arrays import Flags, Floats
from backtest.errors import DataError
from backtest.insample.fit import Fit
from backtest.insample.ivx import Ivx
from backtest.insample.persistence import stambaugh_bias
from backtest.insample.sample import FullSample
from backtest.insample.wild import WildNull, p_values, widening
from backtest.statistics.least_squares import (
    LeastSquares,
    coefficients_of,
    require_identified,
    sums_ahead,
)
from backtest.statistics.significance import upper_tail

ALL = "all"


class Tests(NamedTuple):
    """How the terms are tested. ``of_returns`` says that the target is an excess return."""

    lags: int
    robust_ivx: bool
    newey_west_draws: int
    ivx_draws: int
    seed: int
    of_returns: bool


class Model:
    """A regression's terms: each is a constant or a variable, in all periods or in one state."""

    def __init__(
        self, sample: FullSample, signs: list[int], standardize: bool, joint: bool, tests: Tests
    ) -> None:
        self.sample, self.joint, self.tests = sample, joint, tests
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
        """Terms by rows, from variables (columns by rows) behind any leading axes."""
        constants = np.broadcast_to(self.constants, (*x.shape[:-2], *self.constants.shape))
        return np.concatenate([constants, x[..., self.variables, :] * self.active], axis=-2)

    def fit(self) -> Fit:
        sample, design = self.sample, self.design(self.sample.x.T)
        terms, fits, draws = {}, {}, {}
        for name, chosen in self.samples.items():
            label = "The sample" if name == ALL else f"State {name!r}"
            require_identified(design, chosen, self.terms, label)
            solved = LeastSquares.of(design, sample.outcome, chosen)
            terms[name], draws[name] = self._inference(design, solved, chosen)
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
            draws[ALL],
            sample.calendar,
            self.tests.of_returns,
        )

    def _inference(
        self, design: Floats, solved: LeastSquares, chosen: Flags
    ) -> tuple[pd.DataFrame, pd.DataFrame]:
        """The terms' statistics, and the draws of the slopes' IVX t-ratios."""
        sample, tests, reported = self.sample, self.tests, solved.contrasts(self.units)
        controls = sample.x[:, sample.predictors :]
        surprises = sample.surprises(chosen, np.column_stack([self.constants.T, controls]))

        def newey_west_t(x: Floats, single: Floats) -> Floats:
            refitted = LeastSquares.of(self.design(x), sums_ahead(single, sample.horizon), chosen)
            return refitted.contrasts(self.units).newey_west_t(tests.lags)

        # Controls explain little of a return, but may explain most of another target.
        free = controls[:, :0] if tests.of_returns else controls
        null = WildNull(sample, chosen, np.column_stack([self.constants.T, free]))
        t_ratios = reported.newey_west_t(tests.lags)
        wider = widening(reported, sample.surprises(chosen, design.T), sample.horizon)
        simulated = null.simulate(newey_west_t, tests.newey_west_draws, tests.seed) * wider
        found = pd.DataFrame(
            {
                "coefficient": reported.coefficients,
                "newey_west_t": t_ratios,
                "bootstrap_p": p_values(simulated, t_ratios, self.signs),
                "hodrick_t": reported.hodrick_t(surprises, sample.horizon),
            }
        )
        if self.joint:
            return found, pd.DataFrame()
        ivx, per_unit = Ivx(sample, chosen, tests.robust_ivx), np.diag(self.units)[1:]
        slopes, t_ratios = ivx.observed()
        simulated = null.simulate(ivx.t_ratios, tests.ivx_draws, tests.seed) * wider[1:]
        persistent = {
            "stambaugh": (solved.coefficients[1:] - stambaugh_bias(sample, chosen)) * per_unit,
            "ivx": slopes * per_unit,
            "ivx_t": t_ratios,
            "ivx_wald": t_ratios**2,
            "ivx_p": 2 * upper_tail(np.abs(t_ratios)),
            "ivx_bootstrap_p": p_values(simulated, t_ratios, self.signs[1:]),
        }
        draws = pd.DataFrame(simulated, columns=self.terms[1:])
        return found.join(pd.DataFrame(persistent, found.index[1:])), draws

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
