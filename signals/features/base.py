"""Features, which are the predictors that a regression can use."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from backtest import History, PluginError
from backtest.extending import (
    Floats,
    Plugin,
    Target,
    WholePath,
    blame,
    describe,
    fresh,
    offers_path,
    require,
    require_plugin,
)


class Feature(Plugin, ABC):
    """A predictor computed from the history. The name of a column is one too.

    >>> import numpy as np
    >>> from backtest import datasets
    >>> from signals import Feature, real_time
    >>> class Drawdown(Feature):
    ...     def values(self, history):
    ...         wealth = np.cumprod(1 + history.returns)
    ...         return wealth / np.maximum.accumulate(wealth) - 1
    >>> print(f"{real_time(Drawdown(), datasets.sample()).min():.0%}")
    -84%
    """

    @abstractmethod
    def values(self, history: History) -> Floats:
        """The whole past as seen today: a value (or a row of them) per period, NaN if unknown."""

    def in_hindsight(self, foresight: Callable[[History], History]) -> Feature:
        """For ``hindsight_value``: fitted once, on the history that ``foresight`` leads to."""
        return self if offers_path(self) else _FullSample(self, foresight)


class PathFeature(WholePath, Feature):
    """A feature whose value for a period never changes later, so one pass serves a whole run.

    >>> from backtest import datasets
    >>> from signals import PathFeature, real_time
    >>> class Squared(PathFeature):
    ...     def values(self, history):
    ...         return history.excess**2
    >>> values = real_time(Squared(), datasets.sample())
    >>> print(f"{values.iloc[-1]:.4f}")
    0.0003
    """


class Aim(NamedTuple):
    """What the model that a feature feeds is forecasting, and from which sample."""

    target: Target = "simple"
    horizon: int = 1
    window: int | None = None
    min_periods: int | None = None
    asset: int | None = None


NEXT_RETURN = Aim()
# A regression's details have these beside the slopes, and scores read the second.
_RESERVED = frozenset({"intercept", "sample_mean"})


class Regressors(NamedTuple):
    """Named predictors. ``details`` describe how they were made today, such as index weights.

    ``incomplete`` says that today's value of an index was made without one of its members.
    """

    names: list[str]
    values: list[Floats]
    details: dict[str, float]
    incomplete: bool = False

    @classmethod
    def joined(cls, parts: Iterable[Regressors]) -> Regressors:
        """Side by side. A name that repeats or is reserved is marked with its position."""
        names: list[str] = []
        values: list[Floats] = []
        details: dict[str, float] = {}
        incomplete = False
        for part in parts:
            taken = part.names[0] in names or part.names[0] in _RESERVED
            mark = f"{len(names) + 1}. " if taken else ""
            names += [mark + name for name in part.names]
            values += part.values
            details |= {mark + name: value for name, value in part.details.items()}
            incomplete |= part.incomplete
        return cls(names, values, details, incomplete)


class LearnedFeature(Feature):
    """A feature that is estimated again at every close, for the model that it feeds."""

    @abstractmethod
    def learn(self, history: History, aim: Aim) -> Regressors:
        """The whole past as seen today, learning from completed targets only."""

    def values(self, history: History, aim: Aim = NEXT_RETURN) -> Floats:
        columns = self.learn(history, aim).values
        return columns[0] if len(columns) == 1 else np.column_stack(columns)


class FittedOnce(WholePath):
    """A ``part`` whose past is the one seen at the end of the data. It is a leak, and says so."""

    def __init__(self, part: Any, foresight: Callable[[History], History]) -> None:
        self.part, self.foresight = part, foresight

    def __repr__(self) -> str:
        return f"full_sample({describe(self.part)})"

    def is_causal(self) -> bool:
        """Its values are fixed before the run, like those of a column made with hindsight."""
        return True

    def cautions(self, first: object) -> list[str]:
        return [f"{describe(self.part)} was fitted on all the data, which is a leak."]


class _FullSample(FittedOnce, LearnedFeature):
    def learn(self, history: History, aim: Aim) -> Regressors:
        def fit() -> Regressors:
            whole = self.foresight(history)
            return columns_of([fresh(self.part)], whole, aim._replace(window=None))

        found = history.state((self, aim), fit)
        return Regressors(found.names, [one[: len(history)] for one in found.values], {})


class Growing:
    """Values that never change once computed, kept in ``history.cache`` and added to."""

    def __init__(self) -> None:
        self._buffer = np.empty(0)
        self._rows = 0

    def extend(self, history: History, since: Callable[[History, int], Floats]) -> Floats:
        """All values so far, read-only. ``since(history, row)`` gives those from a row on."""
        if self._rows < len(history):
            new = since(history, self._rows)
            if self._rows == 0:
                self._buffer = np.full((history.layout.calendar.length, *new.shape[1:]), np.nan)
            self._buffer[self._rows : len(history)] = new
            self._rows = len(history)
        known = self._buffer[: len(history)]
        known.flags.writeable = False
        return known


def trailing(values: Floats, start: int, count: int) -> Floats:
    """The last ``count`` values at each row from ``start``, on a new last axis; NaN before any."""
    missing = np.full((max(count - 1 - start, 0), *values.shape[1:]), np.nan)
    padded = np.concatenate([missing, values[max(start - count + 1, 0) :]])
    return sliding_window_view(padded, count, axis=0)


Features = str | Feature | Iterable[str | Feature]


def as_features(features: Features, *, least: int = 1) -> tuple[str | Feature, ...]:
    require(
        not isinstance(features, set | frozenset),
        "Give the features as a list: a set has no order for slopes, signs and priors to follow.",
    )
    listed = (features,) if isinstance(features, str) else features
    found = tuple(listed) if isinstance(listed, Iterable) else (listed,)
    require(len(found) >= least, "At least one feature is needed.")
    return tuple(map(as_feature, found))


def as_feature(feature: str | Feature) -> str | Feature:
    if not isinstance(feature, str):
        require_plugin(feature, Feature)
    return feature


def columns_of(features: Iterable[str | Feature], history: History, aim: Aim) -> Regressors:
    """The columns that the features give. An index among them learns from ``aim``."""
    listed = list(features)
    named = [feature for feature in listed if isinstance(feature, str)]
    if len(set(named) - _RESERVED) == len(listed):
        return Regressors(named, [history[name] for name in named], {})
    return Regressors.joined(_checked_columns(feature, history, aim) for feature in listed)


def one_column(feature: str | Feature, history: History, aim: Aim = NEXT_RETURN) -> Regressors:
    """The columns of a feature that must give exactly one."""
    found = columns_of([feature], history, aim)
    require(len(found.names) == 1, f"One column is needed here, not {', '.join(found.names)}.")
    return found


def column_names(name: str, count: int) -> list[str]:
    return [name] if count == 1 else [f"{name}[{i + 1}]" for i in range(count)]


def _checked_columns(feature: str | Feature, history: History, aim: Aim) -> Regressors:
    if isinstance(feature, str):
        return Regressors([feature], [history[feature]], {})
    try:
        # A subclass that overrides values is asked through it.
        if isinstance(feature, LearnedFeature) and type(feature).values is LearnedFeature.values:
            return feature.learn(history, aim)
        values = np.asarray(feature.values(history), dtype=float)
        if values.ndim not in (1, 2) or len(values) != len(history):
            raise PluginError(
                f"a feature gives one value for each of the {len(history)} periods so far, not "
                f"an array of shape {values.shape}. Use NaN where there is none."
            )
    except Exception as error:
        raise blame(error, feature, history.layout.calendar, len(history))  # noqa: B904
    name = history.state((describe, feature), lambda: describe(feature))
    columns = [values] if values.ndim == 1 else list(values.T)
    return Regressors(column_names(name, len(columns)), columns, {})
