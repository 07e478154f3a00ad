"""``vintages``: tell which layout a file or table has, and gather its series."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from backtest.data.vintages import Vintages
from backtest.datasets.locating import path_of
from backtest.datasets.publishers.fred_md import code_rows
from backtest.datasets.reading.cells import FilePath, as_path
from backtest.datasets.reading.columns import cells_of
from backtest.datasets.reading.numbers import DecimalMark
from backtest.datasets.reading.tables import Table, matching, tables_in
from backtest.datasets.releases.archives import files_in, is_collection
from backtest.datasets.releases.fred_md import fred_md_releases
from backtest.datasets.releases.release import Release, revisions_of
from backtest.datasets.releases.tidy import roles_of, tidy_releases
from backtest.datasets.releases.wide import is_wide, wide_releases
from backtest.errors import DataError, require, require_choice
from backtest.progress import track

_LAYOUTS = (
    "Vintages come as a column each (IPT65M1, RUC65Q4 or UNRATE_20240105), as columns named date, "
    "vintage and value, in ALFRED's layout by real-time period, or as FRED-MD's monthly files."
)


def vintages(
    source: FilePath | pd.DataFrame,
    name: str | None = None,
    *,
    transform: bool = True,
    day_first: bool | None = None,
    decimal: DecimalMark | None = None,
) -> Vintages:
    """Series as they stood on each date of release, for ``Dataset.join``.

    ``source`` is a matrix of the Philadelphia Fed, a file of ALFRED, a table of date, vintage and
    value, or a folder or zip archive of those or of FRED-MD's releases. ``name`` renames a lone
    series, or picks one of several. Each FRED-MD release is made stationary by its own codes,
    unless ``transform`` is off. ``day_first`` and ``decimal`` are those of ``read_table``.

    >>> import pandas as pd
    >>> from backtest.datasets import vintages
    >>> dates = {"date": ["2010-01", "2010-01"], "vintage": ["2010-02", "2010-03"]}
    >>> releases = vintages(pd.DataFrame({**dates, "value": [100.0, 101.0]}), "output")
    >>> list(releases.series)
    ['output']
    """
    require(isinstance(name, str | None), f"name is a series' name, not {name!r}.")
    require_choice("transform", transform, (False, True))
    found = _Gathered(transform, {"day_first": day_first, "decimal": decimal})
    if isinstance(source, pd.DataFrame):
        place = "the table"
        found.add_frame(source, place)
    elif is_collection(path := _path(source)):
        place = path.resolve().name
        for file in track(files_in(path), "Reading vintages"):
            found.add_file(file)
    else:
        place = path.name
        found.add_file(path)
    return _named(found.vintages(place), name)


def holds_vintages(names: Sequence[object]) -> bool:
    """Whether these are the names of a table's columns in one of the layouts."""
    return is_wide(names) or bool(roles_of(names))


def _path(source: FilePath) -> Path:
    return as_path(source) if as_path(source).is_dir() else path_of(source)


class _Gathered:
    """The releases found so far, by series. FRED-MD has changed the letter case of some names."""

    def __init__(self, transform: bool, reading: Mapping[str, Any]) -> None:
        self._transform, self._reading = transform, reading
        self._releases: dict[str, list[Release]] = {}
        self._groups: dict[str, str] = {}
        self._panel_months: set[int] = set()
        self._in_panel: set[str] = set()

    def add_frame(self, frame: pd.DataFrame, place: str) -> None:
        if is_wide(frame.columns):
            self._add(wide_releases(frame, place))
            return
        flat = frame.reset_index() if any(frame.index.names) else frame
        if not roles_of(flat.columns):
            raise DataError(f"The table holds no vintages. {_LAYOUTS}")
        columns = {str(name): cells_of(cells) for name, cells in flat.items()}
        self._add(tidy_releases(columns, place, lambda row: f"Row {row + 1}", **self._reading))

    def add_file(self, path: Path) -> None:
        tables = tables_in(path, **self._reading)
        first = next(tables)
        if code_rows(first):
            releases, groups = fred_md_releases(path, first, self._transform)
            self._add(releases)
            self._groups |= {n.casefold(): group for group, names in groups.items() for n in names}
            self._panel_months.add(releases[0].stamp.month)
            self._in_panel |= {one.stamp.series.casefold() for one in releases}
            return
        # ALFRED spreads many vintages over several sheets, after one of notes.
        wanted = [table for table in (first, *tables) if holds_vintages(table.names)]
        if not wanted:
            raise DataError(f"{path.name} holds no vintages. {_LAYOUTS}")
        for table in wanted:
            self._add(self._in_table(table))

    def _in_table(self, table: Table) -> list[Release]:
        if is_wide(table.names):
            return wide_releases(table.frame, table.place)
        block = table.block
        named = [at for at, name in enumerate(block.header) if name]
        columns = {table.names[at]: block.column(at) for at in named}
        return tidy_releases(
            columns, table.place, block.where, block.sheet.delimiter, **self._reading
        )

    def _add(self, releases: Iterable[Release]) -> None:
        for release in releases:
            self._releases.setdefault(release.stamp.series.casefold(), []).append(release)

    def vintages(self, place: str) -> Vintages:
        require(
            self._transform or self._panel_months,
            f"transform applies to FRED-MD's releases, and {place} has none.",
        )
        series, groups = {}, dict[str, tuple[str, ...]]()
        for spelling in list(self._releases):
            releases = self._releases.pop(spelling)
            name = max(releases, key=lambda one: one.stamp.day).stamp.series
            months = sorted(self._panel_months) if spelling in self._in_panel else []
            if revisions := revisions_of(releases, months):
                series[name] = revisions
                if group := self._groups.get(spelling):
                    groups[group] = (*groups.get(group, ()), name)
        if not series:
            raise DataError(f"{place} holds no vintages with values. {_LAYOUTS}")
        return Vintages(series, f"vintages in {place}", groups)


def _named(found: Vintages, name: str | None) -> Vintages:
    if name is None:
        return found
    only = found.names[0] if len(found.names) == 1 else matching("series", name, found.names)
    return Vintages({name: found.series[only]}, found.source)
