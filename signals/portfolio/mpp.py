"""The maximally predictable portfolio as a signal."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import KW_ONLY
from typing import NamedTuple

import numpy as np
import pandas as pd

from backtest import DataError, History
from backtest.extending import (
    EXPANDING,
    Flags,
    Floats,
    ForecastPath,
    HistoricalMean,
    Ints,
    Moments,
    Pairs,
    PathSignal,
    check_sample_settings,
    frozen,
    kernel,
    pairs_needed,
    ready_part,
    require,
    require_choice,
    slide,
)
from signals.features.base import Aim, Features, as_features, columns_of
from signals.model import (
    INCOMPLETE_INDEX,
    REASONS,
    USED_MEAN,
    WAITING,
    Fits,
    all_settled,
    choose_layer,
)
from signals.portfolio.eigen import best_free
from signals.portfolio.fitting import NORMALIZATIONS, Normalize, pose, project, scale
from signals.portfolio.long_only import best_long_only
from signals.portfolio.sample import listed, pairs_for, require_enough

# However short the window, a late asset waits until the default covariance matrix has it too.
_MONTHS_TO_JOIN = 60


class Portfolios(NamedTuple):
    """A row per origin. ``eligible`` marks the assets with a full sample; the rest is filled in."""

    eligible: Flags
    weights: Floats
    r2: Floats
    unusable: Flags


@frozen
class MPP(PathSignal):
    """Forecasts the portfolio that ``features`` have predicted best (Lo and MacKinlay 1997).

    At every close it regresses each asset's simple excess return on the features over the last
    ``window`` periods (None: all), and picks the weights that maximise R², which ``long_only``
    keeps nonnegative. With ``normalize="gross"`` their absolute values sum to one. "budget" makes
    the weights themselves sum to one, as in the paper, and can borrow without limit.

    With a ``horizon`` and ``overlapping=False``, the fit uses only every ``horizon``-th pair,
    counting back from the latest. ``window`` and ``min_periods`` still count periods.

    >>> import numpy as np
    >>> import pandas as pd
    >>> from backtest import Dataset, Timing, run
    >>> from signals import MPP, Momentum
    >>> from strategies import ConstantMix
    >>> noise = np.random.default_rng(0).normal(0.005, [0.04, 0.02], (120, 2))
    >>> months = pd.period_range("2000-01", periods=120, freq="M")
    >>> data = Dataset(pd.DataFrame(noise, months, ["stocks", "bonds"]), risk_free=0.002)
    >>> signal = MPP(Momentum(months=3, asset="stocks"), window=60, long_only=True)
    >>> run(Timing(signal, ConstantMix(1.0)), data).next.weights.round(2).to_dict()
    {'stocks': 0.39, 'bonds': 0.61}
    """

    features: Features
    _: KW_ONLY
    window: int | None = 240
    long_only: bool = False
    normalize: Normalize = "gross"
    horizon: int = 1
    overlapping: bool = True
    min_periods: int | None = None

    def __post_init__(self) -> None:
        self.store(features=as_features(self.features))
        check_sample_settings("simple", self.horizon, self.window, self.min_periods, least=3)
        require_choice("normalize", self.normalize, NORMALIZATIONS)
        require_choice("long_only", self.long_only, (False, True))
        require_choice("overlapping", self.overlapping, (False, True))
        require(
            (self.window or 0) % self._stride == 0,
            f"Without overlap, window ({self.window}) must be a multiple of horizon.",
        )

    def cautions(self, first: pd.Period) -> list[str]:
        if self.normalize == "gross" or self.long_only:
            return []
        return [
            "With normalize='budget', long and short weights are divided by their sum. When that "
            "is near zero the leverage is enormous, and a few such periods decide every score."
        ]

    @property
    def _stride(self) -> int:
        return 1 if self.overlapping else self.horizon

    def forecast_path(self, history: History, first: int) -> ForecastPath:
        features = as_features(self.features)
        aim = Aim("simple", self.horizon, self.window, self.min_periods)
        names, columns, made, incomplete = columns_of(features, history, aim)
        assets, origins = history.assets, len(history) + 1 - first
        pairs = history.state(
            (self, len(names)), lambda: Pairs(history, len(names), range(len(assets)))
        )
        revised = not all_settled(features)
        pairs.update(history, first, "simple", self.horizon, columns, revised=revised)
        starts = _starts(history, pairs)
        fits = Fits.empty(origins, len(names))
        chosen = Portfolios(
            self._eligible(history, first, pairs, starts),
            np.zeros((origins, len(assets))),
            np.full(origins, np.nan),
            np.zeros((origins, len(assets)), bool),
        )
        needed = self._needed(history, len(names))
        window = (self.window or EXPANDING) // self._stride
        for moments, rows, origin, delay, step in self._samples(pairs, first, origins):
            _roll(
                moments, rows, pairs.states, origin, delay, window, needed, step, self._stride,
                bool(self.long_only) or None, self.normalize == "budget", fits, chosen,
            )  # fmt: skip
        if incomplete and fits.flags[-1] != WAITING:
            fits.flags[-1] |= INCOMPLETE_INDEX
        if (fits.flags & USED_MEAN).any():
            self._fall_back(history, first, fits, chosen)
        details = {"sample_mean": fits.sample_mean, "r2": chosen.r2}
        details |= zip(["intercept", *names], fits.coefficients.T, strict=True)
        details |= zip([f"weight: {asset}" for asset in assets], chosen.weights.T, strict=True)
        details |= {name: np.array([value]) for name, value in made.items()}
        fallbacks = _fallbacks(assets, first, fits, chosen, starts)
        return ready_part(
            ForecastPath(first, fits.mean, fits.variance, chosen.weights, details, fallbacks)
        )

    def _samples(
        self, pairs: Pairs, first: int, origins: int
    ) -> Iterator[tuple[Moments, Floats, int, int, int]]:
        """Moments, rows, first origin, rows until a target is complete, and first output row."""
        if self._stride == 1:
            yield pairs.moments, pairs.rows, first, self.horizon, 0
            return
        for step in range(min(self.horizon, origins)):
            origin, phase = divmod(first + step, self.horizon)
            rows = pairs.rows[phase :: self.horizon].copy()
            yield Moments.empty(rows.shape[1]), rows, origin, 1, step

    def _needed(self, history: History, predictors: int) -> int:
        """The pairs to wait for. A window or dataset that cannot hold enough is refused."""
        assets, length = history.assets, history.layout.calendar.length
        if self.window is not None:
            require_enough(self.window // self._stride, "the window", assets, predictors)
        require_enough((length - self.horizon) // self._stride, "the data", assets, predictors)
        wanted = pairs_needed(history, self.window, self.min_periods) // self._stride
        return max(wanted, pairs_for(len(assets), predictors))

    def _eligible(self, history: History, first: int, pairs: Pairs, starts: Ints) -> Flags:
        """An asset that starts late joins once it has a return in every pair of the window."""
        origins = np.arange(first, len(history) + 1)[:, None]
        if not starts.any():
            return np.ones((len(origins), len(starts)), bool)
        if self.window is None:
            late = [history.assets[asset] for asset in np.flatnonzero(starts)]
            raise DataError(
                f"An expanding window needs every asset from its start, but these begin later: "
                f"{listed(late)}. Set a window, which each joins once it fills it, or cut the "
                "data with between."
            )
        # Zeros keep the rows complete for the other assets; no fit that uses them is looked at.
        for asset in np.flatnonzero(starts):
            pairs.rows[: starts[asset], pairs.predictors + asset] = 0.0
        oldest = origins - self.horizon + self._stride - self.window
        seasoned = origins - starts >= history.layout.calendar.periods_in(_MONTHS_TO_JOIN)
        return np.asarray((starts == 0) | ((oldest >= starts) & seasoned))

    def _fall_back(self, history: History, first: int, fits: Fits, chosen: Portfolios) -> None:
        """Where nothing could be fitted: equal weights, and their historical mean."""
        failed = fits.flags & USED_MEAN > 0
        simplest = HistoricalMean(window=self.window, horizon=self.horizon)
        means = simplest.forecast_path(history, first)
        means_of_failed = means.mean.reshape(len(means), -1)[failed[means.first - first :]]
        eligible = chosen.eligible[failed]
        chosen.weights[failed] = eligible / eligible.sum(axis=1, keepdims=True)
        fits.coefficients[failed] = 0.0
        for filled in (fits.mean, fits.sample_mean, fits.coefficients[:, 0]):
            filled[failed] = means_of_failed.mean(axis=1, where=eligible)


def _starts(history: History, pairs: Pairs) -> Ints:
    """The row of each asset's first return, or zero if the first complete pair has the asset."""
    if history.closed:
        raise DataError(
            f"The portfolio needs assets that go on trading, but these close: "
            f"{listed(list(history.closed))}. Leave them out, or end the run before."
        )
    returns = history.returns.reshape(len(history), len(history.assets))
    if not np.isnan(returns[1:2]).any():
        return np.zeros(returns.shape[1], np.int64)
    starts = np.isnan(returns).sum(axis=0)
    known = np.isfinite(pairs.rows[: len(history) + 1, : pairs.predictors]).all(axis=1)
    opening = known.argmax() if known.any() else len(history)
    return np.where(starts > max(opening, starts.min()), starts, 0)


