"""Trend indicators: time-series momentum, and the moving-average and volume rules.

Each reads a ``price`` column, or works from the returns when none is named. From returns, several
assets give a column each, unless ``asset`` picks one. All lengths are in months.
"""

from __future__ import annotations

from abc import abstractmethod
from dataclasses import KW_ONLY

import numpy as np

from backtest import DataError, History, SettingsError
from backtest.extending import Floats, frozen, require, require_choice, require_count, unknown_name
from signals.features.base import Growing, PathFeature, trailing


@frozen
class Trend(PathFeature):
    """An indicator that depends only on the last few periods."""

    price: str | None = None
    _: KW_ONLY
    asset: str | None = None

    def __post_init__(self) -> None:
        require(
            isinstance(self.price, str | None),
            f"price is the name of a column, not {self.price!r}. Give lengths by keyword.",
        )
        require(self.price is None or self.asset is None, "Name a price or an asset, not both.")

    @abstractmethod
    def since(self, history: History, start: int) -> Floats:
        """The indicator for the periods from row ``start`` on."""

    def values(self, history: History) -> Floats:
        return history.cache(self, Growing).extend(history, self.since)

    def _own(self, returns: Floats, history: History) -> Floats:
        if self.asset is not None and self.asset not in history.assets:
            raise SettingsError(unknown_name("asset", self.asset, history.assets))
        if self.asset is None or returns.ndim == 1:
            return returns
        return returns[:, history.assets.index(self.asset)]

    def _prices(self, history: History, start: int, count: int) -> Floats:
        """Each row's last ``count`` prices; from returns, the growth of one unit invested."""
        if self.price is None:
            returns = trailing(self._own(history.returns, history), start, count - 1)
            return np.asarray(np.cumprod(np.insert(1 + returns, 0, 1.0, axis=-1), axis=-1))
        return trailing(history[self.price], start, count)


@frozen
class Momentum(Trend):
    """The mean excess return of the last ``months`` (Moskowitz, Ooi and Pedersen 2012), or the
    mean change per period in the log of ``price``.

    With ``binary`` it is 1 where that is not negative and 0 elsewhere. On a price, that is Neely,
    Rapach, Tu and Zhou's (2014) MOM rule.

    With several assets and no ``price`` it has a column for each, unless ``asset`` picks one.

    >>> from backtest import datasets
    >>> from signals import Momentum, real_time
    >>> values = real_time(Momentum(months=12), datasets.sample())
    >>> print(f"{values.iloc[-1]:.4f}")
    0.0040
    """

    _: KW_ONLY
    months: int = 12
    binary: bool = False

    def __post_init__(self) -> None:
        super().__post_init__()
        require_count("months", self.months)
        require_choice("binary", self.binary, (False, True))

    def since(self, history: History, start: int) -> Floats:
        count = history.layout.calendar.periods_in(self.months)
        if self.price is None:
            trend = trailing(self._own(history.excess, history), start, count).mean(axis=-1)
            return _buy(trend) if self.binary else trend
        prices = self._prices(history, start, count + 1)
        if self.binary:
            return _buy(prices[:, -1] - prices[:, 0])
        if (prices <= 0).any():
            raise DataError(f"{self.price!r} has values of zero or less, so it is not a price.")
        return np.asarray(np.log(prices[:, -1] / prices[:, 0]) / count)


@frozen
class Crossing(Trend):
    """1 where a level's mean over ``short`` months is at least its mean over ``long``, else 0."""

    _: KW_ONLY
    short: int = 1
    long: int = 12

    def __post_init__(self) -> None:
        super().__post_init__()
        require_count("short", self.short)
        require_count("long", self.long, least=self.short + 1)

    @abstractmethod
    def levels(self, history: History, start: int, count: int) -> Floats:
        """The last ``count`` levels, for each row from ``start`` on."""

    def since(self, history: History, start: int) -> Floats:
        short, long = map(history.layout.calendar.periods_in, (self.short, self.long))
        require(
            short < long, f"{self.short} and {self.long} months are the same number of periods."
        )
        levels = self.levels(history, start, long)
        # Measured from the latest level, a flat stretch is an exact tie.
        levels = levels - levels[..., -1:]
        return _buy(levels[..., -short:].mean(axis=-1) - levels.mean(axis=-1))


@frozen
class MovingAverageRule(Crossing):
    """1 where the price's mean over ``short`` months is at least its mean over ``long``, else 0.

    It is Neely, Rapach, Tu and Zhou's (2014) MA rule. Without the name of a ``price`` column it
    works from the returns, and several assets give a column each unless ``asset`` picks one.

    >>> from backtest import datasets
    >>> from signals import MovingAverageRule, real_time
    >>> values = real_time(MovingAverageRule(short=1, long=12), datasets.sample())
    >>> values["2009-04":"2009-09"].astype(int).tolist()
    [0, 0, 0, 1, 1, 1]
    """

    def levels(self, history: History, start: int, count: int) -> Floats:
        return self._prices(history, start, count)


@frozen
class VolumeRule(Crossing):
    """The moving-average rule on on-balance volume: the running sum of ``volume``, counted as
    negative in periods when the price fell (Granville 1963).

    It is 1 where the mean of that sum over ``short`` months is at least its mean over ``long``.
    Without the name of a ``price`` column it works from the returns, and several assets give a
    column each unless ``asset`` picks one.

    >>> import pandas as pd
    >>> from backtest import datasets
    >>> from signals import VolumeRule, real_time
    >>> data = datasets.sample()
    >>> data = data.join(pd.Series(1e6, data.returns.index, name="shares"), lags=0)
    >>> real_time(VolumeRule(volume="shares"), data)["2009-04":"2009-09"].astype(int).tolist()
    [0, 1, 1, 1, 1, 1]
    """

    _: KW_ONLY
    volume: str = "volume"

    def levels(self, history: History, start: int, count: int) -> Floats:
        rose = 2 * _buy(np.diff(self._prices(history, start, count), axis=-1)) - 1
        volume = trailing(history[self.volume], start, count - 1)
        signed = rose * (volume if rose.ndim == 2 else volume[:, None])
        return np.cumsum(np.insert(signed, 0, 0.0, axis=-1), axis=-1)


def _buy(gap: Floats) -> Floats:
    return np.where(np.isnan(gap), np.nan, gap >= 0)
