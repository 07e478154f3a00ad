"""Chu, He, Li and Tu's (2018) sentiment regimes and paradigm shifts."""

from __future__ import annotations

import pandas as pd

from backtest import Comparison, Report, Section, Suite
from backtest.extending import Request, costs
from strategies.suites.sentiment_regimes import in_sample, out_of_sample, published, regimes
from strategies.suites.sentiment_regimes.inputs import SHIFT, VINTAGE, SentimentInputs
from strategies.suites.shared import (
    forecast_verdict,
    judged_report,
    other_months,
    stand_in,
    timed,
    with_benchmark,
)
from strategies.suites.states import INVESTOR


def build(request: Request) -> Report:
    inputs = SentimentInputs.of(request)
    strategies = with_benchmark(timed(inputs.design.line_up()))
    comparison = request.compare(strategies, inputs.data, **inputs.settings)
    variants = out_of_sample.variant_scores(inputs, comparison)
    return judged_report(
        request,
        comparison,
        "Sentiment regimes",
        _answer(comparison, variants),
        [
            out_of_sample.accuracy(inputs, comparison),
            *out_of_sample.variant_sections(variants),
            out_of_sample.fixed_coefficients(inputs, comparison),
            regimes.section(inputs, comparison[SHIFT]),
            in_sample.section(inputs),
            Section("Data substitutions", inputs.substitutions),
        ],
        [
            *other_months(comparison, published.MONTHS),
            *stand_in(request, VINTAGE),
            "These are not the paper's data: see the data substitutions. Expect its pattern at "
            "most, not its digits.",
            "FRED-MD and the sentiment proxies are revised series. Publication lags are applied, "
            "but the first releases of these figures were different.",
        ],
        INVESTOR,
        table="Economic value",
    )


def _answer(comparison: Comparison, variants: pd.DataFrame) -> list[str]:
    shift, real_time = comparison[SHIFT].summary(), variants.loc[out_of_sample.REAL_TIME]
    pooled, spliced = (
        comparison[f"shift, {fit}"].summary()["r2_oos"] for fit in ("pooled", "one slope")
    )
    high = comparison[SHIFT].details["state"].eq(1)

    def by_regime(index: str) -> str:
        if high.all() or not high.any():
            return f"{real_time[index, 'all']:+.2f}%"
        return (
            f"{real_time[index, 'high']:+.2f}% when sentiment is high and "
            f"{real_time[index, 'low']:+.2f}% when it is low"
        )

    return [
        f"The paper reports an out-of-sample R² of {published.SHIFT_R2:.2f}% for shifting between "
        f"the two indices. Our version in real time is {forecast_verdict(comparison, SHIFT)}",
        f"That is with a fit per regime; pooled fits have an R² of {pooled:+.2%} and a single "
        f"slope {spliced:+.2%}. Its CER gain is {shift['cer_gain']:+.2%} a year, "
        f"{costs(comparison[SHIFT])}.",
        f"Sentiment is high before {high.sum()} of the {len(high)} months. Pooled, the "
        f"fundamental index has an R² of {by_regime('fundamental')}; the non-fundamental index "
        f"{by_regime('non-fundamental')}.",
        f"With full-sample weights, smoothed regimes and unlagged macro data, all leaks, the shift "
        f"has an R² of {variants.loc[out_of_sample.ALL_LEAKS]['shift', 'all']:+.2f}%.",
    ]


suite = Suite(
    "sentiment-regimes",
    "Chu, He, Li and Tu: a macro index when sentiment is low, a trend index when it is high.",
    build,
    {"first": "1965-07", "start": "1988-04", "end": "2010-12", "cost": 0.0, "draws": 2000},
)
