"""The schedule of trades and refits that happen every few months."""

from typing import Any

from backtest.extending import Calendar, Flags, Ints


def is_due(calendar: Calendar, rows: Ints, months: int, ending: int = 12) -> Flags:
    """Whether the close before each row is the first on or after the end of a block of ``months``.

    One block ends with the calendar month ``ending`` of 1970.
    """
    due: Flags = months_into_block(calendar, rows, months, ending) < calendar.months
    return due


def months_into_block(calendar: Calendar, rows: Any, months: Any, ending: Any) -> Any:
    """How long before the close that precedes each row a block last ended."""
    closes = calendar.first_end + calendar.months * (rows - 1)
    return (closes - (ending - 1)) % months
