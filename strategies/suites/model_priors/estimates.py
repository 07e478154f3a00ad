"""Table 1: the predictive regression in the data, and in each solved economy."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from backtest import Dataset, Section, Table
from backtest.extending import white_regression
from strategies.suites.model_priors import published
from strategies.suites.model_priors.backtests import FREQUENCIES, MONTHS, PRINTED, PriorBacktests
from strategies.suites.model_priors.layout import DIFFERENCE, OURS, PUBLISHED

_FIT = ["1 / variance", "R², %"]
_IN_THE_DATA = (
    "Least squares of the log excess return on dp, for the returns of those years. Our standard "
    "errors are White's, and our variance has the divisor n - 2; the paper states neither, nor the "
    "exact first quarter and month of its later sample."
)


def table_1(backtests: PriorBacktests) -> Section:
    parts = [in_the_data(backtests), in_the_economies(backtests)]
    return Section("The regression in the data and in the economies", parts)


def in_the_data(backtests: PriorBacktests) -> Table:
    sample = {
        key: (_in_sample(backtests.data(key[0]), key[1].split("-")[0]), row)
        for key, row in published.TABLE_1.items()
    }
    columns = ["intercept", "s.e. of intercept", "slope", "s.e. of slope", *_FIT]
    frame = _stacked(sample, ["returns", "sample"], columns)
    return Table("Table 1: in the data", frame, note=_IN_THE_DATA)


def in_the_economies(backtests: PriorBacktests) -> Table:
    models = {}
    for name, printed in PRINTED.items():
        for frequency in FREQUENCIES:
            months = MONTHS[frequency]
            fit = printed.economy.regression(
                "dp", months=months, target="log", **backtests.simulation
            )
            theirs = printed.prior(months=months)
            models[name, frequency] = (
                (*fit.prior.coefficients, fit.prior.precision, 100 * fit.r2),
                (*theirs.coefficients, theirs.precision, 100 * printed.r2(months)),
            )
    runs = (
        "1,000 runs of 93 years; the published rows are for" if backtests.simulation else "Means of"
    )
    note = (
        f"{runs} 10 runs of 10,000 years. HF is habit formation on the published coarse grid, LRR "
        "long-run risk and PT prospect theory. PT's quarterly and monthly rows do not match: the "
        "paper does not say how it rescaled or solved that model for short periods."
    )
    frame = _stacked(models, ["model", "returns"], ["intercept", "slope", *_FIT])
    return Table("Table 1: in the economies", frame, note=note)


def _in_sample(data: Dataset, start: str) -> tuple[float, ...]:
    excess = np.log1p(data.returns.to_numpy()) - np.log1p(data.risk_free.to_numpy())
    first, dp = max(data.calendar.first_row(start), 1), data.predictors["dp"].to_numpy()
    fit = white_regression(excess[None, first:], dp[None, first - 1 : -1])
    (intercept, slope), errors = fit.coefficients[0], (fit.coefficients / fit.t_ratios)[0]
    variance = (1 - fit.r2[0]) * excess[first:].var(ddof=2)
    return intercept, errors[0], slope, errors[1], 1 / variance, 100 * fit.r2[0]


def _stacked(pairs: dict[Any, Any], stubs: list[str], columns: list[str]) -> pd.DataFrame:
    rows = {}
    for key, (ours, theirs) in pairs.items():
        rows[*key, OURS], rows[*key, PUBLISHED] = ours, theirs
        rows[*key, DIFFERENCE] = np.subtract(ours, theirs)
    index = pd.MultiIndex.from_tuples(list(rows), names=[*stubs, None])
    return pd.DataFrame(np.array(list(rows.values())), index, columns)
