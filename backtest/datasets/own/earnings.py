"""What the assets and the bill earn in each finished period that both cover."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from backtest.data.calendar import Date
from backtest.data.days import Days
from backtest.data.provenance import Pause
from backtest.data.values import Units
from backtest.datasets.own.bill import Rate, earned
from backtest.datasets.own.days import into_months, pauses_in
from backtest.datasets.own.gaps import bad_prices, missing_returns, needed_rows
from backtest.datasets.own.roles import Kind
from backtest.datasets.own.trading_days import to_their_last_close, trading_days
from backtest.datasets.reading.periods import is_daily, is_over, without_gaps
from backtest.errors import DataError


@dataclass(frozen=True, eq=False)
class Earnings:
    """Simple total returns, the bill's return, the table's finished periods, and what was cut."""

    returns: pd.DataFrame
    bill: pd.Series[float]
    periods: pd.Index[Any]
    remarks: list[str]
    days: Days | None
    cut_short: tuple[int, str] | None
    pauses: list[Pause]


def earnings(
    frame: pd.DataFrame,
    bill: Rate,
    kind: Kind,
    units: Units | None,
    last_day: pd.Timestamp | None,
    span: tuple[Date | None, Date | None],
) -> Earnings:
    """``frame`` has a column for each asset."""
    assets = list(map(str, frame))
    gaps = list(bad_prices(frame)) if kind == "prices" else []
    if kind == "log":
        # The cap keeps prices given by mistake finite, for the Dataset to refuse.
        frame = frame.clip(upper=99).apply(np.expm1)
    daily = is_daily(frame.index)
    if daily:
        same_days = isinstance(bill.values, pd.Series) and bill.values.index.equals(frame.index)
        if kind == "excess" and same_days and bill.form == "return":
            frame = frame.add(bill.values, axis=0)
            kind = "returns"
        frame = by_day = to_their_last_close(frame, kind)
        prices, compounded = (assets, []) if kind == "prices" else ([], assets)
        frame, hidden = into_months(frame, prices, compounded, units)
        # A price closes one month and opens the next.
        gaps = [gap._replace(last=gap.first.to_period("M") + 1) for gap in gaps] + hidden
    if len(frame) and not is_over(frame.index[-1], last_day):
        frame = frame.iloc[:-1]
    if frame.empty:
        raise DataError("The data do not cover one whole month.")
    frame = without_gaps(frame)
    rate, hidden = earned(bill, frame)
    returns = frame
    if kind == "prices":
        returns = returns / returns.shift() - 1
    elif kind == "excess":
        # A month's compounded daily excess returns compound with the bill too.
        returns = (1 + returns).mul(1 + rate, axis=0) - 1 if daily else returns.add(rate, axis=0)

    own = frame.index[(frame if kind == "excess" else returns).notna().any(axis=1)]
    if own.empty:
        raise DataError(next((gap.why for gap in gaps), f"{assets[0]!r} has no returns."))
    covered = rate.dropna().index
    first, last = max(own[0], covered[0]), min(own[-1], covered[-1])
    if first > last:
        raise DataError("The bill has no value in any period that has a return.")
    returns, rate = returns.loc[first:last], rate.loc[first:last]
    rows = needed_rows(returns.index, [*gaps, *hidden, *missing_returns(returns, rate)], *span)
    remarks, cut_short = [], None
    if rows.start:
        remarks.append(f"the returns before {returns.index[rows.start]} are left out, for a gap")
    elif first > own[0] + int(bill.form != "return"):
        lost = f"the returns from {own[0]} to {first - 1}"
        remarks.append(f"the bill begins in {first}, so {lost} are left out")
    if last < own[-1] and rows.stop == len(returns):
        lost = f"the returns from {last + 1} to {own[-1]}"
        remarks.append(f"the bill ends in {last}, so {lost} are left out")
        both_ends = f"The returns go on to {own[-1]}, but the bill ends in {last}"
        cut_short = int(last.asfreq("M").ordinal), both_ends
    returns, rate = returns.iloc[rows], rate.iloc[rows]
    days = trading_days(by_day, kind, returns, rate) if daily else None
    pauses = list(pauses_in(by_day)) if daily and kind == "prices" else []
    return Earnings(returns, rate, frame.index, remarks, days, cut_short, pauses)
