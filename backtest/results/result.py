"""The outcome of one backtest."""

from __future__ import annotations

from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from backtest.document.report import Report
from backtest.document.reported import Reported
from backtest.reports import figures, single, timing_measures
from backtest.scores import attribution, over_time
from backtest.scores.factors import FactorFit, Factors, factor_regression
from backtest.scores.run import Run

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Result(Reported, Run):
    """A run's series and scores, with its report, its chart and its saved form.

    ``run`` and ``load`` make one. Its series are indexed by the period earned.

    >>> from backtest import Timing, datasets, run
    >>> from signals import Regression
    >>> from strategies import MeanVariance
    >>> strategy = Timing(Regression("dfy"), MeanVariance())
    >>> result = run(strategy, datasets.sample(), start="1990-01")
    >>> result.summary()[["sharpe", "cer"]].round(2).to_dict()
    {'sharpe': 0.49, 'cer': 0.07}
    >>> print(result.next.date)
    2018-12
    """

    def timing_measures(self, asset: str | None = None) -> pd.Series[float]:
        """Lo and MacKinlay's three out-of-sample measures of the signal."""
        return timing_measures.timing_measures(self, asset)

    def rolling_returns(self, months: int = 36) -> pd.DataFrame:
        """The compound return of the strategy and the benchmark over the last ``months``.

        Beyond twelve months it is a yearly rate. A row is dated by its window's last period.
        """
        return over_time.rolling_returns(self.record, months)

    def calendar_years(self) -> pd.DataFrame:
        """The return of the strategy and the benchmark in each year, and the ``months`` in it."""
        return over_time.calendar_years(self.record)

    def real_returns(self) -> pd.DataFrame:
        """The returns of the strategy, the benchmark and bills after ``inflation``, and that."""
        return over_time.real_returns(self.record)

    def worst_episodes(self, count: int = 5) -> pd.DataFrame:
        """The deepest falls from a peak, with the benchmark's return from peak to trough."""
        return over_time.worst_episodes(self.record, count)

    def by_asset(self) -> pd.DataFrame:
        """Each asset's weights, its share of the gains from exposure and timing, and its test."""
        return attribution.by_asset(self.record)

    def factor_regression(
        self, factors: Factors, *, of: str = "strategy", newey_west: int | None = None
    ) -> FactorFit:
        """Regress excess returns on ``factors``, such as those of ``datasets.french``.

        ``of`` may also be "benchmark" or "difference". ``newey_west`` sets the t-ratios' lags.
        """
        return factor_regression(self.record, factors, of, newey_west)

    def plot(self) -> Figure:
        """Wealth, drawdown and weights beside the benchmark."""
        return figures.overview(self)

    def to_report(self, *, factors: Factors | None = None) -> Report:
        return single.result_report(self, factors)

    def report(self, path: str | PathLike[str], *, factors: Factors | None = None) -> Path:
        """Write the report, with a regression on any ``factors``. The ending picks the format."""
        return self.to_report(factors=factors).write(path)

    def save(self, path: str | PathLike[str]) -> Path:
        """Write a Parquet file that ``backtest.load`` opens."""
        from backtest.results.storage import write

        return write(path, "result", {self.name: self.record})

    def _headline(self) -> Report:
        return single.headline(self)
