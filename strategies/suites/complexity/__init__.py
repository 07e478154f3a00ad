"""The virtue of complexity (Kelly, Malamud and Zhou), beside two simple models."""

from __future__ import annotations

import math
from collections.abc import Mapping

import pandas as pd
from scipy.stats import linregress

import backtest
from backtest import Comparison, Report, Result, Section, Signal, Suite, Table, Timing
from backtest.extending import Request, beside, require_count
from signals import Combination, RandomFeatures
from strategies import MeanVariance
from strategies.suites.complexity.models import PREDICTORS, scaled_data, simple_models
from strategies.suites.shared import judged_report, passing_forecasts

LINEAR, RANDOM, CONTROL = "linear ridge", "random features", "momentum control"
AS_IN_PAPER, LATE, REAL_TIME = "as in the paper", "inflation as published", "real time"
SHARPE, ALPHA_T = "Sharpe ratio", "t of alpha"
_WINDOW, _PENALTY, _FIRST, _LAST, _SINCE = 12, 1000.0, "1931-01", "2020-12", "2021-01"
_PUBLISHED = {SHARPE: {LINEAR: 0.42, RANDOM: 0.47}, ALPHA_T: {LINEAR: 2.93, RANDOM: 2.89}}
_MEASURES = (
    "As in the paper, the position is the forecast of the scaled return, with no limit and no "
    "cost. Alpha is the intercept on the market scaled in the same way, and its t is nominal."
)


def build(request: Request) -> Report:
    count, draws = request.options["count"], request.options["draws"]
    require_count("draws", draws)
    seeds = [
        RandomFeatures(PREDICTORS, count=count, seed=seed, standardise=False)
        for seed in range(draws)
    ]
    ridge, control = simple_models(_WINDOW, _PENALTY)
    models = _unlimited({LINEAR: ridge, RANDOM: Combination(seeds), CONTROL: control})
    paper = scaled_data(request.data, "as_filed", {"infl": 0})
    real_time = request.compare(
        models, scaled_data(request.data, "published"), start=_FIRST,
        cost=request.options["cost"],
    )  # fmt: skip
    runs = {
        AS_IN_PAPER: backtest.compare(models, paper, start=_FIRST),
        LATE: backtest.compare(models, scaled_data(request.data, "as_filed"), start=_FIRST),
        REAL_TIME: real_time,
    }
    singly = backtest.compare(
        _unlimited({f"seed {one.seed}": one for one in seeds}), paper, start=_FIRST
    )
    scale = ((paper.returns - paper.risk_free) ** 2).rolling(12).mean().shift() ** 0.5
    until, index = slice(None, _LAST), real_time[RANDOM].index
    timings = pd.concat({name: _measures(one, scale, until) for name, one in runs.items()}, axis=1)
    span = f"{index[0].year} to {min(index[-1], pd.Period(_LAST)).year}"
    by_seed = [_measured(one, scale, until)[SHARPE] for one in singly.values()]
    note = (
        f"{_MEASURES} Published: the draft of 2021, for 1931 to 2020, a mean over 1,000 draws of "
        f"the features. Ours trades the mean forecast of {draws}, whose own Sharpe ratios run from "
        f"{min(by_seed):.2f} to {max(by_seed):.2f}. The control is ours, after Nagel (2025)."
    )
    dating = (
        "The paper uses a month's inflation at that month's close, weeks before it is published. "
        "In real time, dividends and earnings also wait for their reports."
    )
    tables = [
        beside(f"Beside the paper, {span}", timings[AS_IN_PAPER], _PUBLISHED, note=note),
        Table("With data as they became known", timings, default=".2f", note=dating),
    ]
    sharpe = timings.xs(SHARPE, axis=1, level=1).to_dict()
    market = (real_time[RANDOM].outcomes / scale).loc[index].loc[until]
    answer = [
        f"From {span}, {count:,} random features fitted on {_WINDOW} months earn a Sharpe ratio of "
        f"{sharpe[AS_IN_PAPER][RANDOM]:.2f}. A linear ridge earns {sharpe[AS_IN_PAPER][LINEAR]:.2f}"
        f", and a momentum rule that fits nothing {sharpe[AS_IN_PAPER][CONTROL]:.2f}. The "
        f"market, scaled by its volatility as they are, earns {_sharpe(market):.2f}. With "
        f"inflation as published, the random features earn {sharpe[LATE][RANDOM]:.2f}."
    ]
    if index[-1] >= pd.Period(_SINCE) + _WINDOW - 1:
        later = pd.concat(
            {name: _measures(one, scale, slice(_SINCE, None)) for name, one in runs.items()}, axis=1
        )
        tables.append(
            Table("Since the paper", later, default=".2f", note=f"{_SINCE} to {index[-1]}.")
        )
        answer[0] += (
            f" Since the paper, to {index[-1]}, they have earned "
            f"{later[AS_IN_PAPER, SHARPE][RANDOM]:.2f}; so few years settle little."
        )
    answer.append(
        f"The rest is in real time. {passing_forecasts({n: real_time[n] for n in models})}"
    )
    sections = [Section("The paper's measures", tables)]
    return judged_report(request, real_time, "The virtue of complexity", answer, sections)


def _unlimited(signals: Mapping[str, Signal]) -> dict[str, Timing]:
    """With the signals' own variance, this rule's weight is in proportion to the paper's."""
    rule = MeanVariance(bounds=(-math.inf, math.inf))
    return {name: Timing(signal, rule, "forecast") for name, signal in signals.items()}


def _measures(runs: Comparison, scale: pd.Series[float], months: slice) -> pd.DataFrame:
    rows = {name: _measured(runs[name], scale, months) for name in (LINEAR, RANDOM, CONTROL)}
    return pd.DataFrame(rows).T.rename_axis("model")


def _measured(run: Result, scale: pd.Series[float], months: slice) -> dict[str, float]:
    market = (run.outcomes / scale).loc[run.index].loc[months]
    earned = (run.forecasts / scale).loc[market.index] * market
    fit = linregress(market, earned)
    return {SHARPE: _sharpe(earned), ALPHA_T: fit.intercept / fit.intercept_stderr}


def _sharpe(excess: pd.Series[float]) -> float:
    return math.sqrt(12) * excess.mean() / excess.std()


suite = Suite(
    "complexity",
    "Thousands of random features on twelve months, beside a linear ridge and plain momentum.",
    build,
    {"count": 12_000, "draws": 5, "cost": 0.0},
)
