"""What every regression signal shares: its sample, its regimes and its fallbacks."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Iterable, Mapping
from dataclasses import KW_ONLY, replace
from typing import Any, ClassVar, NamedTuple

import numpy as np

from backtest import History
from backtest.extending import (
    EXPANDING,
    NO_STATE,
    POOLED,
    Floats,
    ForecastPath,
    HistoricalMean,
    Ints,
    Moments,
    Pairs,
    PathSignal,
    Target,
    add_reason,
    check_sample_settings,
    frozen,
    lean_kernel,
    offers_path,
    pairs_needed,
    ready_part,
    slide,
)
from signals.features.base import Aim, Features, as_features, columns_of
from signals.projection import Projection, load
from signals.regimes.base import Regime, as_regime, regime_states, states_at_origins

# What happened at one origin, as flags that add up.
WAITING, POOLED_STATES, DROPPED, MISSING, TOO_FEW, USED_MEAN = 1, 2, 4, 8, 16, 32
INCOMPLETE_INDEX = 1 << 20  # clear of the flags that subclasses add
REASONS = {
    POOLED_STATES: "today's state is unknown or seen too little, so all states are pooled",
    DROPPED: "a predictor does not vary or repeats others, so it is left out",
    MISSING: "a predictor has no value, so it is left out",
    TOO_FEW: "the window has too few complete pairs",
    USED_MEAN: "the historical mean is used",
    INCOMPLETE_INDEX: "a member of an index has no value, so its mean stands in",
}

_NEVER_REVISED = (str, type(None))


class FitSample(NamedTuple):
    """One asset's pairs, as a kernel gets them. See ``Pairs`` for the layout of the rows.

    With a ``source``, the moments and each origin's predictors are filled in from that.
    """

    moments: Moments
    rows: Floats
    states: Ints
    first: int
    horizon: int
    window: int
    needed: int
    switching: bool
    source: Projection | None = None

    @classmethod
    def of(
        cls, pairs: Pairs, history: History, first: int, aim: Aim, *, switching: bool
    ) -> FitSample:
        needed = pairs_needed(history, aim.window, aim.min_periods)
        return cls(
            pairs.moments, pairs.rows, pairs.states, first, aim.horizon, aim.window or EXPANDING,
            needed, switching,
        )  # fmt: skip


class Fits(NamedTuple):
    """What a kernel fills in, a row per origin. ``coefficients`` has the intercept first."""

    mean: Floats
    variance: Floats
    sample_mean: Floats
    coefficients: Floats
    flags: Ints

    @classmethod
    def empty(cls, origins: int, predictors: int) -> Fits:
        mean, variance, sample_mean = np.full((3, origins), np.nan)
        coefficients = np.full((origins, predictors + 1), np.nan)
        return cls(mean, variance, sample_mean, coefficients, np.zeros(origins, np.int64))


class Estimate(NamedTuple):
    """One asset's fits, the names of their predictors, and any further details.

    ``states`` are those seen at each origin, if the regime has since revised them.
    """

    names: list[str]
    fits: Fits
    details: dict[str, Floats]
    states: Ints | None = None


def all_settled(parts: Iterable[object]) -> bool:
    """Whether none of these features and regimes ever revises its past."""
    return all(offers_path(part) for part in parts if not isinstance(part, _NEVER_REVISED))


@lean_kernel
def catch_up(sample: FitSample, origin: int, needed: int) -> tuple[int, int]:
    """Bring the moments up to ``origin``, and choose a layer of them."""
    _slide(sample, sample.source, origin)
    return choose_layer(sample.moments, sample.states[origin], needed, sample.switching)


@lean_kernel
def choose_layer(moments: Moments, state: int, needed: int, switching: bool) -> tuple[int, int]:
    """The layer of the moments to fit on (negative if none will do), and the flags to report."""
    if moments.progress[1] < needed:
        return -1, WAITING
    if moments.size[POOLED] < needed:
        return -1, TOO_FEW + USED_MEAN
    if not switching:
        return POOLED, 0
    if state == NO_STATE or moments.size[state + 1] < needed:
        return POOLED, POOLED_STATES
    return state + 1, 0


@lean_kernel
def _slide(sample: FitSample, source: Projection | None, origin: int) -> None:
    """Only one branch is compiled, since ``source`` is an argument."""
    if source is None:
        slide(
            sample.moments, sample.rows, sample.states, origin - sample.horizon + 1, sample.window
        )
    if source is not None:
        load(source, origin, sample.states[origin], sample.moments, sample.rows[origin])


@frozen
class PredictiveModel(PathSignal):
    """A model of the return given last period's ``features``, refitted at every close.

    It uses the last ``window`` pairs (default: all), and one fit per state of ``regime``. With
    several assets, each gets its own fit. A subclass supplies ``fit``.
    """

    features: Features
    _: KW_ONLY
    window: int | None = None
    regime: str | Regime | None = None
    target: Target = "simple"
    horizon: int = 1
    min_periods: int | None = None

    needs_features: ClassVar[bool] = True

    def __post_init__(self) -> None:
        self.store(features=as_features(self.features, least=self.needs_features))
        check_sample_settings(self.target, self.horizon, self.window, self.min_periods, least=2)
        if self.regime is not None:
            as_regime(self.regime)

    @abstractmethod
    def fit(
        self, sample: FitSample, fits: Fits, names: list[str], history: History
    ) -> Mapping[str, Floats] | None:
        """For each origin from ``sample.first``: ``catch_up``, fit, and fill in ``fits``.

        It may return more details, each with a value per origin.
        """

    def reason(self, flags: int) -> str:
        return "; ".join(text for flag, text in REASONS.items() if flags & flag)

    def forecast_path(self, history: History, first: int) -> ForecastPath:
        states = None if self.regime is None else regime_states(self.regime, history)
        estimates = [
            self.estimate_asset(history, first, asset, states)
            for asset in range(len(history.assets))
        ]
        if states is not None:
            seen = estimates[0].states
            states = states_at_origins(states, first) if seen is None else seen
        fitted = [estimate.fits for estimate in estimates]
        path = self.assemble(fitted, estimates[0].names, states, history, first)
        more, waited = {}, path.first - first
        for asset, estimate in enumerate(estimates):
            prefix = _prefix(history, asset)
            for name, values in estimate.details.items():
                more[prefix + name] = values[waited:] if waited else values
        return replace(path, details={**path.details, **more}) if more else path

    def estimate_asset(
        self, history: History, first: int, asset: int, states: Ints | None
    ) -> Estimate:
        features: Any = self.features
        aim = self.aim(asset)
        names, columns, made, incomplete = columns_of(features, history, aim)
        pairs = history.state(
            (self, asset, len(names)),
            lambda: Pairs(history, len(names), [asset], regimes=states is not None),
        )
        revised = not all_settled((*features, self.regime))
        pairs.update(history, first, self.target, self.horizon, columns, states, revised=revised)
        fits = Fits.empty(len(history) + 1 - first, len(names))
        sample = FitSample.of(pairs, history, first, aim, switching=states is not None)
        details = {name: np.array([value]) for name, value in made.items()}
        details.update(self.fit(sample, fits, names, history) or {})
        if incomplete and fits.flags[-1] != WAITING:
            fits.flags[-1] |= INCOMPLETE_INDEX
        return Estimate(names, fits, details)

    def aim(self, asset: int) -> Aim:
        return Aim(self.target, self.horizon, self.window, self.min_periods, asset)

    def assemble(
        self,
        fitted: list[Fits],
        names: list[str],
        states: Ints | None,
        history: History,
        first: int,
    ) -> ForecastPath:
        """One path from each asset's fits, with the historical mean where they failed."""
        details: dict[str, Any] = {}
        fallbacks: dict[int, str] = {}
        for asset, fits in enumerate(fitted):
            prefix = _prefix(history, asset)
            if fits.flags.max() > WAITING:
                self._fall_back(fits, history, first, asset)
                for flags in np.unique(fits.flags[fits.flags > WAITING]).tolist():
                    reason = prefix + self.reason(flags)
                    for row in (first + np.flatnonzero(fits.flags == flags)).tolist():
                        add_reason(fallbacks, row, reason)
            details[f"{prefix}sample_mean"] = fits.sample_mean
            for name, values in zip(["intercept", *names], fits.coefficients.T, strict=True):
                details[prefix + name] = values
        if states is not None:
            details["state"] = np.where(states == NO_STATE, np.nan, states)
        if len(fitted) == 1:
            mean, variance = fitted[0].mean, fitted[0].variance
        else:
            mean, variance = np.column_stack([fits.mean for fits in fitted]), None
        return ready_part(ForecastPath(first, mean, variance, None, details, fallbacks))

    def _fall_back(self, fits: Fits, history: History, first: int, asset: int) -> None:
        failed = fits.flags & USED_MEAN > 0
        if failed.any():
            simplest = HistoricalMean(window=self.window, target=self.target, horizon=self.horizon)
            mean, variance = simplest.moments(history, first, asset)
            fits.coefficients[failed] = 0.0
            for filled in (fits.mean, fits.sample_mean, fits.coefficients[:, 0]):
                filled[failed] = mean[failed]
            fits.variance[failed] = variance[failed]


def _prefix(history: History, asset: int) -> str:
    return f"{history.assets[asset]}: " if len(history.assets) > 1 else ""
