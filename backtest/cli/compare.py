"""``backtest compare``."""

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
def compare(
    strategies: Annotated[list[str] | None, Argument(help=PLUGIN_HELP)] = None,
    signal: SignalFlag = None,
    rule: RuleFlag = None,
    *,
    made: ForecastFlags,
    data: DataFlags,
    settings: RunFlags,
    output: OutputFlags,
    save: SaveFlag = None,
) -> None:
    """Backtest several strategies on the same months. Every --signal meets every --rule."""
    import backtest
    from backtest.cli.loading import line_up
    from backtest.reports.many import brief_report

    named = line_up(strategies, signal, rule, made.load(data))
    comparison = backtest.compare(named, data.load(), **settings.settings())
    output.show(brief_report(comparison), comparison.to_report)
    if save:
        echo(f"Saved {comparison.save(save)}", err=True)
