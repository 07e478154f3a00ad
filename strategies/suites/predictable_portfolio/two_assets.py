"""Table 9.1: two assets, driven by a white-noise factor and a persistent one."""

from __future__ import annotations

import numpy as np
import pandas as pd

from backtest import Section
from backtest.extending import beside
from signals.portfolio.study import COMPONENT, MOST, extreme_portfolios
from strategies.suites.predictable_portfolio import published

_PERSISTENCE = 0.9
# The text does not state these. They are the round values that its figures imply.
_NOISE_LOADINGS, _LOADING_OF_B, _RESIDUAL_VARIANCE = (7.5, 3.5), 5.0, 16.0


def section() -> Section:
    found = pd.concat({loading: _population(loading) for loading in (0.5, 7.5)}).stack(
        future_stack=True
    )
    ours = found.loc[list(published.TWO_ASSETS)].rename_axis(["A's loading", "", ""])
    table = beside(
        "Table 9.1: the two-asset example, in percent",
        ours,
        published.TWO_ASSETS,
        default=".1f",
        note=(
            "The text gives the persistence, 0.9, and A's loading on the persistent factor. The "
            "other four parameters are round values inferred from the first panel: loadings of 7.5 "
            "and 3.5 on the white-noise factor, 5 for B on the persistent one, and a residual "
            "variance of 16. So only the second panel is a check. The text's first example, in "
            "which a component with 95.5% of the variance has an R² of 0.3%, gives too little to "
            "recover its parameters."
        ),
    )
    return Section("The most predictable portfolio is not the first component", [table])


def _population(loading_of_a: float) -> pd.DataFrame:
    persistent = np.array([loading_of_a, _LOADING_OF_B])
    total = np.outer(_NOISE_LOADINGS, _NOISE_LOADINGS) + np.outer(persistent, persistent)
    total += _RESIDUAL_VARIANCE * np.eye(2)
    portfolios = extreme_portfolios(_PERSISTENCE * persistent[None], total, "budget")
    weights = np.column_stack([np.eye(2), portfolios[[COMPONENT, MOST]]])
    variance = np.diag(weights.T @ total @ weights)
    share = (persistent @ weights) ** 2 / variance
    figures = {
        "sd": np.sqrt(variance),
        "R²": 100 * _PERSISTENCE**2 * share,
        "squared autocorrelation": 100 * (_PERSISTENCE * share) ** 2,
    }
    return pd.DataFrame(figures, ["A", "B", COMPONENT, MOST])
