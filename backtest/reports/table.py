"""Tables of scores, and of our figures beside published ones."""

from __future__ import annotations

from typing import Any

import pandas as pd

from backtest.document.table import Label, PlainTable
from backtest.scores.table import EVERY_SCORE


class Table(PlainTable):
    """A ``frame`` of numbers in a report, with a ``title`` above it and a ``note`` below.

    ``formats`` maps a column or row to a format such as ".2%" or "bp". One that is named after a
    score gets that score's label and format, and the rest get ``default``. A page shows a
    ``folded`` table on a click. If ``frame`` is an excerpt, CSV and JSON hold the ``whole``.

    >>> import pandas as pd
    >>> from backtest import Table
    >>> Table("Scores", pd.DataFrame({"sharpe": [0.52]}, ["mine"])).header
    ['', 'Sharpe ratio']
    """

    def label_of(self, name: Any) -> Label | None:
        score = EVERY_SCORE.get(name)
        return None if score is None else Label(score.label, score.format)


def beside(title: str, ours: Any, published: Any, *, default: str = ".2f", note: str = "") -> Table:
    """A table of ``ours`` beside ``published`` (Series or DataFrames alike), with the difference.

    >>> import pandas as pd
    >>> from backtest.extending import beside
    >>> beside("R²", pd.Series({"dp": 0.75}), {"dp": 0.5}).frame.loc["dp"].to_dict()
    {'ours': 0.75, 'published': 0.5, 'difference': 0.25}
    """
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
