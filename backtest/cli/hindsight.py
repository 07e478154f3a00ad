"""``backtest hindsight``."""

from backtest.cli.options import DataFlags, RunFlags, SavingFlags, with_flags
from backtest.cli.strategies import StrategyFlags


@with_flags
def hindsight(
    *, named: StrategyFlags, data: DataFlags, settings: RunFlags, output: SavingFlags
) -> None:
    """Backtest in real time, then with revised data, full-sample fits and no publication lags."""
    import backtest
    from backtest.hindsight.report import headline

    _, plugin = named.one(data)
    value = backtest.hindsight_value(plugin, data.load(), **settings.settings())
    output.keep(value, headline(value, value.leaked))
