"""Rerun a strategy with other futures, and name the first month that notices."""

from __future__ import annotations

import textwrap
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from backtest.arrays import Floats
from backtest.checks.builders import require_response
from backtest.checks.futures import hides_a_closure, other_future
from backtest.data.calendar import Date
from backtest.data.dataset import Dataset
from backtest.data.derive import changed, cut_points
from backtest.engine.decisions import Decisions, Engine
from backtest.engine.run import run
from backtest.engine.span import Span
from backtest.engine.start import in_time
from backtest.errors import BacktestError, LookAheadError, require_count
from backtest.plugins.base import Strategy, describe, require_plugin
from backtest.progress import track
from backtest.reports import leaks

_CUTS_OF_A_FINISHED_DATASET = 24


@dataclass(frozen=True)
class Audit:
    """What an audit that found nothing has covered."""

    strategy: str
    months: str
    cuts: int
    covered_build: bool
    vintages: tuple[str, ...] = ()

    def __str__(self) -> str:
        built = "included" if self.covered_build else "not included"
        return textwrap.fill(
            f"No look-ahead found in {self.strategy} from {self.months}: no forecast or weight "
            f"changed when the future was removed or scrambled at {self.cuts} dates, and nothing "
            f"that it read or decided fails the leak screen. The building of the data was {built}. "
            f"{self._revisions()} No audit can see a small leak that is baked into a file or "
            "loaded by a plugin itself.",
            width=100,
            break_on_hyphens=False,
        )

    def _revisions(self) -> str:
        if self.vintages:
            return (
                f"Later vintages of {', '.join(self.vintages[:8])}"
                f"{' and others' * (len(self.vintages) > 8)} were changed too; revisions of a "
                "column without vintages cannot be seen."
            )
        return (
            "It read no vintages, so any revisions of its data went unseen: datasets.vintages "
            "gives a series as it was published."
        )


@dataclass(frozen=True)
class Change:
    """The first row at which two sets of decisions differ."""

    row: int
    what: str
    before: Any
    after: Any


def audit(
    strategy: Strategy | Callable[[Dataset], Strategy],
    data: Any,
    *,
    build: Callable[[Any], Dataset] | None = None,
    start: Date | None = None,
    end: Date | None = None,
    cuts: int | None = None,
    seed: int = 0,
) -> Audit:
    """Raise ``LookAheadError`` if a forecast or weight depends on later data, or looks leaked.

    With ``build``, ``data`` is raw (a DataFrame, or a dict of them) and ``build(data)`` makes the
    dataset; that step is then audited too. So is the making of the strategy, if ``strategy`` is a
    function of the dataset. In those cases, and for a user's whole-path plugin, the future is
    changed at every month, and otherwise at 24 dates; ``cuts`` sets the number, and ``seed`` which.
    ``start`` and ``end`` are those of ``run``.

    >>> from backtest import Dataset, LookAheadError, Timing, audit, datasets
    >>> from signals import Regression
    >>> from strategies import MeanVariance
    >>> def build(table):  # a centred mean reads next month's return
    ...     trend = table["ret"].rolling(3, center=True).mean()
    ...     return Dataset(table["ret"], 0.002, trend.rename("trend"))
    >>> raw = datasets.sample().returns["2000":].to_frame("ret")
    >>> try:
    ...     audit(Timing(Regression("trend"), MeanVariance()), raw, build=build, cuts=4)
    ... except LookAheadError:
    ...     print("caught")
    caught
    """
    found, made, built = rerun_with_other_futures(strategy, data, build, start, end, cuts, seed)
    result = run(made, built, start=start, end=end)
    if result.suspects:
        raise LookAheadError(f"{found.strategy}: {' '.join(leaks.withheld(result))}")
    return found


