"""An audit of a builder means something only if the builder uses the data that it is given."""

from __future__ import annotations

from collections.abc import Callable, Collection
from contextlib import suppress
from typing import Any

import numpy as np

from backtest.checks.futures import follows_the_calendar, hides_a_closure, other_future
from backtest.data.dataset import Dataset
from backtest.errors import BacktestError, LookAheadError

_ATTEMPTS = 4
_ADVICE = (
    "so the audit cannot test it. build must take everything from its argument, not from a global "
    "variable or a file: pass several tables as a dict, and a reader's as its .frame."
)


def require_response(
    build: Callable[[Any], Dataset], raw: Any, built: Dataset, first: int, read: Collection[str]
) -> None:
    """Refuse a builder whose months, or whose columns in ``read``, ignore a change of ``raw``."""
    middle = max(first, len(built) // 2)
    cut = next(
        (row for row in range(middle, len(built)) if not hides_a_closure(built, row)), middle
    )
    last = built.calendar.period(cut - 1)
    if build(other_future(raw, built, cut, None)).calendar.ends[-1] > built.calendar.ends[cut - 1]:
        raise LookAheadError(
            f"The data did not respond to the cut: with everything after {last} removed, build "
            f"still gives later months, {_ADVICE}"
        )
    before = built.published()
    unmoved = [name for name in sorted(read) if not follows_the_calendar(before[name].to_numpy())]
    tried = False
    for attempt in range(_ATTEMPTS if unmoved else 0):
        # A builder may fairly refuse scrambled data.
        with suppress(BacktestError):
            after = build(other_future(raw, built, 0, np.random.default_rng(attempt))).published()
            unmoved = [
                name for name in unmoved if name in after and after[name].equals(before[name])
            ]
            tried = True
    if unmoved and tried:
        raise LookAheadError(
            f"The data did not respond to the cut: build gives the same {unmoved[0]!r} when the "
            f"table is scrambled, {_ADVICE}"
        )
