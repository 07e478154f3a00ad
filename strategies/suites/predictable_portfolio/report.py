"""The suite's report: the answer, then the chapter's tables, then the years since."""

from __future__ import annotations

from dataclasses import replace

import pandas as pd

from backtest import Chart, Comparison, Dataset, Report, Section, Suite, Table, Timing
from backtest.extending import LEVEL, Request, require_choice, require_count
from signals import MPP, Regression
from signals.portfolio.study import MOST, significance_table
from strategies import EqualWeight, MeanVariance, MertonTiming, MinimumVariance
from strategies.suites.predictable_portfolio import in_sample, out_of_sample, two_assets
from strategies.suites.predictable_portfolio.groups import (
    FIRST_FORECAST,
    FIRST_LATER,
    GROUPS,
    MONTHLY,
    chapter_groups,
    latest_groups,
)
from strategies.suites.predictable_portfolio.out_of_sample import FREE, LONG_ONLY, MONTHS, Runs
from strategies.suites.real_time import real_time_section
from strategies.suites.shared import judged_report

_CAUTIONS = [
    "The assets are stand-ins for the chapter's CRSP portfolios: French's size deciles, his 12 "
    "industries less Other, and Goyal and Welch's S&P 500 and bonds. The sectors differ most.",
    "The six predictors were chosen from studies of these same years, so only the results from "
    "1994 on are out of sample in every sense.",
]


def build(request: Request) -> Report:
    draws, group = request.options["draws"], request.options["group"]
    require_count("draws", draws)
    require_choice("group", group, GROUPS)
    chapter, latest = chapter_groups(request.data), latest_groups(request.data)
    comparison = _as_strategies(request, latest[group])
    studies = in_sample.studies(chapter)
    tests = in_sample.significance(studies, draws)
    traded = out_of_sample.runs(chapter, FIRST_FORECAST, "budget")
    since = out_of_sample.runs(latest, FIRST_LATER, "gross")
    measured, measured_since = out_of_sample.measures(traded), out_of_sample.measures(since)
    real_time = out_of_sample.measures(
        out_of_sample.runs(chapter_groups(request.data, "published"), FIRST_FORECAST, "budget")
    )
    gross = out_of_sample.runs(chapter, FIRST_FORECAST, "gross")
    scaled = _part(out_of_sample.measures(gross), portfolio=FREE)
    ends = ", ".join(f"{name} {data.calendar.index[-1]}" for name, data in latest.items())
    in_chapter = [
        significance_table("The maximal R² against luck", tests),
        *in_sample.beside_published(studies),
    ]
    rolling: list[str | Table | Chart] = [
        "The first horizon is that of the returns fitted, the second that of the returns forecast. "
        "Annual fits use 20 years without overlap. Weights sum to one, as in the chapter.",
        out_of_sample.beside_published(measured),
        out_of_sample.wealth_chart("Wealth with the chapter's weights", traded),
    ]
    in_full: list[str | Table] = [
        *out_of_sample.chapter_tables(measured),
        "Of Tables 9.9 and 9.10 the text adds that annual:annual forecasts help SBU and SIZE but "
        "not SECTOR, that the direction is called significantly for SBU at both horizons and for "
        "SIZE at annual:monthly, and that timing beats holding in every case.",
        "Free weights are long and short in similar assets, so their sum can be near zero. Scaling "
        "it to one then gives enormous positions, and those few months decide both wealth and z. "
        "The next table has the same portfolios with absolute weights that sum to one.",
        out_of_sample.short_table("The free portfolios with the default scaling", scaled),
    ]
    later: list[str | Table | Chart] = [
        "Dividends are as published here, and absolute weights sum to one: both are the defaults. "
        f"The data end: {ends}.",
        out_of_sample.short_table("Out of sample from 1994", measured_since),
        out_of_sample.wealth_chart("Wealth from 1994", since),
        significance_table(
            "The maximal R² from 1947 to the end",
            in_sample.significance(in_sample.studies(latest), draws),
        ),
    ]
    return judged_report(
        request,
        comparison,
        "The maximally predictable portfolio",
        [
            *_answer(tests, traded, measured, measured_since),
            _in_real_time(real_time),
        ],
        [
            Section("In sample, 1947 to 1993", in_chapter),
            Section("Out of sample, 1967 to 1993", rolling),
            real_time_section(out_of_sample.timings_table(measured, real_time)),
            Section("Since the chapter", later),
            Section("Out of sample in full, 1967 to 1993", in_full, appendix=True),
            in_sample.null_section(draws),
            replace(two_assets.section(), appendix=True),
            in_sample.full_tables(studies),
        ],
        _CAUTIONS,
        {"Data of the tables to 1993": chapter[group].source},
        table=f"{group} strategies after costs",
    )


