"""Pooling several signals' forecasts."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import KW_ONLY
from typing import Literal, NamedTuple

import numpy as np

from backtest import History, SettingsError, Signal
from backtest.extending import (
    Floats,
    ForecastPath,
    Ints,
    add_reason,
    describe,
    frozen,
    lean_kernel,
    require,
    require_choice,
    require_count,
    require_positive,
    targets,
)
from signals.composite import Composite, once_all_ready

METHODS = ("mean", "median", "trimmed", "discounted", "best_fit")
_USED_BY = {"trim": "trimmed", "discount": "discounted", "holdout": "discounted"}


@frozen
class Combination(Composite):
    """Pools the forecasts of several ``signals`` (Rapach, Strauss and Zhou 2010).

    ``method`` is their ``"mean"`` or ``"median"``; ``"trimmed"``, the mean without the ``trim``
    highest and lowest; ``"discounted"``, with weights inverse to each signal's squared errors in
    the run so far, which fade by ``discount`` a period and are equal for the first ``holdout``
    errors; or ``"best_fit"``, the signal whose forecast has the least variance.

    It starts when all of them are ready. They must share a target and a horizon.

    >>> from backtest import Timing, datasets, run
    >>> from signals import Combination, Regression
    >>> from strategies import MeanVariance
    >>> signal = Combination([Regression("tbl"), Regression("dfy")], method="discounted")
    >>> result = run(Timing(signal, MeanVariance()), datasets.sample(), start="2010-01")
    >>> print(f"{result.next.forecast:.2%}")
    0.69%
    """

    signals: Iterable[Signal]
    _: KW_ONLY
    method: Literal["mean", "median", "trimmed", "discounted", "best_fit"] = "mean"
    trim: int = 1
    discount: float = 0.9
    holdout: int = 12

    def __post_init__(self) -> None:
        require_choice("method", self.method, METHODS)
        require_count("trim", self.trim, least=0)
        require_positive("discount", self.discount, most=1.0)
        require_count("holdout", self.holdout)
        for name, method in _USED_BY.items():
            if self.method != method and getattr(self, name) != getattr(Combination, name):
                raise SettingsError(f"{name} is a setting of method={method!r} only.")
        require(isinstance(self.signals, Iterable), "Combination takes a list of signals.")
        members = tuple(self.signals)
        require(members, "Combination needs at least one signal.")
        self.adopt(members)
        require(
            self.method != "trimmed" or len(members) > 2 * self.trim,
            f"Trimming {self.trim} from each end leaves none of {len(members)} signals.",
        )
        self.store(signals=members)

    def forecast_path(self, history: History, first: int) -> ForecastPath:
        paths = once_all_ready(self.signals, history, first)
        first = paths[0].first
        if len(paths[0]) == 0:
            return ForecastPath(first, np.empty(0))
        for path in paths:
            require(path.portfolio is None, "Forecasts of portfolios cannot be combined.")
        means = np.array([path.mean for path in paths])
        variances = _of_all([path.variance for path in paths])
        shares = self._shares(means, variances, history, first)
        mean = self._middle(means) if shares is None else (shares * means).sum(axis=0)
        details = {}
        if shares is not None and mean.ndim == 1:
            details = {f"weight {i + 1}": share for i, share in enumerate(shares)}
        naive = _of_all([path.details.get("sample_mean") for path in paths])
        if naive is not None:
            details["sample_mean"] = naive.mean(axis=0)
        variance = None
        if variances is not None:
            variance = (np.min if self.method == "best_fit" else np.mean)(variances, axis=0)
        return ForecastPath(first, mean, variance, None, details, self._fallbacks(paths))

    def _fallbacks(self, paths: list[ForecastPath]) -> dict[int, str]:
        """List each fallback reason once a period, under the first signal that gave it."""
        givers: dict[tuple[int, str], list[str]] = {}
        for member, path in zip(self.signals, paths, strict=True):
            name = describe(member) if path.fallbacks else ""
            for row_and_reason in path.fallbacks.items():
                givers.setdefault(row_and_reason, []).append(name)
        fallbacks: dict[int, str] = {}
        for (row, why), (name, *others) in givers.items():
            add_reason(fallbacks, row, f"{name}{f' and {len(others)} more' * bool(others)}: {why}")
        return fallbacks

    def _middle(self, means: Floats) -> Floats:
        count = len(means)
        trim = {"median": (count - 1) // 2, "trimmed": self.trim}.get(self.method, 0)
        if trim == 0:
            return np.asarray(means.mean(axis=0))
        ordered = np.sort(means, axis=0)
        # NaN sorts last. An asset that one signal cannot forecast yet has no forecast.
        return np.asarray(ordered[trim : count - trim].mean(axis=0) + 0 * ordered[-1])

    def _shares(
        self, means: Floats, variances: Floats | None, history: History, first: int
    ) -> Floats | None:
        """Each signal's weight, shaped like ``means``, for the methods that have weights."""
        if self.method == "discounted":
            return self._inverse_errors(means, history, first)
        if self.method != "best_fit":
            return None
        require(
            variances is not None and means.ndim == 2,
            "method='best_fit' needs forecasts of one asset, each with a variance.",
        )
        best = np.nan_to_num(np.asarray(variances), nan=np.inf).argmin(axis=0)
        return np.asarray(np.arange(len(means))[:, None] == best, dtype=float)

    def _inverse_errors(self, means: Floats, history: History, first: int) -> Floats:
        by_row = means.reshape(*means.shape[:2], -1).transpose(1, 0, 2)

        def empty() -> Errors:
            return Errors.empty(first, history.layout.calendar.length + 1, *by_row.shape[1:])

        # Several rows at once are a whole run, so no earlier losses are carried in.
        errors = empty() if len(by_row) > 1 else history.state((Errors, self), empty)
        errors.made[first : first + len(by_row)] = by_row
        actual = np.array(targets(history, self.target, self.horizon, errors.scored[0]), order="C")
        shares = np.empty(by_row.shape)
        _weigh(errors, actual, first - self.horizon + 1, float(self.discount), self.holdout, shares)
        return shares.transpose(1, 0, 2).reshape(means.shape)


