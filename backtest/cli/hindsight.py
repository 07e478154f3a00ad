"""``backtest hindsight``."""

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
def hindsight(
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
    """Backtest in real time, then with revised data, full-sample fits and no publication lags."""
    import backtest
    from backtest.cli.loading import one_strategy
    from backtest.hindsight.report import headline

    _, plugin = one_strategy(strategy, signal, rule, made.load(data))
    value = backtest.hindsight_value(plugin, data.load(), **settings.settings())
    output.show(headline(value, value.leaked), value.to_report)
    if save:
        echo(f"Saved {value.save(save)}", err=True)
