"""Regimes, which label the states between which a regression can switch."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import KW_ONLY

import numpy as np

from backtest import History, PluginError
from backtest.extending import (
    MAX_STATES,
    NO_STATE,
    Floats,
    Ints,
    Plugin,
    WholePath,
    blame,
    fresh,
    frozen,
    lean_kernel,
    offers_path,
    pairs_needed,
    require_count,
    require_plugin,
)
from signals.features.base import Feature, FittedOnce, as_feature, one_column
from signals.regimes.markov_fit import FEWEST_VALUES, varies


class Regime(Plugin, ABC):
    """Labels each period with a state. The name of a 0/1 column is one too.

    >>> from backtest import datasets
    >>> from signals import Regime, real_time
    >>> class AfterAFall(Regime):
    ...     def states(self, history):
    ...         return history.excess < 0
    >>> values = real_time(AfterAFall(), datasets.sample())
    >>> print(values.value_counts().sort_index().tolist())  # months in each state
    [673, 436]
    """

    @abstractmethod
    def states(self, history: History) -> Floats:
        """The whole past as seen today: 0, 1, ... for each period, NaN if unknown."""

    def in_hindsight(self, foresight: Callable[[History], History]) -> Regime:
        """For ``hindsight_value``: fitted once, on the history that ``foresight`` leads to."""
        return self if offers_path(self) else _FullSample(self, foresight)


class _FullSample(FittedOnce, Regime):
    def states(self, history: History) -> Floats:
        found = history.state(self, lambda: fresh(self.part).states(self.foresight(history)))
        return np.array(found, dtype=float)[: len(history)]


class PathRegime(WholePath, Regime):
    """A regime that never relabels a period, so one pass serves a whole run.

    >>> from backtest import datasets
    >>> from signals import PathRegime, real_time
    >>> class HighRates(PathRegime):
    ...     def states(self, history):
    ...         return history["tbl"] > 0.05
    >>> values = real_time(HighRates(), datasets.sample())
    >>> print(values.value_counts().sort_index().tolist())  # months in each state
    [813, 296]
    """


@frozen
class HighOrLow(Regime):
    """Splits the values of ``feature`` so far into high (1) and low (0), anew at every close.

    States are unknown until it has ``min_periods`` values (default: five years) that vary, and
    wherever it has no value.
    """

    feature: str | Feature
    _: KW_ONLY
    min_periods: int | None = None

    def __post_init__(self) -> None:
        as_feature(self.feature)
        if self.min_periods is not None:
            require_count("min_periods", self.min_periods, FEWEST_VALUES)

    @abstractmethod
    def is_high(self, values: Floats) -> Floats:
        """0 or 1 for each value. The first is a number, but later ones may be NaN."""

    def states(self, history: History) -> Floats:
        # Several signals of one run may ask at the same close.
        latest: dict[int, Floats] = history.state(self, dict)
        if len(history) not in latest:
            latest.clear()
            (values,) = one_column(self.feature, history).values
            latest[len(history)] = self.label(values, history)
        return latest[len(history)].copy()

    def label(self, values: Floats, history: History) -> Floats:
        """The states of the feature's ``values``, as seen at the last of them."""
        known, states = np.isfinite(values), np.full(len(values), np.nan)
        count, start = np.count_nonzero(known), int(known.argmax()) if len(known) else 0
        if count < pairs_needed(history, None, self.min_periods):
            return states
        if count == len(values) - start:
            if varies(values[start:]):
                states[start:] = self.is_high(values[start:])
        elif varies(values[known]):
            states[known] = self.is_high(np.where(known, values, np.nan)[start:])[known[start:]]
        return states


def as_regime(regime: str | Regime) -> str | Regime:
    if not isinstance(regime, str):
        require_plugin(regime, Regime)
    return regime


def states_at_origins(states: Ints, first: int) -> Ints:
    """The state at the close before each row, from ``first`` to the row after the data."""
    return np.concatenate(([NO_STATE], states))[first:]


def regime_states(regime: str | Regime, history: History) -> Ints:
    """Checked states, with ``NO_STATE`` where unknown."""
    try:
        given = history[regime] if isinstance(regime, str) else regime.states(history)
        values = np.asarray(given, dtype=float)
        if values.shape != (len(history),):
            raise PluginError(
                f"a regime gives one state for each of the {len(history)} periods so far, not "
                f"an array of shape {values.shape}."
            )
        states = np.empty(len(values), np.int64)
        if (wrong := _as_states(values.copy(), states)) >= 0:
            raise PluginError(
                f"states are whole numbers from 0 to {MAX_STATES - 1}, but that of "
                f"{history.layout.calendar.period(wrong)} is {values[wrong]:g}."
            )
    except Exception as error:
        raise blame(error, regime, history.layout.calendar, len(history))  # noqa: B904
    return states


@lean_kernel
def _as_states(values: Floats, states: Ints) -> int:
    """Fill in ``states``. Returns the first row whose value is no state, or -1."""
    for row in range(len(values)):
        value = values[row]
        states[row] = int(value) if 0 <= value < MAX_STATES else NO_STATE
        if not math.isnan(value) and (value < 0 or states[row] != value):
            return row
    return -1
