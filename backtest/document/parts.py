"""What a report is made of. Every string in one is plain text, escaped on the way out."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from typing import TYPE_CHECKING, Any

from backtest.document.table import PlainTable
from backtest.errors import SettingsError, unknown_name

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True)
class Chart:
    """A figure, drawn only when it is needed. ``draw`` gets an Axes, or an array for a ``grid``."""

    title: str
    draw: Callable[[Any], object]
    _: KW_ONLY
    note: str = ""
    grid: tuple[int, int] = (1, 1)
    height: float = 3.0

    def figure(self) -> Figure:
        """A pyplot figure, to show or to save."""
        from backtest.document.drawing import render

        return render(self.draw, self.grid, self.height, self.title)


@dataclass(frozen=True)
class Section:
    """Paragraphs, tables and charts under a heading. An ``appendix`` stays out of the terminal."""

    title: str
    parts: Sequence[str | PlainTable | Chart]
    appendix: bool = False

    def without_repeats(self) -> list[str | PlainTable | Chart]:
        """The parts as read in order: no note repeats a sentence of an earlier one."""
        said: set[str] = set()
        parts: list[str | PlainTable | Chart] = []
        for part in self.parts:
            if not isinstance(part, str):
                sentences = re.split(r"(?<=\.) (?=[A-Z])", part.note)
                part = replace(part, note=" ".join(one for one in sentences if one not in said))
                said.update(sentences)
            parts.append(part)
        return parts


@dataclass(frozen=True, repr=False)
class Content:
    """It opens with the ``answer``, then any ``cautions`` that qualify it, then the sections."""

    title: str
    answer: Sequence[str]
    sections: Sequence[Section]
    cautions: Sequence[str] = ()

    @property
    def tables(self) -> list[PlainTable]:
        parts = (part for section in self.sections for part in section.parts)
        return [part for part in parts if isinstance(part, PlainTable)]

    def table(self, title: str) -> PlainTable:
        """The table with this title; its numbers are in ``.frame``."""
        by_title = {table.title: table for table in self.tables}
        if title not in by_title:
            raise SettingsError(unknown_name("table", title, by_title))
        return by_title[title]
