"""A claimed predictor as a study, and the checks' findings."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from backtest import Dataset, Section
from backtest.extending import require
from signals import Regression
from strategies.paper.plan import Plan
from strategies.paper.study import Study, attempt

EXTRA_LAGS = (0, 1, 2)


class Finding(NamedTuple):
    """One check: whether it ``passed`` (None if it could not be made), and why."""

    check: str
    passed: bool | None
    evidence: str
    section: Section


def claim_of(data: Dataset, column: str, plan: Plan, sign: int) -> Study:
    """It starts exactly as planned, or else late enough for the longest extra lag."""
    require(len(data.assets) == 1, "The referee judges a predictor of one asset's return.")
    claim = Study.of(column, column, data, plan, sign)
    if plan.start is not None:
        return replace(claim, start=plan.start)
    ready = attempt(replace(delayed(claim, EXTRA_LAGS[-1]), start=None).run)
    return replace(claim, start=max(claim.result.index[0], ready.index[0])) if ready else claim


def delayed(claim: Study, months: int) -> Study:
    whole, data = (one.delay(claim.name, months=months) for one in (claim.whole, claim.data))
    return replace(claim, whole=whole, data=data)


def slope(claim: Study, *arguments: Any, **changes: Any) -> pd.Series[float]:
    return claim.slope(*arguments, **changes)[0]


def regression(*columns: str, **settings: Any) -> Regression:
    return Regression(columns, target="log", **settings)


def rows(
    computes: Mapping[Any, Callable[[], pd.Series[float]]], columns: list[str]
) -> pd.DataFrame:
    """A row for each variation, which is blank if it cannot be computed."""
    found = [attempt(compute) for compute in computes.values()]
    values = [[np.nan] * len(columns) if row is None else row[columns].to_list() for row in found]
    return pd.DataFrame(values, list(computes), columns)
