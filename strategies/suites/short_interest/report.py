"""The paper's tables, and the figures for short interest beside the authors'."""

from __future__ import annotations

from dataclasses import replace

import pandas as pd

import backtest
from backtest import Dataset, Report, RollingVariance, Section, Suite, Table, Timing
from backtest.extending import Request, beside, best_of, comparison_table, p_text
from signals import Feature, Regression
from strategies import MeanVariance
from strategies.paper import paper
from strategies.suites.short_interest import inputs, investor
from strategies.suites.short_interest.inputs import HORIZONS, SII, START, PrevailingMean

# The authors' results workbook, at 1, 3, 6 and 12 months.
_PUBLISHED = {
    "In-sample slope, %": (-0.5012, -0.5607, -0.5653, -0.5260),
    "Its t": (-2.4960, -2.8791, -2.7276, -2.6950),
    "Out-of-sample R², %": (1.9385, 6.5392, 11.6995, 13.2400),
    "Clark-West t": (2.7907, 3.2368, 3.0414, 2.2945),
    "CER gain, %": (4.1676, 4.6473, 5.4389, 3.4262),
}
_RULE = MeanVariance(risk_aversion=investor.RISK_AVERSION, bounds=investor.BOUNDS)
_VARIANCE = RollingVariance(months=investor.VARIANCE_MONTHS)


def build(request: Request) -> Report:
    data = inputs.load(request.data)
    report = paper(
        data, inputs.PREDICTORS, signs=inputs.SIGNS, horizons=HORIZONS, start=START,
        sub_periods=[(START, "2006-12"), ("2007-01", "2014-12")], bounds=investor.BOUNDS,
        variance=_VARIANCE, newey_west={h: h for h in HORIZONS}, rival=PrevailingMean,
        revised=True, **request.options,
    )  # fmt: skip
    parts, entered = [_beside_published(report, data), _other_trends(data)], []
    if request.entries:
        own = Timing(Regression(inputs.PREDICTORS[SII]), _RULE, _VARIANCE)
        comparison = request.compare({SII: own}, data, start=START)
        parts.append(comparison_table(comparison, "Your entries"))
        entered = best_of(comparison)
    late = _scores(data.delay("ewsi", months=1), inputs.PREDICTORS[SII], 1)["r2_oos"]
    dated = (
        "Short interest is taken as known in its own month, as in the paper. A month later, its "
        f"one-month out-of-sample R² is {late:+.2%}."
    )
    return replace(
        report,
        title=f"Short interest and the market's return, {data.calendar}",
        answer=[_headline(report), *report.answer, *entered],
        sections=[Section("Beside the published figures", parts), *report.sections],
        cautions=[*report.cautions, dated],
    )


def _headline(report: Report) -> str:
    slope, scores = (
        report.table(title).frame["1 month"].T[SII]
        for title in ("In-sample slopes", "Out-of-sample R²")
    )
    return (
        "Taken alone, one standard deviation of short interest moves the next month's return by "
        f"{slope['Slope']:+.2%} (nominal {p_text(slope['p'])}). Its out-of-sample R² is "
        f"{scores['R²']:+.2%}, and the test that its forecasts anticipated returns gives "
        f"{p_text(scores['p'])}."
    )


def _beside_published(report: Report, data: Dataset) -> Table:
    inside, outside = (
        report.table(title).frame for title in ("In-sample slopes", "Out-of-sample R²")
    )
    ours = {}
    for horizon, group in zip(HORIZONS, inside.columns.unique(0), strict=True):
        slopes, scores = inside[group].T[SII], outside[group].T[SII]
        held = investor.held_returns(data, inputs.PREDICTORS[SII], horizon)
        gain = investor.cer_gain(held, horizon)
        ours[group] = [
            100 * slopes["Slope"],
            slopes["t"],
            100 * scores["R²"],
            scores["CW"],
            100 * gain,
        ]
    frame = pd.DataFrame(ours, list(_PUBLISHED))
    return beside(
        "Short interest, ours and published",
        frame,
        pd.DataFrame(_PUBLISHED, frame.columns).T,
        note="Published: Rapach, Ringgenberg and Zhou (2016), who reverse the slope's sign. Our "
        "Clark-West t is 0.2% smaller, since its variance divides by n - 1. The CER gain is that "
        "of their investor, who forecasts simple returns and trades once a horizon; the one in "
        "the table of economic value forecasts log returns and trades every month.",
    )


def _scores(data: Dataset, predictor: str | Feature, horizon: int) -> pd.Series[float]:
    strategy = Timing(Regression(predictor, target="log", horizon=horizon), _RULE)
    result = backtest.run(strategy, data, start=START, against=PrevailingMean("log", horizon))
    return result.summary(newey_west=horizon)[["r2_oos", "clark_west"]]


def _other_trends(data: Dataset) -> Table:
    rows = {
        name: pd.concat({f"{h}-month": _scores(data, trend, h) for h in HORIZONS})
        for name, trend in inputs.OTHER_TRENDS.items()
    }
    note = "Log short interest less a trend fitted at each close, or less its five-year mean."
    return Table("Other trends", pd.DataFrame(rows).T.rename_axis("Trend"), note=note)


suite = Suite(
    "short-interest",
    "Rapach, Ringgenberg and Zhou: short interest beside the 14 classic predictors.",
    build,
    {"draws": 1000, "seed": 0},
)
