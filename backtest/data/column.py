"""One predictor on its own calendar, and the one rule for when its values became known."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from backtest.arrays import Flags, Floats, Ints
from backtest.data.calendar import Calendar
from backtest.data.marks import Marks, Rule


def known_at(closes: Calendar, values: Floats, dated: Calendar, lag: int, rule: Rule) -> Floats:
    """At each close, the latest value published; or, of finer data, the latest period's worth."""
    first = (closes.first_end - lag - dated.first_end) // dated.months
    if dated.months == closes.months and 0 <= first <= dated.length - closes.length:
        return values[first : first + closes.length].copy()
    latest = (closes.ends - lag - dated.first_end) // dated.months
    rows = latest_rows(latest, closes, dated, rule)
    inside = (rows >= 0) & (rows < dated.length)
    return aggregated(np.where(inside, values[np.where(inside, rows, 0)], np.nan), rule)


def latest_rows(latest: Ints, closes: Calendar, dated: Calendar, rule: Rule) -> Ints:
    """For each close, the observations that make up its value, from the ``latest`` back."""
    count = 1 if rule == "last" else max(1, closes.months // dated.months)
    return latest[:, None] - np.arange(count)


def aggregated(block: Floats, rule: Rule) -> Floats:
    """One value from the observations on the last axis."""
    if block.shape[-1] == 1:
        return block[..., 0]
    return np.asarray(np.prod(1 + block, axis=-1) - 1 if rule == "compound" else block.sum(axis=-1))


@dataclass(frozen=True, eq=False)
class Column:
    """Observations by the period they describe. Nothing is rounded until a calendar asks.

    A derived column has ``inputs``: for each column it read, the longest lag that it allows for.
    Where a delay has gone into the values or their dates, ``prompt`` is the column without it.
    """

    values: Floats
    dated: Calendar
    marks: Marks = field(default_factory=Marks)
    inputs: Mapping[str, int] = field(default_factory=dict)
    prompt: Column | None = None

    @classmethod
    def derived(cls, values: Floats, closes: Calendar, read: Mapping[str, Column]) -> Column:
        """Values computed at each close from what had been published of ``read``."""
        marks = replace(Marks.strictest([column.marks for column in read.values()]), lag=0)
        inputs = {name: column.marks.lag + column.slack(closes) for name, column in read.items()}
        return cls(values, closes, marks, inputs)

    def published(self, closes: Calendar) -> Floats:
        return known_at(closes, self.values, self.dated, self.marks.lag, self.marks.rule)

    def observed(self, closes: Calendar) -> Floats:
        """With no lag. A quarter's value still waits for the quarter's last month."""
        return known_at(closes, self.values, self.dated, 0, self.marks.rule)

    def describing(self, closes: Calendar) -> Floats:
        """A quarter's value in each of its own months: a label after the fact, never a forecast."""
        ahead = max(self.dated.months - closes.months, 0)
        return known_at(closes, self.values, self.dated, -ahead, self.marks.rule)

    @property
    def observed_marks(self) -> Marks:
        """The marks that travel with the ``observed`` values."""
        return self.marks

    def unlagged(self) -> Column:
        """Known at the close of the period that it describes, which is hindsight if it was not."""
        if self.prompt is None and self.marks.lag:
            return Column(self.values, self.dated, replace(self.marks, lag=0, hindsight=True))
        return self.prompt or self

    def later(self, months: int) -> Column:
        return replace(self, dated=self.dated.later(months))

    def with_future(self, close: int, alter: Callable[[Floats, Flags], Floats]) -> Column:
        """With other values for the periods that end after the month ``close``."""
        later = self.dated.ends > close
        return replace(self, values=np.where(later, alter(self.values, later), self.values))

    def slack(self, closes: Calendar) -> int:
        """The months by which publication could slip without missing a close."""
        waits = (closes.ends - self.marks.lag - self.dated.first_end) % self.dated.months
        return int(waits.min())


def delayed(
    columns: Mapping[str, Column], names: Collection[str], months: int
) -> dict[str, Column]:
    """``names`` published ``months`` later, and each derived column no sooner than its inputs."""
    later: dict[str, Column] = {}
    # A column made from derived ones comes after them, so one pass follows any chain.
    for name, column in sorted(columns.items(), key=lambda named: bool(named[1].inputs)):
        overdue = [later[one].marks.lag - lag for one, lag in column.inputs.items() if one in later]
        extra = max([months if name in names else 0, *overdue])
        later[name] = column
        if extra:
            marks = replace(column.marks, lag=column.marks.lag + extra)
            inputs = {source: lag + extra for source, lag in column.inputs.items()}
            later[name] = replace(column, marks=marks, inputs=inputs)
    return {name: later[name] for name in columns}


def dated_by_publication(
    columns: Mapping[str, Column], rules: Mapping[str, Rule]
) -> dict[str, Column]:
    """With each lag moved into the dates, so that longer periods do not round it up."""
    moved, lags = {}, {name: column.marks.lag for name, column in columns.items()}
    for name, column in columns.items():
        rule, prompt = rules.get(name, column.marks.rule), column.unlagged()
        ruled = replace(prompt, marks=replace(prompt.marks, rule=rule))
        moved[name] = replace(
            column.later(column.marks.lag),
            marks=replace(column.marks, lag=0, rule=rule),
            inputs={one: lag - lags.get(one, 0) for one, lag in column.inputs.items()},
            prompt=None if prompt is column else ruled,
        )
    return moved
