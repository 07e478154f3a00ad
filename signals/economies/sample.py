"""One simulated history, seen at the frequency of a backtest."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from backtest import Dataset, SettingsError
from backtest.extending import Calendar, Column, Floats, Marks, require, require_count, unknown_name
from signals.economies.outlook import outlook
from signals.economies.solution import Paths, Solution
from signals.features.experience import ExperiencedGrowth, Learner

TRUTH = ("expected_excess", "excess_variance")
_EXPECTATIONS = (*TRUTH, "subjective_excess", "belief")
MOST_YEARS = 100_000
_FLOWS = ("consumption_growth", "payout_growth", "real_bill_rate", "real_return")
# January 2101: after the data behind any calibration, and plainly not history.
_FIRST_MONTH = (2101 - 1970) * 12


@dataclass(frozen=True, eq=False)
class Simulation:
    """Log returns over blocks of ``months`` months; predictors and states at each block's close."""

    solution: Solution
    months: int
    log_return: Floats
    predictors: dict[str, Floats]
    states: Floats

    @classmethod
    def draw(
        cls, solution: Solution, years: int, months: int, seed: int, run: int = 0
    ) -> Simulation:
        require_count("years", years)
        require_count("seed", seed, least=0)
        require(years <= MOST_YEARS, f"years must be at most {MOST_YEARS:,}, not {years:,}.")
        blocks, periods = 12 * years // months, months // solution.months
        require(blocks >= 3, f"{years} years hold fewer than three periods of {months} months.")
        random = np.random.default_rng([seed, run])
        start = solution.start(random)
        # Drawn period by period, so that a longer sample continues a shorter one.
        shocks = random.standard_normal((solution.burn_in + blocks * periods, len(solution.rules)))
        paths = solution.run(start[:, None], np.ascontiguousarray(shocks.T)[:, None])
        closes = slice(solution.burn_in + periods - 1, None, periods)

        def total(flow: Floats) -> Floats:
            return flow[0, solution.burn_in :].reshape(blocks, periods) @ np.ones(periods)

        states = paths.states[:, 0, 1:][:, closes]
        log_return = total(paths.log_return)
        predictors = {
            "dp": _log_yearly_payout(solution, paths, closes) - paths.log_price[0, closes],
            "consumption_growth": total(paths.consumption_growth),
            "payout_growth": total(paths.payout_growth),
            "real_bill_rate": total(paths.log_bill),
            "real_return": log_return,
            **solution.observables(states, periods),
        }
        return cls(solution, months, log_return, predictors, states)

    @property
    def log_bill(self) -> Floats:
        return self.predictors["real_bill_rate"]

    def excess(self, target: str) -> Floats:
        if target == "log":
            return self.log_return - self.log_bill
        return np.asarray(np.expm1(self.log_return) - np.expm1(self.log_bill))

    def column(self, name: str) -> Floats:
        """What a regression on real data calls ``name``, as it is in this economy."""
        if name in self.predictors:
            return self.predictors[name]
        if name in ("excess", "log_excess"):
            return self.excess("log" if name == "log_excess" else "simple")
        if name == "returns":
            return np.asarray(np.expm1(self.log_return))
        if feature := ExperiencedGrowth.named(name):
            # Any other start would be noise that has nothing to do with the economy's investors.
            learner = Learner(replace(feature, start="flat", min_periods=0), self.months)
            return learner.observe(self.column(feature.column))
        raise SettingsError(
            "The economy cannot give a prior for this regression. "
            + unknown_name("simulated predictor", name, self.predictors)
        )

    def truth(self) -> tuple[Floats, Floats]:
        """At each close, the mean and variance of the next block's simple excess return."""
        return outlook(self.solution, self.states, self.months // self.solution.months)

    def dataset(self, source: str, premium: float | None = None) -> Dataset:
        """With ``premium``, returns are rescaled so that it is always their expected excess."""
        periods = self.months // self.solution.months
        log_return, (mean, variance) = self.log_return, self.truth()
        if premium is not None:
            # The last close repeats the last bill, as the next is beyond the sample.
            bill = np.exp(np.append(self.log_bill[1:], self.log_bill[-1]))
            scale = (bill + premium) / (bill + mean)
            log_return = log_return + np.append(0.0, np.log(scale[:-1]))
            mean, variance = np.full_like(mean, premium), variance * scale**2
        series = self.predictors | {"real_return": log_return}
        series |= self.solution.expectations(self.states, periods)
        series |= zip(TRUTH, (mean, variance), strict=True)
        calendar = Calendar(_FIRST_MONTH + self.months - 1, self.months, len(log_return))
        columns = {name: Column(values, calendar, _marks(name)) for name, values in series.items()}
        return Dataset.from_arrays(
            calendar,
            ["market"],
            np.expm1(log_return),
            np.expm1(self.log_bill),
            columns,
            source=source,
        )


def _marks(name: str) -> Marks:
    flow, expected = name in _FLOWS, name in _EXPECTATIONS
    return Marks(hindsight=name in TRUTH, rule="sum" if flow else "last", of_next_period=expected)


def _log_yearly_payout(solution: Solution, paths: Paths, closes: slice) -> Floats | float:
    """A year's payout over the last period's. It is built from ratios, as levels overflow."""
    per_year = 12 // solution.months
    if not solution.trailing_dividends:
        return float(np.log(per_year))
    shrink = np.exp(-paths.payout_growth[0])
    payout = np.ones_like(shrink[closes])
    for back in range(per_year - 2, -1, -1):
        payout *= shrink[closes.start - back : len(shrink) - back : closes.step]
        payout += 1
    return np.asarray(np.log(payout))
