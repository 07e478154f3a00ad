"""The learning economies' closed forms beside simulation."""

from __future__ import annotations

import math

import numpy as np
import pandas as pd

from backtest import Report, Section, Table
from backtest.extending import Floats, coefficients_of
from signals.economies import ConstantPremium, FadingMemory
from signals.learning.regressions import belief_regressions, regressions_table

_RUNS, _DATE = 20, 20
Estimate = tuple[float, float]
"""A simulated figure and its standard error."""


def findings(years: int, seed: int) -> Report:
    forms = _closed_forms(years, seed)
    gaps = (forms["difference"] / forms["standard error"]).abs()
    checked = Table(
        "Closed forms beside simulation",
        forms,
        default=".4f",
        note=f"Quarterly log excess returns; {_RUNS} runs of {years:,} years each.",
    )
    economies = {"constant premium": ConstantPremium(), "fading memory": FadingMemory()}
    slopes = {
        name: belief_regressions(
            economy.simulate(years, months=3, seed=seed),
            "belief",
            expected="subjective_excess",
            long_term="long_term_growth",
            draws=0,
        )
        for name, economy in economies.items()
    }
    surveyed = regressions_table(
        "Slopes on the belief in simulated surveys",
        pd.concat(slopes, names=["economy"]),
        f"One quarterly history of {years:,} years. Optimism lowers returns, but not the returns "
        "that investors expect. Under fading memory the belief is of consumption growth, and "
        "optimism lengthens the market's duration, which raises the subjective premium a little.",
    )
    return Report(
        "",
        [
            f"In the model economies, the largest of {len(forms)} gaps between a closed form and "
            f"its simulation is {gaps.max():.1f} standard errors."
        ],
        [Section("The models", [checked, surveyed])],
        ["The economies' calibrations are illustrative, not a replication of Nagel and Xu's."],
    )


def _closed_forms(years: int, seed: int) -> pd.DataFrame:
    simple, levered = ConstantPremium(period=3), FadingMemory(period=3)
    wealth = FadingMemory(period=3, claim="consumption")
    remembering = ConstantPremium(period=3, fading=False, gain=0.1)

    def slope(economy: ConstantPremium | FadingMemory, predictor: str) -> Estimate:
        fit = economy.regression(predictor, months=3, years=years, runs=_RUNS, seed=seed)
        return fit.prior.coefficients[1], fit.standard_errors[1]

    exposure = float(simple.premia(simple.growth).exposure)
    later = remembering.premia(remembering.growth, gain=1 / (1 / remembering.gain + _DATE))
    randoms = np.random.default_rng(seed).spawn(_RUNS)
    rows = {
        "Constant premium: slope on the belief": (-exposure, *slope(simple, "belief")),
        "Constant premium: slope on dp": ((1 - simple.discount) * exposure, *slope(simple, "dp")),
        "Constant premium: R² in percent": (
            50 * simple.gain,
            *_mean([100 * _r2(simple, years, random) for random in randoms]),
        ),
        f"Full memory: slope across histories in quarter {_DATE}": (
            -float(later.exposure),
            *_mean([_slope_across(remembering, 4 * years, random) for random in randoms]),
        ),
        "Fading memory: slope of the wealth return": (
            -float(wealth.premia(wealth.growth).exposure),
            *slope(wealth, "belief"),
        ),
        "Fading memory: slope of the most distant dividend": (
            -float(levered.strip(math.inf, levered.growth).exposure),
            *_mean([_distant_slope(levered, 4 * years, random) for random in randoms]),
        ),
    }
    columns = ["closed form", "simulated", "standard error"]
    table = pd.DataFrame(rows.values(), list(rows), columns)
    table.insert(2, "difference", table["simulated"] - table["closed form"])
    return table


def _mean(estimates: list[float]) -> Estimate:
    return float(np.mean(estimates)), float(np.std(estimates, ddof=1) / math.sqrt(len(estimates)))


def _slope(x: Floats, y: Floats) -> float:
    return float(coefficients_of(np.vander(x, 2), y)[0])


def _r2(economy: ConstantPremium, years: int, random: np.random.Generator) -> float:
    seed = int(random.integers(2**32))
    return economy.regression("dp", months=3, years=years, runs=1, seed=seed).r2


def _slope_across(economy: ConstantPremium, histories: int, random: np.random.Generator) -> float:
    """The slope across histories at one date, since with full memory it changes over time."""
    solution = economy.learning()
    beliefs = random.normal(solution.growth, solution.belief_spread, histories)
    start = np.array([beliefs, np.full(histories, solution.gain)])
    paths = solution.run(start, random.standard_normal((1, histories, _DATE + 1)))
    return _slope(paths.states[0, :, _DATE], (paths.log_return - paths.log_bill)[:, _DATE])


def _distant_slope(economy: FadingMemory, quarters: int, random: np.random.Generator) -> float:
    """The slope on the belief of the return on the most distant dividend.

    The log of its price over today's dividend moves one for one with the economy's second state.
    """
    solution = economy.learning()
    paths = solution.run(solution.start(random)[:, None], random.standard_normal((2, 1, quarters)))
    excess = paths.payout_growth + np.diff(paths.states[1]) - paths.log_bill
    return _slope(paths.states[0, 0, :-1], excess[0])
