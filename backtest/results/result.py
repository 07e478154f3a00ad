"""The outcome of one backtest."""

from __future__ import annotations

from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from backtest.document.report import Report
from backtest.document.reported import Reported
from backtest.reports import figures, single, timing_measures
from backtest.scores.run import Run

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Result(Reported, Run):
    """A run's series and scores, with its report, its chart and its saved form."""

    def timing_measures(self, asset: str | None = None) -> pd.Series[float]:
        """Lo and MacKinlay's three out-of-sample measures of the signal."""
        return timing_measures.timing_measures(self, asset)

    def plot(self) -> Figure:
        """Wealth, drawdown and weights beside the benchmark."""
        return figures.overview(self)

    def to_report(self) -> Report:
        return single.result_report(self)

    def save(self, path: str | PathLike[str]) -> Path:
        """Write a Parquet file that ``backtest.load`` opens."""
        from backtest.results.storage import write

        return write(path, "result", {self.name: self.record})

    def _headline(self) -> Report:
        return single.headline(self)
