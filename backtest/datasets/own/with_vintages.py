"""The files, folders and archives of vintages among those that make up a dataset."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from typing import Any

from backtest.data.dataset import Dataset
from backtest.data.predictors import Lags
from backtest.data.vintages import Vintages
from backtest.datasets.locating import path_of
from backtest.datasets.own import tickers
from backtest.datasets.own.files import first_table
from backtest.datasets.publishers.fred_md import code_rows
from backtest.datasets.reading.cells import FilePath, as_path
from backtest.datasets.reading.tables import Table
from backtest.datasets.releases.archives import files_in, is_collection
from backtest.datasets.releases.reader import holds_vintages, vintages
from backtest.errors import require


@dataclass
class Sorted:
    """The ``vintages``, and the other ``paths``, with the ``tables`` that had to be opened."""

    paths: list[FilePath]
    tables: dict[FilePath, Table] = field(default_factory=dict)
    vintages: list[Vintages] = field(default_factory=list)

    @classmethod
    def of(cls, paths: Sequence[FilePath], **reading: Any) -> Sorted:
        """The first path holds the returns, and is not looked at."""
        found = cls([paths[0]])
        for source in paths[1:]:
            if source != "sample" and found._has_vintages(source, reading):
                marks = {name: reading[name] for name in ("day_first", "decimal")}
                found.vintages.append(vintages(source, **marks))
            else:
                found.paths.append(source)
        return found

    def _has_vintages(self, source: FilePath, reading: Mapping[str, Any]) -> bool:
        path = as_path(source) if tickers.is_folder(source) else path_of(source)
        if not is_collection(path):
            self.tables[source] = first_table(source, **reading)
            return holds_vintages(self.tables[source].names)
        with closing(files_in(path)) as files:
            table = next((first_table(file, **reading) for file in files), None)
        return table is not None and (bool(code_rows(table)) or holds_vintages(table.names))

    def for_the_others(self, lags: Lags | None, hindsight: Collection[str]) -> list[str]:
        """The hindsight marks that are not for vintages. No lag may be."""
        for name in self._named(lags if isinstance(lags, Mapping) else ()):
            require(False, f"{name!r} has vintages, with their own dates, so it takes no lag.")
        marked = [hindsight] if isinstance(hindsight, str) else hindsight
        return [name for name in marked if not self._named([name])]

    def joined_to(self, data: Dataset, hindsight: Collection[str]) -> Dataset:
        marked = self._named([hindsight] if isinstance(hindsight, str) else hindsight)
        for one in self.vintages:
            data = data.join(one, hindsight=[name for name in one.names if name in marked])
        return data

    def _named(self, names: Iterable[str]) -> list[str]:
        wanted = {name.casefold() for name in names}
        return [name for one in self.vintages for name in one.names if name.casefold() in wanted]
