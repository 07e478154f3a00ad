"""Does the best of many strategies survive having been picked?"""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np
import pandas as pd

from backtest.arrays import Floats
from backtest.errors import require, require_choice
from backtest.inference.contributions import Criterion, contributions, horizon_of, records_of
from backtest.scores.record import Record
from backtest.scores.run import Run
from backtest.scores.tracks import Tracks
from backtest.statistics.block_bootstrap import Resampled, block_length, long_enough, varies
from backtest.statistics.p_values import require_draws, share_as_high
from backtest.statistics.significance import upper_tail
from backtest.statistics.step_down import step_down
from backtest.statistics.timing_test import TimingTest

Skill = Literal["timing", "forecast"]
SKILLS = get_args(Skill)
Named = Mapping[str, Run]
# Comparing every pair takes memory in draws times the square of the number of strategies.
_MOST_COMPARED_IN_PAIRS = 50


def adjusted_p_values(
    results: Named,
    by: Skill | Criterion = "cer",
    *,
    draws: int = 2000,
    block: int | None = None,
    seed: int = 0,
) -> pd.DataFrame:
    """Each strategy's ``lead``, its one-sided ``p``, and ``adjusted_p`` for having tried them all.

    Romano and Wolf's (2005) step-down bounds the chance of any false discovery. With "timing" or
    "forecast" it adjusts the tests of skill, ``timing_p`` and ``forecast_p``. The other criteria
    test a lead in that score, which mere exposure can earn; as in Hansen's SPA, strategies that are
    plainly worse then do not count against the others. P-values are NaN for a strategy that is
    ruined, lacks the score or has nothing to test, and in very short samples.

    ``by`` is what the ``results`` are judged on. The bootstrap has ``draws`` samples, fixed by
    ``seed``, in blocks of ``block`` periods.

    >>> from backtest import Timing, adjusted_p_values, compare, datasets
    >>> from signals import Regression
    >>> from strategies import MeanVariance
    >>> line_up = {name: Timing(Regression(name), MeanVariance()) for name in ("tbl", "dfy")}
    >>> results = compare(line_up, datasets.sample(), start="1990-01")
    >>> adjusted_p_values(results, by="timing", draws=200).columns.tolist()
    ['lead', 'p', 'adjusted_p']
    """
    require_draws(draws, seed)
    require_choice("by", by, (*SKILLS, *get_args(Criterion)))
    if by == "timing" or by == "forecast":
        require(block is None, "The timing test needs no blocks: leave out block.")
        return _adjusted_timing(results, by, draws, seed)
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


def _adjusted_timing(results: Named, by: Skill, draws: int, seed: int) -> pd.DataFrame:
    """The ``lead`` is what the test's bets earned a year."""
    tests, records = [], _records_in(results)
    for record in records:
        tracks = Tracks(record)
        if by == "forecast" and record.predictions is None:
            tests.append(TimingTest(np.full(tracks.periods, np.nan), math.nan, math.nan))
        else:
            tests.append(tracks.timing if by == "timing" else tracks.forecast_timing)
    earned, _, t_ratios = map(np.array, zip(*tests, strict=True))
    found = {
        "lead": earned.mean(axis=1) * records[0].market.calendar.periods_per_year,
        "p": upper_tail(t_ratios),
        "adjusted_p": step_down(earned, t_ratios, draws, seed),
    }
    return pd.DataFrame(found, pd.Index(list(results), name="strategy"))


def _records_in(results: Named) -> list[Record]:
    require(isinstance(results, Mapping) and results, "Give a Comparison or a dict of results.")
    return records_of(results.values())


def spa(
    results: Named,
    by: Skill | Criterion = "cer",
    *,
    draws: int = 2000,
    block: int | None = None,
    seed: int = 0,
) -> float:
    """Hansen's (2005) consistent p-value that no strategy beats its benchmark.

    It is the first step of ``adjusted_p_values``, and takes the same settings.

    >>> from backtest import Timing, compare, datasets, spa
    >>> from signals import Regression
    >>> from strategies import MeanVariance
    >>> line_up = {name: Timing(Regression(name), MeanVariance()) for name in ("tbl", "dfy")}
    >>> results = compare(line_up, datasets.sample(), start="1990-01")
    >>> print(spa(results, by="timing", draws=200) < 0.05)
    False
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

    ``by`` is what the ``results`` are judged on. The bootstrap has ``draws`` samples, fixed by
    ``seed``, in blocks of ``block`` periods.

    >>> from backtest import Timing, compare, confidence_set, datasets
    >>> from signals import Regression
    >>> from strategies import MeanVariance
    >>> line_up = {name: Timing(Regression(name), MeanVariance()) for name in ("tbl", "dfy")}
    >>> results = compare(line_up, datasets.sample(), start="1990-01")
    >>> (confidence_set(results, draws=200) >= 0.1).to_dict()
    {'tbl': True, 'dfy': False}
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
        records = _records_in(results)
        scores, leads = np.transpose([contributions(record, by) for record in records], (1, 2, 0))
        known = np.isfinite(scores)
        rows = known[:, known.any(axis=0)].all(axis=1) & known.any()
        horizon = max(horizon_of(record, by) for record in records)
        names = pd.Index(list(results), name="strategy")
        return cls(names, scores[rows], leads[rows], block_length(int(rows.sum()), horizon, block))

    @property
    def testable(self) -> bool:
        return long_enough(len(self.leads), self.block)