def rerun_with_other_futures(
    strategy: Strategy | Callable[[Dataset], Strategy],
    data: Any,
    build: Callable[[Any], Dataset] | None,
    start: Date | None,
    end: Date | None,
    cuts: int | None,
    seed: int,
) -> tuple[Audit, Strategy, Dataset]:
    """An audit without the leak screen. It also gives the strategy and the dataset as made."""
    makes_strategy = callable(strategy) and not hasattr(strategy, "weights")
    built = build(data) if build else data
    span = Span.of(built, start, end)

    def strategy_for(dataset: Dataset) -> Strategy:
        one: Any = strategy(dataset) if makes_strategy else strategy  # type: ignore[operator]
        require_plugin(one, Strategy)
        return one  # type: ignore[no-any-return]

    def decide(dataset: Dataset) -> Decisions:
        panel = dataset.panel.head(min(span.stop, len(dataset)))
        ask = partial(Engine(panel, cuts=0).decide, strategy_for(dataset))
        return in_time(ask, min(span.first, len(panel))).since(span.first)

    made, original = strategy_for(built), decide(built)
    name, period = describe(made), built.calendar.period
    span.require_ready(original.first, made)
    if build is not None:
        require_response(build, data, built, original.first, original.trace.read)

    def refuse(change: Change | None, when: str) -> None:
        if change is not None:
            raise LookAheadError(
                f"{name}: the {change.what} for {period(change.row)} changes from {change.before} "
                f"to {change.after} {when}."
            )

    def check(rows: Iterable[int]) -> None:
        for cut in rows:
            for how, random in (
                ("removed", None),
                ("scrambled", np.random.default_rng([seed, cut])),
            ):
                # Scrambling keeps a closure, and so tests these dates too.
                if random is None and build and hides_a_closure(built, cut):
                    continue
                altered = other_future(data, built, cut, random)
                try:
                    dataset = build(altered) if build else altered
                    rerun = decide(dataset)
                except BacktestError:
                    # Nonsense may fairly be refused. Having less data may not.
                    if random is None:
                        raise
                    continue
                change = first_change(original, rerun, min(cut, len(dataset)))
                refuse(change, f"when the data after {period(cut - 1)} are {how}")

    refuse(
        first_change(original, decide(build(data) if build else data), span.stop),
        "in a second run on the same data: it remembers earlier runs, or draws unseeded numbers",
    )
    every = [row for row in cut_points(len(built)) if original.first <= row <= span.stop]
    if cuts is None:
        cuts = (
            len(every)
            if build or makes_strategy or original.trace.checked
            else _CUTS_OF_A_FINISHED_DATASET
        )
    else:
        require_count("cuts", cuts)
    spread = np.linspace(0, len(every) - 1, min(cuts, len(every))).round().astype(int)
    try:
        check(track([every[i] for i in spread], "Auditing"))
    except LookAheadError:
        # An earlier month may be affected between the dates tried.
        if len(spread) < len(every):
            check(every)
        raise
    months = f"{period(original.first)} to {period(span.stop - 1)}"
    vintages = tuple(column for column in built.vintages if column in original.trace.read)
    return Audit(name, months, len(spread), build is not None, vintages), made, built


def first_change(one: Decisions, other: Decisions, last: int) -> Change | None:
    """The first difference up to row ``last``, in forecasts or else in weights."""
    if one.first != other.first and min(one.first, other.first) <= last:
        early = one.first < other.first
        return Change(
            min(one.first, other.first), "answer", *("a value", "None")[:: 1 if early else -1]
        )
    pairs: dict[str, tuple[Floats, Floats]] = {}
    if one.forecasts is not None and other.forecasts is not None:
        pairs["forecast"] = one.forecasts.mean, other.forecasts.mean
        if one.forecasts.variance is not None and other.forecasts.variance is not None:
            pairs["forecast variance"] = one.forecasts.variance, other.forecasts.variance
    pairs["weight"] = one.weights, other.weights
    changes = []
    for what, (before, after) in pairs.items():
        count = min(last + 1 - one.first, len(before), len(after))
        if count <= 0:
            continue
        before, after = before[:count].reshape(count, -1), after[:count].reshape(count, -1)
        scale = 100 * float(np.abs(np.nan_to_num(before)).mean())
        for row, column in np.argwhere(changed(before, after, scale))[:1]:
            values = f"{before[row, column]:.10g}", f"{after[row, column]:.10g}"
            changes.append(Change(one.first + int(row), what, *values))
    return min(changes, key=lambda change: change.row, default=None)
