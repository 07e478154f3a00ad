"""Does the best of many strategies survive having been picked?"""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass
from statistics import NormalDist
from typing import Literal

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from backtest.arrays import Floats
from backtest.data.calendar import place_rows
from backtest.errors import require
from backtest.inference.contributions import Criterion, contributions, horizon_of, records_of
from backtest.scores.run import Run
from backtest.statistics.block_bootstrap import Resampled, block_length, long_enough, varies
from backtest.statistics.p_values import require_draws, share_as_high
from backtest.statistics.performance import NO_VARIANCE, mean_and_variance

Named = Mapping[str, Run]
# Comparing every pair takes memory in draws times the square of the number of strategies.
_MOST_COMPARED_IN_PAIRS = 50


def adjusted_p_values(
    results: Named,
    by: Criterion = "cer",
    *,
    draws: int = 2000,
    block: int | None = None,
    seed: int = 0,
) -> pd.DataFrame:
    """Each strategy's ``lead``, its one-sided ``p``, and ``adjusted_p`` for having tried them all.

    Romano and Wolf's (2005) step-down bounds the chance of any false discovery. As in Hansen's
    SPA, strategies that are plainly worse do not count against the others. P-values are NaN for
    a strategy that is ruined, lacks the score or copies its benchmark, and in very short samples.
    """
    require_draws(draws, seed)
    field = _Field.of(results, by, block)
    found = np.full((3, len(results)), np.nan)
    if len(field.leads):
        found[0] = field.leads.mean(axis=0)
    if field.testable and (tested := np.flatnonzero(varies(field.leads))).size:
        resampled = Resampled.of(field.leads[:, tested], field.block, draws, seed)
        observed = resampled.means / resampled.errors
        found[1, tested] = share_as_high(resampled.t_ratios, observed)
        hopeless = observed < -math.sqrt(2 * math.log(math.log(len(field.leads))))
        order = np.argsort(observed, kind="stable")
        simulated = (resampled.t_ratios + np.where(hopeless, observed, 0.0))[:, order]
        steps = share_as_high(np.maximum.accumulate(simulated, axis=1), observed[order])
        steps = np.maximum(steps, found[1, tested[order]])
        found[2, tested[order]] = np.maximum.accumulate(steps[::-1])[::-1]
    return pd.DataFrame(found.T, field.names, ["lead", "p", "adjusted_p"])


def spa(
    results: Named,
    by: Criterion = "cer",
    *,
    draws: int = 2000,
    block: int | None = None,
    seed: int = 0,
) -> float:
    """Hansen's (2005) consistent p-value that no strategy beats its benchmark.

    It is the first step of ``adjusted_p_values``.
    """
    found = adjusted_p_values(results, by, draws=draws, block=block, seed=seed)
    return float(found["adjusted_p"].min())


def confidence_set(
    results: Named,
    by: Criterion = "cer",
    *,
    draws: int = 2000,
    block: int | None = None,
    seed: int = 0,
) -> pd.Series[float]:
    """Hansen, Lunde and Nason's (2011) p-values: those of 0.1 or more form the 90% set.

    The set holds the strategies that cannot be told from the best. Copies share a p-value.
    """
    require_draws(draws, seed)
    field = _Field.of(results, by, block)
    found = np.full(len(results), np.nan)
    if field.testable:
        scored = np.flatnonzero(np.isfinite(field.scores).all(axis=0))
        found[scored] = _set_p_values(field.scores[:, scored], field.block, draws, seed)
    return pd.Series(found, field.names, name="confidence_set_p")


