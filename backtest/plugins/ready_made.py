"""Plugins whose answers were made elsewhere. Such a plugin has ``last_row(calendar, assets)``."""

from __future__ import annotations

from typing import Any

from backtest.errors import SettingsError
from backtest.plugins.authorship import plugins_in
from backtest.plugins.base import describe


def ready_made_among(parts: list[object]) -> list[Any]:
    return [one for one in parts if getattr(one, "ready_made", False) is True]


def require_refittable(*plugins: object) -> None:
    for plugin in plugins:
        for one in ready_made_among(plugins_in(plugin)):
            raise SettingsError(
                f"bootstrap refits in every draw, but {describe(one)} was made elsewhere and "
                "cannot be refitted. Its test is result.summary()['forecast_p'], which needs no "
                "refitting."
            )
