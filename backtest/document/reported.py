"""What every outcome can do: print itself, show in a notebook and write its report."""

from __future__ import annotations

from abc import ABC, abstractmethod
from os import PathLike
from pathlib import Path

from backtest.document.report import Report


class Reported(ABC):
    """An outcome that prints and writes itself, once it has ``to_report``."""

    @abstractmethod
    def to_report(self) -> Report:
        """The full report, whose tables hold their numbers."""

    def report(self, path: str | PathLike[str]) -> Path:
        """Write the report: .html, or its tables as .xlsx, .csv, .md, .tex or .json."""
        return self.to_report().write(path)

    def _headline(self) -> Report:
        """What is printed."""
        return self.to_report()

    def __repr__(self) -> str:
        return self._headline().text()

    def _repr_html_(self) -> str:
        return self._headline().fragment()
