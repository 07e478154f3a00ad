"""The bill: where it is, in which units, and what it earns in each period."""

from __future__ import annotations

import re
from dataclasses import dataclass
from numbers import Real
from typing import Literal, NamedTuple

import pandas as pd

from backtest.data.marked import unmarked
from backtest.data.values import HIGHEST_MONTHLY_RATE, Units
from backtest.datasets.own import roles
from backtest.datasets.own.days import into_months
from backtest.datasets.own.files import File, column_in
from backtest.datasets.own.forms import months_of
from backtest.datasets.own.gaps import Gap, bad_prices
from backtest.datasets.publishers.prices import sure_close
from backtest.datasets.reading.names import closing_column, spelt
from backtest.datasets.reading.periods import in_order, is_daily, without_gaps
from backtest.errors import DataError, require

_NUMBER = re.compile(r"(-?(?:\d+\.?\d*|\.\d+)(?:[eE]-?\d+)?) ?(%?)")
_SAY_UNITS = "Say bill_units='percent' (--bill-units percent), or 'decimal'."
_HIGHEST_YEARLY_PERCENT = 50

BillUnits = Literal["decimal", "percent", "level"]


class Rate(NamedTuple):
    """The bill in decimals: each period's return, a rate per year, or a price or index level."""

    values: pd.Series[float] | float
    form: Literal["return", "yearly", "level"]


@dataclass(frozen=True, eq=False)
class Bill:
    """A column of one of the files, a number or a Series. ``decimal``: known to be so."""

    values: pd.Series[float] | float
    name: str = "risk_free"
    file: File | None = None
    decimal: bool = False

    @classmethod
    def named(
        cls, risk_free: str | float | pd.Series[float] | None, files: list[File]
    ) -> Bill | None:
        if risk_free is None:
            return None
        if isinstance(risk_free, pd.Series):
            return cls(in_order(risk_free.to_frame(), "risk_free").iloc[:, 0])
        if not isinstance(risk_free, str):
            require(
                isinstance(risk_free, Real),
                "risk_free must be a column's name, a number or a Series.",
            )
            return cls(float(risk_free))
        homes = {name: file for file in reversed(files) for name in file.names}
        # The command line gives numbers as text.
        if risk_free not in homes and (number := _NUMBER.fullmatch(risk_free)):
            return cls(float(number[1]) / (100 if number[2] else 1), decimal=bool(number[2]))
        for file in files:
            ticker = spelt(risk_free, list(file.members))
            if ticker and spelt(risk_free, list(homes)) in (None, *file.members[ticker].values()):
                return cls._of_ticker(ticker, file, risk_free)
        name = column_in(files, "column", risk_free, list(homes))
        return cls._column(name, homes[name])

    @classmethod
    def obvious(cls, place: str, files: list[File], assets: list[str], *, yearly: bool) -> Bill:
        """The one column with a bill's name, in the first file that has any."""
        for file in files:
            names = [
                n for n in (*file.names, *file.flaws) if file is not files[0] or n not in assets
            ]
            if found := roles.bill_columns(names, yearly=yearly):
                if len(found) > 1:
                    raise roles.no_bill(place, found)
                return cls._column(found[0], file)
            if len(found := roles.bill_columns(list(file.members), yearly=False)) == 1:
                return cls._of_ticker(found[0], file, found[0])
        raise roles.no_bill(place, [n for file in files for n in file.names if n not in assets])

    @classmethod
    def _of_ticker(cls, ticker: str, file: File, asked: str) -> Bill:
        fields = file.members[ticker]
        if close := sure_close(file.known.frame, fields, file.known.source):
            return cls._column(close, file)
        columns = list(fields.values())
        found = [spelt(asked, columns) or ""] if spelt(asked, columns) else columns
        billed = [fields[field] for field in roles.bill_columns(list(fields), yearly=True)]
        found = [column for column in found if column in billed] or found
        if len(found) != 1:
            raise roles.no_bill(file.known.source, found)
        return cls._column(found[0], file)

    @classmethod
    def _column(cls, name: str, file: File) -> Bill:
        if name in file.flaws:
            raise DataError(file.flaws[name])
        return cls(unmarked(file.known.frame)[name], name, file, name in file.decimals)

    @property
    def ticker(self) -> str | None:
        """What a fund with this return would be called. A name such as RF or TBILLS is none."""
        if self.file is None:
            return None
        owners = (one for one, own in self.file.members.items() if self.name in own.values())
        name = next(owners, self.name)
        plain = roles.bill_columns([name, self.file.field_of(self.name)], yearly=True)
        return None if plain or closing_column([name]) else name

    def is_in(self, file: File) -> bool:
        return self.file is file

    def rate(
        self, yearly: bool, declared: BillUnits | None, of_returns: Units | None, months: float
    ) -> Rate:
        values = self.values
        if declared == "level":
            require(
                isinstance(values, pd.Series) and not yearly,
                "bill_units='level' is for a column of prices, not a number or a yearly rate.",
            )
            return Rate(values, "level")
        said = yearly or declared or self.decimal or roles.says_yearly(self.name)
        if not said and isinstance(values, pd.Series) and _is_level(values):
            return Rate(values, "level")
        decimals = self._in_decimals(yearly, declared, of_returns, months)
        return Rate(decimals, "yearly" if yearly else "return")

    def _in_decimals(
        self, yearly: bool, declared: Units | None, of_returns: Units | None, months: float
    ) -> pd.Series[float] | float:
        """In the ``declared`` units, else those of the returns where its size bears that out."""
        name, values = self.name, self.values
        if roles.says_yearly(name) and not yearly:
            raise DataError(
                f"By its name, {name!r} is a yearly rate. Declare it with yearly_bill=True "
                "(--yearly-bill), or rename the column if it is the return of each period."
            )
        if declared == "decimal":
            return values
        if not self.decimal and (declared or roles.is_fred_rate(name)):
            return values / 100
        if isinstance(values, pd.Series) and self.file is None:
            # A Series does not come from the file, and so does not share its units.
            of_returns = None
        months = months_of(values) if isinstance(values, pd.Series) else max(months, 1)
        sizes = pd.Series(values).abs() / (12 if yearly else months)
        high = sizes.max() > HIGHEST_MONTHLY_RATE
        largest = f"{pd.Series(values).max():g}"
        marked = of_returns is None and roles.says_percent(name)
        if not self.decimal and (marked or of_returns == "percent"):
            if (sizes.median() > HIGHEST_MONTHLY_RATE if marked else high) or not sizes.any():
                return values / 100
            why = "says percent" if marked else "stands beside returns in percent"
            raise DataError(
                f"{name!r} {why}, but its values could also be decimals: the largest is "
                f"{largest}. {_SAY_UNITS}"
            )
        if yearly and high and not self.decimal:
            raise DataError(
                f"The yearly bill rate reaches {largest}, which looks like percent. {_SAY_UNITS}"
            )
        if months < 1 and not yearly and sizes.median() > HIGHEST_MONTHLY_RATE:
            raise DataError(
                f"{name!r} is too large for a day's return. If it is a rate per year, say "
                "yearly_bill=True (--yearly-bill); for percent or a price, bill_units='percent' "
                "or 'level' (--bill-units)."
            )
        return values


