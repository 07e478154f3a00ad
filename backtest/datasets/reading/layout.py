"""Finding the tables on a sheet: the date column, the header, and rows that are not data."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from backtest.arrays import Flags, Ints
from backtest.datasets.reading.columns import Cells, cell_text, filled
from backtest.datasets.reading.dates import are_dates, is_date
from backtest.datasets.reading.grid import cell_at as cell_at
from backtest.datasets.reading.names import Members
from backtest.datasets.reading.numerals import is_missing, is_number
from backtest.datasets.reading.sheet import Row, Sheet
from backtest.errors import DataError

_DATE_NAME = re.compile(
    r"(.*[ _]|sas|cal|data)?date([ _].*)?|datum|fecha|month|monat|mois|period|quarter|time(stamp)?"
    r"|caldt|y+[-_]?(m+|q)([-_]?dd)?|year[-_ ]?mo(nth)?|day",
    re.IGNORECASE,
)
_YEAR_NAME = re.compile(r"year|yyyy|yr|jahr", re.IGNORECASE)
_UNIT = re.compile(r"[(\[].*[)\]]|(in )?(%|percent|pct|decimals?|usd|eur|\$)( p.*)?|[-:= ]+", re.I)
_SUMMARY = re.compile(r"\b((sub)?total|sum|summe|average|avg|mean)\b", re.IGNORECASE)
# Averages over a range of years, and a live quote that has only the time of day.
_NO_PERIOD = re.compile(r"\d{4} ?(\W|to) ?\d{4}|\d\d?:\d\d(:\d\d)?( ?[a-z]{2,4}){0,2}", re.I)
# What statistical offices write between the names and the data.
_NOTE = re.compile(
    r"(units?( multiplier)?|einheit|dimension|stand vom|last update[d]?|source|quelle|frequency"
    r"|decimals|dezimalstellen|(comment|bemerkung|kommentar).*|time format code|format der .*"
    r"|category|kategorie|currency|multiplier):?",
    re.IGNORECASE,
)
_MISSPELT_DATE = re.compile(r"([\d\W]*\d.{0,9}|\w{0,9}\W*\d{4})( ?\(.*\))?")
_SAMPLE_ROWS = 120


class NoHeaderError(DataError):
    """Dates with no names above them: in a workbook, often a chart or a cover sheet."""


@dataclass(frozen=True, eq=False)
class Block:
    """One table's cells. ``title`` is the paragraph above its header, ``notes`` the rows below.

    If its rows were rearranged, ``lines`` says where each stood in the file.
    """

    sheet: Sheet
    date_column: int
    header: Row
    title: str
    notes: list[Row]
    positions: Ints
    lines: list[int] | None = None
    members: Members = field(default_factory=dict)

    def rows(self, count: int | None = None) -> list[Row]:
        return [self.sheet[position] for position in self.positions[:count].tolist()]

    def column(self, at: int) -> Cells:
        return self.sheet.grid.column(at, self.positions)

    @cached_property
    def widths(self) -> Ints:
        return self.sheet.grid.widths[self.positions]

    def where(self, row: int) -> str:
        return self.at(self.positions[row])

    def at(self, position: int) -> str:
        return f"{self.sheet.place}, row {(self.lines[position] if self.lines else position) + 1}"


def is_year_name(cell: Any) -> bool:
    return bool(_YEAR_NAME.fullmatch(cell_text(cell)))


def find_blocks(sheet: Sheet) -> Iterator[Block]:
    """The sheet's tables from top to bottom: none if no column holds dates."""
    found = _date_column(sheet.between(0, _SAMPLE_ROWS))
    if found is None:
        return
    column, serials = found
    block: Block | None = None
    dated, read = are_dates(sheet.column(column), serials=serials), 0
    for first, stop in _runs(sheet, dated):
        if stop == first + 1 and _stands_alone(sheet, dated, first, column):
            dated[first] = False
            continue
        following = _next_block(sheet, column, list(range(read, first)), block, first)
        if block is not None and following is not block:
            yield _down_to(read, block, dated)
        block, read = following, stop
    if block is not None:
        _check_undated(sheet, column, list(range(read, len(sheet))), at_edge=True)
        yield _down_to(read, block, dated)


def _runs(sheet: Sheet, dated: Flags) -> list[list[int]]:
    """Where each run of dated rows begins and stops. Some programs leave every other row empty."""
    undated, kept = np.flatnonzero(~dated), None
    if len(undated) > _SAMPLE_ROWS:
        used = np.zeros(len(undated), bool)
        for at in range(sheet.grid.widths[undated].max()):
            used |= filled(sheet.grid.column(at, undated))
        kept = np.delete(np.arange(len(dated)), undated[~used])
    edges = np.diff(dated if kept is None else dated[kept], prepend=False, append=False)
    runs = np.flatnonzero(edges).reshape(-1, 2)
    if kept is None:
        return list(runs.tolist())
    return [[kept[first], kept[stop - 1] + 1] for first, stop in runs.tolist()]


def _down_to(stop: int, block: Block, dated: Flags) -> Block:
    top = block.positions[0]
    return replace(block, positions=top + np.flatnonzero(dated[top:stop]))


def _stands_alone(sheet: Sheet, dated: Flags, position: int, column: int) -> bool:
    """Whether a date has no number beside it and no date below: the day of an export, say."""
    if any(map(is_number, _values(sheet[position], column))):
        return False
    return not next((dated[p] for p in range(position + 1, len(dated)) if _filled(sheet[p])), False)


