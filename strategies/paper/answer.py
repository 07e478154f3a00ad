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
        count = f"{len(better) or 'none'} of the {len(first)}"
        outside = f"Out of sample, {count} beat the rival forecast at {horizon}"
        if passed := _listed(better):
            outside += f". Allowing for the number tried, that is unlikely to be luck for {passed}"
        elif len(better):
            outside += ", but none by more than luck, allowing for the number tried"
    answer = [f"{outside}."]
    if slopes is not None:
        horizon = slopes.columns[0][0]
        group = pd.DataFrame(slopes[horizon])
        answer.append(f"In sample, {_tested(f'slope at {horizon}', group)}")
    return [*answer, f"For the investor, {_tested('test of timing', pd.DataFrame(value[TIMING]))}"]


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
    significant, passed = f"significant at {LEVEL:.0%}", _listed(group)
    if not group[P].count():
        return f"there can be no {subject}: nothing varies enough."
    if len(group) == 1:
        tested = p_text(group[P].iloc[0])
        return f"the {subject} is {'not ' * (not passed)}{significant} ({tested})."
    found = f"the {subject} is {significant} for {passed}"
    found = found if passed else f"no {subject} is {significant}"
    return f"{found}, allowing for the {group[P].count()} tried."


def _passed(group: pd.DataFrame) -> pd.Series[float]:
    p_values = group[ADJUSTED if ADJUSTED in group else P]
    return p_values[p_values < LEVEL].sort_values()


def _listed(group: pd.DataFrame) -> str:
    return _names(f"{_name(key)} ({p_text(p)})" for key, p in _passed(group).items())


def _names(keys: Iterable[Any]) -> str:
    names = list(map(_name, keys))
    more = len(names) - _MOST_NAMED
    return ", ".join(names[:_MOST_NAMED]) + f" and {more} more" * (more > 0)


def _name(key: Any) -> str:
    return f"{key[1]} on {key[0]}" if isinstance(key, tuple) else str(key)
