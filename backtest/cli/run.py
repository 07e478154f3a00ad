"""``backtest run``."""

from functools import partial
from pathlib import Path
from typing import Annotated

from typer import Argument, Option, echo

from backtest.cli.forecasts import ForecastFlags
from backtest.cli.options import (
    PLUGIN_HELP,
    DataFlags,
    OutputFlags,
    RuleFlag,
    RunFlags,
    SignalFlag,
    with_flags,
)
from backtest.errors import require


def _parquet(path: Path | None) -> Path | None:
    require(
        path is None or path.suffix.lower() == ".parquet",
        f"--save writes Parquet, so name the file .parquet, not {path}. For a table, use --out.",
    )
    return path


SaveFlag = Annotated[
    Path | None, Option(callback=_parquet, help="Save a .parquet file for backtest.load.")
]
FactorsFlag = Annotated[
    str | None,
    Option(metavar="FILE", help="Regress the returns on the factors in a file, such as French's."),
]


@with_flags
def run(
    strategy: Annotated[str | None, Argument(help=PLUGIN_HELP)] = None,
    signal: SignalFlag = None,
    rule: RuleFlag = None,
    *,
    made: ForecastFlags,
    data: DataFlags,
    settings: RunFlags,
    output: OutputFlags,
    save: SaveFlag = None,
    factors: FactorsFlag = None,
) -> None:
    """Backtest one strategy, and give the position to hold now."""
    import backtest
    from backtest.cli.loading import one_strategy
    from backtest.reports.single import brief_report

    name, plugin = one_strategy(strategy, signal, rule, made.load(data))
    found = None if factors is None else backtest.datasets.french(factors)
    result = backtest.compare({name: plugin}, data.load(), **settings.settings())[name]
    output.show(brief_report(result, found), partial(result.to_report, factors=found))
    if save:
        echo(f"Saved {result.save(save)}", err=True)
