"""A report as plain text."""

from __future__ import annotations

import re
import shutil
import textwrap
from itertools import groupby, islice

from rich.cells import cell_len

from backtest.document.parts import Chart, Content
from backtest.document.table import PlainTable, printable, spans

_GAP = "  "
_WIDEST_WORDS = 44
_SPACE_OR_HYPHEN = " |(?<=[a-z]{2}-)(?=[A-Za-z]{4})"


def text(report: Content, width: int | None = None) -> str:
    width = width or shutil.get_terminal_size((120, 24)).columns

    def paragraph(words: str) -> str:
        return textwrap.fill(printable(words), min(width, 100), break_on_hyphens=False)

    blocks = [paragraph(report.title), *map(paragraph, report.answer)]
    blocks += [paragraph(f"Caution: {caution}") for caution in report.cautions]
    for section in (one for one in report.sections if not one.appendix):
        parts = [part for part in section.without_repeats() if isinstance(part, str | PlainTable)]
        if not parts:
            continue
        if section.title:
            blocks.append(f"{printable(section.title)}\n{'=' * min(len(section.title), width)}")
        for part in parts:
            if isinstance(part, str):
                blocks.append(paragraph(part))
                continue
            title = "" if part.title == section.title else paragraph(part.title)
            blocks.append(
                "\n".join(filter(None, [title, _table(part, width), paragraph(part.note)]))
            )
    if any(isinstance(part, Chart) for section in report.sections for part in section.parts):
        unseen = [section.title for section in report.sections if section.appendix]
        blocks.append(paragraph(f"Also in the HTML report: {'; '.join(['charts', *unseen])}."))
    return "\n\n".join(blocks)


def _table(table: PlainTable, width: int) -> str:
    """Numbers are never cut: columns that do not fit continue below, under the same labels."""
    headings, rows, left = table.headings, table.sparse_cells(), table.is_text
    longest = [max((cell_len(row[i]) for row in rows), default=1) for i in range(len(left))]
    longest = [min(n, _WIDEST_WORDS) if side else n for n, side in zip(longest, left, strict=True)]
    widths = _widths(headings, longest, " ")
    if _across(widths) > width:
        widths = _widths(headings, longest, _SPACE_OR_HYPHEN)
    blocks = []
    for shown in _panels(headings, widths, table.frame.index.nlevels, width):
        sizes, sides = [widths[i] for i in shown], [left[i] for i in shown]
        lines = _groups([headings[i] for i in shown], sizes)
        lines += _lines([headings[i][1] for i in shown], sizes, sides, sink=True)
        lines.append(_GAP.join("-" * size for size in sizes))
        for row in rows:
            lines += _lines([row[i] for i in shown], sizes, sides)
        blocks.append("\n".join(lines))
    return "\n\n".join(blocks)


def _widths(headings: list[tuple[str, str]], cells: list[int], breaks: str) -> list[int]:
    """Room for each column's cells, and for the longest word of its heading and its group's."""

    def longest_word(heading: str) -> int:
        return max(map(cell_len, re.split(breaks, heading)))

    widths = [max(n, longest_word(name), 1) for n, (_, name) in zip(cells, headings, strict=True)]
    first = 0
    for group, count in spans(headings):
        widths[first] += max(0, longest_word(group) - _across(widths[first : first + count]))
        first += count
    return widths


def _panels(
    headings: list[tuple[str, str]], widths: list[int], stubs: int, width: int
) -> list[list[int]]:
    """The columns of each block of lines. A group of columns is split only if it must be."""

    def fits(columns: list[int]) -> bool:
        return _across([widths[i] for i in columns]) <= width

    labels = list(range(stubs))
    panels = [labels]
    for group, run in groupby(range(stubs, len(widths)), lambda i: headings[i][0]):
        members = list(run)
        for unit in [members] if group and fits(labels + members) else [[i] for i in members]:
            if panels[-1] != labels and not fits(panels[-1] + unit):
                panels.append(labels)
            panels[-1] = panels[-1] + unit
    return panels


def _groups(headings: list[tuple[str, str]], widths: list[int]) -> list[str]:
    """The names of the groups of columns, each ruled off over its own."""
    groups, remaining = spans(headings), iter(widths)
    if not groups:
        return []
    names = [name for name, _ in groups]
    sizes = [_across(list(islice(remaining, count))) for _, count in groups]
    rules = [("-" if name else " ") * size for name, size in zip(names, sizes, strict=True)]
    return [*_lines(names, sizes, [True] * len(names), sink=True), _GAP.join(rules).rstrip()]


def _across(widths: list[int]) -> int:
    return sum(widths) + len(_GAP) * (len(widths) - 1)


def _lines(row: list[str], widths: list[int], left: list[bool], *, sink: bool = False) -> list[str]:
    wrapped = [
        textwrap.wrap(cell, width, break_on_hyphens=sink)
        for cell, width in zip(row, widths, strict=True)
    ]
    depth = max(1, *map(len, wrapped))
    columns = []
    for cell, width, side in zip(wrapped, widths, left, strict=True):
        blank = [""] * (depth - len(cell))
        columns.append([_pad(s, width, side) for s in (blank + cell if sink else cell + blank)])
    return [_GAP.join(line).rstrip() for line in zip(*columns, strict=True)]


def _pad(cell: str, width: int, left: bool) -> str:
    padding = " " * (width - cell_len(cell))
    return cell + padding if left else padding + cell
