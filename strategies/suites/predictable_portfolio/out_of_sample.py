"""Tables 9.9 to 9.11: the portfolio refitted on a rolling 20 years, and timed all in or all out."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from itertools import product
from typing import Any

import pandas as pd

import backtest
from backtest import Chart, Dataset, Result, Table, Timing
from backtest.extending import beside, style, timing_measures
from signals import MPP
from signals.portfolio.fitting import Normalize
from strategies import MertonTiming
from strategies.suites.predictable_portfolio import published
from strategies.suites.predictable_portfolio.groups import ANNUAL, GROUPS, MONTHLY
from strategies.suites.real_time import TITLE, both_timings

HORIZONS = MONTHS, YEARS, MIXED = "monthly:monthly", "annual:annual", "annual:monthly"
KINDS = FREE, LONG_ONLY = "free", "long-only"
Runs = Mapping[tuple[str, str, str], Result]
_SIGNALS = {
    MONTHS: MPP(MONTHLY),
    YEARS: MPP(ANNUAL, window=20),
    MIXED: MPP(ANNUAL, horizon=12, overlapping=False),
}
_HEADINGS = timing_measures.REGRESSION | timing_measures.CALLS | timing_measures.PROFIT
_IN_PERCENT = ["passive_mean", "passive_sd", "active_mean", "active_sd", "cost_per_switch"]


def runs(groups: Mapping[str, Dataset], start: str, normalize: Normalize) -> Runs:
    found = {}
    for horizon, (group, data), kind in product(HORIZONS, groups.items(), KINDS):
        signal = replace(_SIGNALS[horizon], long_only=kind == LONG_ONLY, normalize=normalize)
        found[horizon, group, kind] = backtest.run(
            Timing(signal, MertonTiming()),
            data.resample(12) if horizon == YEARS else data,
            start=start,
        )
    return found


def measures(found: Runs) -> pd.DataFrame:
    rows = {key: result.timing_measures() for key, result in found.items()}
    measured = pd.DataFrame(rows).T.rename_axis(["horizon", "group", "portfolio"])
    measured.loc[[bool(result.suspects) for result in found.values()], "slope_p"] = float("nan")
    return measured


def chapter_tables(measured: pd.DataFrame) -> list[Table]:
    return [
        replace(table, title=f"Table 9.{number}: {table.title.lower()}")
        for number, table in enumerate(timing_measures.tables(measured), 9)
    ]


def short_table(title: str, measured: pd.DataFrame) -> Table:
    """One or two figures from each of the three measures."""
    wanted = ["slope_z", "slope_p", "p1_plus_p2", "passive_wealth", "active_wealth", "switches"]
    frame = measured[wanted].set_axis([_HEADINGS[name][0] for name in wanted], axis=1)
    note = "Before costs. Slope p is the timing test of the forecast, and takes its row alone."
    return Table(title, frame, formats=dict(_HEADINGS.values()), note=note)


def timings_table(filed: pd.DataFrame, real_time: pd.DataFrame) -> Table:
    """The monthly forecasts' z and wealth, with dividends as filed and as published."""
    names = {name: _HEADINGS[name][0] for name in ("slope_z", "passive_wealth", "active_wealth")}
    frames = (one.loc[[MONTHS], list(names)].rename(columns=names) for one in (filed, real_time))
    note = "Monthly forecasts, 1967 to 1993, before costs. A ruined portfolio ends with 0."
    return Table(TITLE, both_timings(*frames).droplevel(0), default=".2f", note=note)


def beside_published(measured: pd.DataFrame) -> Table:
    in_units = measured.assign(**{name: 100 * measured[name] for name in _IN_PERCENT})
    ours = {}
    for kind in KINDS:
        own = in_units.xs(kind, level="portfolio")
        across = own.xs(YEARS).agg(["min", "max", "mean"]).set_axis(["lowest", "highest", "mean"])
        figures = pd.concat([own, pd.concat({YEARS: across})]).stack(future_stack=True)
        ours[kind] = figures.reindex(list(published.OUT_OF_SAMPLE))
    printed = pd.Series(published.OUT_OF_SAMPLE)
    table = beside(
        "Out of sample, beside the published figures",
        pd.DataFrame(ours),
        dict.fromkeys(KINDS, printed),
        note=(
            "Means, standard deviations and costs are in percent. The text does not say which of "
            "the two portfolios it traded, so both are shown. A ruined portfolio ends with 0."
        ),
    )
    return replace(
        table, frame=table.frame.rename({key: text for key, (text, _) in _HEADINGS.items()})
    )


def wealth_chart(title: str, found: Runs) -> Chart:
    return Chart(
        title,
        partial(_draw_wealth, found),
        grid=(2, 3),
        height=4.8,
        note="Monthly forecasts, before costs, on a log scale. A line ends where it is ruined.",
    )


def _draw_wealth(found: Runs, grid: Any) -> None:
    for (kind, group), axes in zip(product(KINDS, GROUPS), grid.flat, strict=True):
        result = found[MONTHS, group, kind]
        time = style.years(result.index)
        axes.plot(time, (1 + result.benchmark_returns).cumprod(), color=style.GREY, label="held")
        axes.plot(time, result.wealth, color=style.BLUE, label="timed")
        axes.set_title(f"{group}, {kind}")
        axes.locator_params(axis="x", nbins=4, integer=True, steps=[1, 2, 5, 10])
        style.log_axis(axes)
    grid.flat[0].legend()
