"""A report that can also be written as a folder of files for a paper."""

from __future__ import annotations

from os import PathLike
from pathlib import Path

from backtest.document import latex
from backtest.document.parts import Chart
from backtest.document.report import FORMATS, Report
from backtest.errors import require
from backtest.files import write_atomically
from backtest.progress import track

_PREAMBLE = r"""\documentclass{article}
\usepackage[margin=1in]{geometry}
\usepackage{booktabs,graphicx}
\begin{document}
"""


class Manuscript(Report):
    """A report that can also be written as a folder of LaTeX tables and figures."""

    def write(self, path: str | PathLike[str]) -> Path:
        """Write one file as any report does, or a folder if the name has none of their suffixes.

        The folder gets ``tables/NAME.tex``, ``figures/NAME.pdf``, the page ``report.html``, and
        ``exhibits.tex``, a document that shows them all. Other files in it are left alone.
        """
        if not is_folder(path):
            return super().write(path)
        from backtest.document.drawing import pdf

        folder, body = Path(path).expanduser(), [rf"\section*{{{latex.escaped(self.title)}}}"]
        body += [f"{latex.escaped(text)}\n" for text in (*self.answer, *self.cautions)]
        parts = [part for section in self.sections for part in section.parts]
        for part in track(parts, "Writing"):
            if isinstance(part, Chart):
                file = f"figures/{latex.slug(part.title)}.pdf"
                write_atomically(folder / file, pdf(part.draw, part.grid, part.height))
                body += [latex.figure_to_latex(file, part.title, part.note), r"\clearpage"]
            elif not isinstance(part, str):
                file = f"tables/{latex.slug(part.title)}.tex"
                write_atomically(folder / file, latex.table_to_latex(part).encode())
                body += [rf"\input{{{file}}}", r"\clearpage"]
        document = _PREAMBLE + "\n".join(body) + "\n\\end{document}\n"
        write_atomically(folder / "exhibits.tex", document.encode())
        super().write(folder / "report.html")
        return folder


def is_folder(path: str | PathLike[str]) -> bool:
    """Whether a manuscript written there is a folder. A name that suits neither is refused."""
    target = Path(path).expanduser()
    if target.suffix.lower() in FORMATS:
        return False
    require(
        target.is_dir() or not (target.exists() or target.suffix[1:].isalpha()),
        f"{path} is neither a folder nor a report whose name ends in {', '.join(FORMATS)}.",
    )
    return True
