"""A report, and the formats in which it is printed and written."""

from __future__ import annotations

from os import PathLike
from pathlib import Path

from backtest.document import exports
from backtest.document.parts import Content
from backtest.errors import SettingsError
from backtest.files import write_atomically

FORMATS = (".html", ".csv", ".md", ".tex", ".json", ".xlsx")


class Report(Content):
    """A title, the ``answer``, the sections and any ``cautions``, ready to print or write.

    >>> import pandas as pd
    >>> from backtest import Report, Section, Table
    >>> table = Table("Scores", pd.DataFrame({"sharpe": [0.5]}, ["mine"]))
    >>> report = Report("A study", ["It worked."], [Section("Results", [table])])
    >>> report.write("study.html").name
    'study.html'
    """

    def text(self, width: int | None = None) -> str:
        from backtest.document.terminal import text

        return text(self, width)

    def html(self) -> str:
        from backtest.document.html import page

        return page(self)

    def fragment(self) -> str:
        """HTML to place inside another page, such as a notebook."""
        from backtest.document.html import fragment

        return fragment(self)

    def json(self) -> str:
        return exports.to_json(self)

    def write(self, path: str | PathLike[str]) -> Path:
        """Write one self-contained .html file, or the tables as .xlsx, .csv, .md, .tex or .json."""
        if report_format(path) == ".xlsx":
            from backtest.document.xlsx import to_xlsx

            return write_atomically(path, to_xlsx(self))
        render = {
            ".html": Report.html,
            ".csv": exports.to_csv,
            ".md": exports.to_markdown,
            ".tex": exports.to_latex,
            ".json": exports.to_json,
        }[report_format(path)]
        return write_atomically(path, render(self).encode())

    def __repr__(self) -> str:
        return self.text()

    def _repr_html_(self) -> str:
        return self.fragment()


def report_format(path: str | PathLike[str]) -> str:
    suffix = Path(path).suffix.lower()
    if suffix not in FORMATS:
        raise SettingsError(
            f"A report's name ends in one of {', '.join(FORMATS)}; {path} does not."
        )
    return suffix
