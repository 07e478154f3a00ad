"""A paper's findings in words, read from its tables, and what a reader must know beside them."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import pandas as pd

from backtest.extending import LEVEL, comparison_cautions, p_text
from strategies.paper.layout import ADJUSTED, P, Rows
from strategies.paper.value import TIMING

_MOST_NAMED = 8


def findings(slopes: pd.DataFrame | None, accuracy: pd.DataFrame, value: pd.DataFrame) -> list[str]:
    """Only the first horizon counts, so that no finding is the best of several horizons."""
    horizon = accuracy.columns[2][0]
    first = pd.DataFrame(accuracy[horizon]).dropna(subset="R²")
    better = first[first["R²"] > 0]
    if len(accuracy) == 1:
        how = "more" if len(better) else "less"
        luck = "unlikely to be luck" if len(_passed(better)) else "not shown to be more than luck"
        outside = (
            f"Out of sample, {_name(first.index[0])} forecasts {how} accurately than its rival at "
            f"{horizon} (R² {first['R²'].iloc[0]:+.2%}, {p_text(first[P].iloc[0])})"
            + f", which is {luck}"
            * len(better)
        )
    else:
        outside = (
            f"Out of sample, {len(better) or 'none'} of the {len(first)} beat the rival forecast "
            f"at {horizon}"
            + f". Allowing for the number tried, that is unlikely to be luck for {_listed(better)}"
            * bool(len(better))
        )
    answer = [f"{outside}."]
    if slopes is not None:
        horizon = slopes.columns[0][0]
        answer.append(_tested(f"In sample, the slope at {horizon}", pd.DataFrame(slopes[horizon])))
    return [*answer, _tested("The timing of the investor's positions", pd.DataFrame(value[TIMING]))]


def warnings(rows: Rows) -> list[str]:
    plan = rows.plan
    said = comparison_cautions(
        {_name(key): one.result for key, one in zip(rows.index, rows.studies, strict=True)}
    )
    if plan.start is not None:
        late = rows.where(
            lambda one: (
                one.whole.calendar.first_row(one.result.index[0])
                > one.whole.calendar.first_row(plan.start or "")
            )
        )
        if late.studies:
            said.append(f"These cannot start as early as {plan.start}: {_names(late.index)}.")
    if plan.revised:
        said.append(
            "The in-sample tables use each predictor as seen at the end of the sample, which no "
            "investor knew, so their p-values are nominal. The other tables are in real time."
        )
    return [
        *said,
        "The p-values allow for the predictors in this report, and for no others that were tried "
        "first. How the predictors were built was not audited.",
    ]


def _tested(subject: str, group: pd.DataFrame) -> str:
    if len(group) > 1:
        return (
            f"{subject} is significant at {LEVEL:.0%} for {_listed(group)}, allowing for the "
            f"{group[P].count()} tried."
        )
    if not group[P].count():
        return f"{subject} cannot be tested."
    significant = "significant" if len(_passed(group)) else "not significant"
    return f"{subject} is {significant} at {LEVEL:.0%} ({p_text(group[P].iloc[0])})."


def _passed(group: pd.DataFrame) -> pd.Series[float]:
    p_values = group[ADJUSTED if ADJUSTED in group else P]
    return p_values[p_values < LEVEL].sort_values()


def _listed(group: pd.DataFrame) -> str:
    return _names(f"{_name(key)} ({p_text(p)})" for key, p in _passed(group).items()) or "none"


def _names(keys: Iterable[Any]) -> str:
    names = list(map(_name, keys))
    more = len(names) - _MOST_NAMED
    return ", ".join(names[:_MOST_NAMED]) + f" and {more} more" * (more > 0)


def _name(key: Any) -> str:
    return f"{key[1]} on {key[0]}" if isinstance(key, tuple) else str(key)
