"""The 14 classic predictors of Welch and Goyal (2008), out of sample."""

from __future__ import annotations

import pandas as pd

import backtest
from backtest import Comparison, Dataset, Report, Section, Signal, Suite, Table, datasets
from backtest.extending import Request, beside, costs
from signals import Combination, Regression
from signals.classic import CLASSIC
from strategies.suites.real_time import line_up_section
from strategies.suites.shared import (
    HOLD,
    forecast_verdict,
    judged_report,
    passing_forecasts,
    rival_scores,
    timed,
    with_benchmark,
)

# Neely, Rapach, Tu and Zhou's (2014) results workbook: R² in percent, 1966 to 2011.
_PUBLISHED_R2 = {
    "dp": -0.0231, "dy": 0.0534, "ep": -0.5811, "de": -0.7815, "bm": -1.2313, "ntis": -0.9728,
    "tbl": -1.1184, "lty": -0.9479, "ltr": 0.2895, "tms": -0.9884, "dfy": -0.6438, "dfr": -0.4558,
    "infl": -0.4543, "combination": 1.1629,
}  # fmt: skip


def classic_signals(*, restricted: bool = False, target: str = "simple") -> dict[str, Signal]:
    """A regression on each classic predictor, and the mean of their forecasts."""
    signals: dict[str, Signal] = {
        name: Regression(
            name,
            signs=sign if restricted else None,
            positive=restricted,
            target="log" if target == "log" else "simple",
        )
        for name, sign in CLASSIC.items()
    }
    return {**signals, "combination": Combination(signals.values())}


def build(request: Request) -> Report:
    data = datasets.goyal_welch(request.data, timing="as_filed")
    free, restricted = classic_signals(), classic_signals(restricted=True)
    signals = free | {f"{name}, restricted": signal for name, signal in restricted.items()}
    line_up = with_benchmark(timed(signals))
    comparison = request.compare(line_up, data, **request.options)
    real_time = request.compare(line_up, datasets.goyal_welch(request.data), **request.options)
    scores = rival_scores(comparison)
    own = scores.loc[list(free)]
    limited = scores.loc[[f"{name}, restricted" for name in free]].set_axis(own.index)
    accuracy = Table(
        "Against the historical mean",
        pd.concat({"free": own, "restricted": limited}, axis=1).rename_axis("predictor"),
        note="Restricted: a slope with the wrong sign, or a negative forecast, is set to zero. "
        "Each p-value takes its forecast alone; the tests of skill allow for all.",
    )
    sections = [
        Section("Accuracy and value", [accuracy]),
        line_up_section(comparison, real_time),
        Section("Beside the published figures", [_beside_published(data)]),
    ]
    answer = [*_answer(comparison, own, limited), _in_real_time(real_time.summary())]
    return judged_report(request, comparison, "The classic predictors", answer, sections)


def _answer(comparison: Comparison, free: pd.DataFrame, restricted: pd.DataFrame) -> list[str]:
    better, limited = ((one["r2_oos"][list(CLASSIC)] > 0).sum() for one in (free, restricted))
    return [
        f"{better} of the {len(CLASSIC)} predictors forecast better than the historical mean, and "
        f"{limited} with Campbell and Thompson's restrictions. {passing_forecasts(comparison)}",
        f"The mean of their forecasts is {forecast_verdict(comparison, 'combination')} Its CER "
        f"gain is {free['cer_gain']['combination']:+.2%} a year, {costs(comparison[HOLD])}.",
    ]


def _in_real_time(scores: pd.DataFrame) -> str:
    r2, gain = scores["r2_oos"], scores["cer_gain"]
    return (
        "Those figures date dividends and earnings as filed, like the literature. In real time "
        f"{(r2[list(CLASSIC)] > 0).sum()} of the {len(CLASSIC)} forecast better, and the mean "
        f"forecast has an R² of {r2['combination']:+.2%} and a CER gain of "
        f"{gain['combination']:+.2%}."
    )


def _beside_published(data: Dataset) -> Table:
    line_up = timed(classic_signals(target="log"))
    rerun = backtest.compare(line_up, data.between("1950-12", "2011-12"), start="1966-01")
    return beside(
        f"Out-of-sample R² in percent, 1966 to {rerun['dp'].index[-1].year}",
        100 * rerun.summary()["r2_oos"].rename_axis("predictor"),
        _PUBLISHED_R2,
        note=(
            "Published: Neely, Rapach, Tu and Zhou (2014), for 1966 to 2011; log excess "
            "returns, learning from 1950-12. Goyal and Welch have revised their series since, and "
            "changed the source of the bill return; the technical-indicators suite uses the "
            "authors' own file. Their combination has another measure of volatility than svar."
        ),
    )


suite = Suite(
    "goyal-welch",
    "The 14 classic predictors, with and without restrictions, and their combination.",
    build,
    {"start": "1947-01", "end": None, "cost": 0.0},
)
