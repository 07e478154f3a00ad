"""Production, payrolls, unemployment and output as timing signals, from final data to real time."""

from __future__ import annotations

from functools import partial
from typing import Any

import numpy as np
import pandas as pd

import backtest
from backtest import Chart, Dataset, Report, Section, Suite, Table, datasets
from backtest.extending import Request, charts, comparison_table, costs, style
from signals import Detrended, Growth, Regression
from strategies import BuyAndHold
from strategies.suites.shared import passing_forecasts, suite_report, timed

SERIES = ("production", "payrolls", "unemployment", "output")
FEATURES = {
    "production gap": Detrended("production", degree=2, log=True),
    "payroll growth": Growth("payrolls"),
    "change in unemployment": Growth("unemployment"),
    "output gap": Detrended("output", degree=2, log=True),
}
STEPS = ("final data", "with the lag", "recursive trend", "real time")
_FIRST_MONTH = "1947-02"
_STEPS_NOTE = (
    "Final data: the newest vintage, known in the period that it describes, less a trend through "
    "the whole sample. Each later column removes one more leak: values wait until they were "
    "published; the trend is refitted at every close; each close sees its own vintage."
)
_SIGNALS_NOTE = (
    "A gap is the log level less a quadratic trend, as in Cooper and Priestley (2009); the others "
    "are 12-month changes in the log. Each feeds a regression of the log excess return, and a "
    "mean-variance rule. The vintages are the Philadelphia Fed's (Croushore and Stark 2001). The "
    "papers' samples and specifications differ from this one, so no published figure stands beside "
    "these."
)


def with_vintages(data: Dataset) -> Dataset:
    for name in SERIES:
        data = data.join(datasets.vintages(f"philadelphia-{name}", name))
    return data


def build(request: Request) -> Report:
    data = with_vintages(datasets.goyal_welch(request.data).between(_FIRST_MONTH))
    own = timed({name: Regression(one, target="log") for name, one in FEATURES.items()})
    comparison = request.compare({**own, "buy and hold": BuyAndHold()}, data, **request.options)
    first = comparison["buy and hold"]
    settings = {**request.options, "start": first.index[0]}
    steps = {
        name: backtest.hindsight_value(strategy, data, **settings).summary()[::-1].set_axis(STEPS)
        for name, strategy in {**own, **request.entries}.items()
    }
    r2, lead = (
        pd.DataFrame({name: one[score] for name, one in steps.items()}).T.rename_axis("signal")
        for score in ("r2_oos", "cer_vs_benchmark")
    )
    r2 = r2.dropna(how="all")
    leaks: list[str | Table | Chart] = [
        _SIGNALS_NOTE,
        Table("Out-of-sample R²", r2, default=".2%", note=_STEPS_NOTE),
        Chart("Out-of-sample R², as each leak is removed", partial(_draw_steps, r2)),
        Table("CER lead over buy-and-hold", lead, default=".2%", note=f"A year, {costs(first)}."),
    ]
    return suite_report(
        request,
        comparison,
        f"The economy as it was published, {first.record.market.calendar}",
        [
            *_answer(r2.loc[list(own)], lead.loc[list(own)]),
            f"In real time: {passing_forecasts({name: comparison[name] for name in own})}",
        ],
        [
            Section("From final data to real time", leaks),
            Section("In real time", [comparison_table(comparison, "As strategies")]),
            charts(comparison, request.entries),
        ],
    )


def _answer(r2: pd.DataFrame, lead: pd.DataFrame) -> list[str]:
    final, real = STEPS[0], STEPS[-1]
    most = str((r2[final] - r2[real]).idxmax())
    path = r2.T[most]
    causes = ("publication lag", "full-sample trend", "revisions")
    return [
        f"On final data {(r2[final] > 0).sum()} of the {len(r2)} signals forecast better than the "
        f"historical mean, and {(lead[final] > 0).sum()} beat buy-and-hold in certainty-equivalent "
        f"return (CER). In real time the counts are {(r2[real] > 0).sum()} and "
        f"{(lead[real] > 0).sum()}.",
        f"Hindsight flatters the {most} most: its out-of-sample R² goes from {path[final]:+.2%} to "
        f"{path[real]:+.2%}. The largest step is that of removing the "
        f"{causes[int(np.argmin(np.diff(path)))]}.",
    ]


def _draw_steps(r2: pd.DataFrame, axes: Any) -> None:
    axes.axhline(0, color=style.GREY, linewidth=0.8)
    for name, row in r2.iterrows():
        axes.plot(STEPS, row, "o-", label=style.short(str(name)))
    style.percent_axis(axes)
    style.legend(axes)


suite = Suite(
    "real-time",
    "Production, payrolls, unemployment and output, from final data down to real time.",
    build,
    {"start": "1966-01", "end": None, "cost": 0.0},
)
