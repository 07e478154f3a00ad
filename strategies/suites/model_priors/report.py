"""The suite's report: the answer, the chosen tables, the figures, and why ours differ."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import replace

from backtest import Report, Section, Table
from backtest.extending import Request, require_choice, track
from strategies.suites.model_priors import published, tables
from strategies.suites.model_priors.backtests import (
    ECONOMIES,
    FREQUENCIES,
    MONTHS,
    POSITIVE,
    VINTAGE,
    PriorBacktests,
    investor,
)
from strategies.suites.model_priors.estimates import table_1
from strategies.suites.model_priors.figures import figures
from strategies.suites.model_priors.layout import DIFFERENCE, OURS, PUBLISHED, numbers, scores
from strategies.suites.shared import forecast_verdict, judged_report, stand_in, with_benchmark

_TABLES: dict[str, Callable[[PriorBacktests], Section]] = {
    "1": table_1, "2": tables.table_2, "3": tables.table_3, "4": tables.table_4,
    "5": tables.table_5, "6": tables.table_6, "7": tables.table_7, "8": tables.table_8,
    "9": tables.table_9,
}  # fmt: skip


def build(request: Request) -> Report:
    chosen = _chosen(request.options["tables"])
    backtests, real_time = PriorBacktests(request), PriorBacktests(request, "published")
    monthly = backtests.data("monthly")
    line_up = {name: investor(signal) for name, signal in backtests.signals(monthly).items()}
    cost = request.options["cost"]
    comparison = request.compare(with_benchmark(line_up), monthly, start="1947", cost=cost)
    steps = [step for number, step in _TABLES.items() if number in chosen]
    if backtests.printed and {"1", "2"} <= chosen:
        steps.insert(2, tables.solved_table_2)
    steps.append(figures)
    sections = [step(backtests) for step in track(steps, "Tables and figures")]
    main = tables.main_table(backtests)
    if request.options["tables"] == "all":
        # The nine tables are too long for a terminal, which shows no appendix.
        sections = [
            replace(one, appendix=step is not tables.table_2)
            for one, step in zip(sections, steps, strict=True)
        ]
    sections.append(tables.in_real_time(backtests, real_time))
    sections.append(Section("Where and why the figures part", _gaps(backtests, main)))
    answer = [*_answer(backtests), _in_real_time(real_time)]
    subject, cautions = "Priors from asset-pricing models", stand_in(request, VINTAGE)
    return judged_report(request, comparison, subject, answer, sections, cautions)


def _chosen(option: object) -> set[str]:
    """Table numbers from 2, "2,3" or [2, 3]; all of them from "all"."""
    if option == "all":
        return set(_TABLES)
    listed = option if isinstance(option, list | tuple) else str(option).split(",")
    chosen = {str(number).strip() for number in listed}
    for number in chosen:
        require_choice("Each of tables", number, _TABLES)
    return chosen


def _answer(backtests: PriorBacktests) -> list[str]:
    annual = backtests.results(backtests.data("annual"))
    whole, late = scores(annual).T, scores(annual, "1983-2018").T
    free = scores(backtests.results(backtests.data("annual"), positive=False)).T["r2_oos"]
    monthly = scores(backtests.results(backtests.data("monthly"))).T["r2_oos"]
    r2, models = whole["r2_oos"], list(ECONOMIES)
    best = str(r2[models].idxmax())
    return [
        f"{(r2[models] > r2[POSITIVE]).sum()} of the 3 model priors forecast annual returns better "
        f"than a plain nonnegative premium, whose out-of-sample R² is {r2[POSITIVE]:+.2f}%: habit "
        f"formation (HF) has {r2['HF']:+.2f}%, long-run risk (LRR) {r2['LRR']:+.2f}% and prospect "
        f"theory (PT) {r2['PT']:+.2f}%.",
        f"The best of them is {forecast_verdict(annual, best)} It is worth "
        f"{whole['cer_gain'][best]:+.2f}% a year in certainty-equivalent return over the "
        "historical mean, before costs.",
        f"Without the restriction its R² is {free[best]:+.2f}%. With it, in 1983-2018, it is "
        f"{late['r2_oos'][best]:+.2f}%. On monthly returns the best model prior has "
        f"{monthly[models].max():+.2f}% and the restriction alone {monthly[POSITIVE]:+.2f}%.",
    ]


def _in_real_time(real_time: PriorBacktests) -> str:
    r2 = scores(real_time.results(real_time.data("annual"))).T["r2_oos"]
    models = ", ".join(f"{name} {r2[name]:+.2f}%" for name in ECONOMIES)
    return (
        "Those figures date dividends as filed, like the literature. In real time the "
        f"annual R² is {r2[POSITIVE]:+.2f}% for the restriction alone, and {models}."
    )


def _gaps(backtests: PriorBacktests, main: Table) -> list[str]:
    gaps = numbers(main, DIFFERENCE).abs()
    noise = {f: 200 / math.sqrt(published.DRAWS * 72 * 12 / MONTHS[f]) for f in FREQUENCIES}
    typical = ", ".join(f"{gaps.loc[f].stack().median():.2f} ({f})" for f in FREQUENCIES)
    said = [
        f"In Table 2 the median gap in points of R² is {typical}. Our forecasts are exact "
        "posterior means. The paper's are means of simulated returns, and "
        f"{published.DRAWS:,} draws alone would give R² a standard error of about "
        f"{', '.join(f'{one:.2f}' for one in noise.values())} points; more where the restriction "
        "rejects most of them.",
        "That noise shows in the paper itself. LRR's prior is nearly the empirical one, and its R² "
        f"is within {_twin_gap(main, OURS):.2f} of Positive EP's in every row of ours, but up to "
        f"{_twin_gap(main, PUBLISHED):.2f} away in the published rows. And one set of forecasts "
        "must have a full-period R² between those of its halves, which fails for "
        f"{_outside_halves(main, PUBLISHED)} of the 15 published.",
    ]
    if backtests.printed:
        said.append(
            "The printed priors have three decimals. With dp near -3.4, rounding the slope moves "
            "the prior's premium by up to 0.17% a period, which matters most for monthly returns. "
            "The option priors=solved uses our own economies throughout."
        )
    if backtests.request.options["bill"] == "as_filed":
        said.append(
            "Like the paper, we subtract the bill rate as filed. Up to the 2018 file that is the "
            "yield quoted at the period's end, not the return earned; bill=earned corrects it."
        )
    if backtests.fixed_scaling:
        said.append(
            "Footnote 3: prior variances are held at their values before the first forecast. The "
            "published figures beside them are the baseline's."
        )
    if backtests.simulation:
        said.append(
            "Footnote 8: priors are means of 1,000 runs of 93 years, which keep the slope's upward "
            "bias. The published figures beside them are the baseline's."
        )
    return said


def _twin_gap(main: Table, row: str) -> float:
    r2 = numbers(main, row)
    return float((r2["LRR"] - r2[POSITIVE]).abs().max())


def _outside_halves(main: Table, row: str) -> int:
    r2 = numbers(main, row).to_numpy(float).reshape(len(FREQUENCIES), 3, -1)
    return int(((r2[:, 0] - r2[:, 1]) * (r2[:, 0] - r2[:, 2]) > 0).sum())
