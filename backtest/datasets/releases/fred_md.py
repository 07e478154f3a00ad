"""A file of FRED-MD as a release of each of its series."""

from __future__ import annotations

import re
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from backtest.data.calendar import month_named
from backtest.datasets.publishers.fred import dated_as_fred
from backtest.datasets.publishers.fred_md import groups_of, series_in
from backtest.datasets.reading.table import Table
from backtest.datasets.releases.release import Release, Stamp, last_day, releases_in
from backtest.errors import DataError

# 2020-03.csv, 2026-08-md.csv and FRED-MD_2024m03.csv
_MONTH = re.compile(r"(?<!\d)((?:19|20)\d\d)[-_m](0?[1-9]|1[0-2])(?!\d)", re.IGNORECASE)


def fred_md_releases(
    path: Path, table: Table, transform: bool
) -> tuple[list[Release], Mapping[str, tuple[str, ...]]]:
    """The releases, which count from the end of the month in the file's name, and their groups."""
    named = _MONTH.search(path.name)
    if named is None:
        raise DataError(
            f"{path.name} does not say which vintage of FRED-MD it is. Name it by the month of "
            "its release, as in 2024-07.csv."
        )
    month = (int(named[1]) - 1970) * 12 + int(named[2]) - 1
    frame, day = series_in(dated_as_fred(table), transform)[0], last_day(month)
    stamps = [Stamp(name, day, f"{name} in {path.name}") for name in frame.columns.tolist()]
    releases = list(releases_in(frame, stamps, path.name))
    late = releases[0].dated.ends >= month
    current = np.isfinite([one.values[late] for one in releases]).any(axis=1)
    if 2 * current.sum() > len(releases):
        raise DataError(
            f"{path.name} has values for {month_named(month)}, which no release of that month "
            "had. Name it by the month of its release, the one after its last values."
        )
    return releases, groups_of(frame)
