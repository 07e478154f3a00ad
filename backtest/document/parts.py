"""What a report is made of. Every string in one is plain text, escaped on the way out."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeVar

from backtest.document.table import PlainTable
from backtest.errors import SettingsError, unknown_name

if TYPE_CHECKING:
    from matplotlib.figure import Figure

SENTENCE_END = re.compile(r"(?<=\.) (?=[A-Z])")


@dataclass(frozen=True)
class Chart:
    """A figure, drawn only when it is needed. ``draw`` gets an Axes, or an array for a ``grid``.

    ``title`` and ``note`` go with it in a report, and ``height`` is in inches.

    >>> from backtest import Chart
    >>> chart = Chart("Squares", lambda axes: axes.plot([1, 4, 9]), note="A made-up series.")
    >>> figure = chart.figure()
    """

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

    def onto(self, axes: Any) -> None:
        """Draw it on your own Axes, or on as many as its ``grid`` has, in your own style."""
        from backtest.document.drawing import draw_onto

        draw_onto(self.draw, self.grid, axes)

    def __repr__(self) -> str:
        return f"<Chart {self.title!r}: see .figure() and .onto(axes)>"

    def _repr_png_(self) -> bytes:
        from backtest.document.drawing import png

        return png(self.draw, self.grid, self.height, self.title)


Part = TypeVar("Part", PlainTable, Chart)


class Deferred(Sequence[str | PlainTable | Chart]):
    """A section's parts, made when they are first read. A printout never reads an appendix."""

    def __init__(self, make: Callable[[], Sequence[str | PlainTable | Chart]]) -> None:
        self._make = make

    @cached_property
    def _parts(self) -> Sequence[str | PlainTable | Chart]:
        return self._make()

    def __getitem__(self, place: Any) -> Any:
        return self._parts[place]

    def __len__(self) -> int:
        return len(self._parts)


@dataclass(frozen=True)
class Section:
    """The ``parts`` of a report under one ``title``: paragraphs as strings, tables and charts.

    An ``appendix`` stays out of the terminal. ``Report`` has an example.
    """

    title: str
    parts: Sequence[str | PlainTable | Chart]
    appendix: bool = False

    def without_repeats(self) -> list[str | PlainTable | Chart]:
        """The parts as read in order: no note repeats a sentence of an earlier one."""
        said: set[str] = set()
        parts: list[str | PlainTable | Chart] = []
        for part in self.parts:
            if not isinstance(part, str):
                sentences = SENTENCE_END.split(part.note)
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
        return self._parts(PlainTable)

    @property
    def charts(self) -> list[Chart]:
        return self._parts(Chart)

    def table(self, title: str) -> PlainTable:
        """The table with this title; its numbers are in ``.frame``."""
        return _titled("table", title, self.tables)

    def chart(self, title: str) -> Chart:
        """The chart with this title, to draw with ``.figure()`` or ``.onto(axes)``."""
        return _titled("chart", title, self.charts)

    def _parts(self, kind: type[Part]) -> list[Part]:
        return [one for section in self.sections for one in section.parts if isinstance(one, kind)]


def _titled(kind: str, title: str, parts: Sequence[Part]) -> Part:
    by_title = {part.title: part for part in parts}
    if title not in by_title:
        raise SettingsError(unknown_name(kind, title, by_title))
    return by_title[title]
