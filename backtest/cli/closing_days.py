"""``backtest closing-days``."""

from backtest.cli.options import DataFlags, RunFlags, SavingFlags, with_flags
from backtest.cli.strategies import StrategyFlags


@with_flags
def closing_days(
    *, named: StrategyFlags, data: DataFlags, settings: RunFlags, output: SavingFlags
) -> None:
    """Backtest on months that end on each of 21 trading days, to see how much the day matters."""
    import backtest
    from backtest.closing.report import headline

    _, plugin = named.one(data)
    found = backtest.closing_days(plugin, data.load(), **settings.settings())
    output.keep(found, headline(found))
