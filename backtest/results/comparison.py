"""Several results on the same months."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from backtest.document.reported import Reported
from backtest.errors import require_choice, unknown_name
from backtest.results.result import Result
from backtest.scores.table import SCORES

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from backtest.document.report import Report


class Comparison(Reported, Mapping[str, Result]):
    """Results by name."""

    def __init__(self, results: Mapping[str, Result]) -> None:
        self._results = dict(results)

    def __getitem__(self, name: str) -> Result:
        if name not in self._results:
            raise KeyError(unknown_name("strategy", name, self._results))
        return self._results[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._results)

    def __len__(self) -> int:
        return len(self._results)

    @property
    def returns(self) -> pd.DataFrame:
        return pd.DataFrame({name: result.returns for name, result in self.items()})

    def summary(self, **periods: Any) -> pd.DataFrame:
        """A row of scores for each strategy. It takes the settings of ``Result.summary``."""
        rows = [result.summary(**periods).to_numpy() for result in self.values()]
        return pd.DataFrame(rows, pd.Index(list(self), name="strategy"), list(SCORES))

    def ranking(self, by: str = "cer") -> pd.DataFrame:
        """The summary with the highest score first. Ruined runs come last."""
        require_choice("by", by, SCORES)
        return self.summary().sort_values(["ruined", by], ascending=[True, False], kind="stable")

    def plot(self) -> Figure:
        """The wealth of each strategy."""
        from backtest.reports.many import charts

        wealth: Any = charts(self).parts[0]
        figure: Figure = wealth.figure()
        return figure

    def to_report(self) -> Report:
        from backtest.reports.many import comparison_report

        return comparison_report(self)

    def save(self, path: str | PathLike[str]) -> Path:
        """Write a Parquet file that ``backtest.load`` opens."""
        from backtest.results.storage import save

        return save(self, path)

    def _headline(self) -> Report:
        from backtest.reports.many import headline

        return headline(self)
