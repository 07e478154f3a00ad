"""Several results on the same months."""

from __future__ import annotations

from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from backtest.document.report import Report
from backtest.document.reported import Reported
from backtest.reports import many
from backtest.results.result import Result
from backtest.scores.runs import Runs

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Comparison(Reported, Runs[Result]):
    """Results by name, which can be ranked, reported and saved together.

    ``compare`` and ``load`` make one. It is a mapping from each name to its ``Result``.

    >>> from backtest import Timing, compare, datasets
    >>> from signals import Regression
    >>> from strategies import MeanVariance
    >>> line_up = {name: Timing(Regression(name), MeanVariance()) for name in ("tbl", "dfy")}
    >>> results = compare(line_up, datasets.sample(), start="1990-01")
    >>> results.summary()["sharpe"].round(2).to_dict()
    {'tbl': 0.57, 'dfy': 0.49}
    """

    def plot(self) -> Figure:
        """The wealth of each strategy."""
        wealth: Any = many.charts(self).parts[0]
        figure: Figure = wealth.figure()
        return figure

    def to_report(self) -> Report:
        return many.comparison_report(self)

    def save(self, path: str | PathLike[str]) -> Path:
        """Write a Parquet file that ``backtest.load`` opens."""
        from backtest.results.storage import write

        return write(path, "comparison", {name: one.record for name, one in self.items()})

    def _headline(self) -> Report:
        return many.headline(self)