def _as_strategies(request: Request, data: Dataset) -> Comparison:
    free, long_only = MPP(MONTHLY), MPP(MONTHLY, long_only=True)
    line_up = {
        "free, all in or out": Timing(free, MertonTiming()),
        "long-only, all in or out": Timing(long_only, MertonTiming()),
        "free, mean-variance": Timing(free, MeanVariance()),
        "long-only, mean-variance": Timing(long_only, MeanVariance()),
        "every asset, mean-variance": Timing(Regression(MONTHLY, window=240), MeanVariance()),
        "equal weights": EqualWeight(),
        "minimum variance": MinimumVariance(),
    }
    return request.compare(
        line_up, data, start=FIRST_FORECAST, cost=request.options["cost"], benchmark=EqualWeight()
    )


def _answer(
    tests: pd.DataFrame, traded: Runs, then: pd.DataFrame, since: pd.DataFrame
) -> list[str]:
    monthly = _part(tests, horizon="monthly", portfolio=MOST)
    held, later = (_part(frame, horizon=MONTHS, portfolio=LONG_ONLY) for frame in (then, since))
    answer = [
        f"Timing the long-only portfolio beat holding it in {_wins(held)} of the 3 groups of "
        f"assets in the chapter's years, 1967 to 1993, and in {_wins(later)} since, before costs.",
        f"Allowing for the {len(then)} forecasts tried, its monthly ones anticipated returns in "
        f"{_significant(then)} of the groups then, and in {_significant(since)} since.",
        f"In sample, 1947 to 1993, the best portfolio's monthly R² is {monthly['r2'].min():.1%} to "
        f"{monthly['r2'].max():.1%}. Independent Gaussian returns would give "
        f"{monthly['null_mean'].min():.1%} to {monthly['null_mean'].max():.1%} on average.",
    ]
    failures = [_failure(group, traded, then) for group in GROUPS]
    if any(failures):
        answer.append(
            "The free portfolios contradict the published conclusion that timing wins in every "
            f"group: {'; '.join(filter(None, failures))}."
        )
    return answer


def _in_real_time(measured: pd.DataFrame) -> str:
    held = _part(measured, horizon=MONTHS, portfolio=LONG_ONLY)
    return (
        "The figures to 1993 date dividends as filed, like the literature. In real time, timing "
        f"the long-only portfolio beat holding it in {_wins(held)} of the 3 groups, and its "
        f"forecasts anticipated returns in {_significant(measured)}."
    )


def _part(frame: pd.DataFrame, **labels: str) -> pd.DataFrame:
    """The rows with these labels in the named levels of the index."""
    return pd.DataFrame(frame.xs(tuple(labels.values()), level=tuple(labels)))


def _wins(measured: pd.DataFrame) -> str:
    return str((measured["active_wealth"] > measured["passive_wealth"]).sum() or "none")


def _significant(measured: pd.DataFrame) -> str:
    """How many monthly long-only forecasts pass, by Bonferroni's bound over every row."""
    held = _part(measured, horizon=MONTHS, portfolio=LONG_ONLY)
    return str((held["slope_p"] < LEVEL / len(measured)).sum() or "none")


def _failure(group: str, traded: Runs, measured: pd.DataFrame) -> str:
    """How timing a group's free portfolio failed, or nothing if it did not."""
    result, own = traded[MONTHS, group, FREE], measured.T[MONTHS, group, FREE]
    if own["active_wealth"] == 0:
        return f"timing {group} is ruined in {result.returns.idxmin()}"
    if own["active_wealth"] < own["passive_wealth"]:
        return (
            f"timing {group} ends with {own['active_wealth']:.0f} against "
            f"{own['passive_wealth']:.0f} held, and its z is {own['slope_z']:.2f}"
        )
    return ""


suite = Suite(
    "predictable-portfolio",
    "Lo and MacKinlay's maximally predictable portfolio, in and out of sample, and since.",
    build,
    {"draws": 10_000, "group": "SBU", "cost": 0.005},
)
