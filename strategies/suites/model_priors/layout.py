"""The shape that Tables 2 to 9 share: a column per prior, and ours above the published."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import pandas as pd

from backtest import Result, Table
from backtest.extending import NOMINAL
from strategies.suites.model_priors import published

OURS, PUBLISHED, DIFFERENCE, LEVEL = (
    "ours",
    "published",
    "difference",
    "published p below (nominal)",
)
Key = tuple[str, Any]


def scores(results: Mapping[str, Result], period: str | None = None) -> pd.DataFrame:
    """A column of scores per prior, over years such as "1947-1982"; R² and CER gain in percent."""
    start, end = period.split("-") if period else (None, None)
    frame = pd.DataFrame({name: r.summary(start=start, end=end) for name, r in results.items()})
    frame.loc[["r2_oos", "cer_gain"]] *= 100
    return frame


def beside_published(
    title: str,
    stub: str,
    ours: Mapping[Key, pd.DataFrame],
    printed: Mapping[Any, str],
    *,
    score: str = "r2_oos",
    note: str = "",
) -> Table:
    """Our rows above the published ones.

    ``ours`` and ``printed`` have the same keys: a frequency, and a label whose column is headed
    ``stub``. The values of ``ours`` come from ``scores``.
    """
    rows: dict[tuple[str, Any, str], list[Any]] = {}
    for key, frame in ours.items():
        own: Any = frame.loc[score]
        theirs = pd.Series(published.values(printed[key]), own.index)
        rows[*key, OURS] = [*own, own.idxmax()]
        rows[*key, PUBLISHED] = [*theirs, theirs.idxmax()]
        rows[*key, DIFFERENCE] = [*(own - theirs), ""]
        if score == "r2_oos" and "clark_west_p" in frame.index:
            rows[*key, "clark_west_p"] = [*frame.loc["clark_west_p"], ""]
            rows[*key, LEVEL] = [*published.levels(printed[key]), ""]
            rows[*key, "forecast_p"] = [*frame.loc["forecast_p"], ""]
    index = pd.MultiIndex.from_tuples(list(rows), names=["returns", stub, None])
    table = pd.DataFrame(list(rows.values()), index, [*own.index, "best"])
    if LEVEL in index.get_level_values(-1):
        note = f"{note} {NOMINAL} Each forecast p takes its cell alone.".strip()
    return Table(title, table, formats={LEVEL: ".2f"}, note=note)


def numbers(table: Table, row: str) -> pd.DataFrame:
    """One kind of row of such a table, without the column of names."""
    frame = table.frame.drop(columns="best")
    return frame[frame.index.get_level_values(-1) == row].droplevel(-1)
