"""Tables with a row for each value: a user's date, vintage and value, and ALFRED's long layout.

With a ``vintage`` column each vintage is listed whole. With ``realtime_start`` a value stands until
its ``realtime_end`` or, without one, until it is replaced.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from backtest.arrays import Floats, Ints
from backtest.data.dating import last_days
from backtest.datasets.reading.columns import Cells, cell_text, distinct
from backtest.datasets.reading.dates import parse_dates
from backtest.datasets.reading.numbers import parse_numbers
from backtest.datasets.reading.numerals import is_missing
from backtest.datasets.reading.tables import key
from backtest.datasets.releases.release import (
    Release,
    Stamp,
    releases_in,
    require_size,
    require_whole,
)
from backtest.errors import DataError

Days = NDArray[np.datetime64]
Where = Callable[[int], str]

_ROLES = {
    "date": ("date", "observationdate", "periodstartdate", "period", "month"),
    "vintage": ("vintage", "vintagedate"),
    "start": ("realtimestart", "realtimestartdate"),
    "end": ("realtimeend", "realtimeenddate"),
    "series": ("series", "seriesid", "name", "variable"),
}
_OPEN_END = np.datetime64("9999-12-31")
_ONLY_CHANGES = (
    "If each value stands until it is replaced, name the column realtime_start instead of vintage."
)


def roles_of(names: Iterable[object]) -> dict[str, str]:
    """The column for each role; none at all unless one has the dates and one the vintages."""
    by_key = {key(name): str(name) for name in names}
    roles = {
        role: by_key[found[0]]
        for role, spellings in _ROLES.items()
        if (found := [one for one in spellings if one in by_key])
    }
    return roles if "date" in roles and {"vintage", "start"} & roles.keys() else {}


def tidy_releases(
    columns: Mapping[str, Cells], place: str, where: Where, delimiter: str = ",", **how: Any
) -> list[Release]:
    """``where(i)`` places row i in messages. ``how`` may have ``day_first`` and ``decimal``."""
    roles, day_first = roles_of(columns), how.get("day_first")
    rest = {name: cells for name, cells in columns.items() if name not in roles.values()}
    rest = {name: cells for name, cells in rest.items() if key(name) == "value"} or rest
    numbers, _ = parse_numbers(rest, where, delimiter, how.get("decimal"))
    if not numbers or not len(columns[roles["date"]]):
        raise DataError(f"{place} has dates and vintages, but no column of values.")
    dates = _dates(columns[roles["date"]], where, day_first)
    starts = _days(columns[roles.get("start") or roles["vintage"]], where, day_first)
    ends = None if "start" in roles else starts
    if "end" in roles:
        ends = _ends(columns[roles["end"]], where, day_first)
    codes, written = distinct(columns.get(roles.get("series", ""), [""]))
    owners = np.array(list(map(cell_text, written)))
    releases = []
    for owner in dict.fromkeys(owners.tolist()):
        rows = np.broadcast_to((owners == owner)[codes], len(starts))
        for column, values in numbers.items():
            series = f"{owner} {column}".strip() if len(numbers) > 1 else owner or column
            until = None if ends is None else ends[rows]
            own = _releases(series, place, dates[rows], starts[rows], until, values[rows])
            if "start" not in roles:
                require_whole(own, _ONLY_CHANGES)
            releases += own
    return releases


def _releases(
    series: str, place: str, dates: pd.Index[Any], starts: Days, ends: Days | None, values: Floats
) -> list[Release]:
    position, periods = pd.factorize(dates, sort=True)
    listed_whole = ends is not None and bool((ends == starts).all())
    until = _next_starts(position, starts) if ends is None else ends
    # A value that is withdrawn makes a vintage too. The last ends are only the day of the download.
    withdrawn = until[until < starts.max()] + np.timedelta64(1, "D")
    days = np.unique(starts if listed_whole else np.concatenate([starts, withdrawn]))
    # A close sees only the last vintage of its month.
    days = days[np.append(np.diff(days.astype("M8[M]")).astype(bool), True)]
    require_size(len(days), len(periods), f"{series} in {place}")
    first, stop = np.searchsorted(days, starts), np.searchsorted(days, until, side="right")
    counts = np.maximum(stop - first, 0)
    row = np.repeat(np.arange(len(values)), counts)
    vintage = first[row] + np.arange(len(row)) - np.repeat(np.cumsum(counts) - counts, counts)
    table = np.full((len(periods), len(days)), np.nan)
    table[position[row], vintage] = values[row]
    stamps = [Stamp(series, day, f"The {day} vintage of {series} in {place}") for day in days]
    given, kept = values[row], table[position[row], vintage]
    for i in np.flatnonzero((given != kept) & ~(np.isnan(given) & np.isnan(kept)))[:1]:
        period = str(periods[position[row[i]]]).removesuffix(" 00:00:00")
        raise DataError(
            f"{stamps[vintage[i]].label} gives both {given[i]:g} and {kept[i]:g} for {period}."
        )
    frame = pd.DataFrame(table, periods, [f"{series} of {day}" for day in days])
    return list(releases_in(frame, stamps, place))


def _next_starts(position: Ints, starts: Days) -> Days:
    """The day before each value is replaced."""
    known = pd.DataFrame({"position": position, "start": starts})
    steps = known.drop_duplicates().sort_values("start")
    steps["next"] = steps.groupby("position")["start"].shift(-1)
    following = known.merge(steps, how="left")["next"].to_numpy().astype("M8[D]")
    return np.where(np.isnat(following), _OPEN_END, following - np.timedelta64(1, "D"))


def _dates(cells: Cells, where: Where, day_first: bool | None) -> pd.Index[Any]:
    """Each spelling is read once, since a long table repeats it for every vintage."""
    codes, written = distinct(cells)
    read = parse_dates(written, lambda i: where(int((codes == i).argmax())), day_first)
    return read[codes]


def _days(cells: Cells, where: Where, day_first: bool | None) -> Days:
    """A vintage that names only its month, quarter or year counts from the end of that."""
    dates = _dates(cells, where, day_first)
    if isinstance(dates, pd.PeriodIndex):
        dates = last_days(dates)
    return dates.to_numpy().astype("M8[D]")


def _ends(cells: Cells, where: Where, day_first: bool | None) -> Days:
    codes, written = distinct(cells)
    closed = [
        at for at, cell in enumerate(written) if not (is_missing(cell) or "9999" in str(cell))
    ]
    ends = np.full(len(written), _OPEN_END)
    if closed:
        ends[closed] = _days(
            [written[at] for at in closed],
            lambda i: where(int((codes == closed[i]).argmax())),
            day_first,
        )
    return ends[codes]
