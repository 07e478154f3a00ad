"""Settling a block of one-asset variants, to be scored at once. Arrays have a row per variant."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

import numpy as np

from backtest.arrays import Floats, lean_kernel
from backtest.ledger import Ledger, settle
from backtest.scores.record import Record
from backtest.scores.tracks import Track, Tracks

Fill = Callable[[Floats], object]
"""Writes a block's weights into the array that it is given."""


class Terms(NamedTuple):
    cost: Floats
    borrowing_spread: Floats
    short_cost: Floats
    fee: Floats
    risk_aversion: Floats


class Block(Tracks):
    """Variants of the run in ``record`` that have other weights, or are on other ``terms``."""

    def __init__(self, record: Record, terms: Terms, own: Fill, rival: Fill) -> None:
        super().__init__(record)
        self.risk_aversion = terms.risk_aversion
        self._terms, self._fill_own, self._fill_rival = terms, own, rival

    @cached_property
    def own(self) -> Track:
        return self._settled(self._fill_own, self._terms.fee)

    @cached_property
    def benchmark(self) -> Track:
        one, no_fee = self.record.benchmark, np.zeros(len(self._terms.fee))
        if not one.has_weights:
            arrays = one.weights, one.gross, one.turnover, one.net
            weights, gross, turnover, net = (np.repeat(a[None], len(no_fee), 0) for a in arrays)
            return Track(Ledger(weights, gross, turnover, net))
        return self._settled(lambda weights: np.copyto(weights, one.weights.T), no_fee)

    @cached_property
    def rival(self) -> Track:
        return self._settled(self._fill_rival, self._terms.fee)

    def _settled(self, fill: Fill, fee: Floats) -> Track:
        market, terms = self.record.market, self._terms
        weights, gross, turnover, net = np.empty((4, len(terms.cost), self.periods))
        fill(weights)
        _settle_each(
            weights, market.returns.ravel(), market.risk_free, terms.cost,
            terms.borrowing_spread / self.per_year, terms.short_cost / self.per_year,
            fee / self.per_year, gross, turnover, net,
        )  # fmt: skip
        return Track(Ledger(weights[..., None], gross, turnover, net))


@lean_kernel
def _settle_each(
    weights: Floats,
    returns: Floats,
    risk_free: Floats,
    cost: Floats,
    spread: Floats,
    short_cost: Floats,
    fee: Floats,
    gross: Floats,
    turnover: Floats,
    net: Floats,
) -> None:
    for i in range(len(weights)):
        # A new axis tells the compiler that there is one asset, so its loops over assets vanish.
        settled = settle(
            weights[i][:, None], returns[:, None], risk_free, cost[i : i + 1], spread[i],
            short_cost[i], fee[i], gross[i], turnover[i], net[i],
        )  # fmt: skip
        weights[i, settled:] = 0.0
