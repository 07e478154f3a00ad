"""The real-time figures that a replication shows beside those with its paper's dating."""

from __future__ import annotations

import pandas as pd

from backtest import Comparison, Section, Table
from strategies.suites.shared import rival_scores

AS_FILED, REAL_TIME = "as filed", "real time"
TITLE = "As filed and in real time"
_WHY = (
    "Like the literature, this suite dates dividends and earnings as Goyal and Welch file them "
    '(timing="as_filed"). Their monthly values are interpolated between quarter ends, and earnings '
    "are reported later still, so no investor had them then. In real time "
    '(timing="published") dividends are known after three months and earnings after six.'
)


def both_timings(filed: pd.DataFrame, real_time: pd.DataFrame) -> pd.DataFrame:
    return pd.concat({AS_FILED: filed, REAL_TIME: real_time}, axis=1)


def real_time_section(table: Table) -> Section:
    return Section("In real time", [_WHY, table])


def changed_scores(filed: pd.DataFrame, real_time: pd.DataFrame, note: str = "") -> Table:
    """The scores under both timings, in the rows where they differ."""
    same = (filed.eq(real_time) | (filed.isna() & real_time.isna())).all(axis=1)
    others = "Rows that the timing does not change are left out." if same.any() else ""
    return Table(TITLE, both_timings(filed, real_time)[~same], note=f"{note} {others}".strip())


def line_up_section(filed: Comparison, real_time: Comparison) -> Section:
    """The same strategies, the user's included, run under both timings."""
    note = "Against the historical mean. Each p-value takes its forecast alone."
    return real_time_section(changed_scores(rival_scores(filed), rival_scores(real_time), note))
