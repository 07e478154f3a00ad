"""The backtests of the aligned-index suite, and the same backtests with leaks."""

from __future__ import annotations

from functools import partial
from itertools import product

import pandas as pd

from backtest import Chart, Comparison, Section, Table
from backtest.extending import beside, track
from signals import InvertedCurve, MarkovRegime
from signals.indices.weights import weights_chart
from signals.series import full_sample
from strategies.suites.aligned_index import published
from strategies.suites.aligned_index.inputs import (
    METHODS,
    MODELS,
    READINGS,
    SPREADS,
    AlignedInputs,
    forecast,
)
from strategies.suites.shared import rival_scores
from strategies.suites.states import (
    HINDSIGHT_SCORES,
    draw_shaded,
    r2_within,
    recessions,
    with_columns,
    with_leak,
)

FULL_SAMPLE_WEIGHTS = "LEAK: full-sample weights"
_ROWS = pd.MultiIndex.from_product(
    [READINGS, METHODS, MODELS], names=["reading", "method", "model"]
)
_STATE_LENGTHS = range(3, 13)


def accuracy(inputs: AlignedInputs, comparison: Comparison) -> tuple[Section, Section]:
    named = [f"{method}, {model}, {reading}" for reading, method, model in _ROWS]
    results, scores = [comparison[name] for name in named], rival_scores(comparison).loc[named]
    scores.index = _ROWS
    overall = beside(
        "Out-of-sample R² in percent",
        100 * scores["r2_oos"],
        pd.Series([published.R2[row[1:]] for row in _ROWS], _ROWS),
        note="Log excess returns. Changes: first differences of the ten persistent predictors. "
        "Each p-value takes its forecast alone; the tests of skill allow for all.",
    )
    overall.frame["forecast_p"] = scores["forecast_p"]
    phases = inputs.phases()
    within = pd.DataFrame([r2_within(result, phases) for result in results], _ROWS)
    theirs = pd.DataFrame([published.R2_BY_STATE.get(row[1:], {}) for row in _ROWS], _ROWS)
    tables = [
        beside(f"Out-of-sample R² in percent, by {kind}", within[names], theirs, note=note)
        for kind, names, note in (
            ("NBER phase", ["expansion", "recession"], "The phase of the month earned."),
            ("state", ["up", "down"], "The state in which the forecast was made."),
        )
    ]
    gap = (
        "The PLS index differs from the other two in that its weights are fitted to returns, so "
        "it matters which returns they have seen. Here they have seen only the past. The section "
        "on hindsight shows the same index with weights from the whole sample."
    )
    return Section("Out-of-sample accuracy", [overall, gap]), Section(
        "By phase and state", tables, appendix=True
    )


def hindsight_scores(inputs: AlignedInputs, comparison: Comparison) -> pd.DataFrame:
    """The scores of the PLS index without and with each leak, by variant and model."""
    data, markov = inputs.data, MarkovRegime("tms")
    leaks = {
        "smoothed": full_sample(markov, data),
        "recession": recessions(data),
    }
    leaky = with_leak(data, pd.DataFrame(leaks))
    scores = {}
    for reading, columns in track(READINGS.items(), "Hindsight"):
        results = {("Baseline", model): comparison[f"PLS, {model}, {reading}"] for model in MODELS}
        steps = [inputs.with_hindsight(forecast("PLS", columns, m), data) for m in MODELS.values()]
        for step, name in enumerate((FULL_SAMPLE_WEIGHTS, "LEAK: also inflation unlagged")):
            results |= {
                (name, model): runs[step] for model, runs in zip(MODELS, steps, strict=True)
            }
        for name, state in (
            ("Markov states of the spread, filtered", markov),
            ("LEAK: those states smoothed", "smoothed"),
            ("LEAK: NBER recessions as states", "recession"),
        ):
            results[name, "switching"] = inputs.run(forecast("PLS", columns, state), leaky)
        rows = {name: result.summary()[HINDSIGHT_SCORES] for name, result in results.items()}
        scores[reading] = pd.DataFrame(rows).T
    return pd.concat(scores, axis=1).rename_axis(["variant", "model"])


def other_states(inputs: AlignedInputs) -> Section:
    rows = {}
    for spread, months in track(list(product(SPREADS, _STATE_LENGTHS)), "Other states"):
        data = inputs.cut(
            with_columns(inputs.whole, {"state": InvertedCurve(spread, months=months)})
        )
        row = rows[SPREADS[spread], months] = {("down months", ""): data.predictors["state"].sum()}
        for reading, method in product(READINGS, METHODS):
            result = inputs.run(forecast(method, READINGS[reading], "state"), data)
            row[reading, method] = 100 * result.summary()["r2_oos"]
    table = Table(
        "Switching models by spread and state length",
        pd.DataFrame(rows).T.rename_axis(["spread", "months"]),
        formats={"down months": "d"},
        default=".2f",
        note="Out-of-sample R² in percent. The paper reports that 3 to 12 months change little.",
    )
    return Section("Other definitions of the down state", [table], appendix=True)


def forecasts(inputs: AlignedInputs, comparison: Comparison) -> Section:
    down = inputs.phases()["down"]
    correlations, parts = {}, []
    for reading in READINGS:
        results = {m: comparison[f"{m}, switching, {reading}"] for m in ("PLS", "Combination")}
        paths = {method: 100 * result.forecasts for method, result in results.items()}
        one, other = paths.values()
        correlations[reading, "all"] = one.corr(other)
        correlations[reading, "down"] = one.corr(other.where(down))
        title = f"Switching forecasts in percent a month, {reading}"
        weights = weights_chart(results["PLS"])
        parts += [
            Chart(title, partial(draw_shaded, paths, down, "Down state")),
            Chart(f"{weights.title}, {reading}", weights.draw, height=weights.height),
        ]
    table = beside(
        "Correlation of the PLS and combination forecasts",
        pd.Series(correlations).rename_axis(["reading", "months"]),
        {(reading, "all"): published.FORECAST_CORRELATION for reading in READINGS},
    )
    return Section("Forecasts and weights", [table, *parts], appendix=True)
