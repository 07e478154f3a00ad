"""``backtest sweep``."""

import logging
import re
from collections.abc import Iterator
from contextlib import contextmanager
from decimal import Decimal
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

from typer import Option, echo

from backtest.cli.options import DataFlags, Names, OutputFlags, RunFlags, assignment, with_flags
from backtest.cli.strategies import StrategyFlags
from backtest.errors import BacktestError, require

_NUMBER = r"\s*([-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d{1,2})?)\s*"
_RANGE = re.compile(f"{_NUMBER}:{_NUMBER}(?::{_NUMBER})?", re.IGNORECASE)
_FILE = re.compile(r"[^('\"]+\.py(:.+)?", re.IGNORECASE)
# A comma inside quotes belongs to its value.
_TOKEN = re.compile(r"""'[^']*'|"[^"]*"|.""", re.DOTALL)


class Ranking(StrEnum):
    cer = "cer"
    sharpe = "sharpe"


@with_flags
def sweep(
    *,
    vary: Annotated[
        Names,
        Option(
            "--vary",
            "--grid",
            metavar="KEY=VALUES",
            help="A setting and its values: cost=0,0.005 or signal.window=60:240:12. Repeatable.",
        ),
    ] = None,
    metric: Annotated[Names, Option(help="A score to compute. Repeatable. Default: all.")] = None,
    rank_by: Annotated[Ranking, Option(help="What makes a variant the best.")] = Ranking.cer,
    jobs: Annotated[int, Option("--jobs", "-j", help="Workers; -1 is one per core.")] = 1,
    scheduler: Annotated[str | None, Option(help="Run on this Dask scheduler's cluster.")] = None,
    checkpoint: Annotated[
        Path | None, Option(help="Keep finished parts in this folder, and resume from it.")
    ] = None,
    named: StrategyFlags,
    data: DataFlags,
    settings: RunFlags,
    output: OutputFlags,
) -> None:
    """Backtest every combination of some settings. JSON and CSV output hold every variant."""
    from backtest.engine.settings import Settings
    from backtest.sweeps.finished import Sweep
    from backtest.sweeps.report import sweep_report, with_every_variant, write_report
    from backtest.sweeps.variants import Variants

    require(vary, "Name a setting and its values, as in --vary allocation.risk_aversion=2,3,5.")
    stated = [assignment(text, "--vary") for text in vary or []]
    require(len(dict(stated)) == len(stated), "Give each --vary key once, with all its values.")
    _, plugin = named.one(data)
    grid = {key: _values(key, text) for key, text in stated}
    variants = Variants(plugin, data.load(), grid, Settings(**settings.settings()))
    with _client(scheduler) as client:
        swept = Sweep.run(
            variants,
            metrics=metric or None,
            rank_by=rank_by.value,
            n_jobs=jobs,
            client=client,
            checkpoint=checkpoint,
        )
    report = sweep_report(swept, rank_by.value)
    echo(with_every_variant(report, swept).json() if output.json else report.text())
    for path in output.out or []:
        echo(f"Wrote {write_report(report, swept, path)}", err=True)


def _values(key: str, text: str) -> list[Any]:
    from backtest.cli.loading import plugins, value

    found: list[Any] = []
    for item in _items(text):
        require(item, f"--vary {key}= has an empty value.")
        if match := _RANGE.fullmatch(item):
            found += _range(key, *match.groups("1"))
        elif _FILE.fullmatch(item):
            found += plugins(item, _role(key)).values()
        else:
            found.append(value(item))
    return found


def _items(text: str) -> list[str]:
    items, depth = [""], 0
    for token in _TOKEN.findall(text):
        depth += (token in ("(", "[", "{")) - (token in (")", "]", "}"))
        if token == "," and depth == 0:
            items.append("")
        else:
            items[-1] += token
    return [item.strip() for item in items]


def _range(key: str, *texts: str) -> list[float]:
    """First to last, both included. Decimal steps keep 0.3 from becoming 0.30000000000000004."""
    from backtest.sweeps.grid import require_size

    first, last, step = map(Decimal, texts)
    require(step > 0 and last >= first, f"--vary {key}= takes a rising range, FIRST:LAST:STEP.")
    count = int((last - first) / step) + 1
    require_size(count)
    kind = int if all(text.lstrip("+-").isdecimal() for text in texts) else float
    return [kind(first + i * step) for i in range(count)]


def _role(key: str) -> type:
    """What to take from a user's file for this setting."""
    from backtest.plugins.base import Allocation, Signal, Strategy, Variance

    roles = {
        "signal": Signal, "against": Signal, "allocation": Allocation, "rule": Allocation,
        "variance": Variance,
    }  # fmt: skip
    return roles.get(key.rpartition(".")[2], Strategy)


@contextmanager
def _client(scheduler: str | None) -> Iterator[Any]:
    if scheduler is None:
        yield None
        return
    try:
        from distributed import Client
    except ImportError:
        raise BacktestError("--scheduler needs: pip install distributed.") from None
    # Dask logs its own tracebacks of what our one message will say.
    for logger in ("distributed", "distributed.client"):
        logging.getLogger(logger).setLevel(logging.CRITICAL)
    try:
        client = Client(scheduler)
    except (OSError, ValueError) as error:
        raise BacktestError(f"Could not reach the scheduler {scheduler}: {error}") from None
    with client:
        yield client
