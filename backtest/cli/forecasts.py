"""The flags that name files of ready-made forecasts."""

from dataclasses import dataclass, fields
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from backtest.cli.data_flags import Units, listed
from backtest.cli.modules import installed_packages
from backtest.cli.options import DataFlags, Names
from backtest.errors import require, unknown_name

Dated = StrEnum("Dated", ["target", "origin"])
Target = StrEnum("Target", ["simple", "log"])


@dataclass
class ForecastFlags:
    """Forecasts that were made elsewhere, and how to read them."""

    forecasts: Annotated[
        Names,
        Option(
            metavar="FILE",
            help="Ready-made forecasts, in place of a --signal: a column per model, or with "
            "several assets a file per model and a column per asset. Repeatable.",
        ),
    ] = None
    forecast_column: Annotated[
        Names, Option(metavar="COLUMN", help="A model to take from those files. Default: all.")
    ] = None
    dated: Annotated[
        Dated | None,
        Option(help="A forecast's date is the first period forecast, or the close before it."),
    ] = None
    forecast_horizon: Annotated[int, Option(help="The periods that a forecast covers.")] = 1
    forecast_target: Annotated[Target, Option(help="The excess return forecast.")] = Target.simple
    forecast_units: Annotated[Units | None, Option(help="The units of the forecasts.")] = None

    def load(self, data: DataFlags) -> dict[str, Any]:
        """A signal for each model, by name."""
        if not self.forecasts:
            unused = all(getattr(self, one.name) == one.default for one in fields(ForecastFlags))
            require(unused, "--dated and --forecast-... need --forecasts FILE.")
            return {}
        require(
            self.dated,
            "Say how the forecasts are dated: --dated target if a row holds the forecast of its "
            "own period, or --dated origin if it holds the one made at that period's close.",
        )
        settings = {
            "dated": str(self.dated),
            "horizon": self.forecast_horizon,
            "target": str(self.forecast_target),
            "units": self.forecast_units and str(self.forecast_units),
        }
        signal = installed_packages()["signals"].Forecasts
        return {name: signal(values, **settings) for name, values in self._models(data).items()}

    def _models(self, data: DataFlags) -> dict[str, Any]:
        from backtest.datasets import read_table

        several = len(data.load().assets) > 1
        require(
            not (several and self.forecast_column),
            "With several assets a file holds one model, and its columns are named for the "
            "assets. Leave out --forecast-column.",
        )
        found: dict[str, Any] = {}
        offered: list[str] = []
        wanted: list[str] = []
        for file in self.forecasts or []:
            table = read_table(file, **data.marks).rename(columns=str)
            models = {Path(file).stem: table} if several else {name: table[name] for name in table}
            offered += map(str, models)
            wanted = listed(self.forecast_column, offered)
            for name, values in models.items():
                if name in wanted or not wanted:
                    found[f"{name} ({file})" if name in found else str(name)] = values
        for name in wanted:
            require(name in offered, unknown_name("column of forecasts", name, offered))
        return found
