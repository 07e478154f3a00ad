"""Tables of scores, and of our figures beside published ones."""

from __future__ import annotations

from typing import Any

import pandas as pd

from backtest.document.table import Label, PlainTable
from backtest.scores.table import EVERY_SCORE


class Table(PlainTable):
    """A table in which a row or column named after a score gets that score's label and format."""

    def label_of(self, name: Any) -> Label | None:
        score = EVERY_SCORE.get(name)
        return None if score is None else Label(score.label, score.format)


def beside(title: str, ours: Any, published: Any, *, default: str = ".2f", note: str = "") -> Table:
    """Our figures beside published ones (Series or DataFrames alike), with the difference."""
    if isinstance(ours, pd.Series):
        theirs = pd.Series(published, dtype=float).reindex(ours.index)
        frame = pd.DataFrame({"ours": ours, "published": theirs, "difference": ours - theirs})
        return Table(title, frame, default=default, note=note)
    printed = pd.DataFrame(published, dtype=float).reindex(ours.index)
    columns = {}
    for name in ours.columns:
        columns[name, "ours"] = ours[name]
        if name in printed:
            columns[name, "published"] = printed[name]
            columns[name, "difference"] = ours[name] - printed[name]
    return Table(title, pd.DataFrame(columns), default=default, note=note)
