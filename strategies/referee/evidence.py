"""The main evidence: in sample, out of sample, and in money."""

from __future__ import annotations

from functools import partial
from typing import Any

from backtest import Chart, Section, Table
from backtest.extending import LEVEL, headed, p_text, shown
from strategies.paper.slopes import halves
from strategies.paper.study import Study
from strategies.referee.claim import Finding, regression, rows, slope

IN_SAMPLE = ["coefficient", "stambaugh", "newey_west_t", "hodrick_t", "ivx_bootstrap_p", "r2"]
OUT_OF_SAMPLE = ["r2_oos", "forecast_p", "cer_gain"]
_COSTS = (0.0, 0.001, 0.0025, 0.005, 0.01)


def in_sample(claim: Study) -> Finding:
    earned, whole = claim.data.calendar.index[1:], slope(claim)
    fits = {f"{earned[0]} to {earned[-1]}": lambda: whole} | {
        f"{first} to {last}": partial(slope, claim, start=first, end=last)
        for first, last in halves(earned).values()
    }
    sides = "one-sided, for the claimed sign" if claim.sign else "two-sided"
    note = (
        "The next period's log excess return, per standard deviation of the predictor. P-values "
        f"are {sides}. Unlike the t-ratios, they allow for a persistent predictor."
    )
    passed = bool(whole["ivx_bootstrap_p"] < LEVEL)
    evidence = f"R² {whole['r2']:.2%}; IVX bootstrap {p_text(whole['ivx_bootstrap_p'])}"
    table = headed("In sample", rows(fits, IN_SAMPLE), note)
    return Finding("In sample", passed, evidence, Section("In sample", [table]))


def out_of_sample(claim: Study) -> Finding:
    result, reruns = claim.result, claim.reruns()
    restricted = regression(claim.name, signs=claim.sign, positive=True)
    limits = "No negative forecast" + (" or wrong slope" if claim.sign else "")
    variants = {"As claimed": result.summary, limits: lambda: claim.run(restricted).summary()}
    if claim.whole.calendar.period(0) < claim.data.calendar.period(0):
        label = f"Against the mean since {claim.whole.calendar.period(0)}"
        variants[label] = lambda: claim.run(data=claim.whole, end=result.index[-1]).summary()
    note = (
        f"Refitted every period on the past only, and scored over {result.record.market.calendar} "
        f"against the mean return since {claim.data.calendar.period(0)}."
    )
    scores = Table("Out of sample", rows(variants, OUT_OF_SAMPLE), note=note)

    def draw(axes: Any) -> None:
        from backtest.extending import squared_errors

        squared_errors({claim.name: result}, axes)

    note = "The line rises while the predictor is more accurate than the historical mean."
    errors = Chart("Cumulative squared-error difference", draw, note=note)
    r2, p_value = reruns.observed["r2_oos"], reruns.p_values["r2_oos"]
    return Finding(
        "Out of sample",
        bool(r2 > 0 and p_value < LEVEL),
        f"R² {r2:+.2%}; bootstrap {p_text(p_value)}",
        Section("Out of sample", [scores, reruns.table(), reruns.chart(), errors]),
    )


def costs(claim: Study) -> Finding:
    stated, aversion = claim.plan.costs[0], claim.plan.risk_aversions[0]
    runs = {
        f"{cost * 1e4:g} bp": claim.run(cost=cost).summary for cost in sorted({*_COSTS, stated})
    }
    scores = claim.result.summary()
    note = (
        f"A mean-variance investor with risk aversion {aversion:g} and weights from 0 "
        "to 1.5, by one-way cost. CER gain is over the same investor using the historical mean; "
        "the benchmark is buy-and-hold."
    )
    frame = rows(runs, ["cer_gain", "cer_vs_benchmark", "sharpe", "turnover"])
    evidence = f"CER gain {shown(scores['cer_gain'], '+.2%')} a year at {stated * 1e4:g} bp"
    if 0 < scores["break_even_cost_cer"] < 1:
        evidence += f"; gone at {shown(scores['break_even_cost_cer'], 'bp')}"
    section = Section("Trading costs", [Table("Trading costs", frame, note=note)])
    return Finding("Trading costs", bool(scores["cer_gain"] > 0), evidence, section)
