"""One slope for several assets."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import KW_ONLY
from typing import Any, NamedTuple

import numpy as np

from backtest import History, SettingsError
from backtest.extending import (
    POOLED,
    USED,
    Flags,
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
    require,
    slide,
    solve_slopes,
    unknown_name,
)
from signals.features.base import Aim, as_feature, columns_of
from signals.model import DROPPED, REASONS, TOO_FEW, USED_MEAN, FitSample, all_settled

_OWN = "{asset}"


@frozen
class PooledRegression(PathSignal):
    """Regresses every asset's excess return at once: an intercept each, and slopes in common.

    Each of ``features`` is a column or a feature that all the assets share, or each asset's own
    predictor: a dict by asset, or a name in which ``{asset}`` stands for the asset's.
    ``"{asset}"`` alone is its last return. An asset is forecast once it has ``min_periods`` pairs.

    ``window``, ``target`` and ``horizon`` are those of ``Regression``.

    >>> import numpy as np
    >>> import pandas as pd
    >>> from backtest import Dataset, Timing, run
    >>> from signals import PooledRegression
    >>> from strategies import MeanVariance
    >>> noise = np.random.default_rng(0).normal(0.005, [0.04, 0.02], (120, 2))
    >>> months = pd.period_range("2000-01", periods=120, freq="M")
    >>> data = Dataset(pd.DataFrame(noise, months, ["stocks", "bonds"]), risk_free=0.002)
    >>> signal = PooledRegression(["{asset}"])
    >>> run(Timing(signal, MeanVariance()), data).next.forecast.round(4).to_dict()
    {'stocks': -0.0131, 'bonds': 0.0028}
    """

    features: Any
    _: KW_ONLY
    window: int | None = None
    target: Target = "simple"
    horizon: int = 1
    min_periods: int | None = None

    def __post_init__(self) -> None:
        given = self.features
        several = isinstance(given, Iterable) and not isinstance(given, str | Mapping)
        self.store(features=tuple(map(_frozen_feature, given if several else [given])))
        require(self.features, "At least one feature is needed.")
        check_sample_settings(self.target, self.horizon, self.window, self.min_periods, least=2)

    def forecast_path(self, history: History, first: int) -> ForecastPath:
        assets = history.assets
        names, samples = zip(
            *(self._sample(history, first, asset) for asset in range(len(assets))), strict=True
        )
        count, steps = len(names[0]), len(history) + 1 - first
        require({*map(len, names)} == {count}, "Every asset needs as many predictors.")
        pool = _Pool.empty(steps, len(assets), count + 1)
        for asset, sample in enumerate(samples):
            _gather(sample, pool, asset)
        slopes, parts = np.empty((steps, count)), np.full((steps, count), USED)
        _solve(pool, Moments.empty(count + 1), parts, np.empty((count + 1, count + 1)), slopes)
        today = np.stack([sample.rows[first : first + steps, :count] for sample in samples], axis=1)
        departures = today - pool.mean[..., :count]
        mean = pool.mean[..., count] + np.einsum("sak,sk->sa", np.nan_to_num(departures), slopes)
        begun = pool.most >= samples[0].needed
        # Only an asset that starts late may be without a forecast once the run has begun.
        on_time = ~np.isnan(history.returns[:1]).reshape(-1, len(assets)).any(axis=0)
        begun &= begun[:, on_time].all(axis=1, keepdims=True)
        few = begun & (pool.size < samples[0].needed)
        simplest = HistoricalMean(window=self.window, target=self.target, horizon=self.horizon)
        for asset in np.flatnonzero(few.any(axis=0)).tolist():
            mean[few[:, asset], asset] = simplest.moments(history, first, asset)[0][few[:, asset]]
        mean[~begun] = np.nan
        problems = {
            REASONS[DROPPED]: begun & (parts != USED).any(axis=1, keepdims=True),
            "a predictor has no value, so its mean stands in": begun & np.isnan(today).any(axis=2),
            f"{REASONS[TOO_FEW]}; {REASONS[USED_MEAN]}": few,
        }
        labels = [own[0] if len(set(own)) == 1 else None for own in zip(*names, strict=True)]
        details = {label or f"slope {i + 1}": slopes[:, i] for i, label in enumerate(labels)}
        mean = mean[:, 0] if len(assets) == 1 else mean
        return ForecastPath(first, mean, None, None, details, _reasons(problems, assets, first))

    def _sample(self, history: History, first: int, asset: int) -> tuple[list[str], FitSample]:
        features = [_feature_of(one, history.assets, asset) for one in self.features]
        aim = Aim(self.target, self.horizon, self.window, self.min_periods, asset)
        names, columns, *_ = columns_of(features, history, aim)
        pairs = history.state((self, asset), lambda: Pairs(history, len(names), [asset]))
        revised = not all_settled(features)
        pairs.update(history, first, self.target, self.horizon, columns, revised=revised)
        return names, FitSample.of(pairs, history, first, aim, switching=False)


def _frozen_feature(feature: Any) -> Any:
    if not isinstance(feature, Mapping | tuple):
        return as_feature(feature)
    return tuple((str(asset), as_feature(own)) for asset, own in dict(feature).items())


def _feature_of(feature: Any, assets: tuple[str, ...], asset: int) -> Any:
    if not isinstance(feature, tuple):
        return feature.replace(_OWN, assets[asset]) if isinstance(feature, str) else feature
    by_asset = dict(feature)
    for name in by_asset.keys() - set(assets):
        raise SettingsError(unknown_name("asset", name, assets))
    require(assets[asset] in by_asset, f"The dict of predictors has none for {assets[asset]!r}.")
    return by_asset[assets[asset]]


def _reasons(problems: Mapping[str, Flags], assets: tuple[str, ...], first: int) -> dict[int, str]:
    reasons: dict[int, str] = {}
    for reason, affected in problems.items():
        for step in np.flatnonzero(affected.any(axis=1)).tolist():
            named = (
                "" if affected[step].all() else f"{', '.join(np.array(assets)[affected[step]])}: "
            )
            add_reason(reasons, first + step, named + reason)
    return reasons


class _Pool(NamedTuple):
    """At each origin: each asset's number of pairs, the ``most`` it has had, and its means; and
    the sum over assets of the cross-products about those means."""

    size: Ints
    most: Ints
    mean: Floats
    scatter: Floats

    @classmethod
    def empty(cls, steps: int, assets: int, columns: int) -> _Pool:
        size, most = np.zeros((2, steps, assets), np.int64)
        mean, scatter = np.zeros((steps, assets, columns)), np.zeros((steps, columns, columns))
        return cls(size, most, mean, scatter)


@lean_kernel
def _gather(sample: FitSample, pool: _Pool, asset: int) -> None:
    moments, rows, states, first, horizon, window, _, _, _ = sample
    for step in range(len(pool.size)):
        slide(moments, rows, states, first + step - horizon + 1, window)
        pool.size[step, asset], pool.most[step, asset] = moments.size[POOLED], moments.progress[1]
        for i in range(rows.shape[1]):
            pool.mean[step, asset, i] = moments.mean[POOLED, i]
            for j in range(i + 1):
                pool.scatter[step, i, j] += moments.scatter[POOLED, i, j]


@lean_kernel
def _solve(pool: _Pool, joint: Moments, parts: Ints, work: Floats, slopes: Floats) -> None:
    steps, assets, columns = pool.mean.shape
    for step in range(steps):
        joint.size[POOLED] = pool.size[step].sum()
        for i in range(columns):
            # The solver uses the means only to judge how much of a variance is rounding.
            joint.mean[POOLED, i] = 0.0
            for asset in range(assets):
                joint.mean[POOLED, i] += abs(pool.mean[step, asset, i]) / assets
            for j in range(i + 1):
                joint.scatter[POOLED, i, j] = pool.scatter[step, i, j]
        solve_slopes(joint, POOLED, parts[step], work)
        for i in range(columns - 1):
            slopes[step, i] = work[columns - 1, i]
