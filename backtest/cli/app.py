"""Puts the subcommands together, and turns errors into one message."""

import atexit
import gc
import inspect
import sys
import traceback
from importlib.metadata import version
from pathlib import Path
from typing import Annotated, NoReturn

import typer

from backtest.cli import (
    audit,
    closing_days,
    compare,
    data,
    demo,
    grid,
    hindsight,
    orders,
    paper,
    referee,
    run,
    suite,
    sweep,
)
from backtest.cli.modules import loaded_files
from backtest.errors import BacktestError

app = typer.Typer(
    help="Can this forecast really time the market? A monthly backtester with no look-ahead.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in (
    demo.demo,
    run.run,
    compare.compare,
    orders.orders,
    grid.grid,
    sweep.sweep,
    audit.audit,
    hindsight.hindsight,
    closing_days.closing_days,
    referee.referee,
    paper.paper,
    suite.suite,
    data.data,
):
    # Left to itself, the list of commands cuts each line short.
    app.command(short_help=inspect.getdoc(command))(command)


def _print_version(asked: bool) -> None:
    if asked:
        typer.echo(f"equity-timing {version('equity-timing')}")
        raise typer.Exit


@app.callback()
def _options(
    _: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version and exit.")
    ] = False,
) -> None:
    pass


def main() -> None:
    # Most of a command's objects are its libraries', which are no garbage: a tenth of its time.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    try:
        app()
    except BacktestError as error:
        _fail(str(error), error.__cause__ or error)
    except Exception as error:
        if not _users_lines(error):
            raise
        _fail(f"{type(error).__name__}: {error}", error)


def _fail(message: str, cause: BaseException) -> NoReturn:
    lines = [f"Error: {message}", *_users_lines(cause)]
    sys.exit("\n".join("".join(c if c.isprintable() else " " for c in line) for line in lines))


def _users_lines(error: BaseException) -> list[str]:
    """Where in the user's own files it happened."""
    frames = traceback.extract_tb(error.__traceback__)
    own = [frame for frame in frames if Path(frame.filename) in loaded_files()]
    return "".join(traceback.format_list(own)).splitlines()
