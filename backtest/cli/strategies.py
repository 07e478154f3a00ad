"""The flags that name strategies: whole ones, or signals and rules to be joined."""

from dataclasses import dataclass
from typing import Annotated, Any

from typer import Argument, Option

from backtest.cli.forecasts import ForecastFlags
from backtest.cli.loading import all_plugins
from backtest.cli.options import PLUGIN_HELP, DataFlags, Names, SignalFlag
from backtest.errors import require

_RULE_HELP = "A rule for the signal: MeanVariance (default), MertonTiming..."


@dataclass
class _PartFlags:
    signal: SignalFlag = None
    rule: Annotated[Names, Option(metavar="PLUGIN", help=_RULE_HELP)] = None


@dataclass
class LineUpFlags(ForecastFlags, _PartFlags):
    def line_up(self, strategies: Names, data: DataFlags) -> dict[str, Any]:
        """These ``strategies``, and every signal or ready-made forecast with every rule."""
        from backtest.plugins.base import Allocation, Signal, Strategy
        from backtest.plugins.timing import Timing

        feeds = all_plugins(self.signal or [], Signal) | self.load(data)
        require(feeds or not self.rule, "--rule needs a --signal to feed it.")
        require(strategies or feeds, "Name a strategy (FILE.py[:Class]) or a --signal.")
        found = all_plugins(strategies or [], Strategy)
        rules = all_plugins(self.rule or ["MeanVariance"], Allocation) if feeds else {}
        for signal_name, signal in feeds.items():
            for rule_name, rule in rules.items():
                found[f"{signal_name} + {rule_name}"] = Timing(signal, rule)
        return found


@dataclass
class StrategyFlags(LineUpFlags):
    strategy: Annotated[str | None, Argument(help=PLUGIN_HELP)] = None

    def one(self, data: DataFlags) -> tuple[str, Any]:
        """The strategy, with its name."""
        found = self.line_up([self.strategy] if self.strategy else None, data)
        how = "--forecast-column" if self.forecasts else "FILE.py:Name"
        require(
            len(found) == 1,
            f"That names several strategies: {', '.join(found)}. Pick one ({how}), or use "
            "backtest compare.",
        )
        return next(iter(found.items()))
