"""``sweep``: one strategy under every combination of some settings."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from os import PathLike
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from backtest.arrays import Floats, Ints
from backtest.data.calendar import Date
from backtest.data.dataset import Dataset
from backtest.engine.settings import Cost
from backtest.errors import SettingsError, require, require_choice, unknown_name
from backtest.plugins.base import Signal, Strategy, Weights
from backtest.progress import track
from backtest.results.result import Result
from backtest.scores.table import SCORES
from backtest.sweeps import workers
from backtest.sweeps.common import Common
from backtest.sweeps.grid import Grid, Level
from backtest.sweeps.scorer import Metric, Scored, Scorer
from backtest.sweeps.variants import Variants

if TYPE_CHECKING:
    from backtest.sweeps.checkpoint import Checkpoint

Metrics = str | Iterable[str] | Mapping[str, Metric]
Folder = str | PathLike[str]
RANKINGS = ("cer", "sharpe")
# The returns of this many variants are kept, for the tests that need to see them side by side.
MOST_KEPT = 500


def sweep(
    strategy: Strategy | Callable[..., Strategy],
    data: Dataset,
    grid: Mapping[str, Iterable[Any]],
    *,
    metrics: Metrics | None = None,
    n_jobs: int = 1,
    client: Any = None,
    checkpoint: Folder | None = None,
    report: str | PathLike[str] | None = None,
    rank_by: str = "cer",
    start: Date | None = None,
    end: Date | None = None,
    cost: Cost = 0.0,
    borrowing_spread: float = 0.0,
    risk_aversion: float | None = None,
    benchmark: Strategy | Weights | None = None,
    against: Signal | None = None,
) -> pd.DataFrame:
    """Backtest every combination of the ``grid``'s values, on the same months.

    A key is a dotted path into the strategy, such as "allocation.risk_aversion", or a setting of
    ``run``. If ``strategy`` is a function or class, the other keys are its arguments.

    The table has a row per variant: its settings, its ``metrics`` (by default every score) and an
    ``error`` if it failed. ``n_jobs`` workers share the work, or the Dask cluster of ``client``.
    Finished parts go to the ``checkpoint`` folder, from which the same call resumes. ``report``
    names a file that says whether the best variant survives having been picked; ``rank_by`` is
    "cer" or "sharpe".
    """
    settings = {
        "start": start, "end": end, "cost": cost, "borrowing_spread": borrowing_spread,
        "risk_aversion": risk_aversion, "benchmark": benchmark, "against": against,
    }  # fmt: skip
    if report is not None:
        from backtest.document.report import report_format

        report_format(report)
    swept = Sweep.run(
        Variants(strategy, data, grid, settings),
        metrics=metrics,
        rank_by=None if report is None else rank_by,
        n_jobs=n_jobs,
        client=client,
        checkpoint=checkpoint,
    )
    if swept.failures:
        warnings.warn(swept.failures, stacklevel=2)
    if report is not None:
        from backtest.sweeps.report import sweep_report, write_report

        write_report(sweep_report(swept, rank_by), swept, report)
    return swept.table


@dataclass(frozen=True, eq=False)
class Sweep:
    """A finished sweep. ``returns`` holds net returns of some variants, by row of the table."""

    scorer: Scorer
    table: pd.DataFrame
    returns: Mapping[int, Floats]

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
        for name in named.keys() & {*columns, "error"}:
            raise SettingsError(f"A metric cannot be called {name!r}: the table has that column.")
        keeps = rank_by is not None or checkpoint is not None
        kept = _spread(np.sort(grid.rows[contenders(grid)])) if keeps else np.empty(0, np.int64)
        store = None
        if checkpoint is not None:
            from backtest.sweeps.checkpoint import Checkpoint

            store = Checkpoint(checkpoint, variants, named, kept)
        with workers.backend(n_jobs, client):
            scorer = Scorer(variants, Common.of(variants), named, kept)
            scorer.check_settings()
            scored = _score_all(scorer, n_jobs, store)
        if len(scored.errors) == grid.size:
            # Nothing would be lost, so the first error is raised whole, with its traceback.
            scorer.measure(scorer.result(0))
        row_of = np.empty(grid.size, np.int64)
        row_of[grid.rows] = np.arange(grid.size)
        errors = np.full(grid.size, None)
        errors[row_of[list(scored.errors)]] = list(scored.errors.values())
        columns |= dict(zip(named, scored.scores[grid.rows].T, strict=True))
        table = pd.DataFrame(columns | {"error": pd.Series(errors, dtype=object)})
        if len(scorer.common.firsts) == 1:
            table.attrs["start"] = str(scorer.settings(0)["start"])
        table.attrs["risk_aversion"] = scorer.common.risk_aversion
        returns = {int(row_of[variant]): net for variant, net in scored.returns.items()}
        return cls(scorer, table, dict(sorted(returns.items())))

    @property
    def grid(self) -> Grid:
        return self.scorer.variants.grid

    @property
    def failures(self) -> str:
        """A sentence on the variants that failed, if any did."""
        errors = self.table["error"].dropna()
        if errors.empty:
            return ""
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
        metrics = SCORES if metrics is None else [metrics]
    named: dict[str, Metric]
    named = dict(metrics) if isinstance(metrics, Mapping) else {name: name for name in metrics}
    require(named, "metrics is empty: name a score, or leave it out to get them all.")
    for name, metric in named.items():
        require(isinstance(name, str), "Name a function in a dict: metrics={'name': function}.")
        if not callable(metric) and metric not in SCORES:
            raise SettingsError(unknown_name("score", metric, SCORES))
        require(name not in SCORES or metric == name, f"There is already a score {name!r}.")
    if rank_by is not None:
        require_choice("rank_by", rank_by, RANKINGS)
        named |= {rank_by: rank_by, "sharpe": "sharpe"}
    return named


def _score_all(scorer: Scorer, n_jobs: int, checkpoint: Checkpoint | None) -> Scored:
    size = scorer.variants.grid.size
    whole = Scored(np.arange(size), np.empty((size, len(scorer.metrics))))
    waiting = np.ones(size, bool)

    def add(part: Scored) -> None:
        whole.scores[part.variants] = part.scores
        whole.errors.update(part.errors)
        whole.returns.update(part.returns)
        waiting[part.variants] = False

    for part in checkpoint.load() if checkpoint else ():
        add(part)
    parts = workers.parts_of(scorer, np.flatnonzero(waiting), n_jobs)
    description = f"Sweeping {np.count_nonzero(waiting):,} variants"
    for part in track(workers.scored_parts(scorer, parts, n_jobs), description, len(parts)):
        add(part)
        if checkpoint is not None:
            checkpoint.save(part)
    return whole
