"""``backtest compare``."""

from typing import Annotated

from typer import Argument

from backtest.cli.options import PLUGIN_HELP, DataFlags, RunFlags, SavingFlags, with_flags
from backtest.cli.strategies import LineUpFlags


@with_flags
def compare(
    strategies: Annotated[list[str] | None, Argument(help=PLUGIN_HELP)] = None,
    *,
    named: LineUpFlags,
    data: DataFlags,
    settings: RunFlags,
    output: SavingFlags,
) -> None:
    """Backtest several strategies on the same months. Every --signal meets every --rule."""
    import backtest
    from backtest.reports.many import brief_report

    line_up = named.line_up(strategies, data)
    comparison = backtest.compare(line_up, data.load(), **settings.settings())
    output.keep(comparison, brief_report(comparison))
