"""Holding the assets that have risen most."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import KW_ONLY

import numpy as np

from backtest import History
from backtest.extending import (
    Floats,
    PathStrategy,
    closed_by,
    frozen,
    require,
    require_choice,
    require_count,
)
from strategies.portfolios.universe import checked_names, named, periods_of, seasoned, trailing


@frozen
class Rotation(PathStrategy):
    """Equal shares in the ``top`` of ``assets`` by total return over ``months`` (Faber 2010).

    With ``absolute``, a winner is held only if it has also beaten bills (Antonacci 2012). Otherwise
    its share stays in bills, or goes to the asset named ``safe``. By default every asset but that
    one is ranked, once it has ``months`` of returns. Of two that tie, the earlier column wins.

    >>> import numpy as np
    >>> import pandas as pd
    >>> from backtest import Dataset, run
    >>> from strategies import Rotation
    >>> noise = np.random.default_rng(0).normal(0.005, [0.04, 0.02], (120, 2))
    >>> months = pd.period_range("2000-01", periods=120, freq="M")
    >>> data = Dataset(pd.DataFrame(noise, months, ["stocks", "bonds"]), risk_free=0.002)
    >>> print(run(Rotation(top=1, months=6, absolute=False), data).next.weights.round(2).to_dict())
    {'stocks': 0.0, 'bonds': 1.0}
    """

    assets: Sequence[str] | None = None
    _: KW_ONLY
    top: int = 1
    months: int = 12
    absolute: bool = True
    safe: str | None = None

    def __post_init__(self) -> None:
        self.store(assets=checked_names(self.assets))
        require_count("top", self.top)
        require_count("months", self.months)
        require_choice("absolute", self.absolute, (True, False))
        require(self.absolute or self.safe is None, "safe is never held with absolute=False.")

    def weight_path(self, history: History, first: int) -> Floats:
        periods = periods_of(self.months, history)
        safe = named("safe", [] if self.safe is None else [self.safe], history)
        ranked = ~safe if self.assets is None else named("assets", self.assets, history)
        require(self.top <= ranked.sum(), f"top is {self.top}, but it ranks {ranked.sum()} assets.")
        if periods > len(history):
            return np.full((len(history) + 1 - first, len(safe)), np.nan)
        recent = trailing(history.returns, first, periods)
        trading = ~closed_by(history, first) & ~np.isnan(recent[:, :, 0])
        growth = np.where(ranked & trading, (1 + recent).prod(axis=2), np.nan)
        places = np.argsort(-growth, axis=1, kind="stable").argsort(axis=1)
        bills = (1 + trailing(history.risk_free, first, periods)).prod(axis=2)
        held = (places < self.top) & (growth > (bills if self.absolute else -np.inf))
        spare = self.top - held.sum(axis=1, keepdims=True)
        weights = (held + spare * (safe & trading)) / self.top
        ready = seasoned(history, first, periods)[:, ranked].sum(axis=1) >= self.top
        ready &= seasoned(history, first, 1)[:, safe].all(axis=1)
        return np.where(ready[:, None], weights, np.nan)