def _fallbacks(
    assets: tuple[str, ...], first: int, fits: Fits, chosen: Portfolios, starts: Ints
) -> dict[int, str]:
    begun = np.arange(first, first + len(fits.flags))[:, None] > starts
    young = begun & ~chosen.eligible
    noted = (fits.flags > WAITING) | (young | chosen.unusable).any(axis=1)
    names, fallbacks = np.array(assets), {}
    for step in np.flatnonzero(noted & (fits.flags != WAITING)).tolist():
        reasons = [text for flag, text in REASONS.items() if fits.flags[step] & flag]
        if fits.flags[step] & USED_MEAN:
            reasons.append("the assets get equal weights")
        for marked, why in (
            (chosen.unusable[step], "constant, or a mix of other assets"),
            (young[step], "too short a history"),
        ):
            if marked.any():
                reasons.append(f"left out ({why}): {listed(names[marked].tolist())}")
        fallbacks[first + step] = "; ".join(reasons)
    return fallbacks


@kernel
def _roll(
    moments: Moments,
    rows: Floats,
    states: Ints,
    origin: int,
    delay: int,
    window: int,
    needed: int,
    first_step: int,
    stride: int,
    long_only: bool | None,
    budget: bool,
    fits: Fits,
    chosen: Portfolios,
) -> None:
    """``long_only`` is None for free weights: numba then does not compile the long-only search."""
    for step in range(first_step, len(fits.mean), stride):
        slide(moments, rows, states, origin - delay + 1, window)
        today, weights = rows[origin], chosen.weights[step]
        origin += 1
        layer, fits.flags[step] = choose_layer(moments, 0, needed, False)
        if layer < 0:
            continue
        problem = pose(moments, today, chosen.eligible[step])
        fits.flags[step] = problem.flags
        if problem.flags & USED_MEAN:
            continue
        if long_only is not None:
            r2 = best_long_only(problem.loadings, problem.total, problem.assets, weights)
        else:
            r2 = best_free(problem.loadings, problem.total, problem.assets, weights)
        for asset in range(len(weights)):
            chosen.unusable[step, asset] = chosen.eligible[step, asset]
        for asset in problem.assets:
            chosen.unusable[step, asset] = weights[asset] == 0.0 and long_only is None
        scale(weights, budget)
        chosen.r2[step] = r2
        fits.mean[step], fits.variance[step], fits.sample_mean[step] = project(
            problem, moments, today, weights, fits.coefficients[step]
        )