def _date_column(rows: list[Row]) -> tuple[int, bool] | None:
    """The column of dates, by its name or else the leftmost; and whether it holds day counts."""
    wide = [row for row in rows if len(row) - row.count("") > 1]
    words = [
        (column, cell.strip())
        for row in wide[:15]
        for column, cell in enumerate(row)
        if isinstance(cell, str) and cell.lower() != cell.upper()
    ]
    named = [at for name in (_DATE_NAME, _YEAR_NAME) for at, word in words if name.fullmatch(word)]
    unnamed = range(min(max(map(len, wide), default=0), 50))
    for column, serials in [
        *((column, serials) for serials in (False, True) for column in named),
        *((column, False) for column in unnamed),
        (0, True),
    ]:
        dated = sum(is_date(cell_at(row, column), serials=serials) for row in wide)
        if dated and 3 * dated >= len(wide):
            # Excel counts days only from 1900, so a column may hold both spellings.
            return column, serials or column in named
    return None


def _next_block(
    sheet: Sheet, column: int, between: list[int], current: Block | None, position: int
) -> Block:
    """The table that a dated row belongs to, given the undated rows just above it.

    A new one has only that row so far.
    """
    candidates = [p for p in between if _may_be_header(sheet[p], column)]
    named = [p for p in candidates if not _NOTE.fullmatch(cell_text(cell_at(sheet[p], column)))]
    candidates = (named or candidates)[-4:]
    if current is not None:
        candidates = [p for p in candidates if _is_later_header(sheet[p], current)]
    if not candidates:
        _check_undated(sheet, column, between, at_edge=current is None)
        if current is None:
            raise NoHeaderError(
                f"{sheet.place}: the dates begin in row {position + 1} with no row of column "
                "names above them. Add one."
            )
        return current
    first = sheet[position]
    top = candidates[0]
    if len(candidates) > 1:
        top = max(candidates, key=lambda p: (_header_rank(sheet[p], column, first), p))
    above, below = [p for p in between if p < top], [p for p in between if p > top]
    _check_undated(sheet, column, below + (above if current else []), at_edge=True)
    lines = (" ".join(map(cell_text, _filled(sheet[p]))) for p in above)
    title = "\n".join(lines).strip().split("\n\n")[-1].replace("\n", " ").strip()
    return Block(sheet, column, sheet[top], title, [sheet[p] for p in below], np.array([position]))


def _filled(row: Row) -> Row:
    return [cell for cell in row if cell != "" and cell_text(cell)]


def _values(row: Row, column: int) -> Row:
    return _filled(row[:column] + row[column + 1 :])


def _names(row: Row, column: int) -> int:
    """How many different cells beside the date could name a column."""
    texts = {cell_text(cell) for cell in _values(row, column)}
    return sum(
        not (is_number(t) or is_missing(t) or is_date(t) or _UNIT.fullmatch(t)) for t in texts
    )


def is_date_name(cell: Any) -> bool:
    return bool(_DATE_NAME.fullmatch(cell_text(cell))) or is_year_name(cell)


def _may_be_header(row: Row, column: int) -> bool:
    values = _values(row, column)
    if not values or is_date_name(cell_at(row, column)):
        return bool(values)
    # Portfolios may be numbered, but a fraction is data.
    fractions = any(is_number(cell) and not cell_text(cell).isdigit() for cell in values)
    return _names(row, column) > 0 and not fractions


def _is_later_header(row: Row, current: Block) -> bool:
    """Stricter than for the first table, or a note between two rows would cut the data short."""
    column = current.date_column
    label = cell_text(cell_at(row, column))
    if row == current.header or is_date_name(label):
        return True
    unlabelled = not label and not cell_text(cell_at(current.header, column))
    # A user may have added a column to the first table only.
    named_alike = all(cell in current.header for cell in _filled(row))
    return unlabelled and (
        named_alike or _names(row, column) >= min(_names(current.header, column), 2)
    )


def _header_rank(row: Row, column: int, data: Row) -> tuple[bool, bool, int, bool, bool]:
    """A header has words, names the date, and has its own name above each value.

    Above a series and its flags, the identifier is the name, and the description is not.
    """
    above = [cell_at(row, at) for at, cell in enumerate(data) if at != column and cell != ""]
    names_date = is_date_name(cell_at(row, column))
    complete = names_date and len(_filled(above)) == len(above)
    flagged = any(cell_text(cell).endswith("_FLAGS") for cell in row)
    return _names(row, column) > 0, complete, len(set(_filled(above))), names_date, flagged


def _check_undated(sheet: Sheet, column: int, positions: list[int], *, at_edge: bool) -> None:
    """Numbers without a date are passed over only where they are clearly a summary or a note."""
    for position in positions:
        row = sheet[position]
        if not any(map(is_number, _values(row, column))):
            continue
        label = cell_text(cell_at(row, column))
        meant_as_date = _MISSPELT_DATE.fullmatch(label)
        passed_over = _SUMMARY.search(label) or _NO_PERIOD.fullmatch(label)
        if not passed_over and (meant_as_date or not at_edge):
            problem = f"{label!r} is not a date" if label else "there are values but no date"
            raise DataError(
                f"{sheet.place}, row {position + 1}: {problem}. Write dates like 1926-07, "
                "1926-07-31 or 1926Q3."
            )
