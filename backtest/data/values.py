"""From pandas to checked arrays: numbers only, no gaps in returns, plausible units."""

from __future__ import annotations

from numbers import Real
from typing import Literal

import numpy as np
import pandas as pd

from backtest.arrays import Floats
from backtest.data.calendar import Calendar, place_rows
from backtest.data.dating import require_clear_dates
from backtest.errors import DataError

Units = Literal["decimal", "percent"]
MAX_ROWS = 2_000_000
MAX_COLUMNS = 10_000
ENOUGH_TO_JUDGE = 24
# As a decimal, 24% a year.
HIGHEST_MONTHLY_RATE = 0.02
_IF_DECIMAL = "If they really are decimals per period, say units='decimal' (--units decimal)."


def on_calendar(
    table: pd.DataFrame | pd.Series[float], role: str, *, earned: bool = False
) -> tuple[Calendar, list[str], Floats]:
    """A table's calendar, column names and values, oldest first. Skipped periods become NaN.

    Returns are ``earned``: they may skip no period, and their dates must leave no doubt.
    """
    if isinstance(table, pd.Series):
        table = table.to_frame(role if table.name is None else table.name)
    if not isinstance(table, pd.DataFrame):
        raise DataError(f"{role} must be a pandas Series or DataFrame, not {type(table).__name__}.")
    if len(table) > MAX_ROWS or table.shape[1] > MAX_COLUMNS:
        raise DataError(f"{role}: the limit is {MAX_ROWS:,} rows and {MAX_COLUMNS:,} columns.")
    names = [str(name) for name in table.columns]
    if len(set(names)) < len(names):
        repeated = next(name for name in names if names.count(name) > 1)
        raise DataError(f"{role}: two columns are named {repeated!r}.")
    label = f"{role} {names[0]!r}" if len(names) == 1 and names[0] != role else role
    calendar, rows = place_rows(table.index, label)
    if earned:
        require_clear_dates(table.index, label)
    if earned and len(rows) < calendar.length:
        skipped = np.setdiff1d(np.arange(calendar.length), rows)[0]
        raise DataError(f"{label}: {calendar.period(skipped)} is skipped.")
    values = np.full((calendar.length, len(names)), np.nan)
    values[rows] = _numbers(table)
    if np.isinf(values).any():
        row, column = np.argwhere(np.isinf(values))[0]
        raise DataError(f"{names[column]!r} is infinite in {calendar.period(row)}.")
    return calendar, names, values


def _numbers(table: pd.DataFrame) -> Floats:
    if (values := table.to_numpy()).dtype == float:
        return values
    for name, column in table.select_dtypes(exclude=["number", "bool"]).items():
        text = pd.to_numeric(column.astype(str), errors="coerce").isna() & column.notna()
        text &= ~column.isin([True, False])
        if text.any():
            date, value = next(iter(column[text].items()))
            raise DataError(f"{name!r} holds {value!r} in {date}, which is not a number.")
    return table.to_numpy(dtype=float, na_value=np.nan)


def checked_returns(
    returns: pd.DataFrame | pd.Series[float], units: Units | None
) -> tuple[Calendar, list[str], Floats]:
    """Decimal returns from the first period that has one to the last."""
    if isinstance(returns, pd.Series) and returns.name is None:
        returns = returns.rename("market")
    calendar, assets, values = on_calendar(returns, "returns", earned=True)
    filled = np.flatnonzero(~np.isnan(values).all(axis=1))
    if len(filled) == 0:
        raise DataError("returns: there are no values.")
    start, stop = int(filled[0]), int(filled[-1]) + 1
    calendar = calendar.rows(start, stop)
    values = values[start:stop]
    if units == "percent":
        refuse_decimals(pd.DataFrame(values, columns=assets), calendar.months)
        values = values / 100
    for asset, series in zip(assets, values.T, strict=True):
        missing = np.isnan(series)
        if missing.all():
            raise DataError(f"{asset!r} has no returns.")
        first, stop = int(np.argmin(missing)), len(missing) - int(np.argmin(missing[::-1]))
        if missing[first:stop].any():
            gap = calendar.period(first + int(np.argmax(missing[first:])))
            raise DataError(
                f"{asset!r} has no return in {gap}. An asset may start late or end early, but a "
                "gap is never read as zero: fill it in, or cut the data before it."
            )
        _check_plausible(asset, series[first:stop], calendar.rows(first, stop), units)
    return calendar, assets, values


