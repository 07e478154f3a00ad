"""Welch and Goyal (2008) and Goyal, Welch and Zafirov (2024): the market and its predictors."""

from __future__ import annotations

from dataclasses import replace
from functools import partial, reduce
from itertools import compress
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd

from backtest.data.calendar import place_rows
from backtest.data.dataset import Dataset
from backtest.data.predictors import Lags, Predictors
from backtest.data.provenance import OtherNames, Provenance
from backtest.datasets.locating import fetch, local_copies, path_of
from backtest.datasets.publishers.goyal_welch_columns import ESSENTIAL
from backtest.datasets.publishers.goyal_welch_columns import our_name as our_name
from backtest.datasets.publishers.goyal_welch_timing import Timing as Timing
from backtest.datasets.publishers.goyal_welch_timing import dated, with_ratios_tied
from backtest.datasets.reading.cells import FilePath
from backtest.datasets.reading.periods import without_gaps
from backtest.datasets.reading.tables import Table, sheets_of, tables_in
from backtest.datasets.sources import source_named
from backtest.errors import DataError, require_choice

Frequency = Literal["monthly", "quarterly", "annual"]
Bill = Literal["earned", "as_filed"]

_MONTHS = {"monthly": 1, "quarterly": 3, "annual": 12}


def goyal_welch(
    path: FilePath | None = None,
    frequency: Frequency = "monthly",
    bill: Bill = "earned",
    *,
    timing: Timing = "published",
    lags: Lags | None = None,
) -> Dataset:
    """The S&P 500's total return, the bill and the predictors, from the first market return on.

    ``path`` is a file or a source name such as "goyal-welch-2018"; by default the newest vintage at
    hand, downloaded if need be. ``frequency`` picks the sheet. Files up to 2018 give the bill yield
    quoted in each period. ``bill="earned"`` moves it to the next period, in which it is earned;
    "as_filed" leaves it. The data are Welch and Goyal's (2008).

    With ``timing="published"`` dividends are known three months after their date and earnings six,
    and ``dp``, ``dy``, ``ep``, ``de`` and ``ygap`` are built from the values known at each close.
    "as_filed" removes these two delays, as the literature does, and reports say so. ``lags`` sets
    the months until publication by column, and ratios follow their series: ``{"e12": 3}`` changes
    ``ep`` too. One number is the least lag of every column.
    """
    require_choice("frequency", frequency, tuple(_MONTHS))
    require_choice("bill", bill, ("earned", "as_filed"))
    if path is not None:
        file = path_of(path)
        table = _table(file, frequency)
    else:
        source = source_named("goyal-welch")
        for file in local_copies(source) or [fetch(source)]:
            if table := _table(file, frequency):
                break
    if table is None:
        raise DataError(
            f"{file.name} has no {frequency} table of Goyal and Welch's, with the columns Index "
            "(or price), D12, Rfree and CRSP_SPvw (or ret)."
        )
    monthly = None if frequency == "monthly" else _table(file, "monthly")
    market, risk_free, origin, (known, *finer) = _parts(table, monthly, bill, timing, lags)
    data = Dataset(market.loc[risk_free.first_valid_index() :], risk_free, known, source=origin)
    names = OtherNames(elsewhere=(partial(sheets_of, file, table.sheet),), ours=our_name)
    data = reduce(Dataset.join, finer, data._with(provenance=Provenance(names=names)))
    return with_ratios_tied(data, data.lags)


def is_goyal_welch(table: Table) -> bool:
    """Whether a table has the essential columns of Goyal and Welch's files."""
    return set(map(our_name, table.names)) >= ESSENTIAL


def _table(path: Path, frequency: str) -> Table | None:
    for table in filter(is_goyal_welch, tables_in(path, first=frequency)):
        if _months(table) == _MONTHS[frequency]:
            return table
    return None


def _months(table: Table) -> int:
    return place_rows(table.frame.index, table.place)[0].months


def described(
    table: Table, bill: Bill, timing: Timing = "published", lags: Lags | None = None
) -> Predictors:
    """Every series of one sheet under our names, with its timing, and ``risk_free`` as asked."""
    market, risk_free, source, (own,) = _parts(table, None, bill, timing, lags)
    return replace(own, frame=own.frame.assign(market=market, risk_free=risk_free), source=source)


def _parts(
    table: Table, monthly: Table | None, bill: Bill, timing: Timing, lags: Lags | None
) -> tuple[pd.Series[float], pd.Series[float], str, list[Predictors]]:
    """The market's return, the bill's, words on their source, and the predictors."""
    sheet, source = _series(table), f"Goyal and Welch, {table.place}"
    market, risk_free = sheet.pop("market"), sheet["rfree"].rename("risk_free")
    if _is_quoted_yield(sheet, _months(table)):
        moved = bill == "earned"
        risk_free = risk_free.shift(int(moved))
        source += ", bill yield moved to the period earned" if moved else ", bill yield as filed"
    known = dated(sheet, None if monthly is None else _series(monthly), timing, lags)
    return market, risk_free, f'{source}, timing="{timing}"', known


def _series(table: Table) -> pd.DataFrame:
    """One spelling for each series. A column that a user added keeps its name if ours is taken."""
    names: dict[str, str] = {}
    for given in table.frame:
        ours = our_name(str(given))
        names[str(given)] = f"{given} (added)" if ours in names.values() else ours
    values = table.frame.to_numpy()
    filled = ~np.isnan(values).all(axis=0)
    frame = pd.DataFrame(values[:, filled], table.frame.index, [*compress(names.values(), filled)])
    if missing := sorted(ESSENTIAL - set(frame)):
        raise DataError(f"{table.place}: the column for {missing[0]} holds no numbers.")
    return without_gaps(frame)


def _is_quoted_yield(raw: pd.DataFrame, months: int) -> bool:
    """Whether Rfree is the same period's bill yield, up to rounding at four decimals."""
    if "tbl" not in raw:
        return False
    quoted = raw["tbl"] * months / 12
    same, earlier = ((raw["rfree"] - other).abs().dropna() for other in (quoted, quoted.shift()))
    return bool((same < 6e-5).mean() > 0.9 and same.mean() < earlier.mean())
