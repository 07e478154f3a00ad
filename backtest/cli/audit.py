"""``backtest audit``."""

from pathlib import Path
from typing import Annotated

from typer import Option

from backtest.cli.options import DataFlags, OutputFlags, SpanFlags, with_flags
from backtest.cli.strategies import StrategyFlags
from backtest.errors import require


@with_flags
def audit(
    build: Annotated[
        str | None,
        Option(metavar="FILE.py:FUNCTION", help="Makes the Dataset from the table in --data."),
    ] = None,
    cuts: Annotated[int | None, Option(help="At how many dates to change the future.")] = None,
    *,
    named: StrategyFlags,
    data: DataFlags,
    span: SpanFlags,
    output: OutputFlags,
) -> None:
    """Rerun a strategy with the future removed and scrambled. Fails if anything notices."""
    import pandas as pd

    import backtest
    from backtest.cli.modules import load_file

    name, plugin = named.one(data)
    if build is None:
        found = backtest.audit(plugin, data.load(), cuts=cuts, **vars(span))
    else:
        path, _, function_name = build.rpartition(":")
        files, sheets = data.data or [], data.sheet or []
        require(path, "--build takes FILE.py:FUNCTION.")
        require(len(files) == 1 and len(sheets) < 2, "--build needs one table: give --data FILE.")
        data.allow_only(["data", "sheet", *data.marks], "does nothing: --build makes the Dataset")
        function = getattr(load_file(Path(path)), function_name, None)
        require(callable(function), f"{path} has no function {function_name!r}.")
        table = backtest.datasets.read_table(files[0], sheet=next(iter(sheets), None), **data.marks)
        found = backtest.audit(plugin, table, build=function, cuts=cuts, **vars(span))
    covered = {
        "Strategy": found.strategy,
        "Months": found.months,
        "Dates tried": str(found.cuts),
        "Building of the data": "included" if found.covered_build else "not included",
        "Vintages changed": ", ".join(found.vintages) or "none",
    }
    whole = pd.DataFrame([vars(found)]).set_index("strategy")
    shown = backtest.Table("Audit", pd.Series(covered).to_frame("value"), whole=whole)
    section = backtest.Section("What was covered", [shown], appendix=True)
    output.show(backtest.Report(f"Audit of {name}", [str(found)], [section]))
