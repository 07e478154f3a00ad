"""What a committee looks for in a comparison: each strategy beside the benchmark."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from backtest.document.parts import Section
from backtest.errors import PluginError
from backtest.reports import committee
from backtest.reports.table import Table
from backtest.scores import over_time
from backtest.scores.run import Run
from backtest.scores.runs import Runs

# More would not fit across a printed page.
_MOST_COLUMNS = 10


def benchmarks(comparison: Runs[Run]) -> dict[str, Run]:
    """A label for each distinct benchmark, with a run that was measured against it."""
    distinct: dict[bytes, Run] = {}
    for run in comparison.values():
        distinct.setdefault(run.record.benchmark.net.tobytes(), run)
    found: dict[str, Run] = {}
    for run in distinct.values():
        label = f"Benchmark: {run.record.setup.benchmark}"
        while label in comparison or label in found:
            label += f" (of {run.name})"
        found[label] = run
    return found


def with_benchmarks(comparison: Runs[Run], summary: pd.DataFrame) -> pd.DataFrame:
    rows = {label: run.benchmark_summary() for label, run in benchmarks(comparison).items()}
    return pd.concat([summary, pd.DataFrame(rows).T]).rename_axis("strategy")


def worst_falls(comparison: Runs[Run]) -> list[Table]:
    runs: dict[str, Run] = dict(comparison)
    for label, run in benchmarks(comparison).items():
        runs[label] = Run(replace(run.record, ledger=run.record.benchmark))
    found = {name: committee.episodes(run, 1) for name, run in runs.items()}
    rows = {name: one.iloc[0] for name, one in found.items() if len(one)}
    if not rows:
        return []
    frame = pd.DataFrame(rows).T.infer_objects().rename_axis("strategy")
    note = committee.EPISODE_NOTE + " One that never fell has no row." * (len(rows) < len(runs))
    title = f"Worst {committee.episode_name(next(iter(runs.values())))} of each"
    return [Table(title, frame, formats=committee.EPISODE_FORMATS, note=note)]


def calendar_years(comparison: Runs[Run]) -> Section:
    years = {name: over_time.calendar_years(run.record) for name, run in comparison.items()}
    # The benchmark comes first, so that it stays in view in a wide table.
    columns = {
        label: over_time.calendar_years(run.record)["benchmark"]
        for label, run in benchmarks(comparison).items()
    }
    columns |= {name: found["strategy"] for name, found in years.items()}
    months = next(iter(years.values()))["months"]
    table = committee.years_table("Calendar years", pd.DataFrame(columns), months)
    return Section("Year by year", list(_in_blocks(table)))


def positions(comparison: Runs[Run]) -> Section:
    market = next(iter(comparison.values())).record.market
    columns, lacking = {}, []
    for name, run in comparison.items():
        try:
            upcoming = run.next
        except PluginError as error:
            lacking.append(f'"{name}" has no position: {error}')
            continue
        weights = np.atleast_1d(upcoming.weights)
        columns[name] = [*weights, 1 - weights.sum()]
        if upcoming.fallback:
            lacking.append(f'"{name}" is on a fallback: {upcoming.fallback}.')
        if run.returns.min() <= -1:
            lacking.append(f'"{name}" was ruined, and would hold this with new money.')
    frame = pd.DataFrame(columns, pd.Index([*market.assets, "Bills"], name="asset"))
    table = committee.positions_table("Next positions", frame, ".1%")
    # Strategies are rows, as in the other tables, unless the assets would not fit across.
    if len(frame) <= _MOST_COLUMNS:
        table = replace(table, frame=frame.T.rename_axis("strategy"))
    tables = _in_blocks(table) if columns else ()
    date = market.calendar.period(market.calendar.length)
    return Section(f"Positions for {date}", [*tables, *lacking])


def _in_blocks(table: Table) -> Iterator[Table]:
    """The table in even blocks of columns, all but the first folded."""
    count = table.frame.shape[1]
    width = math.ceil(count / math.ceil(count / _MOST_COLUMNS))
    for first in range(0, count, width):
        stop = min(first + width, count)
        title = f"{table.title}, {first + 1} to {stop}" if first else table.title
        block, whole = (one.iloc[:, first:stop] for one in (table.frame, table.for_programs))
        yield replace(
            table, title=title, frame=block, whole=whole, folded=table.folded or first > 0
        )
