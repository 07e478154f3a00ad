"""Predictors lined up with the returns that follow them. The one place where they are shifted."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from backtest.arrays import Floats, Ints, lean_kernel
from backtest.errors import require, require_choice, require_count
from backtest.plugins.base import Target
from backtest.plugins.history import History
from backtest.statistics.moments import NO_STATE, POOLED, Moments, slide

MAX_STATES = 10


def targets(history: History, target: Target, horizon: int, start: int = 0) -> Floats:
    """The excess return over ``horizon`` periods from each row on, where it is complete.

    It has one column per asset, and begins at row ``start``.
    """
    assets = len(history.assets)
    if horizon == 1:
        return (history.log_excess if target == "log" else history.excess)[start:].reshape(
            -1, assets
        )
    if len(history) - start < horizon:
        return np.empty((0, assets))

    def over_horizon(combine: np.ufunc, values: Floats) -> Floats:
        # Shifted slices are several times faster than reducing a view of windows.
        count = len(values) - horizon + 1
        total = values[:count].copy()
        for shift in range(1, horizon):
            combine(total, values[shift : shift + count], out=total)
        return total.reshape(count, -1)

    if target == "log":
        return over_horizon(np.add, history.log_excess[start:])
    growth = over_horizon(np.multiply, 1 + history.returns[start:])
    return growth - over_horizon(np.multiply, 1 + history.risk_free[start:])


def check_sample_settings(
    target: str, horizon: int, window: int | None, min_periods: int | None, least: int
) -> None:
    """Refuse settings that no sample can meet. ``least`` is the fewest pairs that a fit needs."""
    require_choice("target", target, ("simple", "log"))
    require_count("horizon", horizon)
    for name, value in (("window", window), ("min_periods", min_periods)):
        if value is not None:
            require_count(name, value, least)
    if window is not None and min_periods is not None:
        require(min_periods <= window, f"min_periods ({min_periods}) exceeds window ({window}).")


def pairs_needed(history: History, window: int | None, min_periods: int | None) -> int:
    """``min_periods``, by default five years: at least 20 pairs and at most ``window``."""
    if min_periods is not None:
        return min_periods
    five_years = max(history.layout.calendar.periods_in(60), 20)
    return five_years if window is None else min(five_years, window)


class Pairs:
    """A growing table and its running moments, to keep in ``history.state``.

    Row j holds the predictors and the state known at the close before period j, and then the
    targets that start in period j. To forecast row n, ``slide`` to ``n - horizon + 1``, which
    takes in the completed targets only, and apply the fit to the predictors in row n.
    """

    def __init__(
        self, history: History, predictors: int, assets: Sequence[int], *, regimes: bool = False
    ) -> None:
        capacity = history.layout.calendar.length + 1
        self.predictors = predictors
        self.assets = assets[0] if len(assets) == 1 else list(assets)
        self.rows = np.empty((capacity, predictors + len(assets)))
        self.states = np.empty(capacity, np.int64)
        self.rows.fill(np.nan)
        self.states.fill(NO_STATE)
        self.moments = Moments.empty(self.rows.shape[1], MAX_STATES if regimes else 0)
        self._periods, self._revisions = 0, history.revisions

    def update(
        self,
        history: History,
        first: int,
        target: Target,
        horizon: int,
        columns: Sequence[Floats] = (),
        states: Ints | None = None,
        *,
        revised: bool = False,
    ) -> None:
        """Take in the new periods, ready to forecast from row ``first``.

        With ``revised``, earlier predictors and states may have changed; the moments then start
        again if they had used them. The same follows any new vintage of a column that was read.
        """
        known, now = self._periods, len(history)
        new_vintage, self._revisions = history.revisions != self._revisions, history.revisions
        revised = revised or new_vintage
        used = int(self.moments.progress[0])
        stale = used > max(first - horizon + 1, 0)
        since = 0 if revised else known
        tracks = [(self.rows[:, i], column) for i, column in enumerate(columns)]
        for stored, values in tracks if states is None else [*tracks, (self.states, states)]:
            if revised and used > 1 and not stale:
                stale = not np.array_equal(stored[1:used], values[: used - 1], equal_nan=True)
            stored[since + 1 : now + 1] = values[since:]
        start = max(known - horizon + 1, 0)
        completed = targets(history, target, horizon, start)[:, self.assets]
        slot = -1 if completed.ndim == 1 else slice(self.predictors, None)
        self.rows[start : start + len(completed), slot] = completed
        self._periods = now
        if stale and history.revisions:
            self.moments.restart()
        elif stale:
            self.moments.rewind()


def target_moments(
    history: History,
    first: int,
    assets: Sequence[int],
    *,
    window: int | None,
    target: Target = "simple",
    horizon: int = 1,
    last: int | None = None,
) -> tuple[Floats, Floats, Floats]:
    """For rows ``first`` to ``last``: the number of completed targets, their means and scatter."""
    key = (target_moments, tuple(assets), window, target, horizon)
    pairs = history.state(key, lambda: Pairs(history, 0, assets))
    pairs.update(history, first, target, horizon)
    count, width = (len(history) if last is None else last) + 1 - first, len(assets)
    sizes, means, scatters = (
        np.empty(count),
        np.empty((count, width)),
        np.empty((count, width, width)),
    )
    _record(
        pairs.moments, pairs.rows, pairs.states, first - horizon + 1, window or 0,
        sizes, means, scatters,
    )  # fmt: skip
    return sizes, means, scatters


@lean_kernel
def _record(
    moments: Moments,
    rows: Floats,
    states: Ints,
    stop: int,
    window: int,
    sizes: Floats,
    means: Floats,
    scatters: Floats,
) -> None:
    for step in range(len(sizes)):
        slide(moments, rows, states, stop + step, window)
        sizes[step] = moments.size[POOLED]
        for i in range(rows.shape[1]):
            means[step, i] = moments.mean[POOLED, i]
            for j in range(i + 1):
                scatters[step, i, j] = scatters[step, j, i] = moments.scatter[POOLED, i, j]
