"""``sweep``: one strategy under every combination of some settings."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Iterable, Mapping
from os import PathLike
from typing import Any

import pandas as pd

from backtest.data.calendar import Date
from backtest.data.dataset import Dataset
from backtest.document.report import report_format
from backtest.engine.settings import Benchmark, Cost, Settings
from backtest.files import require_writable
from backtest.plugins.base import Signal, Strategy
from backtest.sweeps.finished import Folder, Metrics, Sweep
from backtest.sweeps.report import sweep_report, write_report
from backtest.sweeps.variants import Variants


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
    benchmark: Benchmark | None = None,
    against: Signal | None = None,
    days_late: int = 0,
    fee: float = 0.0,
    short_cost: float = 0.0,
) -> pd.DataFrame:
    """Backtest every combination of the ``grid``'s values, on the same months.

    A key is a dotted path into the strategy, such as "allocation.risk_aversion", or a setting of
    ``run``. If ``strategy`` is a function or class, the other keys are its arguments.

    The table has a row per variant: its settings, its ``metrics`` (by default every score) and an
    ``error`` if it failed. ``n_jobs`` workers share the work, or the Dask cluster of ``client``.
    Finished parts go to the ``checkpoint`` folder, from which the same call resumes. ``report``
    names a file that says whether the best variant survives having been picked; ``rank_by`` is
    "cer" or "sharpe".

    >>> from backtest import datasets, sweep
    >>> from strategies import TrendFollowing
    >>> grid = {"months": [6, 10], "cost": [0, 0.005]}
    >>> table = sweep(TrendFollowing(), datasets.sample(), grid, start="1960-01")
    >>> table["sharpe"].round(2).tolist()
    [0.44, 0.33, 0.51, 0.44]
    """
    settings = Settings(
        start, end, cost, borrowing_spread, risk_aversion, benchmark, against, days_late, fee,
        short_cost,
    )  # fmt: skip
    if report is not None:
        report_format(report)
        require_writable(report)
    swept = Sweep.run(
        Variants(strategy, data, grid, settings),
        metrics=metrics,
        rank_by=None if report is None else rank_by,
        n_jobs=n_jobs,
        client=client,
        checkpoint=checkpoint,
    )
    for caution in filter(None, [swept.cut_short, swept.failures]):
        warnings.warn(caution, stacklevel=2)
    if report is not None:
        write_report(sweep_report(swept, rank_by), swept, report)
    return swept.table
