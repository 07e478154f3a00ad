"""What a paper's tables share: a row per study, and p-values that allow for the other rows."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from backtest.extending import STARS, JournalTable, track
from strategies.paper.family import Test, adjusted
from strategies.paper.plan import Plan
from strategies.paper.study import Study, attempt

Cells: TypeAlias = Mapping[str, Any]
P, ADJUSTED = "p", "adj. p"


@dataclass(frozen=True)
class Rows:
    """The studies of a table. Their labels name the asset if the data have several."""

    studies: Sequence[Study]
    by_asset: bool

    @property
    def index(self) -> pd.Index[Any]:
        return labels([(one.whole.assets[0], one.name) for one in self.studies], self.by_asset)

    @property
    def plan(self) -> Plan:
        return self.studies[0].plan

    def where(self, keep: Callable[[Study], object]) -> Rows:
        return Rows([study for study in self.studies if keep(study)], self.by_asset)

    def by_horizon(self, cells: Callable[[int, Study], Cells], activity: str) -> pd.DataFrame:
        """A group of columns for each horizon that any study has."""

        def at(horizon: int, study: Study) -> Cells:
            return cells(horizon, study) if horizon in study.horizons else {}

        horizons = dict.fromkeys(h for study in self.studies for h in study.horizons)
        order = sorted(horizons, key=lambda h: (h != self.plan.horizons[0], h))
        return frame_of(self, {months(h, self.studies[0]): partial(at, h) for h in order}, activity)


def frame_of(
    table: Rows, groups: Mapping[str, Callable[[Study], Cells]], activity: str
) -> pd.DataFrame:
    """A row per study, and each group's cells side by side; blank where the data are too short.

    A cell ``P`` holds a ``Test``. The tests of a group form one family.
    """
    rows = [
        {group: attempt(partial(cells, study)) or {} for group, cells in groups.items()}
        for study in track(table.studies, activity)
    ]
    parts = {}
    for group in groups:
        part = pd.DataFrame([{k: v for k, v in row[group].items() if k != P} for row in rows])
        if any(P in row[group] for row in rows):
            tests = [row[group].get(P, Test(np.nan)) for row in rows]
            part[P] = [test.p for test in tests]
            part[ADJUSTED] = adjusted(tests)
        parts[group] = part.reindex(range(len(rows)))
    return pd.concat(parts, axis=1).set_axis(table.index)


def tested_table(
    title: str,
    frame: pd.DataFrame,
    formats: Mapping[str, str],
    note: str,
    *,
    starred: str | None = None,
    under: Mapping[str, str] | None = None,
) -> JournalTable:
    """The statistic that is ``starred`` takes its stars from the adjusted p-value."""
    several = len(frame) > 1
    if several:
        note += f" The adjusted p-value allows for the {len(frame)} rows."
    else:
        frame = frame.loc[:, frame.columns.get_level_values(-1) != ADJUSTED]
    if starred:
        note += f" {STARS} of the {'adjusted ' * several}p-value."
    return JournalTable(
        title, frame, formats={P: "p", ADJUSTED: "p", **formats}, note=note,
        under={P: f"[{ADJUSTED}]", **under} if under else {},
        starred={starred: ADJUSTED if several else P} if starred else {},
    )  # fmt: skip


def labels(keys: Sequence[tuple[str, str]], by_asset: bool) -> pd.Index[Any]:
    """Row labels from (asset, name) pairs."""
    index = pd.MultiIndex.from_tuples(keys, names=["Asset", "Predictor"])
    return index if by_asset else index.droplevel("Asset")


def months(horizon: int, study: Study) -> str:
    count = horizon * study.whole.calendar.months
    return f"{count} month{'s' * (count > 1)}"
