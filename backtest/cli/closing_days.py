"""``backtest closing-days``."""

from typing import Annotated

from typer import Argument, echo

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
from backtest.cli.run import SaveFlag


@with_flags
def closing_days(
    strategy: Annotated[str | None, Argument(help=PLUGIN_HELP)] = None,
    signal: SignalFlag = None,
    rule: RuleFlag = None,
    *,
    made: ForecastFlags,
    data: DataFlags,
    settings: RunFlags,
    output: OutputFlags,
    save: SaveFlag = None,
) -> None:
    """Backtest on months that end on each of 21 trading days, to see how much the day matters."""
    import backtest
    from backtest.cli.loading import one_strategy
    from backtest.closing.report import headline

    _, plugin = one_strategy(strategy, signal, rule, made.load(data))
    found = backtest.closing_days(plugin, data.load(), **settings.settings())
    output.show(headline(found), found.to_report)
    if save:
        echo(f"Saved {found.save(save)}", err=True)