def _of_all(values: list[Floats | None]) -> Floats | None:
    """The signals' values stacked, if every one of them gives numbers."""
    complete = all(value is not None and value.dtype == float for value in values)
    return np.array(values) if complete else None


class Errors(NamedTuple):
    """Forecasts ``made`` (rows by signals by assets), and the losses of those before ``scored``."""

    made: Floats
    loss: Floats
    seen: Ints
    scored: Ints

    @classmethod
    def empty(cls, first: int, rows: int, signals: int, assets: int) -> Errors:
        made, loss = np.full((rows, signals, assets), np.nan), np.zeros((signals, assets))
        return cls(made, loss, np.zeros(assets, np.int64), np.array([first], np.int64))


@lean_kernel
def _weigh(
    errors: Errors, actual: Floats, stop: int, discount: float, holdout: int, shares: Floats
) -> None:
    """At each step, score the forecasts whose targets are complete and share out the weight."""
    made, loss, seen, scored = errors
    signals, assets = loss.shape
    offset = scored[0]
    for step in range(len(shares)):
        for asset in range(assets):
            for row in range(scored[0], stop + step):
                total = actual[row - offset, asset]
                for i in range(signals):
                    total += made[row, i, asset]
                if math.isfinite(total):
                    seen[asset] += 1
                    for i in range(signals):
                        error = actual[row - offset, asset] - made[row, i, asset]
                        loss[i, asset] = discount * loss[i, asset] + error * error
            total = 0.0
            for i in range(signals):
                share = 1 / max(loss[i, asset], 1e-100) if seen[asset] >= holdout else 1.0
                shares[step, i, asset] = share
                total += share
            for i in range(signals):
                shares[step, i, asset] /= total
        scored[0] = max(scored[0], stop + step)
