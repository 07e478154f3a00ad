"""The backtests of the sentiment-regimes suite, and the same backtests with leaks."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import pandas as pd

import backtest
from backtest import Comparison, Result, Section, Table
from backtest.extending import beside, track
from signals import MarkovRegime
from signals.indices.sentiment import baker_wurgler
from signals.indices.weights import weights_chart
from signals.regimes.median import MedianCut
from signals.series import full_sample
from signals.valuation import FixedCoefficient, Ratio
from strategies.suites.real_time import line_up_section
from strategies.suites.sentiment_regimes import published
from strategies.suites.sentiment_regimes.inputs import (
    SHIFT,
    STATES,
    Design,
    SentimentInputs,
)
from strategies.suites.shared import timed
from strategies.suites.states import LEAK_NOTE, r2_within, recessions, with_leak

REAL_TIME, ALL_LEAKS = "Real time", "LEAK: all of these"
_FULL_SAMPLE = "LEAK: full-sample weights and regimes"
_SHOWN = {
    "fundamental": "fundamental, pooled",
    "non-fundamental": "non-fundamental, pooled",
    "shift": SHIFT,
}
_RATIOS: dict[Ratio, str] = {"dp": "D/P", "ep": "E/P", "smooth_ep": "Smoothed E/P", "bm": "B/M"}


def accuracy(inputs: SentimentInputs, comparison: Comparison) -> Section:
    names = list(inputs.design.line_up())
    rows = pd.MultiIndex.from_tuples(
        [tuple(name.split(", ")) for name in names], names=["index", "fit"]
    )
    periods, recession = _periods(comparison[SHIFT]), recessions(inputs.data)
    overall = beside(
        "Out-of-sample R² in percent",
        pd.DataFrame([r2_within(comparison[name], periods) for name in names], rows),
        pd.DataFrame([published.R2.get(index, {}) for index, _ in rows], rows),
        note=(
            "Log excess returns, by the real-time regime in which the forecast was made. Pooled: "
            "one regression on all earlier months. Per regime: on those in today's regime. One "
            "slope: one regression on the two indices spliced together."
        ),
    )
    gap = (
        "The paper's R² for the fundamental index over all months does not lie between its R² in "
        "the two regimes, so it cannot come from the same forecasts. It seems to be from a pooled "
        "fit and those from fits per regime; each published figure is shown beside both."
    )
    phases = {"expansion": recession == 0, "recession": recession == 1}
    by_phase = Table(
        "Out-of-sample R² in percent, by NBER phase",
        pd.DataFrame([r2_within(comparison[name], phases) for name in names], rows),
        default=".2f",
    )
    charts = [weights_chart(comparison[_SHOWN[index]]) for index in list(_SHOWN)[:2]]
    return Section("Real-time accuracy", [overall, gap, by_phase, *charts])


def variant_scores(inputs: SentimentInputs, comparison: Comparison) -> pd.DataFrame:
    """Each index's pooled fit and the shift, under other choices and with each leak."""
    data, design, groups = inputs.data, inputs.design, inputs.macro.groups
    early = Design.of(inputs.unlagged_groups)
    leaks = [
        inputs.indices.rename(columns={"fundamental": "unlagged fundamental"}),
        inputs.published_index.rename("published"),
        inputs.smoothed.rename("published, smoothed"),
        full_sample(MarkovRegime(baker_wurgler()), data).rename("smoothed"),
    ]
    leaky = with_leak(inputs.unlagged, pd.concat(leaks, axis=1))
    on_published = MarkovRegime("published")
    variants = {
        "Median cut": replace(design, regime=MedianCut(baker_wurgler())),
        "PLS with the constant": Design.of(groups, constant=True),
        "Weights that change sign dropped": Design.of(groups, stability=0.0),
        "LEAK: smoothed regimes": replace(design, regime="smoothed"),
        "LEAK: published index": replace(design, regime=on_published),
        "LEAK: published index, smoothed": replace(design, regime="published, smoothed"),
        "LEAK: macro data unlagged": early,
        "LEAK: published index, macro unlagged": replace(early, regime=on_published),
        ALL_LEAKS: Design("unlagged fundamental", "non-fundamental", "published, smoothed"),
    }
    done = {signal: comparison[name] for name, signal in design.line_up().items()}
    rows = {}
    for name, variant in track({REAL_TIME: design, **variants}.items(), "Variants"):
        signals = {index: variant.line_up()[label] for index, label in _SHOWN.items()}
        done |= {one: inputs.run(one, leaky) for one in signals.values() if one not in done}
        rows[name] = _scores({index: done[signal] for index, signal in signals.items()})
    steps = {
        index: inputs.with_hindsight(design.line_up()[_SHOWN[index]], data) for index in _SHOWN
    }
    for step, name in enumerate((_FULL_SAMPLE, "LEAK: also no publication lags")):
        rows[name] = _scores({index: runs[step] for index, runs in steps.items()})
    return pd.DataFrame(rows).T.rename_axis("variant")


