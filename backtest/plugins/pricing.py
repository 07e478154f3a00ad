"""Telling the plugins that ask for it what trading costs in this run, and who the investor is."""

from __future__ import annotations

from typing import TypeVar

from backtest.plugins.authorship import plugins_in
from backtest.plugins.isolation import fresh

Owner = TypeVar("Owner")


def asking(parts: list[object], flag: str) -> list[object]:
    """Those of a plugin's parts that set ``wants_cost`` or ``wants_aversion``."""
    return [part for part in parts if getattr(part, flag, False)]


def told(plugin: Owner, flag: str, **settings: object) -> Owner:
    """A copy in which those parts have these settings."""
    copy = fresh(plugin)
    for part in asking(plugins_in(copy), flag):
        vars(part).update(settings)
    return copy
