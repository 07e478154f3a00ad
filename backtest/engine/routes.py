"""Which plugins may be asked about every row at once, and which need the event loop."""

from __future__ import annotations

from typing import NamedTuple

from backtest.data.panel import Panel
from backtest.plugins.authorship import plugins_in, users_methods
from backtest.plugins.paths import offers_path
from backtest.plugins.prepared import Prepared
from backtest.plugins.timing import Timing

# Past this many cells (64 MB), covariance matrices are made one at a time, in the event loop.
_LARGEST_COVARIANCE_PATH = 8_000_000


class Survey(NamedTuple):
    """A plugin with those inside it, whether all are built-ins, and if it can give a whole path."""

    parts: list[object]
    built_in: bool
    takes_path: bool


class Routes:
    """The base of ``Engine``. With ``paths`` off, everything takes the event loop."""

    def __init__(self, panel: Panel, paths: bool, days_late: int) -> None:
        self.panel, self._paths, self.days_late = panel, paths, days_late
        self._survey: dict[int, Survey] = {}

    def survey(self, plugin: object) -> Survey:
        found = self._survey.get(id(plugin))
        if found is None:
            parts = plugins_in(plugin)
            built_in = not any(map(users_methods, map(type, parts)))
            # A complete history shows which assets will close, and the checks may miss its use.
            allowed = self._paths and (built_in or not self.panel.closed)
            # A lone Timing is asked part by part.
            whole = allowed and not isinstance(plugin, Timing) and offers_path(plugin)
            found = Survey(parts, built_in, whole)
            self._survey[id(plugin)] = found
        return found

    def takes_path(self, plugin: object) -> bool:
        return self.survey(plugin).takes_path

    def trusts(self, plugin: object) -> bool:
        """Whether it is a built-in's whole path, which needs no check and no copy."""
        found = self.survey(plugin)
        return found.takes_path and found.built_in

    def _weighs_at_once(self, plugin: object) -> bool:
        """Built-ins allow for late trades, but not for what the sale of a closed asset leaves."""
        parts, built_in, takes_path = self.survey(plugin)
        if self.panel.closed and any(getattr(one, "reads_holdings", False) for one in parts):
            return False
        return takes_path and (built_in or not self.days_late)

    def _fits(self, first: int) -> bool:
        cells = (len(self.panel) - first) * len(self.panel.layout.assets) ** 2
        return cells <= _LARGEST_COVARIANCE_PATH

    def _prepared(self) -> Prepared | None:
        if not self._paths or self.panel.vintages:
            return None
        most_rows = _LARGEST_COVARIANCE_PATH // 8 // len(self.panel.layout.assets) ** 2
        return Prepared(self.panel, self.trusts, most_rows)
