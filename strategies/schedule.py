"""The schedule of trades and refits that happen every few months."""

from backtest.extending import Calendar, Flags, Ints


def is_due(calendar: Calendar, rows: Ints, months: int, ending: int = 12) -> Flags:
    """Whether the close before each row is the first on or after the end of a block of ``months``.

    One block ends with the calendar month ``ending`` of 1970.
    """
    closes = calendar.first_end + calendar.months * (rows - 1)
    return (closes - (ending - 1)) % months < calendar.months
