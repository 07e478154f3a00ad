"""What the suites on state-dependent forecasts share."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

import backtest
from backtest import Chart, Dataset, Result, Signal, Timing, datasets
from backtest.extending import HINDSIGHT, style
from signals import Feature, Regime
from signals.series import real_time
from strategies import MeanVariance

LEAK_NOTE = "A row marked LEAK uses information that no investor had. It is not a backtest."
HINDSIGHT_SCORES = ["r2_oos", "cer_gain"]
INVESTOR = {"Investor": "Mean-variance, with risk aversion 3 and between 0 and 150% in the market"}
Panel = tuple[Mapping[str, "pd.Series[float]"], "pd.Series[Any]", str]
"""The lines, the periods to shade, and what the shade means."""


@dataclass(frozen=True)
class Inputs:
    """A suite's options, and backtests on their terms."""

    options: dict[str, Any]

    @property
    def settings(self) -> dict[str, Any]:
        return {name: self.options[name] for name in ("start", "cost")}

    def run(self, signal: Signal, data: Dataset) -> Result:
        return backtest.run(Timing(signal, MeanVariance()), data, **self.settings)

    def with_hindsight(self, signal: Signal, data: Dataset) -> tuple[Result, Result]:
        """The run with full-sample fits, and the one that also has no publication lags."""
        value = backtest.hindsight_value(Timing(signal, MeanVariance()), data, **self.settings)
        *_, fitted, unlagged = value.values()
        return fitted, unlagged


def with_columns(data: Dataset, parts: Mapping[str, Feature | Regime]) -> Dataset:
    """Add features as they were known at each close, so that a later cut loses no warm-up."""
    return data.join(pd.DataFrame({k: real_time(part, data) for k, part in parts.items()}), 0)


def with_leak(data: Dataset, leaked: pd.DataFrame) -> Dataset:
    """Add columns made with hindsight, marked as such, and let the signals read them."""
    names = list(map(str, leaked))
    return data.join(leaked, dict.fromkeys(names, 0), hindsight=names).release(*names)


def recessions(data: Dataset) -> pd.Series[float]:
    return datasets.fred("USREC").frame.iloc[:, 0].reindex(data.calendar.index)


def r2_within(result: Result, periods: Mapping[str, pd.Series[Any]]) -> dict[str, float]:
    """The out-of-sample R² in percent over each set of months earned; NaN for an empty one."""
    found = {}
    for name, chosen in periods.items():
        empty = not chosen.reindex(result.index, fill_value=False).any()
        found[name] = float("nan") if empty else 100 * result.summary(where=chosen)["r2_oos"]
    return found


def draw_shaded(
    lines: Mapping[str, pd.Series[float]], shaded: pd.Series[Any], label: str, axes: Any
) -> None:
    """Series over time, with the periods in which ``shaded`` is 1 in grey."""
    index: Any = next(iter(lines.values())).index
    time = style.years(index)
    for name, line in lines.items():
        axes.plot(time, line.reindex(index), label=name, lw=1.0)
    style.shade(axes, time, shaded.reindex(index).eq(1).to_numpy(), label)
    style.time_axis(axes)
    style.legend(axes)


def shaded_panels(title: str, panels: Sequence[Panel], note: str = HINDSIGHT) -> Chart:
    def draw(grid: Any) -> None:
        for panel, axes in zip(panels, grid, strict=True):
            draw_shaded(*panel, axes)

    return Chart(title, draw, grid=(len(panels), 1), height=2.0 * len(panels), note=note)


def standardised(values: Any) -> Any:
    return (values - values.mean()) / values.std()
