"""Scoring every variant of a sweep, into one table."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from os import PathLike
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from backtest import workers
from backtest.arrays import Floats, Ints
from backtest.errors import SettingsError, require, require_choice
from backtest.progress import track
from backtest.results.result import Result
from backtest.scores.table import EVERY_SCORE, SCORED_AT, SCORES, score_named
from backtest.sweeps.grid import Grid, Level
from backtest.sweeps.parts import parts_of, scored_parts
from backtest.sweeps.scorer import Metric, Scored, Scorer
from backtest.sweeps.variants import Variants

if TYPE_CHECKING:
    from backtest.sweeps.checkpoint import Checkpoint

Metrics = str | Iterable[str] | Mapping[str, str | Callable[[Result], float]]
Folder = str | PathLike[str]
RANKINGS = ("cer", "sharpe")
# The bets of this many variants are kept, for the tests that need to see them side by side.
MOST_KEPT = 500


@dataclass(frozen=True, eq=False)
class Sweep:
    """A finished sweep. ``bets`` holds those of some variants' timing tests, by table row."""

    scorer: Scorer
    table: pd.DataFrame
    bets: Mapping[int, Floats]
    risk_aversions: Floats
    """The one that scored each row."""
    failed: int

    @classmethod
    def run(
        cls,
        variants: Variants,
        *,
        metrics: Metrics | None = None,
        rank_by: str | None = None,
        n_jobs: int = 1,
        client: Any = None,
        checkpoint: Folder | None = None,
    ) -> Sweep:
        """With ``rank_by``, it also gathers what a report needs."""
        grid, named = variants.grid, _named(metrics, rank_by)
        columns = grid.columns()
        for name in named.keys() & {*columns, "error", SCORED_AT.name}:
            raise SettingsError(f"A metric cannot be called {name!r}: the table has that column.")
        named[SCORED_AT.name] = SCORED_AT
        keeps = rank_by is not None or checkpoint is not None
        kept = _spread(np.sort(grid.rows[contenders(grid)])) if keeps else np.empty(0, np.int64)
        store = None
        if checkpoint is not None:
            from backtest.sweeps.checkpoint import Checkpoint

            store = Checkpoint(checkpoint, variants, named, kept)
        with workers.backend(n_jobs, client):
            scorer = Scorer(variants, named, kept)
            scorer.check_settings()
            scored = _score_all(scorer, n_jobs, store)
        if len(scored.errors) == grid.size:
            # Nothing would be lost, so the first error is raised whole, with its traceback.
            scorer.measure(scorer.result(0))
        row_of = np.empty(grid.size, np.int64)
        row_of[grid.rows] = np.arange(grid.size)
        errors = np.full(grid.size, None)
        errors[row_of[list(scored.errors)]] = list(scored.errors.values())
        found = dict(zip(named, scored.scores[grid.rows].T, strict=True))
        aversions = found.pop(SCORED_AT.name)
        investors = aversions[~np.isnan(aversions)]
        several = len(investors) and investors.min() < investors.max()
        if several and all(axis.path != ("risk_aversion",) for axis in grid.at(Level.LEDGER)):
            columns["risk_aversion"] = aversions
        columns |= found
        table = pd.DataFrame(columns | {"error": pd.Series(errors, dtype=object)})
        if len(scorer.firsts) == 1:
            table.attrs["start"] = str(scorer.settings(0).start)
        if len(investors) and not several:
            table.attrs["risk_aversion"] = float(investors[0])
        bets = {int(row_of[variant]): one for variant, one in scored.bets.items()}
        return cls(scorer, table, dict(sorted(bets.items())), aversions, len(scored.errors))

    @property
    def grid(self) -> Grid:
        return self.scorer.variants.grid

    @property
    def cut_short(self) -> str:
        """A sentence on the predictor that ended the sweep early, if one did."""
        ending = self.scorer.line_up(0).ending
        return ending.cut_short(self.scorer.variants.data.panel) if ending else ""

    @property
    def failures(self) -> str:
        """A sentence on the variants that failed, if any did."""
        if not self.failed:
            return ""
        errors = self.table["error"].dropna()
        return (
            f"{len(errors):,} of {len(self.table):,} variants failed; the error column says why. "
            f"The first, in row {errors.index[0]}: {errors.iloc[0]}"
        )

    def result(self, row: int) -> Result:
        return self.scorer.result(int(self.grid.rows[row]))


def contenders(grid: Grid) -> Ints:
    """The rows among which one can choose: those with the first value of each setting of the run.

    A lower cost or a luckier start is not a better strategy.
    """
    chosen = np.ones(grid.size, bool)
    for axis in grid.at(Level.SPAN, Level.LEDGER):
        chosen &= grid.position(axis, grid.rows) == 0
    return np.flatnonzero(chosen)


def _spread(variants: Ints) -> Ints:
    if len(variants) <= MOST_KEPT:
        return variants
    # Drawn, because even steps through a grid can land on one value of a key every time.
    return np.sort(np.random.default_rng(0).choice(variants, MOST_KEPT, replace=False))


def _named(metrics: Metrics | None, rank_by: str | None) -> dict[str, Metric]:
    if metrics is None or isinstance(metrics, str):
        metrics = list(SCORES) if metrics is None else [metrics]
    named: dict[str, Any]
    named = dict(metrics) if isinstance(metrics, Mapping) else {name: name for name in metrics}
    require(named, "metrics is empty: name a score, or leave it out to get them all.")
    for name, metric in named.items():
        require(isinstance(name, str), "Name a function in a dict: metrics={'name': function}.")
        require(name not in EVERY_SCORE or metric == name, f"There is already a score {name!r}.")
    if rank_by is not None:
        require_choice("rank_by", rank_by, RANKINGS)
        named |= {rank_by: rank_by, "sharpe": "sharpe"}
    return {name: one if callable(one) else score_named(one) for name, one in named.items()}


def _score_all(scorer: Scorer, n_jobs: int, checkpoint: Checkpoint | None) -> Scored:
    size = scorer.variants.grid.size
    whole = Scored(np.arange(size), np.empty((size, len(scorer.metrics))))
    waiting = np.ones(size, bool)

    def add(part: Scored) -> None:
        whole.scores[part.variants] = part.scores
        whole.errors.update(part.errors)
        whole.bets.update(part.bets)
        waiting[part.variants] = False

    def score(variants: Ints) -> Iterable[Scored]:
        parts = parts_of(scorer, variants, n_jobs)
        return track(scored_parts(scorer, parts, n_jobs), "Checking stored variants", len(parts))

    for part in checkpoint.load(score) if checkpoint else ():
        add(part)
    parts = parts_of(scorer, np.flatnonzero(waiting), n_jobs)
    description = f"Sweeping {np.count_nonzero(waiting):,} variants"
    for part in track(scored_parts(scorer, parts, n_jobs), description, len(parts)):
        add(part)
        if checkpoint is not None:
            checkpoint.save(part)
    return whole
