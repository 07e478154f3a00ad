"""A run's returns, regressed on the returns of factors."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd

from backtest.arrays import Floats
from backtest.data.calendar import Calendar
from backtest.data.column import known_at
from backtest.data.dating import period_ends
from backtest.data.values import on_calendar
from backtest.errors import DataError, require_choice, require_count
from backtest.scores.record import Record
from backtest.statistics.least_squares import LeastSquares, require_identified

Factors = pd.DataFrame | pd.Series
SIDES = ("strategy", "benchmark", "difference")
_BILL_NAMES = ("rf", "risk_free", "rfree")
# No factor moves by this much in a typical month. In percent, they all do.
_MOST_TYPICAL_RETURN = 0.25
# Residuals below this are rounding, and a t-ratio from them means nothing.
_EXACT_FIT = 1e-10


@dataclass(frozen=True, eq=False, repr=False)
class FactorFit:
    """``table`` has the ``coefficient`` and Newey-West ``t`` of alpha, a year, and of each factor.

    ``index`` holds the periods used, and ``bill`` names the factors' own bill, if they had one.
    """

    table: pd.DataFrame
    r2: float
    index: pd.PeriodIndex
    lags: int
    bill: str | None

    @property
    def terms(self) -> str:
        return (
            f"{self.index[0]} to {self.index[-1]} ({len(self.index):,} periods). Alpha is a year, "
            f"and t-ratios are Newey and West's with {self.lags} lags."
        )

    def __repr__(self) -> str:
        return f"{self.table.round(4)}\nR² {self.r2:.1%}, {self.terms}"


def factor_regression(record: Record, factors: Factors, of: str, lags: int | None) -> FactorFit:
    require_choice("of", of, SIDES)
    calendar = record.market.calendar
    found = _by_period(factors, calendar)
    bill = _bill_among(list(found))
    risk_free = record.market.risk_free if bill is None else found.pop(bill)
    own, benchmark = record.ledger.net, record.benchmark.net
    outcome = (own - risk_free, benchmark - risk_free, own - benchmark)[SIDES.index(of)]
    if not found or "alpha" in found:
        raise DataError("factors needs a column besides the bill, and none named 'alpha'.")
    terms, design = ["alpha", *found], np.array([np.ones(calendar.length), *found.values()])
    chosen = np.isfinite(design.sum(axis=0) + outcome + risk_free)
    require_identified(
        design, chosen, terms, f"The overlap of the factors and the run ({calendar})"
    )
    lags = int(4 * (chosen.sum() / 100) ** (2 / 9)) if lags is None else lags
    require_count("newey_west", lags, least=0)
    if lags >= chosen.sum():
        raise DataError(f"newey_west must be less than the {chosen.sum()} periods, not {lags}.")
    fit = LeastSquares.of(design, outcome, chosen)
    table = pd.DataFrame({"coefficient": fit.coefficients, "t": fit.newey_west_t(lags)}, terms)
    table.loc["alpha", "coefficient"] = fit.coefficients[0] * calendar.periods_per_year
    left, spread = fit.residuals[chosen].std(), outcome[chosen].std()
    if left < _EXACT_FIT:
        table["t"] = np.nan
    r2 = 1 - (left / spread) ** 2 if spread > _EXACT_FIT else np.nan
    return FactorFit(table, float(r2), calendar.index[chosen], lags, bill)


def _by_period(factors: Factors, calendar: Calendar) -> dict[str, Floats]:
    """Each column over the run's periods. Shorter periods are compounded on top of the bill."""
    if isinstance(factors, Factors):
        ends, _ = period_ends(factors.index, "factors")
        if len(ends) > 2 * len(np.unique(ends)):
            raise DataError("factors must be monthly, as datasets.french gives them, not daily.")
    dated, names, values = on_calendar(factors, "factors")
    if calendar.months % dated.months or (calendar.first_end - dated.first_end) % dated.months:
        raise DataError(f"The factors' periods ({dated}) do not make up the run's ({calendar}).")
    columns, bill = dict(zip(names, values.T, strict=True)), _bill_among(names)
    for name, typical in pd.DataFrame(columns).abs().median().items():
        if typical > _MOST_TYPICAL_RETURN * dated.months**0.5:
            raise DataError(
                f"The factor {name!r} is typically {typical:.3g} in size. Factors are returns in "
                "decimals: divide percentages by 100."
            )

    def compounded(returns: Floats) -> Floats:
        return known_at(calendar, returns, dated, 0, "compound")

    rate = np.zeros(dated.length) if bill is None else columns[bill]
    return {
        name: compounded(rate) if name == bill else compounded(one + rate) - compounded(rate)
        for name, one in columns.items()
    }


def _bill_among(names: list[str]) -> str | None:
    return next((name for name in names if name.strip().lower() in _BILL_NAMES), None)
