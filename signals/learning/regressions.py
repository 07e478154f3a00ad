"""Nagel and Xu's tests: returns, surveys and forecast errors on experienced growth, in sample."""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np
import pandas as pd

from backtest import DataError, Dataset, Table, insample
from backtest.extending import (
    NEWEY_WEST_MONTHS,
    Date,
    Lookup,
    Variable,
    headed,
    known_at,
    on_calendar,
    overlap_lags,
    unknown_name,
    vintage_error,
)
from signals.features.experience import ExperiencedGrowth
from signals.learning.persistent import slope_p

_STATISTICS = ["coefficient", "newey_west_t", "bootstrap_p", "stambaugh"]
_ROUNDING = 1e-12
_P = "Bootstrap p"
_NOMINAL = (
    "The t-ratios are nominal: with so persistent a belief, a large one is no evidence alone."
)


def belief_regressions(
    data: Dataset,
    experienced: ExperiencedGrowth | Variable,
    *,
    expected: Variable | None = None,
    long_term: Variable | None = None,
    horizon: int = 1,
    start: Date | None = None,
    end: Date | None = None,
    newey_west: int | None = None,
    draws: int = 2000,
    seed: int = 0,
) -> pd.DataFrame:
    """A row for the slope of each outcome on the ``experienced`` belief at a close.

    "realised returns" are the simple excess returns of the next ``horizon`` periods. ``expected``
    is a survey of that same return, and gives "subjective expectations" and "forecast errors"
    (realised less expected). ``long_term`` gives "long-term growth forecasts". Surveys are columns
    or Series, in decimals, dated by the close at which they were asked, and may have gaps.

    Judge a slope by ``bootstrap_p``, which allows for persistence. The t-ratios, with
    ``newey_west`` lags, are nominal. ``draws`` and ``seed`` set the bootstrap, and ``start`` and
    ``end`` the months.

    >>> from backtest import datasets
    >>> from signals import ExperiencedGrowth, belief_regressions, real_growth
    >>> data = real_growth(datasets.sample(), dividends=None)
    >>> belief = ExperiencedGrowth("real_return", gain=0.018, per_months=3)
    >>> belief_regressions(data, belief, draws=200).index.tolist()
    ['realised returns']
    """
    data = data.between(None, end)
    columns, index = Lookup(data), data.calendar.index
    if isinstance(experienced, ExperiencedGrowth):
        experienced = experienced.series(data)
    belief = pd.Series(columns.one(experienced), index, name="belief")
    returns = insample.regression(
        data, belief, target="simple", horizon=horizon, start=start,
        newey_west=newey_west, draws=draws, seed=seed,
    )  # fmt: skip
    rows = {"realised returns": _row(returns, _STATISTICS)}

    surveys = {}
    if expected is not None:
        answers = surveys["subjective expectations"] = _survey(data, expected, "expected")
        realised = pd.Series(columns.outcomes("simple", horizon, None)[1], index)
        surveys["forecast errors"] = realised - answers
    if long_term is not None:
        surveys["long-term growth forecasts"] = _survey(data, long_term, "long_term")
    if newey_west is None:
        newey_west = max(data.calendar.periods_in(NEWEY_WEST_MONTHS), overlap_lags(horizon))
    asked_for = np.arange(len(index)) >= (0 if start is None else data.calendar.first_row(start))
    for name, at_close in surveys.items():
        outcome = at_close.shift().where(asked_for)  # outcomes are dated by the period that follows
        if outcome.max() - outcome.min() < _ROUNDING:
            # A constant, as a model's subjective premium can be, has a slope but no test.
            rows[name] = {"coefficient": 0.0, "periods": outcome.count()}
            continue
        fit = insample.regression(data, belief, target=outcome, newey_west=newey_west, draws=0)
        exact = fit.r2 > 1 - _ROUNDING
        rows[name] = _row(fit, _STATISTICS[: 1 if exact else 2])
        # A forecast error holds the return that moves the next belief, which this null leaves out.
        if draws and not exact and name != "forecast errors":
            pairs = pd.concat([outcome, belief.shift()], axis=1).dropna().to_numpy()
            rows[name]["bootstrap_p"] = slope_p(pairs[:, 0], pairs[:, 1], draws, seed)
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("outcome")


def regressions_table(title: str, regressions: pd.DataFrame, note: str = "") -> Table:
    """Rows of ``belief_regressions`` for a report, without the statistics that none has."""
    frame = regressions.dropna(axis=1, how="all").rename(columns={"bootstrap_p": _P})
    table = headed(title, frame, f"{note} {_NOMINAL}".strip())
    return replace(table, formats={**table.formats, _P: "p"})


def _row(fit: insample.Fit, statistics: list[str]) -> dict[str, float]:
    slope = fit.terms.iloc[-1]
    found = {name: slope[name] if name in statistics else math.nan for name in _STATISTICS}
    return found | {"r2": fit.r2, "periods": fit.samples["periods"].iloc[0]}


def _survey(data: Dataset, survey: Variable, role: str) -> pd.Series[float]:
    """The answers at the closes where they were given. None is carried forward."""
    if isinstance(survey, str):
        if survey not in data.lags:
            raise DataError(f"{role}: {unknown_name('predictor', survey, data.lags)}")
        if survey in data.vintages:
            raise vintage_error(survey, "a regression on the whole sample")
        survey = data.predictors[survey]
    closes, asked = data.calendar, getattr(survey, "index", None)
    if isinstance(asked, pd.DatetimeIndex) and (asked.day > 1).any() and asked.tz is None:
        asked = asked.to_period("M")
    if isinstance(asked, pd.PeriodIndex):
        # A month here is when the survey was asked, never the first of a longer period.
        survey = survey.set_axis(asked.asfreq("D", "END"))
    dated, _, values = on_calendar(survey, role)
    answers = known_at(closes, values[:, 0], dated, 0, "last")
    answers[(closes.ends - dated.first_end) % dated.months >= closes.months] = np.nan
    if np.isfinite(answers).sum() < 3:
        raise DataError(f"{role} ({dated}) has fewer than three answers within {closes}.")
    if np.nanmedian(np.abs(answers)) > 1:
        raise DataError(f"{role} looks like percent. Divide it by 100.")
    return pd.Series(answers, closes.index)
