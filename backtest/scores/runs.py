"""The numbers of several backtests on the same months."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any, TypeVar

import pandas as pd

from backtest.errors import require_choice, unknown_name
from backtest.scores.run import Run
from backtest.scores.table import SCORES

One = TypeVar("One", bound=Run, covariant=True)


class Runs(Mapping[str, One]):
    """Runs by name."""

    def __init__(self, results: Mapping[str, One]) -> None:
        self._results = dict(results)

    def __getitem__(self, name: str) -> One:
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
