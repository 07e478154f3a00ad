"""The interface that every model economy offers."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields, replace
from functools import lru_cache
from typing import Any, Self

import numpy as np
import pandas as pd

from backtest import Dataset, SettingsError
from backtest.extending import Floats, require, require_choice, require_count, takes_presets
from signals.economies.parameters import check_parameters, search_ranges
from signals.economies.recalibration import Training, best_fit
from signals.economies.sample import Simulation
from signals.economies.solution import Solution
from signals.economies.summaries import ModelRegression, least_squares, sample_moments
from signals.prior import TARGETS, Prior, as_names, last_month

_MOST_RUNS, _MOST_YEARS_IN_ALL = 100_000, 10_000_000
_PILOT_YEARS = 10_000


@takes_presets
@dataclass(frozen=True, kw_only=True, repr=False)
class Economy(ABC):
    """A model's parameters. Equal parameters share one solution, which is found when first needed.

    ``months`` is always the length of a period in the data asked for. ``calibrated_through`` is
    the last month of the data behind the parameters, and is passed on to priors.
    """

    calibrated_through: str | None = None

    def __post_init__(self) -> None:
        check_parameters(self)
        if self.calibrated_through is not None:
            vars(self)["calibrated_through"] = last_month(self.calibrated_through)

    def __repr__(self) -> str:
        values = ((field, getattr(self, field.name)) for field in fields(self))
        changed = [f"{field.name}={value!r}" for field, value in values if value != field.default]
        return f"{type(self).__name__}({', '.join(changed)})"

    @abstractmethod
    def _solve(self, months: int) -> Solution:
        """Solve for a period of ``months`` months, as chosen by ``_period``."""

    def _period(self, months: int) -> int:
        """The period at which the model runs when data come every ``months`` months."""
        return 1

    def solve(self, months: int = 12) -> Solution:
        """The solution behind data of this frequency."""
        require_count("months", months)
        require(months == 1 or months % 3 == 0, "months must be 1 or a multiple of 3.")
        period = self._period(months)
        require(months % period == 0, f"months must be a multiple of the period, {period}.")
        return _solved(self, period)

    def simulate(self, years: int = 90, *, months: int = 1, seed: int = 0) -> Dataset:
        """Real returns and predictors to backtest on, dated from 2101.

        The hindsight columns ``expected_excess`` and ``excess_variance`` hold the true mean and
        variance of the next period's simple excess return.
        """
        sample = Simulation.draw(self.solve(months), years, months, seed)
        return sample.dataset(source=f"simulated from {self!r}, seed {seed}")

    def samples(
        self,
        runs: int,
        years: int = 90,
        *,
        months: int = 1,
        seed: int = 0,
        predictable: bool = True,
    ) -> Iterator[Dataset]:
        """Independent histories, of which the first is that of ``simulate``.

        With ``predictable=False`` the same shocks arrive, but each return is rescaled so that its
        expected excess is constant, at about its average over such histories.
        """
        drawn, premium = _runs(self, months, years, runs, seed), None
        if not predictable:
            others = _runs(self, months, years, -(-_PILOT_YEARS // years), seed + 1)
            premium = float(np.mean([sample.truth()[0].mean() for sample in others]))
        source = f"simulated from {self!r}{'' if predictable else ' with a constant premium'}"
        return (
            sample.dataset(f"{source}, seed {seed}, run {run}", premium)
            for run, sample in enumerate(drawn)
        )

    def moments(
        self, *, months: int = 12, years: int = 10_000, runs: int = 10, seed: int = 0
    ) -> pd.Series[float]:
        """Annualised moments of log returns, dp and growth, averaged over simulated runs."""
        table = pd.DataFrame(map(sample_moments, _runs(self, months, years, runs, seed)))
        return table.mean().rename(repr(self))

    def regression(
        self,
        predictors: str | Sequence[str] = "dp",
        *,
        months: int = 1,
        target: str = "log",
        years: int = 10_000,
        runs: int = 10,
        seed: int = 0,
    ) -> ModelRegression:
        """Regress the excess return on last period's predictors in each run, and average."""
        names = as_names(predictors)
        require(names, "A regression needs at least one predictor.")
        require_choice("target", target, TARGETS)
        return _regression(self, names, months, target, years, runs, seed)

    def prior(
        self,
        predictors: str | Sequence[str] = "dp",
        *,
        months: int = 1,
        target: str = "log",
        **simulation: int,
    ) -> Prior:
        """The prior that ``regression`` implies (Kruttli 2022), whose settings it also takes.

        ``years=93, runs=1000`` keeps the small-sample bias of a history as short as ours.
        """
        return self.regression(predictors, months=months, target=target, **simulation).prior

    def recalibrate(self, training: Dataset) -> Self:
        """This model with growth and rates taken from annual data, and preferences fitted to them.

        The data need the predictors ``dp``, ``consumption_growth`` and ``real_bill_rate``, and
        ``payout_growth`` where dividends have parameters of their own.
        """
        sample, ranges = Training(training), search_ranges(self)
        require(ranges, f"{type(self).__name__} has no parameters to fit to returns and dp.")
        self._measured(sample)  # raises now, where it cannot pass for a failed trial

        def solve(values: Floats) -> Solution:
            return self._fitted(values, sample)._solve(self._period(12))  # not worth caching

        start = [getattr(self, name) for name in ranges]
        return self._fitted(best_fit(solve, start, list(ranges.values()), sample), sample)

    def _fitted(self, values: Floats, training: Training) -> Self:
        fitted: dict[str, Any] = dict(zip(search_ranges(self), values.tolist(), strict=True))
        trial = replace(self, calibrated_through=training.end, **fitted)
        measured: dict[str, Any] = trial._measured(training)
        return replace(trial, **measured)

    def compare(self, training: Dataset) -> pd.DataFrame:
        """The moments that ``recalibrate`` fits: sample, model, and the gap in standard errors."""
        return Training(training).table(self.solve(12))

    def _measured(self, training: Training) -> dict[str, float]:
        """The parameters that recalibration reads straight from the sample."""
        return {}

    def _failure(self, cause: str) -> SettingsError:
        return SettingsError(f"{self!r} {cause}.")


@lru_cache(maxsize=32)
def _solved(economy: Economy, months: int) -> Solution:
    return economy._solve(months)


def _runs(economy: Economy, months: int, years: int, runs: int, seed: int) -> Iterator[Simulation]:
    require_count("runs", runs)
    require_count("years", years)
    require(
        runs <= _MOST_RUNS and runs * years <= _MOST_YEARS_IN_ALL,
        f"The limit is {_MOST_RUNS:,} runs and {_MOST_YEARS_IN_ALL:,} years in all.",
    )
    solution = economy.solve(months)
    return (Simulation.draw(solution, years, months, seed, run) for run in range(runs))


@lru_cache(maxsize=1024)
def _regression(
    economy: Economy,
    predictors: tuple[str, ...],
    months: int,
    target: str,
    years: int,
    runs: int,
    seed: int,
) -> ModelRegression:
    samples = _runs(economy, months, years, runs, seed)
    estimates = np.array([least_squares(sample, predictors, target) for sample in samples])
    *coefficients, precision, r2, negative_share = estimates.mean(axis=0).tolist()
    errors = pd.DataFrame(estimates[:, : len(coefficients)]).sem()
    prior = Prior(
        coefficients,
        precision,
        calibrated_through=economy.calibrated_through,
        source=f"{economy!r}, {runs:,} runs of {years:,} years",
        months=months,
        target=target,
        predictors=predictors,
    )
    return ModelRegression(prior, r2, negative_share, tuple(errors))
