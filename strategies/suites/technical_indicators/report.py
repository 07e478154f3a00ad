"""The suite: the paper's out-of-sample table, beside the published one."""

from __future__ import annotations

from dataclasses import replace

import pandas as pd

import backtest
from backtest import Dataset, Report, Section, Suite, Table, datasets
from backtest.extending import NOMINAL, Request, beside, track
from strategies.suites.real_time import changed_scores, real_time_section
from strategies.suites.shared import (
    forecast_verdict,
    judged_report,
    stand_in,
    vintage,
    with_benchmark,
)
from strategies.suites.technical_indicators import published, study
from strategies.suites.technical_indicators.figures import P_VALUE, Runs
from strategies.suites.technical_indicators.published import GAIN_AFTER_COSTS, HEADLINE, R2

_PARTS = "Sum of the parts"
_AUTHORS_FILE = "neely-data"
_LAST_DIGIT = 0.5e-4


def build(request: Request) -> Report:
    file = request.data or vintage(_AUTHORS_FILE)
    files = [datasets.goyal_welch(file, timing="as_filed"), datasets.goyal_welch(file)]
    runs, real_time = (_runs(request, raw) for raw in track(files, "Forecasting"))
    overall, cycle = runs.overall(), runs.by_cycle()
    real_time_overall = real_time.overall()
    timings = changed_scores(overall[list(HEADLINE)], real_time_overall[list(HEADLINE)])
    printed = pd.DataFrame(published.FORECASTS, list(HEADLINE)).T
    agree = (overall[list(HEADLINE)] - printed).drop(index=_PARTS).abs().max().max() <= _LAST_DIGIT
    lacking = "The file has no volume, so the six VOL rules are left out, also from the pools."
    sections = [
        Section("Beside the published figures", _beside_published(runs, overall, printed, agree)),
        real_time_section(replace(timings, default=".2f")),
        Section("The whole table", _whole_table(overall, cycle), appendix=True),
    ]
    answer = [*_answer(runs, overall, cycle, agree), _in_real_time(overall, real_time_overall)]
    cautions = stand_in(request, _AUTHORS_FILE) + [lacking] * ("volume" not in runs.data.lags)
    subject = "Technical indicators and macroeconomic predictors"
    return judged_report(request, runs.costly, subject, answer, sections, cautions)


def _runs(request: Request, raw: Dataset) -> Runs:
    data = study.prepared(raw, request.options["end"])
    logs, simple = study.line_up(data, "log"), study.line_up(data, "simple")
    terms = {"cost": study.COST, "risk_aversion": study.INVESTOR.risk_aversion}
    costly = request.compare(with_benchmark(simple), data, start=study.START, **terms)
    accuracy, free = (backtest.compare(one, data, start=study.START) for one in (logs, simple))
    return Runs(data, accuracy, free, costly)


def _in_real_time(filed: pd.DataFrame, real_time: pd.DataFrame) -> str:
    best = str(filed[R2].drop(index=_PARTS).idxmax())
    return (
        "Those figures date dividends and earnings as filed, like the literature. In real time "
        f"{best} has an R² of {real_time[R2][best]:+.2f}% and a CER gain after costs of "
        f"{real_time[GAIN_AFTER_COSTS][best]:+.2f}% a year."
    )


def _answer(runs: Runs, overall: pd.DataFrame, cycle: pd.DataFrame, agree: bool) -> list[str]:
    def count(names: list[str]) -> str:
        r2 = overall[R2].reindex(names).dropna()
        return f"{(r2 > 0).sum()} of the {len(r2)}"

    technical = count([*study.PRICE_RULES, *study.VOLUME_RULES])
    economic = count([name.upper() for name in study.ECONOMIC])
    best = str(overall[R2].drop(index=_PARTS).idxmax())
    expansion, recession = (cycle[phase, R2][best] for phase in ("Expansion", "Recession"))
    answer = [
        f"{technical} technical indicators forecast better than the historical average, against "
        f"{economic} macroeconomic predictors.",
        f"The most accurate regression is {forecast_verdict(runs.accuracy, best)} Its R² is "
        f"{recession:+.2f}% in recessions and {expansion:+.2f}% in expansions.",
    ]
    matches = (
        "Every regression, pool and principal-component forecast matches the authors' R², "
        "Clark-West statistic and CER gains to four decimals."
    )
    return [*answer, *[matches] * bool(agree)]


def _beside_published(
    runs: Runs, overall: pd.DataFrame, printed: pd.DataFrame, agree: bool
) -> list[str | Table]:
    tables = [
        beside(title, overall[list(columns)].dropna(how="all"), printed, default=".4f")
        for title, columns in (("Accuracy", HEADLINE[:2]), ("Value to an investor", HEADLINE[2:]))
    ]
    others = beside(
        "Other figures",
        runs.others(),
        published.HISTORICAL_AVERAGE | published.OTHERS,
        default=".4f",
        note=(
            "The authors' encompassing statistics are ours times sqrt((n - 1) / n), a further "
            "small-sample correction. Their wild-bootstrap p-value for the highest MSE-F, 0.03, is "
            "not recomputed; the answer above allows for the search by a step-down test instead. "
            f"The encompassing p-values are nominal. {NOMINAL}"
        ),
    )
    why = [
        "POOL is the mean of the one-predictor forecasts. PC regresses on principal components, "
        "with their number chosen each month by adjusted R², up to 3 (ECON), 1 (TECH) or 4 (ALL).",
        "The sum of the parts differs slightly: the authors subtract the simple bill return from a "
        "log return where we subtract its log, and their earnings growth starts a month earlier.",
    ]
    if not agree:
        why.append(
            "The published figures are for 1966 to 2011, on the authors' own file. This run has "
            "other months or other data, so the rows are not expected to match."
        )
    return [*tables, others, *why]


def _whole_table(overall: pd.DataFrame, cycle: pd.DataFrame) -> list[Table]:
    formats = {P_VALUE: "p"}
    errors = "Errors are in percent a month. Turnover is a multiple of the historical average's."
    dates = "Recessions run from the NBER's peak to its trough, which were dated after the fact."
    return [
        Table("All months", overall, formats=formats, default=".2f", note=f"{errors} {NOMINAL}"),
        Table(
            "Over the business cycle",
            cycle,
            formats=formats,
            default=".2f",
            note=f"{dates} {NOMINAL}",
        ),
    ]


suite = Suite(
    "technical-indicators",
    "Neely, Rapach, Tu and Zhou's 14 technical indicators and 14 predictors, out of sample.",
    build,
    {"end": study.END},
)
