"""``read_dataset``: files in, a Dataset out."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import reduce
from typing import Any

import numpy as np
import pandas as pd

from backtest.data.dataset import Dataset
from backtest.data.predictors import Lags, Predictors
from backtest.data.values import Units
from backtest.datasets.own import roles
from backtest.datasets.own.bill import Bill, earned
from backtest.datasets.own.files import (
    File,
    check_timing,
    first_table,
    further_file,
    goyal_welch_file,
    predictors_of,
)
from backtest.datasets.own.forms import (
    check_days,
    check_falls,
    check_not_gross,
    in_percent,
    months_of,
)
from backtest.datasets.publishers import french, goyal_welch, recognise, shiller
from backtest.datasets.publishers.prices import check_prices
from backtest.datasets.reading.cells import FilePath
from backtest.datasets.reading.numbers import DecimalMark
from backtest.datasets.reading.periods import by_month, is_daily, without_gaps
from backtest.datasets.reading.tables import Table, key
from backtest.errors import DataError, require, require_choice


def read_dataset(
    path: FilePath | Sequence[FilePath],
    *,
    returns: str | Sequence[str] | None = None,
    risk_free: str | float | pd.Series[float] | None = None,
    kind: roles.Kind = "returns",
    daily: bool = False,
    units: Units | None = None,
    bill_units: Units | None = None,
    yearly_bill: bool = False,
    lags: Lags | None = None,
    hindsight: Collection[str] = (),
    timing: goyal_welch.Timing | None = None,
    sheet: str | Sequence[str] | None = None,
    day_first: bool | None = None,
    decimal: DecimalMark | None = None,
    time_zone: str | None = None,
) -> Dataset:
    """A Dataset from a file or named source. Its other numeric columns become predictors.

    Of several files or sheets, the first holds the returns, and others add predictors or a bill.
    ``returns`` names one column or several, and ``kind`` says what they hold. ``risk_free`` is a
    column, a number per period or a Series of decimals. Either may be left out where the names
    are plain, as in Goyal and Welch's and French's files. ``daily`` rows are turned into whole
    months. A ``yearly_bill`` is a rate per year, earned in the period after it is quoted.
    ``timing`` is that of ``goyal_welch``, for their files.
    """
    require_choice("kind", kind, ("returns", "prices", "excess", "log"))
    require_choice("units", units, (None, "decimal", "percent"))
    require_choice("bill_units", bill_units, (None, "decimal", "percent"))
    require(not isinstance(returns, int), "returns takes a column's name, not its position.")
    (main, *more), (main_sheet, *more_sheets) = _one_or_more(path), _one_or_more(sheet)
    marks = {"day_first": day_first, "decimal": decimal, "time_zone": time_zone}
    table = first_table(main, sheet=main_sheet, **marks)
    files = [_contents(table, main, units, timing, lags)]
    known, decimals = files[0].known, files[0].decimals
    table.require_clear_dates()
    frame = known.frame.copy()
    if is_daily(frame.index) and not daily:
        raise DataError(
            f"{table.place} has several rows a month. Declare daily data with daily=True (--daily)."
        )
    if french.has_factors(table) and not returns:
        returns, kind = "market", "returns"
    elif goyal_welch.is_goyal_welch(table):
        wanted = [returns] if isinstance(returns, str) else returns or ["market"]
        returns = [goyal_welch.our_name(name) for name in wanted]
        if risk_free is None or (isinstance(risk_free, str) and key(risk_free) == "rfree"):
            risk_free = "tbl" if yearly_bill else "risk_free"
    files += [further_file(main, timing, lags, sheet=title, **marks) for title in more_sheets]
    files += [further_file(one, timing, lags, **marks) for one in more]
    check_timing(timing, files)
    bill = Bill.named(risk_free, files)
    others = [
        name for name in files[0].names if not (bill and bill.is_in(files[0]) and name == bill.name)
    ]
    assets = roles.return_columns(table.place, others, returns, kind)
    bill = bill or Bill.obvious(table.place, files, assets, yearly=yearly_bill)

    if units != "decimal":
        check_not_gross(frame[assets])
    if more and not returns and kind != "prices":
        check_falls(frame[assets[0]], table.place)
    undecided = [name for name in assets if name not in decimals and kind != "prices"]
    percent = in_percent(frame[undecided], units, months_of(frame))
    frame[percent] /= 100
    if units is None and roles.says_percent(bill.name) and any(map(roles.says_percent, undecided)):
        # Under like headers, the bill is as the returns turned out to be.
        bill_units = bill_units or ("percent" if percent else "decimal")
    rate = bill.in_decimals(yearly_bill, bill_units, units, months_of(frame))
    asset_returns, bill_returns, frame = _per_period(frame, assets, rate, kind, yearly_bill, units)

    tables = [frame.drop(columns=assets), *(file.known.frame for file in files[1:])]
    rest = [
        replace(file.known, frame=one.drop(columns=[bill.name] if bill.is_in(file) else []))
        for file, one in zip(files, tables, strict=True)
    ]
    own, *further = predictors_of(rest, assets, lags, hindsight)
    used = f"{kind} from {', '.join(assets[:3])}{', ...' * (len(assets) > 3)}"
    data = Dataset(
        asset_returns,
        bill_returns,
        own,
        units="decimal" if units == "decimal" else None,
        source=f"{known.source}: {used}" + (f", bill from {bill.name}" if bill.file else ""),
    )
    return reduce(Dataset.join, filter(None, further), data)


def with_files(
    data: Dataset,
    paths: Sequence[FilePath],
    lags: Lags | None,
    hindsight: Collection[str],
    timing: goyal_welch.Timing | None,
    **reading: Any,
) -> Dataset:
    """``data`` with the predictors in these files or sources."""
    files = [further_file(path, timing, lags, **reading) for path in paths]
    check_timing(timing, files)
    added = predictors_of([file.known for file in files], data.assets, lags, hindsight)
    return reduce(Dataset.join, filter(None, added), data)


def _one_or_more(given: Any) -> Sequence[Any]:
    return (given or [None]) if isinstance(given, list | tuple) else [given]


def _contents(
    table: Table,
    source: FilePath,
    units: Units | None,
    timing: goyal_welch.Timing | None,
    lags: Lags | None,
) -> File:
    """The table with what its publisher says of it, and the columns known to be decimals."""
    if goyal_welch.is_goyal_welch(table):
        return goyal_welch_file(table, timing, lags)
    if shiller.is_shiller(table):
        raise DataError(
            f"{table.place} is Shiller's workbook, whose prices are monthly averages that nobody "
            "could trade at. Name a file of returns before it, or use datasets.shiller."
        )
    if french.is_french(table):
        frame = french.with_market(table, units)
        return File(Predictors(frame, source=table.place), frame.columns)
    return File(
        recognise.of_added_source(table, source) or recognise.plain(table), table.percent_signs
    )


def _per_period(
    frame: pd.DataFrame,
    assets: list[str],
    bill: pd.Series[float] | float,
    kind: roles.Kind,
    yearly_bill: bool,
    units: Units | None,
) -> tuple[pd.DataFrame, pd.Series[float], pd.DataFrame]:
    """Simple total returns, the bill's return and the whole table, on finished periods."""
    if kind == "prices":
        for asset in assets:
            check_prices(frame[asset])
    elif kind == "log":
        # The cap keeps prices given by mistake finite, for the Dataset to refuse.
        frame[assets] = np.expm1(frame[assets].clip(upper=99))
    daily = is_daily(frame.index)
    if daily:
        prices = assets if kind == "prices" else []
        check_days(frame[assets], prices, units)
        same_days = isinstance(bill, pd.Series) and bill.index.equals(frame.index)
        if kind == "excess" and same_days and not yearly_bill:
            frame[assets] = frame[assets].add(bill, axis=0)
            kind = "returns"
        frame = by_month(frame, [name for name in assets if name not in prices])
    if len(frame) and frame.index[-1].start_time <= pd.Timestamp.now() <= frame.index[-1].end_time:
        frame = frame.iloc[:-1]
    if frame.empty:
        raise DataError("The data do not cover one whole month.")
    frame = without_gaps(frame)
    rate = earned(bill, frame, yearly_bill)
    returns = frame[assets]
    if kind == "prices":
        returns = returns / returns.shift() - 1
    elif kind == "excess":
        # A month's compounded daily excess returns compound with the bill too.
        returns = (1 + returns).mul(1 + rate, axis=0) - 1 if daily else returns.add(rate, axis=0)
    return returns.loc[rate.first_valid_index() : rate.last_valid_index()], rate, frame
