"""Rerun a whole backtest on histories in which nothing predicts the mean return."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from backtest.arrays import Floats
from backtest.data.calendar import Date
from backtest.data.dataset import Dataset
from backtest.data.derive import Formula
from backtest.data.vintage_column import has_vintages, vintage_error
from backtest.engine.decisions import Engine
from backtest.engine.line_up import LineUp
from backtest.engine.settings import Benchmark, Cost, Settings
from backtest.errors import require
from backtest.plugins.base import Signal, Strategy
from backtest.plugins.ready_made import require_refittable
from backtest.progress import track
from backtest.resampling.null import NullMarket, as_dataset, toss_coins
from backtest.resampling.procedure import Procedure, Watched
from backtest.resampling.reruns import Reruns
from backtest.results.result import Result
from backtest.scores.table import measure
from backtest.scores.tracks import Tracks
from backtest.statistics.p_values import require_draws
from backtest.workers import require_workers, run_parts

_PARTS = 20


def bootstrap(
    strategy: Strategy,
    data: Dataset,
    *,
    draws: int = 2000,
    seed: int = 0,
    metrics: str | Sequence[str] | None = None,
    derive: Mapping[str, Formula] | None = None,
    n_jobs: int = 1,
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
) -> Reruns:
    """How often does the strategy do as well when there is nothing to predict?

    There are ``draws`` draws, fixed by ``seed`` and shared among ``n_jobs`` workers. Every draw
    refits and trades from the beginning. It keeps the mean and the changing volatility of returns,
    the predictors' persistence, gaps and lags, and their response to returns. ``metrics`` names the
    scores to test, by default all that apply; those of the forecast alone need no trading and are
    faster. ``derive`` gives the formulas of columns to compute afresh in each draw,
    as in ``Dataset.derive``. The other settings are those of ``run``.

    >>> from backtest import Timing, bootstrap, datasets
    >>> from signals import Regression
    >>> from strategies import MeanVariance
    >>> strategy = Timing(Regression("dfy"), MeanVariance())
    >>> reruns = bootstrap(strategy, datasets.sample(), draws=100, metrics="r2_oos")
    >>> reruns.report("reruns.html").name
    'reruns.html'
    """
    require_draws(draws, seed)
    require_workers(n_jobs)
    require(days_late == 0, "bootstrap cannot take days_late: its histories have no days.")
    require_refittable(strategy, against, benchmark)
    settings = Settings(
        start, end, cost, borrowing_spread, risk_aversion, benchmark, against, days_late, fee,
        short_cost,
    )  # fmt: skip
    if data.vintages:
        data = _without_vintages(strategy, data, settings, derive or {})
    line_up = LineUp(data, settings)
    require(
        line_up.series is None,
        "bootstrap cannot redraw a benchmark that is a series of returns. Give weights instead.",
    )
    # A predictor may end the run early, and only its months are redrawn.
    line_up.decide([strategy])
    columns = Watched(data.panel.layout.columns)
    real = replace(line_up.engine.panel, layout=replace(data.panel.layout, columns=columns))
    procedure = Procedure.of(strategy, line_up.on(Engine(real)), metrics)
    record, names = procedure.real, [score.name for score in procedure.scores]
    observed = pd.Series(
        np.array(measure(Tracks(record), procedure.scores), float), names, name="observed"
    )
    coins, formulas = toss_coins(draws, len(real), seed), dict(derive or {})
    redrawn = set(columns if formulas else columns.read)
    while True:
        market = NullMarket(data, len(real), redrawn, formulas)
        values, read = _in_parts(procedure, market, coins, n_jobs)
        if read <= redrawn:
            break
        # On other returns, the strategy turned to a column that it did not need on the real ones.
        redrawn |= read

    dataset = partial(_drawn, data, len(real), formulas, coins)
    simulated = pd.DataFrame(values, columns=observed.index).rename_axis("draw")
    kept = [name for name in data.labels if name in redrawn and name not in formulas]
    return Reruns(Result(record), observed, simulated, tuple(kept), dataset)


def _without_vintages(
    strategy: Strategy, data: Dataset, settings: Settings, derived: Iterable[str]
) -> Dataset:
    """No model says how revisions would respond to other returns, so none may be needed."""
    line_up, columns = LineUp(data, settings), Watched(data.panel.layout.columns)
    line_up.decide([strategy])
    watched = replace(line_up.engine.panel, layout=replace(data.panel.layout, columns=columns))
    line_up.on(Engine(watched)).decide([strategy])
    for name in data.vintages:
        if name in columns.read or name in derived:
            raise vintage_error(name, "bootstrap")
    return data.with_columns(lambda column: None if has_vintages(column) else column)


def _drawn(
    data: Dataset, stop: int, formulas: Mapping[str, Formula], coins: NDArray[np.uint64], draw: int
) -> Dataset:
    market = NullMarket(data, stop, set(data.panel.layout.columns), formulas)
    return as_dataset(next(market.panels(coins[[draw]])), data.lags)


def _in_parts(
    procedure: Procedure, market: NullMarket, coins: NDArray[np.uint64], n_jobs: int
) -> tuple[Floats, set[str]]:
    parts = np.array_split(coins, min(len(coins), _PARTS))
    done = run_parts(partial(procedure.rerun, market), parts, n_jobs)
    values, read = zip(*track(done, "Rerunning", len(parts)), strict=True)
    return np.concatenate(values), set().union(*read)
