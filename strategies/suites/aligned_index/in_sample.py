"""The in-sample tables and the chart of the aligned-index suite."""

from __future__ import annotations

from itertools import product
from typing import Any

import pandas as pd

from backtest import Chart, Dataset, Section, Table, insample
from backtest.extending import HINDSIGHT, beside, headed, track
from backtest.insample import Fit
from signals import PCA, PLS
from signals.series import full_sample
from strategies.suites.aligned_index import published
from strategies.suites.aligned_index.inputs import METHODS, MODELS, READINGS, AlignedInputs
from strategies.suites.states import shaded_panels, standardised

_TERMS = {"index in state 0": "slope, up", "index in state 1": "slope, down"}
_TERMS |= {"index": "slope", "state 1": "shift, down"}


def section(inputs: AlignedInputs) -> Section:
    data, phases = inputs.data, inputs.phases()
    fits: dict[Any, Fit] = {}
    for reading, method in track(list(product(READINGS, METHODS)), "In sample"):
        index = {"index": _index(method, READINGS[reading], data)}
        for model, regime in MODELS.items():
            fits[reading, method, model] = insample.regression(
                data, index, regime=regime, joint=regime is not None, standardize=True,
                draws=inputs.options["draws"],
            )  # fmt: skip
    names = ["reading", "method", "model"]
    adjusted = pd.Series({key: 100 * fit.adjusted_r2 for key, fit in fits.items()})
    explained = beside(
        "In-sample adjusted R² in percent",
        adjusted.rename_axis(names),
        {key: published.ADJUSTED_R2[key[1:]] for key in fits if key[1:] in published.ADJUSTED_R2},
        note=f"{HINDSIGHT} The combination is the mean of the 16 one-predictor fitted values.",
    )
    terms = pd.concat({key: fit.terms.xs("all").drop("intercept") for key, fit in fits.items()})
    slopes = headed(
        "In-sample coefficients",
        terms[["coefficient", "newey_west_t", "bootstrap_p"]]
        .rename(index=_TERMS)
        .rename_axis([*names, "term"]),
        "Slopes are per standard deviation. The paper's shifts have t-ratios of about 2.5. The "
        "tests take the index as given, though PLS and the combination saw these returns, so "
        "their p-values are no evidence of skill.",
    )
    within = {
        key: {name: 100 * fit.r2_by(chosen).get(1, float("nan")) for name, chosen in phases.items()}
        for key, fit in fits.items()
    }
    by_state = Table(
        "In-sample R² in percent, by phase and state",
        pd.DataFrame(within).T.rename_axis(names),
        default=".2f",
        note=HINDSIGHT,
    )
    return Section(
        "In sample: not backtests", [explained, slopes, by_state, _chart(inputs)], appendix=True
    )


def _index(method: str, columns: tuple[str, ...], data: Dataset) -> Any:
    if method != "Combination":
        return full_sample((PLS if method == "PLS" else PCA)(columns), data, target="log")
    fitted = [insample.regression(data, name, draws=0).fitted for name in columns]
    mean = pd.concat(fitted, axis=1).mean(axis=1)
    return mean.set_axis(pd.PeriodIndex(mean.index) - 1)


def _chart(inputs: AlignedInputs) -> Chart:
    data, recession = inputs.data, inputs.phases()["recession"]
    series = {
        f"Index in {name}": _index("PLS", columns, data) for name, columns in READINGS.items()
    }
    series["Equity premium"] = data.predictors["equity_premium"]
    panels = [({name: standardised(one)}, recession, "Recession") for name, one in series.items()]
    return shaded_panels("The full-sample index and the equity premium, standardised", panels)
