"""Settling a block of runs on one asset, to be scored at once. Arrays have a row for each run."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from backtest.arrays import Floats
from backtest.ledger import Ledger, Market, earn_each, settle_each
from backtest.scores.record import Record
from backtest.scores.table import Score, may_read_turnover
from backtest.scores.tracks import Track, Tracks, deepest_fall_by_day
from backtest.statistics.accuracy import Losses
from backtest.statistics.rows import Values

Fill = Callable[[Floats], object]
"""Writes a block's weights into the array that it is given."""
# A block's arrays should stay in the processor's cache.
_BLOCK_CELLS = 131_072


def block_size(periods: int) -> int:
    """How many runs to score at once."""
    # Once glibc has seen this much freed, it keeps twice that at hand. Otherwise it would give
    # each block's memory back to the system, and to get it again takes longer than to score.
    np.empty(10 * _BLOCK_CELLS)
    return max(_BLOCK_CELLS // periods, 1)


class Terms(NamedTuple):
    cost: Floats
    borrowing_spread: Floats
    short_cost: Floats
    fee: Floats
    risk_aversion: Floats

    def market(self, market: Market, run: int) -> Market:
        cost, spread, short_cost, fee, _ = (float(values[run]) for values in self)
        return replace(
            market, cost=np.array([cost]), borrowing_spread=spread, short_cost=short_cost, fee=fee
        )


class Block(Tracks):
    """Runs like that in ``record``, with other weights, on other ``terms`` or other ``returns``.

    It can give only the ``scores`` that it is told of.
    """

    def __init__(
        self,
        record: Record,
        terms: Terms,
        own: Fill,
        rival: Fill,
        scores: Iterable[Score],
        returns: Floats | None = None,
        losses: Losses | None = None,
    ) -> None:
        super().__init__(record, losses=losses)
        self.risk_aversion = terms.risk_aversion
        self.terms, self.fill_own, self.fill_rival = terms, own, rival
        self._needs_turnover = any(map(may_read_turnover, scores))
        self._redrawn = returns is not None
        self._returns = record.market.returns.reshape(1, -1) if returns is None else returns

    @cached_property
    def excess(self) -> Floats:
        return (self._returns - self.risk_free)[..., None]

    @cached_property
    def own(self) -> Track:
        return self._settled(self.fill_own, self.terms)

    @cached_property
    def rival(self) -> Track:
        return self._settled(self.fill_rival, self.terms)

    @cached_property
    def benchmark(self) -> Track:
        """Where all the runs have the same, it has one row."""
        one, market, terms = self.record.benchmark, self.record.market, self.terms
        paid = np.array(terms[:3]).T
        other_terms = (paid != [market.cost[0], market.borrowing_spread, market.short_cost]).any()
        if one.has_weights and (other_terms or self._redrawn):
            no_fee = terms._replace(fee=np.zeros(len(paid)))
            return self._settled(lambda weights: np.copyto(weights, one.weights.T), no_fee)
        return Track(Ledger(*(a[None] for a in (one.weights, one.gross, one.turnover, one.net))))

    @property
    def daily_drawdown(self) -> Values:
        own, market = self.own, self.record.market
        if market.days is None:
            return math.nan
        runs = zip(own.weights, own.gross, own.turnover, own.net, strict=True)
        return np.array([deepest_fall_by_day(Ledger(*run), market) for run in runs])

    def _settled(self, fill: Fill, terms: Terms) -> Track:
        found, charges = np.empty((4, len(terms.cost), self.periods)), np.array(terms[:4])
        charges[1:] /= self.per_year
        fill(found[0])
        # Following the trades takes three quarters of a ledger's time, and often nothing needs it.
        free = not (self._needs_turnover or charges.any())
        if free and earn_each(found[0], self._returns, self.risk_free, found[1]):
            unknown = np.broadcast_to(np.nan, found[1].shape)
            return Track(Ledger(found[0, ..., None], found[1], unknown, found[1]))
        settle_each(found[0], self._returns, self.risk_free, charges, found[1:])
        return Track(Ledger(found[0, ..., None], found[1], found[2], found[3]))


def one_by_one(block: Block) -> Iterator[Tracks]:
    """The runs of a block, each with a ledger of its own, as trading late requires."""
    record, terms = block.record, block.terms
    own, rival = np.empty((2, len(terms.fee), block.periods))
    block.fill_own(own)
    block.fill_rival(rival)
    for run, aversion in enumerate(terms.risk_aversion.tolist()):
        market, benchmark = terms.market(record.market, run), record.benchmark
        if benchmark.has_weights:
            benchmark = Ledger.of(benchmark.weights, market.for_benchmark())
        tracks = Tracks(
            replace(
                record, market=market, ledger=Ledger.of(own[run, :, None], market),
                benchmark=benchmark, rival=record.rival and Ledger.of(rival[run, :, None], market),
            )
        )  # fmt: skip
        tracks.risk_aversion = aversion
        yield tracks
