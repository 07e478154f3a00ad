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
    """What a user asked of a suite.

    ``data`` is a file to use as its main one, ``entries`` are the user's strategies by name, and
    ``options`` has every option, with its default unless the user set it.
    """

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
    """A line-up of strategies that ``backtest suite`` lists by ``name`` and ``description``.

    ``build`` turns a ``Request`` into the report, and ``options`` holds each option's default.

    >>> from backtest import Report, Suite
    >>> def build(request):
    ...     return Report("Mine", [f"The cost is {request.options['cost']:.1%}."], [])
    >>> Suite("mine", "A first suite.", build, {"cost": 0.001}).run(cost=0.005).answer
    ['The cost is 0.5%.']
    """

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
        """The report, on another main ``data`` file and with your ``entries`` if they are given."""
        for name in options.keys() - self.options.keys():
            raise SettingsError(unknown_name(f"option of {self.name}", name, self.options))
        return self.build(Request(data, entries or {}, {**self.options, **options}))


def suite_names() -> list[str]:
    return sorted(entry_points(group=ENTRY_POINTS).names)


def find_suite(name: str) -> Suite:
    """The installed suite called ``name``, ours or a third party's.

    >>> from backtest import find_suite
    >>> find_suite("goyal-welch").name
    'goyal-welch'
    """
    for entry in entry_points(group=ENTRY_POINTS, name=name):
        suite: Suite = entry.load()
        return suite
    raise SettingsError(unknown_name("suite", name, suite_names()))
