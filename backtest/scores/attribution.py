"""Exposure and timing, asset by asset.

Two returns x and y differ in CER by mean(x - y) - risk aversion / 2 * cov(x - y, x + y). That is
linear in x - y, so a difference that is a sum over assets splits among them with nothing left over.
"""

from __future__ import annotations

import numpy as np
import pandas as pd

from backtest.arrays import Floats
from backtest.ledger import Ledger
from backtest.ledger.delay import constant_earnings
from backtest.scores.record import Record
from backtest.scores.tracks import Tracks
from backtest.statistics.significance import upper_tail
from backtest.statistics.timing_test import TimingTest


def _earned(ledger: Ledger, excess: Floats) -> Floats:
    """Each asset's part of the excess return. A benchmark that is only a series has none."""
    return np.nan_to_num(ledger.weights) * excess if ledger.earned is None else ledger.earned


def by_asset(record: Record) -> pd.DataFrame:
    run = Tracks(record)
    weights, theirs, excess = run.own.weights, run.benchmark.weights, np.nan_to_num(run.excess)
    earned, passive = _earned(record.ledger, excess), _earned(record.benchmark, excess)
    constant = constant_earnings(run.positions.mean, record.market)
    with_constant = run.risk_free + constant.sum(axis=1)

    def cer_gain(parts: Floats, other: Floats) -> Floats:
        both = with_constant + other
        covariances = (both - both.mean()) @ parts / (run.periods - 1 or np.nan)
        return np.asarray(run.per_year * (parts.mean(axis=0) - run.risk_aversion / 2 * covariances))

    tests = TimingTest.of(weights.T[..., None], run.excess_while_held.T[..., None])
    found = pd.DataFrame(
        {
            "mean_weight": weights.mean(axis=0),
            "benchmark_weight": theirs.mean(axis=0),
            "lowest_weight": weights.min(axis=0),
            "highest_weight": weights.max(axis=0),
            "excess_return": run.per_year * earned.mean(axis=0),
            "cer_from_exposure": cer_gain(constant - passive, run.benchmark.net),
            "cer_from_timing": cer_gain(earned - constant, run.risk_free + earned.sum(axis=1)),
            "timing_t": tests.t,
            "timing_p": upper_tail(tests.guarded_t),
        },
        pd.Index(record.market.assets, name="asset"),
    )
    return found if run.own.survived else found * np.nan