def refuse_decimals(returns: pd.DataFrame, months: float) -> None:
    """Returns declared as percent that all stay within a tenth of one were decimals already."""
    sizes = returns.abs().mean()
    if len(returns) >= ENOUGH_TO_JUDGE and (sizes < 0.1 * months**0.5).all():
        raise DataError(
            f"{sizes.index[0]!r} looks like decimals, not percent: its typical size is "
            f"{sizes.iloc[0]:.2g}. Leave out units='percent' (--units). If only the bill is in "
            "percent, divide it by 100, or say bill_units='percent' in datasets.read_dataset "
            "(--bill-units percent)."
        )


def _check_plausible(asset: str, series: Floats, calendar: Calendar, units: Units | None) -> None:
    typical = float(np.median(np.abs(series)))
    long_enough = calendar.length * calendar.months >= 24 and calendar.length > 2
    limit = (0.25 if long_enough else 0.9) * calendar.months**0.5
    all_high = series.min() > 0.3 and typical > 0.9
    worst = int(np.argmin(series))
    if units != "decimal" and (typical > limit or all_high):
        if series.min() > 0:
            raise DataError(
                f"{asset!r} looks like prices, not returns: every value from {calendar.period(0)} "
                "on is positive and large. Pass prices / prices.shift() - 1, or declare them with "
                "kind='prices' in datasets.read_dataset (--kind prices). Returns in percent are "
                f"declared with units='percent'. {_IF_DECIMAL}"
            )
        if units is None:
            raise DataError(
                f"{asset!r} looks like percent: its typical size from {calendar.period(0)} on is "
                f"{typical:.3g}. Declare it with units='percent' (--units percent). {_IF_DECIMAL}"
            )
    if series[worst] < -1:
        advice = " If the values are percent, say units='percent' (--units percent)."
        raise DataError(
            f"{asset!r} loses more than everything in {calendar.period(worst)}: "
            f"{series[worst]:.1%}. Is that a code for a missing value?{'' if units else advice}"
        )


def checked_risk_free(
    risk_free: pd.Series[float] | float, calendar: Calendar, units: Units | None
) -> Floats:
    """The decimal bill return of every period of ``calendar``."""
    values: Floats
    if isinstance(risk_free, Real):
        values = np.full(calendar.length, float(risk_free))
    else:
        own, names, table = on_calendar(risk_free, "risk_free")  # type: ignore[arg-type]
        if len(names) != 1:
            raise DataError(f"risk_free must be one series, not {len(names)} columns.")
        if own.months != calendar.months or (own.first_end - calendar.first_end) % own.months:
            raise DataError(f"risk_free ({own}) and returns ({calendar}) have different periods.")
        values = np.asarray(pd.Series(table[:, 0], own.ends).reindex(calendar.ends), np.float64)
    if units == "percent":
        if 0 < np.fmax.reduce(np.abs(values)) <= HIGHEST_MONTHLY_RATE * calendar.months:
            raise DataError(
                "units='percent' applies to risk_free too, but it never exceeds "
                f"{np.fmax.reduce(values):g}, so it could be decimals already. Give both the "
                "returns and risk_free as decimals."
            )
        values = values / 100
    unusable = ~(np.isfinite(values) & (values > -1))
    if unusable.any():
        raise DataError(f"risk_free has no usable value in {calendar.index[unusable][0]}.")
    # The peak, since years of low rates would hide a yearly rate from the mean.
    if units != "decimal" and values.max() > HIGHEST_MONTHLY_RATE * calendar.months:
        raise DataError(
            f"risk_free is {values.max():.2%} in {calendar.period(int(values.argmax()))}, which "
            "looks like a yearly rate or like percent. Give the return earned in each period "
            "(last period's yearly rate, divided by the periods in a year), or declare it with "
            "yearly_bill=True in datasets.read_dataset (--yearly-bill); percent is declared with "
            "units='percent', or bill_units= there (--bill-units), and a price or index with "
            f"bill_units='level'. {_IF_DECIMAL}"
        )
    return values
