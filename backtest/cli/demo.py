"""``backtest demo``."""

from importlib.metadata import entry_points
from pathlib import Path

from backtest.cli.options import OutputFlags, with_flags

DEMO_ENTRY_POINTS = "backtest.demo"


@with_flags
def demo(*, output: OutputFlags) -> None:
    """Compare timing strategies on real data, offline, and write backtest-demo.html."""
    from backtest.reports.many import brief_report

    comparison = entry_points(group=DEMO_ENTRY_POINTS)["demo"].load()()
    output.out = output.out or [Path("backtest-demo.html")]
    output.show(brief_report(comparison), comparison.to_report)
