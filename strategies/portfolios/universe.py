"""Which assets a strategy may choose among, and their recent returns."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from backtest import History, SettingsError
from backtest.extending import Flags, Floats, listing, require, unknown_name


def checked_names(assets: Iterable[str] | None) -> tuple[str, ...] | None:
    if assets is None:
        return None
    listed = assets if isinstance(assets, Iterable) and not isinstance(assets, str) else [assets]
    names = tuple(map(str, listed))
    require(names, "assets must name at least one asset.")
    require(len(set(names)) == len(names), f"assets names an asset twice: {', '.join(names)}.")
    return names


def named(setting: str, names: Iterable[str] | None, history: History) -> Flags:
    """A flag for each asset that is among ``names``; for all of them if that is None."""
    names = history.assets if names is None else tuple(names)
    for name in names:
        if name not in history.assets:
            raise SettingsError(f"{setting}: {unknown_name('asset', name, history.assets)}")
    return np.array([asset in names for asset in history.assets])


def seasoned(history: History, first: int, periods: int) -> Flags:
    """For each row from ``first`` and each asset, whether it has ever had this many returns."""
    starts, stops = listing(history)
    rows = np.arange(first, len(history) + 1)[:, None]
    return np.asarray(np.minimum(rows, stops) - starts >= periods)


def trailing(returns: Floats, first: int, periods: int) -> Floats:
    """The last ``periods`` returns before each row from ``first``, newest first, on a third axis.

    Those from before the data are NaN.
    """
    known = returns[max(first - periods, 0) :]
    known = known[:, None] if known.ndim == 1 else known
    padded = np.concatenate([np.full((max(periods - first, 0), known.shape[1]), np.nan), known])
    return sliding_window_view(padded, periods, axis=0)[:, :, ::-1]


def periods_of(months: int, history: History, least: int = 1) -> int:
    """A look-back in the data's periods, which must cover it exactly."""
    each = history.layout.calendar.months
    require(
        months % each == 0 and months >= least * each,
        f"months is {months}, but a period of these data has {each}: give a multiple of {each}, "
        f"at least {least * each}.",
    )
    return months // each
