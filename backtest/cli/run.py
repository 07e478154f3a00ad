"""``backtest run``."""

from functools import partial
from typing import Annotated

from typer import Option

from backtest.cli.options import DataFlags, RunFlags, SavingFlags, with_flags
from backtest.cli.strategies import StrategyFlags

FactorsFlag = Annotated[
    str | None,
    Option(metavar="FILE", help="Regress the returns on the factors in a file, such as French's."),
]


@with_flags
def run(
    *,
    named: StrategyFlags,
    data: DataFlags,
    settings: RunFlags,
    output: SavingFlags,
    factors: FactorsFlag = None,
) -> None:
    """Backtest one strategy, and give the position to hold now."""
    import backtest
    from backtest.reports.single import brief_report

    name, plugin = named.one(data)
    found = None if factors is None else backtest.datasets.french(factors)
    result = backtest.compare({name: plugin}, data.load(), **settings.settings())[name]
    output.keep(result, brief_report(result, found), partial(result.to_report, factors=found))
