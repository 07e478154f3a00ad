"""The trading days inside a dataset's periods."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from backtest.arrays import Flags, Floats, Ints
from backtest.data.closures import flat_to_the_close
from backtest.errors import DataError

Dates = NDArray[np.datetime64]


@dataclass(frozen=True, eq=False)
class Days:
    """``returns`` has a row for each of the ``dates`` and a column for each asset.

    They are NaN where an asset has none. ``stops`` gives, for each period, the index after its
    last day, and a period's days compound to its return.
    """

    dates: Dates
    returns: Floats
    stops: Ints

    def __post_init__(self) -> None:
        for values in (self.dates, self.returns, self.stops):
            values.flags.writeable = False

    def __reduce__(self) -> tuple[type[Days], tuple[Dates, Floats, Ints]]:
        return Days, (self.dates, self.returns, self.stops)

    @property
    def starts(self) -> Ints:
        """For each period, the index of its first day."""
        return np.append(0, self.stops[:-1])

    @property
    def closes(self) -> Dates:
        """Each period's last day."""
        return self.dates[self.stops - 1]

    def before(self, row: int) -> int:
        """How many days precede a period."""
        return int(self.stops[row - 1]) if row else 0

    def rows(self, start: int, stop: int) -> Days:
        """The days of these periods."""
        first, kept = self.before(start), slice(self.before(start), self.before(stop))
        return Days(self.dates[kept], self.returns[kept], self.stops[start:stop] - first)

    def regrouped(self, first: int, stops: Ints) -> Days:
        """The days from the index ``first`` on, in periods that stop at other indices."""
        kept, returns = slice(first, stops[-1]), flat_to_the_close(self.returns, stops)
        return Days(self.dates[kept], returns[kept], stops - first)

    def compounded(self) -> Floats:
        """Each period's returns."""
        return np.multiply.reduceat(1 + self.returns, self.starts, axis=0) - 1

    def with_future(self, rows: int, alter: Callable[[Floats, Flags], Floats]) -> Days:
        """With other returns on every day after the first ``rows`` periods."""
        later = np.arange(len(self.dates)) >= self.before(min(max(rows, 0), len(self.stops)))
        altered = [np.where(later, alter(one, later), one) for one in self.returns.T]
        return Days(self.dates, np.column_stack(altered), self.stops)


def months_of(dates: Dates) -> Ints:
    """Numbered as in ``Calendar``."""
    return dates.astype("datetime64[M]").astype(np.int64)


def no_days_error(what: str) -> DataError:
    return DataError(
        f"{what} needs trading days, and these data have none. Read daily prices or returns with "
        "daily=True (--daily). The histories that bootstrap simulates never have days."
    )
