"""Pricing errors after each state of a regime."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from backtest.data.calendar import Date
from backtest.data.column import known_at
from backtest.data.values import on_calendar
from backtest.errors import DataError, require_count
from backtest.insample.predictive import NEWEY_WEST_MONTHS
from backtest.insample.sample import Spans, earned_within, states_on
from backtest.statistics.least_squares import LeastSquares, require_identified


def alphas(
    returns: pd.DataFrame | pd.Series[float],
    regime: pd.Series[Any],
    factors: pd.DataFrame | None = None,
    *,
    start: Date | None = None,
    end: Date | None = None,
    exclude: Spans = (),
    newey_west: int | None = None,
) -> pd.DataFrame:
    """Regress each excess or long-short return on last period's state and this period's factors.

    A row per column of ``returns``. For each state the columns are (state, "alpha") per period,
    (state, "t") and (state, "share"), its part of the average alpha. ("difference", "alpha") and
    ("difference", "t") are for the last state in sorted order less the first. ``regime`` gives the
    states, and the other settings are those of ``regression``. This is Chu, He, Li and Tu's (2018)
    equation 20.

    >>> from backtest import datasets
    >>> from backtest.insample import alphas
    >>> data = datasets.sample()
    >>> wide = data.predictors["dfy"] > 0.01
    >>> table = alphas(data.returns - data.risk_free, wide)
    >>> print(f"{table['difference', 'alpha'].iloc[0]:.2%}")
    -0.07%
    """
    earned, names, values = on_calendar(returns, "returns")
    closes = earned.rows(-1, earned.length - 1)
    states = {state: on for state, on in states_on(closes, regime).items() if on.any()}
    if len(states) < 2:
        raise DataError(f"The regime needs two states in the periods of the returns ({earned}).")
    terms = [f"state {state}" for state in states]
    design = [on.astype(float) for on in states.values()]
    if factors is not None:
        dated, factor_names, premia = on_calendar(factors, "factors")
        if dated.months != earned.months:
            raise DataError("The factors and the returns need the same frequency.")
        terms += factor_names
        design += [known_at(earned, premium, dated, 0, "last") for premium in premia.T]
    regressors = np.array(design)
    lags = earned.periods_in(NEWEY_WEST_MONTHS) if newey_west is None else newey_west
    require_count("newey_west", lags, least=0)
    count = len(states)
    usable = earned_within(closes, start, end, exclude) & np.isfinite(regressors).all(axis=0)
    usable &= regressors[:count].any(axis=0)
    each = np.eye(count, len(terms))
    rows = []
    for name, outcome in zip(names, values.T, strict=True):
        chosen = usable & np.isfinite(outcome)
        require_identified(regressors, chosen, terms, repr(name))
        solved = LeastSquares.of(regressors, outcome, chosen)
        solved = solved.contrasts(np.vstack([each, each[-1] - each[0]]))
        totals = solved.coefficients[:count] * regressors[:count, chosen].sum(axis=1)
        shares = [*totals / (totals.sum() or np.nan), np.nan]
        t_ratios = solved.newey_west_t(min(lags, earned.length))
        rows.append(np.column_stack([solved.coefficients, t_ratios, shares]).ravel()[:-1])
    columns = pd.MultiIndex.from_product([[*states, "difference"], ["alpha", "t", "share"]])
    return pd.DataFrame(rows, names, columns[:-1])
