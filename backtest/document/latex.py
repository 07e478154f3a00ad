"""Tables and figures as a journal prints them. They need only booktabs and graphicx."""

from __future__ import annotations

import re
import textwrap
import unicodedata
from collections.abc import Iterator, Sequence
from itertools import groupby, product

from backtest.document.table import MISSING, PlainTable, printable, spans

# What fits on a page. A larger table continues in further floats, under the same number.
_MOST_ROWS, _MOST_COLUMNS = 40, 16
_GREEK = (
    "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau "
    "upsilon phi chi psi omega Gamma Delta Theta Lambda Xi Pi Sigma Upsilon Phi Psi Omega"
)
_ESCAPES = {
    **{character: f"\\{character}" for character in "&%$#_{}"},
    "\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}",
    "<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "²": r"$^2$",
    "[": "{[}", "]": "{]}", "*": "{*}", "\N{MINUS SIGN}": "$-$",
    **{
        unicodedata.lookup(
            f"GREEK {'SMALL' if name.islower() else 'CAPITAL'} LETTER {name.replace('mb', 'm')}"
        ): f"$\\{name}$"
        for name in _GREEK.split()
    },
}  # fmt: skip


def escaped(text: str) -> str:
    return "".join(_ESCAPES.get(character, character) for character in printable(text))


def slug(title: str) -> str:
    """A title as a file name or a label."""
    plain = unicodedata.normalize("NFKD", title).encode("ascii", "ignore").decode()
    return "-".join(re.findall("[a-z0-9]+", plain.lower())) or "untitled"


def table_to_latex(table: PlainTable) -> str:
    """The title is the caption and gives the label. The note stands under the table."""
    blocks = list(_tabulars(table))
    lines = []
    for number, tabular in enumerate(blocks, 1):
        caption = rf"\caption{{{escaped(table.title)}}}\label{{tab:{slug(table.title)}}}"
        if number > 1:
            caption = (
                rf"\addtocounter{{table}}{{-1}}\caption[]{{{escaped(table.title)}, continued}}"
            )
        lines += [
            r"\begin{table}[htbp]", r"\centering\small", caption, r"\medskip",
            # With graphicx loaded, a table that is too wide shrinks to the line.
            r"\providecommand{\resizebox}[3]{#3}",
            r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%", *tabular, "}",
            *_note(table.note if number == len(blocks) else ""), r"\end{table}", "",
        ]  # fmt: skip
    return "\n".join(lines)


def figure_to_latex(file: str, title: str, note: str) -> str:
    size = r"width=\linewidth,height=0.85\textheight,keepaspectratio"
    lines = [
        r"\begin{figure}[htbp]", r"\centering", rf"\includegraphics[{size}]{{{file}}}",
        rf"\caption{{{escaped(title)}}}\label{{fig:{slug(title)}}}", *_note(note),
        r"\end{figure}", "",
    ]  # fmt: skip
    return "\n".join(lines)


def _note(note: str) -> list[str]:
    return [rf"\par\medskip\parbox{{\linewidth}}{{\footnotesize {escaped(note)}}}"] if note else []


def _tabulars(table: PlainTable) -> Iterator[list[str]]:
    stubs, headings, is_text = table.frame.index.nlevels, table.headings, table.is_text
    whole, sparse = table.cells(), table.sparse_cells()
    # A group of columns stays together, and so does a row with the unlabelled one under it.
    groups = [headings[i][0] or i for i in range(stubs, len(headings))]
    labelled = [i if row[stubs - 1] else i - 1 for i, row in enumerate(whole)]
    for across, down in product(_runs(groups, _MOST_COLUMNS), _runs(labelled, _MOST_ROWS)):
        continues = bool(across and across[0])
        columns = [*range(stubs), *(stubs + i for i in across)]
        filled = [i for i in down if {whole[i][j] for j in columns[stubs:]} - {MISSING, ""}]
        # Where columns continue, as in a triangle of correlations, empty rows are not repeated.
        kept = filled if continues and stubs == 1 else down
        rows = [[(whole if i == kept[0] else sparse)[i][j] for j in columns] for i in kept]
        if rows or not continues:
            yield _tabular([headings[j] for j in columns], [is_text[j] for j in columns], rows)


def _runs(keys: Sequence[object], most: int) -> list[list[int]]:
    """Places in runs of nearly equal length, none of which parts neighbours with the same key."""
    pieces = -(-len(keys) // most)
    runs: list[list[int]] = [[]]
    for _, members in groupby(range(len(keys)), keys.__getitem__):
        if len(runs[-1]) * pieces >= len(keys):
            runs.append([])
        runs[-1] += members
    return runs


def _tabular(
    headings: list[tuple[str, str]], is_text: list[bool], rows: list[list[str]]
) -> list[str]:
    def alignment(i: int) -> str:
        if is_text[i]:
            return r"p{32em}" if any(len(row[i]) > 60 for row in rows) else "l"
        return r"r@{\hspace{1.9em}}" if any(row[i].endswith("*") for row in rows) else "r"

    def line(cells: list[str]) -> str:
        typeset = (
            escaped(c) if left else _number(c) for c, left in zip(cells, is_text, strict=True)
        )
        return " & ".join(typeset) + r" \\"

    stacks = (textwrap.wrap(name, 11, break_long_words=False) for _, name in headings)
    return [
        rf"\begin{{tabular}}{{{''.join(map(alignment, range(len(headings))))}}}", r"\toprule",
        *_groups(headings), " & ".join(map(_stack, stacks)) + r" \\", r"\midrule",
        *map(line, rows), r"\bottomrule", r"\end{tabular}%",
    ]  # fmt: skip


def _number(cell: str) -> str:
    """With a true minus sign, and stars that hang to the right of the column."""
    bare = cell.rstrip("*")
    text = re.sub(r"^(\(|\{\[\})?-(?=\d)", r"\1$-$", escaped(bare))
    return text if bare == cell else rf"{text}\rlap{{$^{{{cell[len(bare) :]}}}$}}"


def _stack(lines: list[str]) -> str:
    stacked = r"\\".join(map(escaped, lines))
    return rf"\shortstack{{{stacked}}}" if len(lines) > 1 else stacked


def _groups(headings: list[tuple[str, str]]) -> list[str]:
    names, rules, last = [], "", 0
    for name, count in spans(headings):
        names.append(rf"\multicolumn{{{count}}}{{c}}{{{escaped(name)}}}")
        rules += rf"\cmidrule(lr){{{last + 1}-{last + count}}}" if name else ""
        last += count
    return [" & ".join(names) + r" \\", rules] if names else []