def _set_p_values(scores: Floats, block: int, draws: int, seed: int) -> Floats:
    """arch divides by each difference's variance, so only the best of parallel series enters."""
    means = scores.mean(axis=0)
    leaders: list[int] = []
    leader = np.empty(len(means), int)
    for i in np.argsort(-means, kind="stable").tolist():
        parallel = np.flatnonzero(~varies(scores[:, leaders] - scores[:, [i]]))
        leader[i] = parallel[0] if parallel.size else len(leaders)
        if not parallel.size:
            leaders.append(i)
    p_values = np.ones(len(leaders))
    if len(leaders) > 1:
        from arch.bootstrap import MCS

        method: Literal["r", "max"] = "r" if len(leaders) <= _MOST_COMPARED_IN_PAIRS else "max"
        test = MCS(-scores[:, leaders], 0.1, draws, block, method, "circular", seed=seed)
        test.compute()
        p_values = test.pvalues["Pvalue"].sort_index().to_numpy()
    return np.where(np.isclose(means, means[leaders][leader]), p_values[leader], 0.0)


@dataclass(frozen=True, eq=False)
class _Field:
    """Contributions (periods by strategies) in the periods for which all that have any do."""

    names: pd.Index[str]
    scores: Floats
    leads: Floats
    block: int

    @classmethod
    def of(cls, results: Named, by: Criterion, block: int | None) -> _Field:
        require(isinstance(results, Mapping) and results, "Give a Comparison or a dict of results.")
        records = records_of(results.values())
        scores, leads = np.transpose([contributions(record, by) for record in records], (1, 2, 0))
        known = np.isfinite(scores)
        rows = known[:, known.any(axis=0)].all(axis=1) & known.any()
        horizon = max(horizon_of(record, by) for record in records)
        names = pd.Index(list(results), name="strategy")
        return cls(names, scores[rows], leads[rows], block_length(int(rows.sum()), horizon, block))

    @property
    def testable(self) -> bool:
        return long_enough(len(self.leads), self.block)


@dataclass(frozen=True)
class DeflatedSharpe:
    """``hurdle`` is the yearly Sharpe ratio that the best of ``trials`` reaches by luck alone.

    ``probability`` is the confidence that the winner's true ratio is above it. The bar is 0.95.
    """

    sharpe: float
    hurdle: float
    probability: float
    trials: int


def deflated_sharpe(
    winner: Run | pd.Series[float], sharpes: ArrayLike, *, benchmark: float = 0.0
) -> DeflatedSharpe:
    """Bailey and López de Prado's (2014) deflated Sharpe ratio.

    ``winner`` is a result, or a dated Series of excess returns. ``sharpes`` are the yearly ratios
    of every variant tried; one that is NaN still counts as a trial. ``benchmark`` is the ratio
    that a variant has without skill: 0 as published, or that of buy-and-hold for a harder test.
    """
    if isinstance(winner, Run):
        record = winner.record
        calendar, net = record.market.calendar, record.ledger.net
        excess = np.where(net > -1, net - record.market.risk_free, np.nan)
    else:
        require(isinstance(winner, pd.Series), "winner is a Result or a Series of excess returns.")
        calendar, excess = place_rows(winner.index, "The winner")[0], winner.to_numpy(float)
    tried = np.asarray(sharpes, dtype=float).ravel()
    require(len(tried), "sharpes needs the Sharpe ratio of every variant tried.")
    known, normal, hurdle = tried[np.isfinite(tried)], NormalDist(), benchmark
    if len(known) > 1:
        low, high = (normal.inv_cdf(1 - 1 / (len(tried) * scale)) for scale in (1, math.e))
        hurdle += float(known.std(ddof=1)) * (low + np.euler_gamma * (high - low))
    mean, variance = mean_and_variance(excess)
    if not variance > NO_VARIANCE:
        return DeflatedSharpe(math.nan, hurdle, math.nan, len(tried))
    ratio, yearly = mean / math.sqrt(variance), math.sqrt(calendar.periods_per_year)
    z = (excess - mean) / excess.std()
    spread = float(np.mean((z - ratio / 2 * (z * z - 1)) ** 2))
    probability = normal.cdf((ratio - hurdle / yearly) * math.sqrt((len(excess) - 1) / spread))
    return DeflatedSharpe(ratio * yearly, hurdle, probability, len(tried))
