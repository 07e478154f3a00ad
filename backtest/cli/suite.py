"""``backtest suite``."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from backtest.cli.options import Names, OutputFlags, assignment, with_flags
from backtest.errors import require


@with_flags
def suite(
    name: Annotated[
        str | None, Argument(help="A suite, or FILE.py:NAME for your own. None lists them.")
    ] = None,
    data: Annotated[Path | None, Option(help="Use this file as the suite's main data.")] = None,
    enter: Annotated[
        Names, Option(help="Enter your own strategy: FILE.py[:Class]. Repeatable.")
    ] = None,
    options: Annotated[
        Names, Option("--set", metavar="NAME=VALUE", help="An option of the suite. Repeatable.")
    ] = None,
    *,
    output: OutputFlags,
) -> None:
    """Run a benchmark suite: our figures, computed afresh, beside the published ones."""
    import pandas as pd

    from backtest import Report, Section, Strategy, Suite, Table
    from backtest.cli.loading import all_plugins, value
    from backtest.cli.modules import load_file
    from backtest.suite import find_suite, suite_names

    if name is None:
        suites = [find_suite(known) for known in suite_names()]
        listed = pd.DataFrame(
            [[one.description, ", ".join(one.options)] for one in suites],
            pd.Index([one.name for one in suites], name="suite"),
            ["what it does", "options"],
        )
        output.show(Report("Suites", [], [Section("", [Table("Installed", listed)])]))
        return
    if ".py" in name:
        path, _, variable = name.partition(".py")
        chosen = getattr(load_file(Path(path + ".py")), variable.lstrip(":") or "suite", None)
        require(isinstance(chosen, Suite), f"{name} is not a Suite.")
    else:
        chosen = find_suite(name)
    assert chosen is not None
    stated = dict(assignment(text, "--set") for text in options or [])
    entries = all_plugins(enter or [], Strategy)
    output.show(chosen.run(data, entries=entries, **{key: value(v) for key, v in stated.items()}))
