"""Forecasts that were made elsewhere, to score and trade like any signal's."""

from __future__ import annotations

from dataclasses import KW_ONLY, dataclass
from os import PathLike
from typing import Any, Literal

import numpy as np
import pandas as pd

from backtest import DataError, History, LookAheadError, Predictors, SettingsError, datasets
from backtest.extending import (
    Calendar,
    Flags,
    Floats,
    ForecastPath,
    HistoricalMean,
    Ints,
    PathSignal,
    Target,
    add_reason,
    check_sample_settings,
    frozen,
    on_calendar,
    require_choice,
    unknown_name,
)

# As a decimal, a typical premium of 60% a year. As a percent, one of 0.6% a year.
_LARGEST_A_MONTH = 0.05
_SMALLEST_PERCENT_A_MONTH = 0.02
_HOW_DATED = (
    "Say how the forecasts are dated: dated='target' if a row holds the forecast of its own "
    "period, or dated='origin' if it holds the one made at that period's close, for the next."
)


@dataclass(frozen=True, repr=False)
class _Sheet:
    """A table that cannot be changed, and that hashes as a setting must."""

    calendar: Calendar
    names: tuple[str, ...]
    content: bytes

    @classmethod
    def of(cls, table: pd.Series[float] | pd.DataFrame) -> _Sheet:
        calendar, names, values = on_calendar(table, "forecasts")
        for name in np.array(names)[np.isnan(values).all(axis=0)].tolist():
            raise DataError(f"The column {name!r} holds no forecast.")
        _refuse_marked(
            table.to_frame(names[0]) if isinstance(table, pd.Series) else table, calendar
        )
        return cls(calendar, tuple(names), values.tobytes())

    @property
    def numbers(self) -> Floats:
        return np.frombuffer(self.content).reshape(-1, len(self.names))

    def __repr__(self) -> str:
        return repr(self.names[0]) if len(self.names) == 1 else f"{len(self.names)} columns"