def earned(bill: Rate, periods: pd.DataFrame) -> tuple[pd.Series[float], list[Gap]]:
    """The bill's return in each period. A yearly rate is earned after it is quoted."""
    yearly = bill.form == "yearly"
    periods_per_year = 12 / months_of(periods) if yearly else 1
    if not isinstance(bill.values, pd.Series):
        return pd.Series(bill.values, periods.index, dtype=float) / periods_per_year, []
    table = bill.values.to_frame(name := str(bill.values.name))
    gaps = list(bad_prices(table)) if bill.form == "level" else []
    if is_daily(table.index):
        prices, returns = [name] * (bill.form == "level"), [name] * (bill.form == "return")
        table, hidden = into_months(table, prices, returns, "decimal")
        gaps += hidden
    rate = without_gaps(table).iloc[:, 0]
    if rate.index.dtype != periods.index.dtype:
        raise DataError("The bill and the returns have periods of different lengths.")
    if bill.form == "level":
        rate = rate / rate.shift() - 1
    rate = rate.set_axis(rate.index + int(yearly)).reindex(periods.index) / periods_per_year
    if rate.isna().all():
        raise DataError("The bill has no value in any period that has a return.")
    return rate, gaps


def _is_level(values: pd.Series[float]) -> bool:
    """A fund's price or an index of bills creeps upward. A rate jumps about, or stands still."""
    levels = values.dropna()
    if len(levels) < 3 or levels.min() < 0.5:
        return False
    steps = (levels / levels.shift() - 1).dropna() / max(months_of(values), 1)
    creeps = steps.min() > -0.01 and steps.max() < HIGHEST_MONTHLY_RATE
    return bool(creeps and (levels.min() > _HIGHEST_YEARLY_PERCENT or (steps > 0).mean() > 0.75))
