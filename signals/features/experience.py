"""The growth that investors have lived through, as a predictor (Nagel and Xu)."""

from __future__ import annotations

import ast
import math
from dataclasses import KW_ONLY
from numbers import Real
from typing import Literal

import numpy as np
import pandas as pd

from backtest import DataError, Dataset, History
from backtest.extending import (
    Floats,
    frozen,
    histories,
    last_history,
    require,
    require_count,
    unknown_name,
    vintage_error,
)
from signals.beliefs import convert_gain, learn, require_gain
from signals.features.base import Growing, PathFeature

_WARM_UP_MONTHS = 60


@frozen
class ExperiencedGrowth(PathFeature):
    """The mean of ``column`` as believed by someone who learns it from experience.

    The predictor is Nagel and Xu's (2022).

    Each value moves the belief by ``gain`` times the surprise; with no gain it is the mean so far.
    The gain is per period, or per ``per_months`` months and converted to the data's frequency. With
    a gain, the belief's ``start`` is a "flat" prior, which gives the first value no more weight
    than its age deserves; or the "first" value, or a number. It is NaN until ``min_periods`` values
    are known, which keeps wild early beliefs out of a regression. By default a flat start waits
    five years, or ``1 / gain`` periods if that is less, and the others do not wait.

    >>> from backtest import datasets
    >>> from signals import ExperiencedGrowth, real_growth, real_time
    >>> data = real_growth(datasets.sample(), dividends=None)
    >>> values = real_time(ExperiencedGrowth("real_return", gain=0.018, per_months=3), data)
    >>> print(f"{values.iloc[-1]:.4f}")
    0.0060
    """

    column: str
    _: KW_ONLY
    gain: float | None = None
    per_months: int | None = None
    start: Literal["first", "flat"] | float = "flat"
    min_periods: int | None = None

    def __post_init__(self) -> None:
        require(isinstance(self.column, str), f"column must be a name, not {self.column!r}.")
        if self.min_periods is not None:
            require_count("min_periods", self.min_periods, least=0)
            self.store(min_periods=int(self.min_periods))
        if self.per_months is not None:
            require_count("per_months", self.per_months)
            self.store(per_months=int(self.per_months))
        if isinstance(self.start, Real) and math.isfinite(self.start):
            self.store(start=float(self.start))
        else:
            require(
                self.start in ("first", "flat"),
                f"start must be 'first', 'flat' or a finite number, not {self.start!r}.",
            )
        if self.gain is None:
            require(
                self.per_months is None and isinstance(self.start, str),
                "per_months and a starting belief need a gain; without one nothing is forgotten.",
            )
        else:
            require_gain(self.gain)
            self.store(gain=float(self.gain))

    @classmethod
    def named(cls, name: str) -> ExperiencedGrowth | None:
        """The ``ExperiencedGrowth`` that has this name in a regression, or None."""
        try:
            match ast.parse(name, mode="eval").body:
                case ast.Call(ast.Name(cls.__name__), [ast.Constant(str(column))], keywords):
                    settings = {str(one.arg): ast.literal_eval(one.value) for one in keywords}
                    return cls(column, **settings)
        except (SyntaxError, TypeError, ValueError):
            pass
        return None

    def values(self, history: History) -> Floats:
        months = history.layout.calendar.months
        learner, beliefs = history.cache(self, lambda: (Learner(self, months), Growing()))
        return beliefs.extend(history, lambda past, row: learner.observe(past[self.column][row:]))

    def series(self, data: Dataset) -> pd.Series[float]:
        """The belief at each close, from what had been published by then."""
        if self.column in data.vintages:
            values = np.array([self.values(history)[-1] for history in histories(data)])
        else:
            values = self.values(last_history(data))
        return pd.Series(values.copy(), data.calendar.index, name=repr(self))


class Learner:
    """One run's belief, which takes observations of ``months`` months in any number of steps."""

    def __init__(self, settings: ExperiencedGrowth, months: int) -> None:
        self.fading = settings.gain is not None
        self.flat = self.fading and settings.start == "flat"
        self.gain = settings.gain or math.inf
        if settings.per_months is not None:
            self.gain = convert_gain(self.gain, from_months=settings.per_months, to_months=months)
        self.belief = math.nan if isinstance(settings.start, str) else settings.start
        self.weighted = self.weights = 0.0
        self.wanted = settings.min_periods or 0
        if settings.min_periods is None and settings.start == "flat":
            memory = 1 / self.gain if self.fading else math.inf
            self.wanted = math.ceil(min(_WARM_UP_MONTHS / months, memory))

    def observe(self, growth: Floats) -> Floats:
        """The belief after each of these further observations."""
        beliefs = self._beliefs(growth)
        if self.wanted > 0:
            wanted = self.wanted - np.cumsum(~np.isnan(growth))
            beliefs[wanted > 0], self.wanted = np.nan, int(wanted[-1])
        return beliefs

    def _beliefs(self, growth: Floats) -> Floats:
        if not self.flat:
            beliefs, self.belief = self._from(self.belief, growth)
            return beliefs
        # A flat prior leaves the fading weights, scaled to add up to one.
        weighted, self.weighted = self._from(self.weighted, growth)
        weights, self.weights = self._from(self.weights, 0 * growth + 1)
        return np.asarray(weighted / np.where(weights > 0, weights, np.nan))

    def _from(self, belief: float, growth: Floats) -> tuple[Floats, float]:
        beliefs, gains = np.empty((2, len(growth)))
        belief, self.gain = learn(growth.copy(), belief, self.gain, self.fading, beliefs, gains)
        return beliefs, belief


def real_growth(
    data: Dataset, *, inflation: str = "infl", dividends: str | None = "d12"
) -> Dataset:
    """Add ``real_return`` and ``payout_growth``: log growth per period, net of ``inflation``.

    Each is deflated by the inflation of its own period, and so published no sooner than that is.
    ``dividends`` is a nominal level, such as a twelve-month sum; None leaves payout growth out.

    >>> from backtest import datasets
    >>> from signals import real_growth
    >>> data = real_growth(datasets.sample(), dividends=None)
    >>> data.lags["real_return"]
    1
    """
    require(len(data.assets) == 1, "Real returns are those of one asset; the data have several.")
    known, lags = data.predictors, data.lags

    def log(name: str, offset: float) -> pd.Series[float]:
        if name not in known:
            raise DataError(f"real_growth: {unknown_name('predictor', name, lags)}")
        if name in data.vintages:
            raise vintage_error(name, "real_growth")
        values = known[name] + offset
        if (values <= 0).any():
            raise DataError(
                f"{name!r} is {known[name][values <= 0].iloc[0]:g} in {(values <= 0).idxmax()}. "
                "Dividends must be positive levels, and inflation a decimal rate per period."
            )
        return pd.Series(np.log(values))

    prices = log(inflation, 1)
    if prices.abs().median() > 0.05 * data.calendar.months:
        raise DataError(
            f"{inflation!r} looks like percent or a price index. Inflation must be a decimal "
            "rate per period."
        )
    growth = {"real_return": np.log1p(data.returns) - prices}
    sources = {"real_return": [inflation]}
    if dividends is not None:
        growth["payout_growth"] = log(dividends, 0).diff() - prices
        sources["payout_growth"] = [inflation, dividends]
    return data.join(
        pd.DataFrame(growth),
        {name: max(lags[one] for one in used) for name, used in sources.items()},
        hindsight=[name for name, used in sources.items() if set(used) & set(data.hindsight)],
        rules=dict.fromkeys(growth, "sum"),
    )
