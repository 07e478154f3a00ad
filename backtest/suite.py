"""A suite: a named line-up of strategies with its data and the published figures."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from importlib.metadata import entry_points
from os import PathLike
from typing import Any

from backtest.data.dataset import Dataset
from backtest.document.report import Report
from backtest.engine.run import compare
from backtest.errors import SettingsError, require, unknown_name
from backtest.plugins.base import Strategy
from backtest.results.comparison import Comparison

ENTRY_POINTS = "backtest.suites"


@dataclass(frozen=True)
class Request:
    """What a user asked of a suite: another main data file, their own strategies, and options."""

    data: str | PathLike[str] | None = None
    entries: Mapping[str, Strategy] = field(default_factory=dict)
    options: Mapping[str, Any] = field(default_factory=dict)

    def compare(
        self, line_up: Mapping[str, Strategy], data: Dataset, **settings: Any
    ) -> Comparison:
        """The suite's main comparison, with the user's strategies entered after its own."""
        for name in self.entries:
            require(name not in line_up, f"The suite already has a strategy named {name!r}.")
        return compare({**line_up, **self.entries}, data, **settings)


@dataclass(frozen=True)
class Suite:
    """``build`` computes every figure afresh. ``options`` holds each option's default."""

    name: str
    description: str
    build: Callable[[Request], Report]
    options: Mapping[str, Any] = field(default_factory=dict)

    def run(
        self,
        data: str | PathLike[str] | None = None,
        *,
        entries: Mapping[str, Strategy] | None = None,
        **options: Any,
    ) -> Report:
        for name in options.keys() - self.options.keys():
            raise SettingsError(unknown_name(f"option of {self.name}", name, self.options))
        return self.build(Request(data, entries or {}, {**self.options, **options}))


def suite_names() -> list[str]:
    return sorted(entry_points(group=ENTRY_POINTS).names)


def find_suite(name: str) -> Suite:
    """An installed suite, ours or a third party's.

    >>> from backtest import find_suite
    >>> find_suite("goyal-welch").name
    'goyal-welch'
    """
    for entry in entry_points(group=ENTRY_POINTS, name=name):
        suite: Suite = entry.load()
        return suite
    raise SettingsError(unknown_name("suite", name, suite_names()))
