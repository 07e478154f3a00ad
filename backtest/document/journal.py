"""A table laid out as in a journal: stars, and t-ratios under their coefficients."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass, field
from functools import cached_property
from typing import Any

from backtest.document.table import MISSING, PlainTable

STARS = "One, two and three stars mark the 10%, 5% and 1% levels"
_LEVELS = (0.1, 0.05, 0.01)


@dataclass(frozen=True, eq=False)
class JournalTable(PlainTable):
    """``frame`` has a column for every number, named by a statistic or a (group, statistic).

    ``under`` puts one statistic below another, within brackets: ``{"Slope": "(t)"}`` shows the
    column "t" in parentheses. ``starred`` names the p-value that gives a statistic its stars.
    """

    _: KW_ONLY
    under: Mapping[str, str] = field(default_factory=dict)
    starred: Mapping[str, str] = field(default_factory=dict)

    @property
    def header(self) -> list[str]:
        return [", ".join(filter(None, pair)) for pair in self.headings]

    @property
    def headings(self) -> list[tuple[str, str]]:
        flat = self._flat.headings
        return [
            (flat[top][0], flat[top][1] if below is None else f"{flat[top][1]} {brackets}")
            for top, below, brackets in self._layout
        ]

    @property
    def is_text(self) -> list[bool]:
        flat = self._flat.is_text
        return [flat[top] for top, _, _ in self._layout]

    def cells(self) -> list[list[str]]:
        stubs, rows = self.frame.index.nlevels, []
        p_values = [self._beside(i, self.starred) for i in range(len(self._flat.header))]
        for flat, values in zip(self._flat.cells(), self.frame.to_numpy(object), strict=True):
            first, second = [], []
            for top, below, brackets in self._layout:
                p = p_values[top]
                stars = 0 if p is None else sum(values[p - stubs] < level for level in _LEVELS)
                first.append(flat[top] + "*" * stars)
                blank = below is None or flat[below] == MISSING
                second.append("" if blank else f"{brackets[0]}{flat[below or 0]}{brackets[-1]}")
            rows += [first, first[: stubs - 1] + second[stubs - 1 :]] if any(second) else [first]
        return rows

    @cached_property
    def _flat(self) -> PlainTable:
        return PlainTable(self.title, self.frame, formats=self.formats, default=self.default)

    @cached_property
    def _layout(self) -> list[tuple[int, int | None, str]]:
        """Each column shown: its place in ``_flat``, that of the one under it, and its brackets."""
        names = {top: below[1:-1] for top, below in self.under.items()}
        belows = [self._beside(i, names) for i in range(len(self._flat.header))]
        return [
            (top, below, "" if below is None else self.under[self._key(top)[-1]])
            for top, below in enumerate(belows)
            if top not in belows
        ]

    def _key(self, place: int) -> tuple[Any, ...]:
        column = place - self.frame.index.nlevels
        name = self.frame.columns[column] if column >= 0 else None
        return name if isinstance(name, tuple) else (name,)

    def _beside(self, place: int, partners: Mapping[str, str]) -> int | None:
        """The place of a column's partner in the same group, if it has one."""
        *group, statistic = self._key(place)
        if statistic not in partners:
            return None
        name = (*group, partners[statistic]) if group else partners[statistic]
        columns = list(self.frame.columns)
        return columns.index(name) + self.frame.index.nlevels if name in columns else None
