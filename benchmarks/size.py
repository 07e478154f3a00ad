"""``python -m benchmarks.size [SAMPLES [GROUP ...]]``: how often each test of skill rejects.

It exits non-zero if a test that is offered as evidence rejects more than 6% of the time over the
nulls, or more than 9% in any one.
"""

import sys

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

import backtest
from backtest import Timing, insample
from backtest.extending import PathStrategy, best_of, from_closes, frozen, verdict
from benchmarks.nulls import ALTERNATIVES, NULLS, PREDICTORS
from signals import Regression
from strategies import MeanVariance

LEVEL, MOST_ON_AVERAGE, MOST_IN_ONE = 0.05, 0.06, 0.09
# With 39 or 199 draws a simulated p-value can be exactly 5%.
FEW_DRAWS, DRAWS = 39, 199
SKILL = "unlikely to be luck"


@frozen
class Linear(PathStrategy):
    """Weights that follow a predictor. The last asset is sold before it ``closes``."""

    column: str
    closes: int

    def weight_path(self, history, first):
        weights = np.tile(0.5 + 0.02 * history[self.column][:, None], len(history.assets))
        weights /= len(history.assets)
        weights[self.closes - 1 :, -1] = 0.0
        return from_closes(weights, first)


def timed(design, column="x0", **rule):
    if design.closes:
        return Linear(column, design.last_of_closing)
    signal = Regression(column, horizon=design.horizon, min_periods=36)
    return Timing(signal, MeanVariance(**rule))


def settings(design, data):
    return {
        "start": data.calendar.period(design.first),
        "benchmark": np.eye(design.assets)[0] if design.closes else None,
    }


def single(design, data):
    linear = backtest.run(Linear("x0", design.last_of_closing), data, **settings(design, data))
    result = backtest.run(timed(design), data, **settings(design, data))
    cautious = backtest.run(timed(design, risk_aversion=10), data, **settings(design, data))
    scores = result.summary()
    found = {
        "`timing_p`, weights linear in the predictor": linear.summary()["timing_p"],
        "`timing_p`, regression and mean-variance": scores["timing_p"],
        "The verdict, at a risk aversion of 10": float(SKILL not in " ".join(verdict(cautious))),
    }
    if not design.closes:
        asset = "asset0" if design.assets > 1 else None
        found |= {
            "`forecast_p`": scores["forecast_p"],
            "Slope p": result.timing_measures(asset)["slope_p"],
            "`any_start_test`": backtest.any_start_test(result, draws=DRAWS).p,
            "`fluctuation_test`": backtest.fluctuation_test(result, draws=DRAWS).p,
            "Nominal: `clark_west_p`": scores["clark_west_p"],
            "Nominal: `hm_p`": scores["hm_p"],
            "Nominal: `cer_gain_p`": scores["cer_gain_p"],
        }
    return found | {
        "Nominal: `cer_vs_benchmark_p`, at 10": cautious.summary()["cer_vs_benchmark_p"]
    }


def several(design, data):
    line_up = {column: timed(design, column) for column in PREDICTORS}
    compared = backtest.compare(line_up, data, **settings(design, data))
    said, sharpes = " ".join(best_of(compared)), compared.summary()["sharpe"]
    # A strategy that never leaves bills has no Sharpe ratio.
    deflated = backtest.deflated_sharpe(compared[sharpes.fillna(-np.inf).idxmax()], sharpes)
    return {
        "Any of ten passes the timing test": float(SKILL not in said and "these pass" not in said),
        "Any of ten passes the forecast test": backtest.spa(compared, "forecast"),
        "Deflated Sharpe ratio of the best of ten": 1 - deflated.probability,
    }


def reruns(design, data):
    if design.closes:
        return {}
    found = backtest.bootstrap(timed(design), data, draws=FEW_DRAWS, **settings(design, data))
    return {f"`bootstrap`: `{name}`": p for name, p in found.p_values.items()}


def in_sample(design, data):
    if design.closes:
        return {}
    settings = {"horizon": design.horizon, "asset": "asset0", "target": "simple"}
    fit = insample.regression(data, "x0", signs=1, draws=FEW_DRAWS, **settings)
    row = fit.terms.loc["all", "x0"]
    return {
        "In sample: `ivx_bootstrap_p`": row["ivx_bootstrap_p"],
        "In sample: `bootstrap_p`": row["bootstrap_p"],
    }


GROUPS = {"single": single, "several": several, "reruns": reruns, "in-sample": in_sample}


def rejections(design, seeds, groups):
    """The share of samples in which each test rejects; NaN for one that never gives a p-value."""
    samples = (design.sample(seed) for seed in seeds)
    p_values = pd.DataFrame(
        {name: p for group in groups for name, p in GROUPS[group](design, data).items()}
        for data in samples
    )
    return (p_values <= LEVEL).mean().where(p_values.notna().any())


def main(samples="1000", *groups):
    designs, count = NULLS | ALTERNATIVES, int(samples)
    found = Parallel(-1)(
        delayed(rejections)(design, range(i * count, (i + 1) * count), groups or GROUPS)
        for i, design in enumerate(designs.values())
    )
    table = pd.concat(found, axis=1, keys=designs)
    table.insert(len(NULLS), "Mean", table[list(NULLS)].mean(axis=1))
    print("| Test |", " | ".join(table), "|\n|:--|" + "--:|" * table.shape[1])
    for name, row in table.iterrows():
        print(f"| {name} |", " | ".join("" if np.isnan(v) else f"{100 * v:.1f}" for v in row), "|")
    evidence = table[~table.index.str.startswith("Nominal")]
    too_often = (evidence["Mean"] > MOST_ON_AVERAGE) | (evidence[list(NULLS)] > MOST_IN_ONE).any(
        axis=1
    )
    return int(too_often.any())


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
