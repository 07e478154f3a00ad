"""What a reader has to say about a dataset, beyond its numbers."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import pandas as pd

from backtest.data.calendar import Calendar
from backtest.errors import unknown_name

_MOST_NAMED = 3


@dataclass(frozen=True)
class OtherNames:
    """Names that are no column of a dataset, but that a user has reason to ask for.

    ``left_out`` says why a file's column was not read, and each of ``elsewhere`` gives the sheets
    of a workbook's other columns. ``ours`` turns a publisher's name into the one used here.
    """

    left_out: Mapping[str, str] = field(default_factory=dict)
    elsewhere: tuple[Callable[[], Mapping[str, str]], ...] = ()
    ours: Callable[[str], str] = str

    def why_missing(self, name: object, known: Collection[str]) -> str:
        def among(reasons: Mapping[str, str]) -> str | None:
            wanted = self.ours(str(name)).casefold()
            return next((one for one in reasons if self.ours(one).casefold() == wanted), None)

        if isinstance(name, str) and self.ours(name) in known:
            return f"{name!r} is called {self.ours(name)!r} here."
        if column := among(self.left_out):
            return f"{column!r} was left out. {self.left_out[column]}"
        for sheets in (read() for read in self.elsewhere):
            if column := among(sheets):
                return on_another_sheet(column, sheets[column])
        return unknown_name("column", name, known)


def on_another_sheet(column: str, sheet: str) -> str:
    return f"{column!r} is on the sheet {sheet!r}. Add it with sheet= (--sheet)."


class Pause(NamedTuple):
    """Trading days on which an asset had no price, and so kept an old one."""

    asset: str
    first: pd.Period
    last: pd.Period
    days: int


@dataclass(frozen=True)
class Provenance:
    """Reports show the ``remarks``. ``cut_short`` has the last month of the data, and a sentence
    with both ends, if an input made them stop before the returns do. ``bill_fund`` is the ticker
    whose return is the bill's, if it may be a fund's.
    """

    remarks: tuple[str, ...] = ()
    cut_short: tuple[int, str] | None = None
    names: OtherNames = field(default_factory=OtherNames)
    bill_fund: str | None = None
    pauses: tuple[Pause, ...] = ()

    def remarks_on(self, calendar: Calendar) -> tuple[str, ...]:
        """With a sentence on the longest pauses in these periods."""
        found = [
            one
            for one in sorted(self.pauses, key=lambda one: -one.days)
            if one.last.asfreq("M").ordinal > calendar.first_end - calendar.months
            and one.first.asfreq("M").ordinal <= calendar.ends[-1]
        ]
        if not found:
            return self.remarks
        listed = "; ".join(
            f"{one.asset} from {one.first} to {one.last} ({one.days} trading days)"
            for one in found[:_MOST_NAMED]
        )
        more = f"; and {len(found) - _MOST_NAMED} more" * (len(found) > _MOST_NAMED)
        return (
            *self.remarks,
            f"Prices are missing: {listed}{more}. Late trades, early closes and drawdowns by day "
            "use the last price before.",
        )
