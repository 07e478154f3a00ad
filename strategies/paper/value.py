"""What the forecasts are worth to a mean-variance investor."""

from __future__ import annotations

from functools import partial

from backtest.extending import JournalTable, Tracks, describe
from strategies.paper.layout import Cells, P, Rows, frame_of, tested_table
from strategies.paper.study import Study

TIMING = "Timing test"


def economic_value(rows: Rows) -> JournalTable:
    def cells(risk_aversion: float, cost: float, study: Study) -> Cells:
        result = study.run(risk_aversion=risk_aversion, cost=cost)
        scores, tracks = result.summary(), Tracks(result.record)
        rival = float("nan") if result.record.rival is None else tracks.sharpe(tracks.rival)
        return {"CER gain": scores["cer_gain"], "Sharpe": scores["sharpe"], "rival": rival}

    def timing(study: Study) -> Cells:
        return {P: study.timing_test(study.result)}

    plan = rows.plan
    groups = {
        f"Aversion {aversion:g}, {cost * 1e4:g} bp": partial(cells, aversion, cost)
        for aversion in plan.risk_aversions
        for cost in plan.costs
    }
    frame = frame_of(rows, {**groups, TIMING: timing}, "Trading")
    note = (
        "A mean-variance investor, by risk aversion and one-way cost, with weights from "
        f"{plan.bounds[0]:g} to {plan.bounds[1]:g} and the variance of {describe(plan.variance)}. "
        "The gain in certainty-equivalent return (CER) is a year's, over the same investor using "
        f"{rows.studies[0].result.record.setup.rival}, whose Sharpe ratio is in brackets. The "
        "timing test asks whether the positions at a risk aversion of "
        f"{plan.risk_aversions[0]:g} anticipated returns."
    )
    formats = {"CER gain": ".2%", "Sharpe": ".2f", "rival": ".2f"}
    return tested_table("Economic value", frame, formats, note, under={"Sharpe": "[rival]"})
