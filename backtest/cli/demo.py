"""``backtest demo``."""

from dataclasses import replace
from importlib.metadata import entry_points
from pathlib import Path

from backtest.cli.options import OutputFlags, with_flags

DEMO_ENTRY_POINTS = "backtest.demo"


@with_flags
def demo(*, output: OutputFlags) -> None:
    """Compare timing strategies on real data, offline, and write backtest-demo.html."""
    from backtest.document.report import Report
    from backtest.reports.many import brief_report

    parts = entry_points(group=DEMO_ENTRY_POINTS)
    comparison, leak = parts["demo"].load()(), parts["leak"].load()()

    def with_leak(report: Report) -> Report:
        scores, *rest = report.sections
        return replace(report, sections=[scores, leak, *rest])

    output.out = output.out or [Path("backtest-demo.html")]
    output.show(with_leak(brief_report(comparison)), lambda: with_leak(comparison.to_report()))
