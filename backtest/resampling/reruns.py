"""The outcome of ``bootstrap``."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import pandas as pd

from backtest.data.dataset import Dataset
from backtest.document import style
from backtest.document.parts import Chart, Section
from backtest.document.report import Report
from backtest.document.reported import Reported
from backtest.document.table import shown
from backtest.reports import leaks
from backtest.reports.cautions import cautions
from backtest.reports.single import settings_section
from backtest.reports.table import Table
from backtest.results.result import Result
from backtest.scores.table import score_named
from backtest.statistics.p_values import share_as_high

_HEADLINES = ("r2_oos", "cer_gain", "cer_vs_benchmark")


@dataclass(frozen=True, eq=False, repr=False)
class Reruns(Reported):
    """The real ``result``, its ``observed`` metrics, and a row of ``draws`` for each rerun.

    ``unchanged`` names the columns of few values that the strategy read, which are the same in
    every history. ``dataset(draw)`` gives one of the histories.
    """

    result: Result
    observed: pd.Series[float]
    draws: pd.DataFrame
    unchanged: tuple[str, ...]
    dataset: Callable[[int], Dataset]

    @property
    def p_values(self) -> pd.Series[float]:
        """The share of histories that do at least as well, among those that have the metric."""
        shares = [
            share_as_high(self.draws[name].dropna().to_numpy(), value)
            for name, value in zip(self.draws, self.observed, strict=True)
        ]
        return pd.Series(shares, self.observed.index, name="p")

    def summary(self) -> pd.DataFrame:
        """Each metric beside its median and critical values under no predictability."""
        points = self.draws.quantile([0.5, 0.9, 0.95, 0.99]).T
        points = points.set_axis(["median", "90%", "95%", "99%"], axis=1)
        counts = self.draws.count().rename("draws")
        return pd.concat([self.observed, points, self.p_values, counts], axis=1)

    def table(self) -> Table:
        return Table(
            "Reruns under no predictability",
            self.summary(),
            formats={"p": "p", "draws": ",.0f"},
            note="Each draw repeats every fit and trade on a history with the same mean return, "
            "volatility and persistent predictors, in which nothing forecasts the mean. "
            "p is the share of draws that do at least as well.",
        )

    def chart(self) -> Chart:
        names = self._headlines()

        def draw(grid: Any) -> None:
            for name, axes in zip(names, grid if len(names) > 1 else [grid], strict=True):
                axes.hist(self.draws[name].dropna(), bins=40, color=style.SKY)
                axes.axvline(self.observed[name], color=style.RED)
                axes.set(title=score_named(name).label, yticks=[])
                axes.locator_params(axis="x", nbins=5)
                if score_named(name).format.endswith("%"):
                    style.percent_axis(axes, "x")

        note = "The bars are the draws, and the line is the real result."
        return Chart("What luck alone gives", draw, note=note, grid=(1, len(names)), height=2.4)

    def to_report(self) -> Report:
        p_values = self.p_values
        answer = [
            f"{score_named(name).label} is {shown(self.observed[name], score_named(name).format)}; "
            f"with nothing to predict, {shown(p_values[name], '.1%')} of reruns do as well."
            for name in self._headlines()
        ]
        said = cautions(self.result)
        if self.unchanged:
            said.append(
                f"Columns of few values are the same in every draw: {', '.join(self.unchanged)}. "
                "If one is computed from returns, give its formula as derive."
            )
        title = f"{self.result.name} under no predictability"
        sections = [Section("", [self.table(), self.chart()]), settings_section(self.result)]
        if self.result.suspects:
            answer, sections = leaks.withheld(self.result), sections[1:]
        return Report(title, answer, sections, said)

    def _headlines(self) -> list[str]:
        return [name for name in _HEADLINES if name in self.draws] or [self.draws.columns[0]]
