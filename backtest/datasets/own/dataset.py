"""``read_dataset``: files in, a Dataset out."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from functools import reduce
from typing import Any

import numpy as np
import pandas as pd

from backtest.data.calendar import Date
from backtest.data.dataset import Dataset
from backtest.data.marked import unmarked
from backtest.data.predictors import Lags
from backtest.data.values import Units
from backtest.datasets.own import roles
from backtest.datasets.own.assets import dividend_remarks, held_and_watched
from backtest.datasets.own.bill import Bill, BillUnits
from backtest.datasets.own.earnings import earnings
from backtest.datasets.own.files import (
    File,
    check_selection,
    check_timing,
    first_table,
    further_file,
    listed,
    other_names,
)
from backtest.datasets.own.forms import check_falls, check_not_gross, in_percent, months_of
from backtest.datasets.own.furnishing import furnished
from backtest.datasets.own.opening import opened
from backtest.datasets.own.predictors import predictors_of, tied
from backtest.datasets.own.with_vintages import Sorted
from backtest.datasets.publishers import french, goyal_welch
from backtest.datasets.publishers.sample import sample
from backtest.datasets.reading.cells import FilePath
from backtest.datasets.reading.names import key
from backtest.datasets.reading.numbers import DecimalMark
from backtest.datasets.reading.periods import is_daily
from backtest.datasets.reading.tables import Table
from backtest.errors import DataError, require, require_choice


def read_dataset(
    path: FilePath | Sequence[FilePath],
    *,
    returns: str | Sequence[str] | None = None,
    watch: str | Sequence[str] | None = None,
    risk_free: str | float | pd.Series[float] | None = None,
    kind: roles.Kind = "returns",
    daily: bool = False,
    units: Units | None = None,
    bill_units: BillUnits | None = None,
    yearly_bill: bool = False,
    lags: Lags | None = None,
    hindsight: Collection[str] = (),
    timing: goyal_welch.Timing | None = None,
    sheet: str | Sequence[str] | None = None,
    select: str | Sequence[str] | None = None,
    start: Date | None = None,
    end: Date | None = None,
    day_first: bool | None = None,
    decimal: DecimalMark | None = None,
    time_zone: str | None = None,
) -> Dataset:
    """A Dataset from a file, folder or named source. Other numeric columns become predictors.

    Of several files or sheets, the first holds the returns, and others add predictors or a bill.
    Those others may be anything that ``vintages`` reads.
    ``returns`` names one column or several, and ``kind`` says what they hold. ``risk_free`` is a
    column, a number per period or a Series of decimals. Either may be left out where the names
    are plain, as in Goyal and Welch's and French's files. ``daily`` rows are turned into whole
    months, and the days are kept. A ``yearly_bill`` is a rate per year, earned in the period
    after it is quoted. ``timing`` is that of ``goyal_welch``, for their files. ``watch`` names
    assets whose returns plugins may read, but which are never held.

    Where a table, a folder or like files hold several tickers, each is an asset unless ``returns``
    names some. ``select`` keeps some tickers or countries of a long table. The data stop at
    ``end``. ``start`` is the first period that a run will earn: earlier ones are kept as history,
    as far back as the last gap.

    ``units`` and ``bill_units`` say whether returns and the bill are in percent. ``lags`` and
    ``hindsight`` are those of ``Dataset``. ``sheet``, ``day_first``, ``decimal`` and ``time_zone``
    are those of ``read_table``.

    >>> import pandas as pd
    >>> from backtest.datasets import read_dataset
    >>> table = pd.DataFrame({"month": ["2020-01", "2020-02"], "fund": [4.1, -7.5], "bill": 0.1})
    >>> table.to_csv("mine.csv", index=False)
    >>> data = read_dataset("mine.csv", returns="fund", risk_free="bill", units="percent")
    >>> data.returns.round(3).tolist()
    [0.041, -0.075]
    """
    require_choice("kind", kind, ("returns", "prices", "excess", "log"))
    require_choice("units", units, (None, "decimal", "percent"))
    require_choice("bill_units", bill_units, (None, "decimal", "percent", "level"))
    require(not isinstance(returns, int), "returns takes a column's name, not its position.")
    paths: list[Any] = list(path) if isinstance(path, list | tuple) else [path]
    require(paths, "Name at least one file.")
    wanted, sheets = listed(returns), listed(sheet)
    reading: dict[str, Any] = {"day_first": day_first, "decimal": decimal, "time_zone": time_zone}
    reading |= {"select": listed(select), "start": start, "end": end}
    found, all_marked = Sorted.of(paths, **reading), hindsight
    paths, hindsight = found.paths, found.for_the_others(lags, hindsight)
    if isinstance(paths[0], str) and paths[0] == "sample":
        stated = wanted, watch, sheets, risk_free is not None, kind != "returns", units, bill_units
        require(
            not any((*stated, daily, yearly_bill)),
            "The sample has its own returns and bill. To lend them to a file, name that first.",
        )
        data = sample().between(None, end)
        data = _with_files(data, paths[1:], found.tables, lags, hindsight, timing, **reading)
        return found.joined_to(data, all_marked)

    asked = [part.strip() for name in (*wanted, *listed(watch)) for part in name.split(",")]
    files, table = opened(
        paths, found.tables, sheets, asked, risk_free, units, timing, lags, **reading
    )
    check_timing(timing, files)
    main = files[0]
    place = table.place if table else main.known.source
    frame = unmarked(main.known.frame)
    if is_daily(frame.index) and not daily:
        raise DataError(
            f"{place} has several rows a month. Declare daily data with daily=True (--daily)."
        )
    if table and french.has_factors(table) and not wanted:
        wanted, kind = ["market"], "returns"
    elif table and goyal_welch.is_goyal_welch(table):
        wanted = [goyal_welch.our_name(name) for name in wanted or ["market"]]
        if risk_free is None or (isinstance(risk_free, str) and key(risk_free) == "rfree"):
            risk_free = "tbl" if yearly_bill else "risk_free"
    bill = Bill.named(risk_free, files)
    taken = bill.name if bill and bill.is_in(main) else None
    assets, watched = held_and_watched(main, place, wanted, listed(watch), kind, taken)
    columns = [*assets, *watched]
    bill = bill or Bill.obvious(place, files, columns, yearly=yearly_bill)

    if units != "decimal":
        check_not_gross(frame[columns])
    if len(paths) > 1 and not wanted and kind != "prices":
        check_falls(frame[columns[0]], place)
    undecided = [name for name in columns if name not in main.decimals and kind != "prices"]
    percent = in_percent(frame[undecided], units, months_of(frame))
    frame = frame.div(np.where(frame.columns.isin(percent), 100, 1)) if percent else frame
    if units is None and roles.says_percent(bill.name) and any(map(roles.says_percent, undecided)):
        # Under like headers, the bill is as the returns turned out to be.
        bill_units = bill_units or ("percent" if percent else "decimal")
    rate = bill.rate(yearly_bill, bill_units, units, months_of(frame))
    reckoning = rate, kind, units, main.last_day, (start, end)
    earned = earnings(frame[list(assets)], *reckoning)
    seen = {name: earnings(frame[[column]], *reckoning) for column, name in watched.items()}

    own_rows = main.known.frame.drop(columns=columns)
    own_rows = own_rows if is_daily(frame.index) else own_rows.reindex(earned.periods)
    tables = [own_rows, *(file.known.frame for file in files[1:])]
    rest = [
        replace(
            file, known=replace(file.known, frame=one.drop(columns=[bill.name] * bill.is_in(file)))
        )
        for file, one in zip(files, tables, strict=True)
    ]
    names = list(assets.values())
    own, *further = predictors_of(rest, [*names, *seen], lags, hindsight)
    used = f"{kind} from {', '.join(names[:3])}{', ...' * (len(names) > 3)}"
    used += f", bill from {bill.name}" if bill.file else ""
    remarks = earned.remarks + (dividend_remarks(main, place, columns) if kind == "prices" else [])
    if rate.form == "level" and bill.file and bill.file.field_of(bill.name).casefold() == "close":
        remarks.append(
            f"if {bill.name} is not adjusted for interest paid out, the bill earns too little"
        )
    data = Dataset(
        earned.returns.rename(columns=assets),
        earned.bill,
        own,
        units="decimal" if units == "decimal" else None,
        source="; ".join([f"{main.known.source}: {used}", *remarks, *_left_out(files)]),
    )
    fund = None if yearly_bill else bill.ticker
    data = furnished(data, earned, seen, remarks, other_names(files), fund)
    data = tied(reduce(Dataset.join, filter(None, further), data), files, [own, *further])
    return found.joined_to(data, all_marked)


def _with_files(
    data: Dataset,
    paths: Sequence[FilePath],
    known: Mapping[FilePath, Table],
    lags: Lags | None,
    hindsight: Collection[str],
    timing: goyal_welch.Timing | None,
    **reading: Any,
) -> Dataset:
    """``data`` with the predictors in these files or sources."""
    tables = [known.get(path) or first_table(path, **reading) for path in paths]
    check_selection(reading["select"], tables)
    files = [further_file(*one, timing, lags) for one in zip(paths, tables, strict=True)]
    check_timing(timing, files)
    require(files or not (lags or hindsight), "lags and hindsight need a file to apply to.")
    added = predictors_of(files, data.assets, lags, hindsight, taken=list(data.lags))
    data = data._with(provenance=replace(data.provenance, names=other_names(files)))
    return tied(reduce(Dataset.join, filter(None, added), data), files, added)


def _left_out(files: Sequence[File]) -> list[str]:
    flaws = dict.fromkeys(why for file in files for why in file.flaws.values())
    reasons = [why.partition(". Mend")[0].rstrip(".") for why in flaws]
    return [f"a column is left out ({why})" for why in reasons[:3]] + [
        f"so are {len(reasons) - 3} more"
    ] * (len(reasons) > 3)
