"""Aarab's aligned economic index and state-switching regression."""

from __future__ import annotations

from typing import Any

from backtest import Comparison, Report, Section, Suite, Table
from backtest.extending import Request, costs
from strategies.suites.aligned_index import in_sample, out_of_sample, published
from strategies.suites.aligned_index.inputs import VINTAGE, AlignedInputs, line_up
from strategies.suites.real_time import line_up_section
from strategies.suites.shared import (
    HOLD,
    judged_report,
    other_months,
    passing_forecasts,
    stand_in,
    timed,
    with_benchmark,
)
from strategies.suites.states import INVESTOR, LEAK_NOTE

_CAUTIONS = (
    "The paper does not mention taking changes. That reading came closest to its figures among "
    "about twenty tried after seeing them, so its results are flattered by the search.",
    "The paper does not define its corporate bond premium: here it is the corporate bond return "
    "less the bill. Realised variance (svar) stands for its equity premium volatility, and the "
    "long yield less the bill yield (tms) for its term spread.",
)


def build(request: Request) -> Report:
    inputs = AlignedInputs.of(request, "as_filed")
    strategies = with_benchmark(timed(line_up()))
    comparison = request.compare(strategies, inputs.data, **inputs.settings)
    published_data = AlignedInputs.of(request, "published").data
    real_time = request.compare(strategies, published_data, **inputs.settings)
    main, by_phase = out_of_sample.accuracy(inputs, comparison)
    leaks = out_of_sample.hindsight_scores(inputs, comparison)
    return judged_report(
        request,
        comparison,
        "The aligned economic index",
        [*_answer(comparison, leaks), _in_real_time(real_time)],
        [
            main,
            line_up_section(comparison, real_time),
            Section(
                "What hindsight is worth", [Table("The index with leaks", leaks, note=LEAK_NOTE)]
            ),
            by_phase,
            out_of_sample.other_states(inputs),
            out_of_sample.forecasts(inputs, comparison),
            in_sample.section(inputs),
        ],
        [*other_months(comparison, published.MONTHS), *stand_in(request, VINTAGE), *_CAUTIONS],
        INVESTOR,
        table="Economic value",
    )


def _answer(comparison: Comparison, leaks: Any) -> list[str]:
    scores: Any = comparison.summary()
    one, switching = (published.R2["PLS", model] for model in ("one state", "switching"))

    def own(model: str, reading: str) -> float:
        return float(scores.loc[f"PLS, {model}, {reading}", "r2_oos"])

    reached = (
        100 * own("one state", "levels") >= one and 100 * own("switching", "levels") >= switching
    )
    leaked = leaks.loc[out_of_sample.FULL_SAMPLE_WEIGHTS].xs("r2_oos", level=1, axis=1)
    gains = scores["cer_gain"]
    return [
        "With weights fitted on past returns alone, the index "
        f"{'reaches' if reached else 'falls short of'} its published accuracy. "
        f"Its out-of-sample R² is {own('one state', 'levels'):+.2%} with one state and "
        f"{own('switching', 'levels'):+.2%} with switching, where the paper reports {one:.2f}% and "
        f"{switching:.2f}%.",
        "With the persistent predictors in changes, not levels, it is "
        f"{own('one state', 'changes'):+.2%} and {own('switching', 'changes'):+.2%} "
        f"(a reading found by search). {passing_forecasts(comparison)}",
        f"With weights fitted on the whole sample, which is a leak, the switching model has "
        f"{leaked.loc['switching', 'levels']:+.2%} in levels and "
        f"{leaked.loc['switching', 'changes']:+.2%} in changes.",
        f"To a mean-variance investor the switching model without that leak is worth "
        f"{gains['PLS, switching, levels']:+.2%} a year in levels and "
        f"{gains['PLS, switching, changes']:+.2%} in changes over the historical mean, "
        f"{costs(comparison[HOLD])}.",
    ]


def _in_real_time(real_time: Comparison) -> str:
    r2 = real_time.summary()["r2_oos"]
    return (
        "All those figures date dividends and earnings as filed, like the literature. In real "
        f"time the switching model has an R² of {r2['PLS, switching, levels']:+.2%} in levels "
        f"and {r2['PLS, switching, changes']:+.2%} in changes."
    )


suite = Suite(
    "aligned-index",
    "Aarab: a PLS index of 16 predictors, with slopes that switch when the yield curve inverts.",
    build,
    {
        "first": "1960-01",
        "start": "1980-01",
        "end": "2017-12",
        "cost": 0.0,
        "bill": "as_filed",
        "draws": 2000,
    },
)
