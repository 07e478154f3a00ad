"""Where the returns of one result came from: its assets, and factors."""

from __future__ import annotations

import pandas as pd

from backtest.document.parts import Section
from backtest.reports.table import Table
from backtest.scores.attribution import by_asset
from backtest.scores.factors import SIDES, Factors, factor_regression
from backtest.scores.run import Run

_WEIGHTS = {
    "mean_weight": "Mean",
    "benchmark_weight": "Benchmark's mean",
    "lowest_weight": "Lowest",
    "highest_weight": "Highest",
}
_EARNED, _ADJUSTED = "Excess return a year", "Timing p, adjusted"
_ROUNDING = 1e-12


def asset_tables(result: Run) -> list[Table]:
    """Nothing for a single asset, whose figures are the run's own, nor after ruin."""
    found, whole = by_asset(result.record), result.summary()
    if len(found) == 1 or whole["ruined"]:
        return []
    weights = found[list(_WEIGHTS)].rename(columns=_WEIGHTS)
    total = result.record.ledger.weights.sum(axis=1)
    together = [*weights.iloc[:, :2].sum(min_count=1), total.min(), total.max()]
    weights = pd.concat([weights, pd.DataFrame([together], ["All assets"], weights.columns)])
    weights = weights.dropna(axis=1, how="all")

    parts = found[["excess_return", "cer_from_exposure", "cer_from_timing", "timing_t"]].copy()
    parts[_ADJUSTED] = (found["timing_p"] * found["timing_p"].count()).clip(upper=1)
    saved = whole["cer_from_exposure"] - parts["cer_from_exposure"].sum()
    rest = "Benchmark's costs" if result.record.benchmark.has_weights else "Less the benchmark"
    rows = {rest: {"cer_from_exposure": saved}} if abs(saved) > _ROUNDING else {}
    rows["All assets"] = {
        "excess_return": parts["excess_return"].sum(),
        **{name: whole[name] for name in ("cer_from_exposure", "cer_from_timing", "timing_t")},
        _ADJUSTED: whole["timing_p"],
    }
    parts = pd.concat([parts, pd.DataFrame(rows).T]).rename(columns={"excess_return": _EARNED})
    note = (
        "Before costs. Exposure and timing are in CER a year, and each asset bears its share of "
        "the portfolio's risk, so the assets add up to the whole."
    )
    # No test of skill means anything for a run that looks leaked.
    if result.suspects:
        parts = parts.drop(columns=["timing_t", _ADJUSTED])
    elif found["timing_p"].count():
        note += " The tests do not add up, and an asset's p allows for having tested them all."
    formats = {_EARNED: "+.2%", _ADJUSTED: "p"}
    parts = parts.dropna(axis=1, how="all").rename_axis("asset")
    return [
        Table("Exposure by asset", weights.rename_axis("asset"), default=".1%"),
        Table("Exposure and timing by asset", parts, formats=formats, note=note),
    ]


def factor_sections(result: Run, factors: Factors | None) -> list[Section]:
    if factors is None:
        return []
    fits = {side: factor_regression(result.record, factors, side, None) for side in SIDES}
    own, columns = fits["strategy"], {}
    for side, fit in fits.items():
        r2 = pd.DataFrame({"coefficient": [fit.r2]}, ["R²"])
        table = pd.concat([fit.table.rename(index={"alpha": "Alpha a year"}), r2])
        columns[side] = table.rename(columns={"coefficient": "estimate"})
    bill = "the run's bill" if own.bill is None else f"the factors' own bill, {own.bill}"
    note = (
        f"Returns after costs, in excess of {bill}, {own.terms} The difference is the strategy's "
        "return less the benchmark's. Alpha is the mean return that constant holdings of these "
        "factors leave unexplained. Its t-ratio is no test of timing skill."
    )
    formats = {"t": ".2f", "Alpha a year": "+.2%", "R²": ".1%"}
    frame = pd.concat(columns, axis=1)
    return [Section("Factors", [Table("Regression on factors", frame, formats=formats, note=note)])]