def _scores(results: Mapping[str, Result]) -> dict[tuple[str, str], float]:
    periods = _periods(results["shift"])
    scores = {("months", "high"): float(periods["high"].sum())}
    for index, result in results.items():
        found = r2_within(result, {"all": periods["all"]} if index == "shift" else periods)
        scores |= {(index, name): r2 for name, r2 in found.items()}
    return scores | {("shift", "cer_gain"): results["shift"].summary()["cer_gain"]}


def variant_sections(scores: pd.DataFrame) -> list[Section]:
    leaks = scores.index.str.startswith("LEAK")
    style: Any = {"default": ".2f", "formats": {"months": "d"}}
    note = "Out-of-sample R² in percent: each index's pooled fit, and the shift fitted per regime."
    leaked = scores[leaks | (scores.index == REAL_TIME)]
    return [
        Section(
            "What hindsight is worth",
            [Table("With leaks", leaked, note=f"{note} {LEAK_NOTE}", **style)],
        ),
        Section(
            "Other choices",
            [Table("In real time", scores[~leaks], note=note, **style)],
            appendix=True,
        ),
    ]


def fixed_coefficients(inputs: SentimentInputs, comparison: Comparison) -> Section:
    plain = {label: FixedCoefficient(ratio) for ratio, label in _RATIOS.items() if ratio != "bm"}
    signals = plain | {
        f"{label} + growth{' - real rate' * net}": FixedCoefficient(
            ratio, growth=True, less_real_rate=net
        )
        for net in (False, True)
        for ratio, label in _RATIOS.items()
    }
    results, real_time = (
        backtest.compare(
            timed(signals), market.between(None, inputs.options["end"]), **inputs.settings
        )
        for market in (inputs.market, inputs.real_time_market)
    )
    regimes = {
        "filtered": _periods(comparison[SHIFT]),
        "smoothed (hindsight)": {name: inputs.smoothed.shift() == s for s, name in STATES.items()},
    }
    scores = {
        kind: pd.DataFrame({name: r2_within(result, periods) for name, result in results.items()}).T
        for kind, periods in regimes.items()
    }
    frame = pd.concat(scores, axis=1).rename_axis("forecast")
    frame["cer_gain", ""] = results.summary()["cer_gain"]
    table = Table(
        "Fixed coefficients by regime",
        frame,
        default=".2f",
        note=(
            "Out-of-sample R² in percent for simple excess returns; means start with the file. In "
            "the paper's Table 9 the three plain ratios exceed 1 when sentiment is high and stay "
            "below 0.5 when it is low; those with growth exceed 0.5 when it is low and are not "
            "positive when it is high."
        ),
    )
    parts = [table, *line_up_section(results, real_time).parts]
    return Section("Campbell and Thompson's valuation forecasts", parts, appendix=True)


def _periods(shift: Result) -> dict[str, pd.Series[bool]]:
    state = shift.details["state"]
    everything = {"all": pd.Series(True, shift.index)}
    return everything | {name: state == value for value, name in STATES.items()}
