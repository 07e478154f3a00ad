"""Tables with a column for each vintage: the Philadelphia Fed's, and ALFRED's wide layout."""

from __future__ import annotations

import re
from collections.abc import Iterable

import numpy as np
import pandas as pd

from backtest.datasets.releases.release import Release, Stamp, releases_in, require_whole
from backtest.errors import DataError

# A name that repeats in a file has been given a number.
_PHILADELPHIA = re.compile(r"(\w+?)(\d\d)(?:M(0?[1-9]|1[0-2])|Q([1-4]))(?: \(\d+\))?", re.I)
_ALFRED = re.compile(r"(\w+)_((?:19|20)\d\d)([01]\d)([0-3]\d)(?: \(\d+\))?")
# The Philadelphia Fed writes years with two digits, and its first vintages are from the 1960s.
_FIRST_YEAR = 1960
_ONLY_CHANGES = "In ALFRED, choose 'Observations by Vintage Date, All Observations'."


def is_wide(names: Iterable[object]) -> bool:
    """Whether most columns beside the dates are named as vintages."""
    named = [bool(_PHILADELPHIA.fullmatch(str(n)) or _ALFRED.fullmatch(str(n))) for n in names]
    return any(named) and 2 * sum(named) >= len(named)


def wide_releases(frame: pd.DataFrame, place: str) -> list[Release]:
    stamps = [_stamp(str(name), place) for name in frame]
    releases = list(releases_in(frame, stamps, place))
    if _ALFRED.fullmatch(str(frame.columns[0])):
        for series in dict.fromkeys(stamp.series for stamp in stamps):
            require_whole([one for one in releases if one.stamp.series == series], _ONLY_CHANGES)
    return releases


def _stamp(name: str, place: str) -> Stamp:
    label = f"{name} in {place}"
    if found := _ALFRED.fullmatch(name):
        try:
            return Stamp(found[1], np.datetime64("-".join(found.groups()[1:])), label)
        except ValueError:
            raise DataError(f"{label} names a day that the calendar does not have.") from None
    if found := _PHILADELPHIA.fullmatch(name):
        year = _FIRST_YEAR + (int(found[2]) - _FIRST_YEAR) % 100
        # A quarter's vintage is what was known in the middle of its middle month.
        month = int(found[3]) if found[3] else 3 * int(found[4]) - 1
        return Stamp(found[1], np.datetime64(f"{year}-{month:02}-15"), label)
    raise DataError(
        f"{place}: the column {name!r} names no vintage, as IPT65M1, RUC65Q4 or UNRATE_20240105 "
        "do. Rename it or remove it."
    )
