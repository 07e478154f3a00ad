"""Other futures: the same data up to a cut, and nothing or nonsense after it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from backtest.arrays import Flags, Floats
from backtest.data.dataset import Dataset
from backtest.data.revisions import Revisions
from backtest.data.vintages import Vintages
from backtest.datasets.releases.reader import holds_vintages
from backtest.errors import SettingsError


def other_future(data: Any, built: Dataset, cut: int, random: np.random.Generator | None) -> Any:
    """``data`` with everything after row ``cut`` of ``built`` removed, or scrambled by ``random``.

    It may be a dataset, vintages, a pandas object, or a dict, list or tuple of those.
    """
    if isinstance(data, Mapping):
        return {name: other_future(part, built, cut, random) for name, part in data.items()}
    if isinstance(data, list | tuple):
        return type(data)(other_future(part, built, cut, random) for part in data)
    last_month = built.calendar.first_end + built.calendar.months * (cut - 1)
    if isinstance(data, Dataset):
        rows = int((data.calendar.ends <= last_month).sum())
        if random is None:
            return data.between(None, data.calendar.period(rows - 1))
        return data.with_future(rows, lambda values, later: _scrambled(values, later, random))
    if isinstance(data, Vintages):
        series = {name: _altered(one, last_month, random) for name, one in data.series.items()}
        return replace(data, series=series)
    if isinstance(data, pd.DataFrame) and holds_vintages([*data.index.names, *data.columns]):
        raise SettingsError(
            "audit cannot cut a table of vintages by its rows. Give it datasets.vintages(table)."
        )
    if not isinstance(data, pd.DataFrame | pd.Series):
        raise SettingsError(f"audit cannot cut raw data of type {type(data).__name__}.")
    if isinstance(data.index, pd.DatetimeIndex | pd.PeriodIndex):
        later = np.asarray((data.index.year - 1970) * 12 + data.index.month - 1 > last_month)
    else:
        # Without dates, each row is taken for one period, ending where the dataset ends.
        later = np.arange(len(data)) >= len(data) - (len(built) - cut)
    if random is None:
        return data[~later].copy()
    if isinstance(data, pd.Series):
        return _scrambled_series(data, later, random)
    return data.apply(_scrambled_series, args=(later, random))


def hides_a_closure(built: Dataset, cut: int) -> bool:
    """Whether raw data that stop here cannot show that an asset has closed.

    At its last close it still looks open. One period later, a reader takes it for out of date.
    """
    return any(cut - stop in (0, 1) for stop in built.panel.closed.values())


def _altered(series: Revisions, month: int, random: np.random.Generator | None) -> Revisions:
    if random is not None:
        return series.with_future(month, lambda values, later: _scrambled(values, later, random))
    # A series that has no vintage yet keeps an empty one.
    kept = slice(max(int((series.released <= month).sum()), 1))
    early = Revisions(series.values[kept], series.dated, series.released[kept], series.newest[kept])
    return early.with_future(month, lambda values, later: np.full_like(values, np.nan))


def follows_the_calendar(values: Floats) -> bool:
    """Whether a column could be made from the dates alone, as a constant, season or trend can."""
    known = values[~np.isnan(values)]
    steps = np.diff(known)
    trend = (steps >= 0).all() and (not (known % 1).any() or np.allclose(steps, steps[:1]))
    return bool(trend or any(np.array_equal(known[lag:], known[:-lag]) for lag in (4, 12)))


def _scrambled_series(series: pd.Series[Any], later: Flags, random: np.random.Generator) -> Any:
    if series.dtype.kind not in "fiub":
        return series.copy()
    values = series.to_numpy(float, na_value=np.nan)
    # Whole numbers may be dates, such as 194701, which the builder needs as they are.
    if series.dtype.kind != "f" and follows_the_calendar(values):
        return series.copy()
    scrambled = pd.Series(_scrambled(values, later, random), series.index, name=series.name)
    return scrambled.astype(series.dtype)


def _scrambled(values: Floats, later: Flags, random: np.random.Generator) -> Floats:
    """Levels such as prices are nudged, so that they stay plausible; the rest are drawn anew."""
    known = ~np.isnan(values)
    scrambled, chosen = values.copy(), later & known
    if chosen.any():
        if values[known].min() > 0 and (values[known] % 1).any():
            scrambled[chosen] *= np.exp(random.normal(0.1, 0.1, chosen.sum()))
        else:
            scrambled[chosen] = random.choice(values[known], chosen.sum())
    return scrambled
