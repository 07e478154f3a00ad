"""Flaws in the returns and the bill. Only those in the periods that a run needs can stop it."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from backtest.data.calendar import Date, place_rows
from backtest.errors import DataError


class Gap(NamedTuple):
    """It spoils the returns from the date ``first`` to the date ``last``."""

    first: Any
    last: Any
    why: str


def bad_prices(prices: pd.DataFrame) -> Iterator[Gap]:
    for row, column in np.argwhere(prices.to_numpy() <= 0):
        date, price = prices.index[row], prices.iloc[row, column]
        why = f"{prices.columns[column]!r} is {price:g} in {str(date)[:10]}, which is not a price."
        yield Gap(date, prices.index[min(row + 1, len(prices) - 1)], why)


def missing_returns(returns: pd.DataFrame, bill: pd.Series[float]) -> Iterator[Gap]:
    """An asset may start late or close. Any other stretch without a value is a gap.

    So is the last period alone, which shows a ragged file more often than a closure.
    """
    known, so_far = returns.notna().to_numpy(), np.logical_or.accumulate
    goes_on = so_far(known[::-1])[::-1] | known[-2:].any(axis=0)
    absent = np.column_stack([~known & so_far(known) & goes_on, bill.isna()])
    edges = np.diff(absent.T.astype(int), prepend=0, append=0)
    for (column, first), (_, stop) in zip(*(np.argwhere(edges == e) for e in (1, -1)), strict=True):
        date = returns.index[first]
        why = f"risk_free has no usable value in {date}."
        if column < returns.shape[1]:
            name = returns.columns[column]
            why = f"{name!r} has no return in {date}, and a gap is never read as zero."
        yield Gap(date, returns.index[stop - 1], why)


def needed_rows(
    index: pd.Index[Any], gaps: Iterable[Gap], start: Date | None, end: Date | None
) -> slice:
    """The rows up to ``end``. Those before ``start`` are history, as far back as the last gap."""
    calendar = place_rows(index, "returns")[0]
    first = 0 if start is None else max(calendar.first_row(start), 0)
    stop = len(index) if end is None else min(calendar.last_row(end) + 1, len(index))
    if first >= stop:
        asked = ", ".join(f"{n}={d}" for n, d in (("start", start), ("end", end)) if d is not None)
        raise DataError(f"There is no month to earn with {asked}; the data run from {calendar}.")
    spans = [(calendar.first_row(gap.first), calendar.last_row(gap.last), gap.why) for gap in gaps]
    fatal = [span for span in spans if span[0] < stop and span[1] >= first]
    if not fatal:
        return slice(max([0, *(last + 1 for _, last, _ in spans if last < first)]), stop)
    opens, _, why = min(fatal, key=lambda span: span[0])
    # A run needs one period of history.
    after, before = max(last for _, last, _ in fatal) + 2, opens - 1
    remedies = [f"start='{calendar.period(after)}' (--start)"] * (after < stop)
    remedies += [f"end='{calendar.period(before)}' (--end)"] * (before > first)
    advice = f" Mend it, or read the data with {' or '.join(remedies)}." if remedies else ""
    raise DataError(why + advice)