@frozen
class Forecasts(PathSignal):
    """Ready-made forecasts of excess returns: a Series, or a table or file, a column per asset.

    ``dated`` has no default. With ``"target"``, a row is dated by the first period that it
    forecasts, as in ``result.forecasts``. With ``"origin"``, it is dated by the period at whose
    close it was made. Each of ``values`` is the "simple" or "log" ``target`` over the whole
    ``horizon``. ``units`` is ``"percent"``, or ``"decimal"`` to vouch for values that look like
    percent.

    A run lasts from the first forecast to the last. In a gap the historical mean stands in, and
    ``result.fallbacks`` says so.

    >>> import pandas as pd
    >>> from signals import Forecasts
    >>> made = pd.Series([0.004, 0.007], pd.period_range("1990-01", periods=2, freq="M"), name="nn")
    >>> Forecasts(made, dated="origin")
    Forecasts('nn', dated='origin')
    """

    values: Any
    _: KW_ONLY
    dated: Literal["target", "origin"] | None = None
    horizon: int = 1
    target: Target = "simple"
    units: Literal["decimal", "percent"] | None = None

    ready_made = True
    """It learns nothing from the history, so it cannot be refitted on a simulated one."""

    def __post_init__(self) -> None:
        if self.dated not in ("target", "origin"):
            raise SettingsError(_HOW_DATED)
        check_sample_settings(self.target, self.horizon, None, None, least=1)
        if self.units is not None:
            require_choice("units", self.units, ("decimal", "percent"))
        if not isinstance(self.values, _Sheet):
            is_file = isinstance(self.values, str | PathLike)
            self.store(
                values=_Sheet.of(datasets.read_table(self.values) if is_file else self.values)
            )
        for name, column in zip(self.values.names, self.values.numbers.T, strict=True):
            self._check_size(name, float(np.nanmean(np.abs(column))))

    def forecast_path(self, history: History, first: int) -> ForecastPath:
        calendar, assets = history.layout.calendar, history.assets
        given, starts = history.state(self, lambda: self._placed(calendar, assets))
        rows, listed = np.arange(first, len(history) + 1), _listed(history, first)
        # Only an asset that starts late may be without a forecast once the run has begun.
        on_time = ~np.isnan(history.returns[:1]).reshape(-1, len(assets)).any(axis=0)
        due = listed & (rows[:, None] >= np.maximum(starts, starts[on_time].max(initial=1)))
        mean = np.where(due, given[rows], np.nan)
        fallbacks: dict[int, str] = {}
        gaps = due & np.isnan(mean)
        for asset in np.flatnonzero(gaps.any(axis=0)).tolist():
            simplest = HistoricalMean(target=self.target, horizon=self.horizon)
            gap, of = gaps[:, asset], f" of {assets[asset]}" * (len(assets) > 1)
            mean[gap, asset] = np.nan_to_num(simplest.moments(history, first, asset)[0][gap])
            for row in rows[gap].tolist():
                add_reason(fallbacks, row, f"no forecast{of} is given; the historical mean is used")
        return ForecastPath(first, mean[:, 0] if len(assets) == 1 else mean, fallbacks=fallbacks)

    def last_row(self, calendar: Calendar, assets: tuple[str, ...]) -> int:
        """The last row that it forecasts for every asset, where a run ends."""
        own, names = self.values.calendar, self.values.names
        known = ~np.isnan(self.values.numbers)
        if set(names) & set(assets):
            known = known[:, np.isin(names, assets)]
        last = own.period(own.length - 1 - known[::-1].argmax(axis=0).max())
        return calendar.last_row(last) + (self.dated == "origin")

    def cautions(self, first: pd.Period) -> list[str]:
        return [
            "The forecasts were made elsewhere. That each used only what was known at the time "
            "rests on their author's word: the leak screen finds only gross errors of dating."
        ]

    def _placed(self, calendar: Calendar, assets: tuple[str, ...]) -> tuple[Floats, Ints]:
        """The decimal forecast of each row and asset, and each asset's first row."""
        own = self.values.calendar
        offset, apart = divmod(own.first_end - calendar.first_end, calendar.months)
        if own.months != calendar.months or apart:
            raise DataError(
                f"The forecasts ({own}) and the returns ({calendar}) have different periods. "
                "Give a forecast for each period of the returns, or resample the data."
            )
        values = self.values.numbers[:, self._columns(assets)]
        rows = np.arange(own.length) + offset + (self.dated == "origin")
        known = ~np.isnan(values)
        starts, ends = rows[known.argmax(axis=0)], rows[::-1][known[::-1].argmax(axis=0)]
        for column in np.flatnonzero(2 * known.sum(axis=0) <= ends - starts + 2):
            if known[:, column].sum() > 2:
                raise DataError(
                    f"Half or more of the periods from {calendar.period(starts[column])} to "
                    f"{calendar.period(ends[column])} have no forecast. Give one for each period "
                    "of the returns, or resample the data."
                )
        inside = (rows >= 0) & (rows <= calendar.length)
        placed = np.full((calendar.length + 1, len(assets)), np.nan)
        placed[rows[inside]] = values[inside] / (100 if self.units == "percent" else 1)
        return placed, starts

    def _columns(self, assets: tuple[str, ...]) -> list[int]:
        names = self.values.names
        if len(names) == len(assets) == 1:
            return [0]
        for asset in assets:
            if asset not in names:
                raise DataError(
                    "Give one Series of forecasts for one asset, or a column named for each "
                    f"asset. {unknown_name('column', asset, names)}"
                )
        return [names.index(asset) for asset in assets]

    def _check_size(self, name: str, size: float) -> None:
        months = self.values.calendar.months * self.horizon
        span = f"{size:.2g} over {months} month{'s' * (months > 1)}"
        if self.units is None and size > _LARGEST_A_MONTH * months:
            raise DataError(
                f"{name!r} looks like percent, or like a yearly rate: a typical forecast is "
                f"{span}. Declare percent with units='percent' (--forecast-units percent), and a "
                "longer span with horizon (--forecast-horizon). If these really are decimals, "
                "say units='decimal'."
            )
        if self.units == "percent" and 0 < size < _SMALLEST_PERCENT_A_MONTH * months:
            raise DataError(
                f"{name!r} looks like decimals, not percent: a typical forecast is {span}. Leave "
                "out units='percent' (--forecast-units)."
            )


def _listed(history: History, first: int) -> Flags:
    """For each row from ``first`` on, the assets that had a return in the period before."""
    before = history.returns[max(first - 1, 0) :].reshape(-1, len(history.assets))
    return np.vstack([np.zeros((int(first == 0), before.shape[1]), bool), ~np.isnan(before)])


def _refuse_marked(frame: Any, dated: Calendar) -> None:
    """Values computed from a reader's columns carry their lags and hindsight marks."""
    for name, column in Predictors(frame).columns_on(dated).items():
        if column.marks.hindsight:
            raise LookAheadError(f"{name!r} was computed with hindsight, so it is no forecast.")
        if column.marks.lag:
            raise LookAheadError(
                f"{name!r} was computed from values that are published {column.marks.lag} "
                "month(s) after their date. If its dates allow for that, say so: pass "
                f"Predictors(forecasts, lags={{{name!r}: 0}}).frame."
            )
