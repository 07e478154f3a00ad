"""``backtest grid``."""

from typing import Annotated, Any

from typer import Option

from backtest.cli.data_flags import numbers
from backtest.cli.forecasts import ForecastFlags
from backtest.cli.options import DataFlags, OutputFlags, RunFlags, SignalFlag, with_flags
from backtest.errors import require


@with_flags
def grid(
    signal: SignalFlag = None,
    rule: Annotated[
        list[str] | None,
        Option(help="A rule, or FILE.py[:Class]. Default: MeanVariance and MertonTiming."),
    ] = None,
    *,
    variance: Annotated[
        str | None, Option(help="The rules' variance: an estimator, or 'forecast'.")
    ] = None,
    costs: Annotated[
        str | None, Option(help="Costs over which to trace the CER gain, as 0,0.005,0.01.")
    ] = None,
    risk_aversions: Annotated[
        str | None, Option(help="Risk aversions over which to trace it, as 2,5,10.")
    ] = None,
    made: ForecastFlags,
    data: DataFlags,
    settings: RunFlags,
    output: OutputFlags,
) -> None:
    """Every --signal under every --rule: heat maps, and CER gain against cost and risk aversion."""
    from backtest.cli.loading import all_plugins, one_plugin
    from backtest.plugins.base import Allocation, Signal, Variance
    from backtest.sweeps.by_rules import signals_by_rules

    signals = all_plugins(signal or [], Signal) | made.load(data)
    require(signals, "Name the signals, as in --signal 'Regression(dfy)' --signal FILE.py.")
    chosen: dict[str, Any] = settings.settings()
    if variance is not None:
        chosen["variance"] = variance if variance == "forecast" else one_plugin(variance, Variance)
    for name, text in {"costs": costs, "risk_aversions": risk_aversions}.items():
        if text is not None:
            chosen[name] = numbers([text], f"--{name.replace('_', '-')}")
    rules = all_plugins(rule or ["MeanVariance", "MertonTiming"], Allocation)
    output.show(signals_by_rules(signals, rules, data.load(), **chosen).to_report())
