"""The flags that commands share, and where the answer goes."""

from __future__ import annotations

import functools
import inspect
import re
import shlex
from collections.abc import Callable, Mapping
from dataclasses import dataclass, fields, is_dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, get_type_hints

import typer
from typer import Option

from backtest.cli.data_flags import DataFlags as DataFlags
from backtest.cli.data_flags import Names as Names
from backtest.cli.data_flags import Units as Units
from backtest.cli.data_flags import assignment as assignment
from backtest.cli.data_flags import listed
from backtest.cli.loading import one_plugin
from backtest.cli.modules import installed_packages
from backtest.errors import SettingsError, require
from backtest.files import require_writable

if TYPE_CHECKING:
    from backtest.document.report import Report

_LIKE_PERCENT = 10
PLUGIN_HELP = "FILE.py[:Class], or built-ins as in 'Timing(Regression(dfy), MeanVariance)'."
SignalFlag = Annotated[
    Names,
    Option(metavar="PLUGIN", help="A signal: 'Regression(dfy, window=120)' or FILE.py[:Class]."),
]


@dataclass
class SpanFlags:
    start: Annotated[
        str | None, Option(metavar="MONTH", help="The first month earned, as 1947-01.")
    ] = None
    end: Annotated[str | None, Option(metavar="MONTH", help="The last month earned.")] = None


@dataclass
class RunFlags(SpanFlags):
    """The settings of ``backtest.run``."""

    cost: Annotated[float, Option(help="One-way trading cost: 0.005 is 50 basis points.")] = 0.0
    borrowing_spread: Annotated[float, Option(help="Paid a year on leverage, over bills.")] = 0.0
    days_late: Annotated[
        int, Option(help="Trade this many trading days after each close. Needs --daily.")
    ] = 0
    fee: Annotated[float, Option(help="Charged a year on wealth: 0.01 is 1%.")] = 0.0
    short_cost: Annotated[float, Option(help="Paid a year on short positions.")] = 0.0
    risk_aversion: Annotated[
        float | None, Option(help="Scores the CER. Default: the rule's own, else 3.")
    ] = None
    benchmark: Annotated[
        str | None, Option(help="What to beat: SPY, SPY=0.6,AGG=0.4, or a strategy.")
    ] = None
    against: Annotated[
        str | None, Option(help="The signal to beat. Default: the historical mean.")
    ] = None

    def __post_init__(self) -> None:
        self.data = DataFlags()

    def settings(self) -> dict[str, Any]:
        from backtest.plugins.base import Signal

        settings = {field.name: getattr(self, field.name) for field in fields(self)}
        if self.against is not None:
            settings["against"] = one_plugin(self.against, Signal)
        if self.benchmark is not None:
            settings["benchmark"] = _benchmark(self.benchmark, self.data)
        return settings


def _benchmark(text: str, data: DataFlags) -> Any:
    """An asset, held or watched; weights by name or in the assets' order; or a strategy."""
    from backtest.datasets.reading.names import matching, spelt
    from backtest.plugins.base import Strategy

    assets = list(data.assets)
    if asset := spelt(text, assets + listed(data.watch)):
        return asset
    parts = [part.rpartition("=") for part in re.split("," if "=" in text else "[,/]", text)]
    try:
        weights = [float(weight) for _, _, weight in parts]
    except ValueError:
        try:
            return one_plugin(text, Strategy)
        except SettingsError as error:
            if column := spelt(text, list(data.others)):
                raise SettingsError(
                    f"--benchmark {text}: the data have that column, but it is neither held nor "
                    f"watched. Add --watch {shlex.quote(column)} to read it as an asset."
                ) from None
            raise SettingsError(
                f"{error} --benchmark also takes an asset ({', '.join(assets[:10])}) or weights, "
                "as in SPY=0.6,AGG=0.4. For a ticker that is not held, add --watch TICKER."
            ) from error.__cause__
    require(
        sum(map(abs, weights)) < _LIKE_PERCENT,
        f"--benchmark takes a decimal weight for each asset, not {text}: "
        "0.6 holds 60%, and the rest in bills.",
    )
    if "=" not in text:
        return weights
    names = [matching("asset", name.strip(), assets) for name, _, _ in parts]
    require(len(set(names)) == len(names), f"--benchmark names an asset twice: {text}.")
    return dict(zip(names, weights, strict=True))


@dataclass
class OutputFlags:
    json: Annotated[bool, Option("--json", help="Print JSON in place of text.")] = False
    out: Annotated[
        list[Path] | None,
        Option(
            metavar="FILE",
            help="Write the report: .html, .xlsx, .csv, .md, .tex or .json. Repeatable.",
        ),
    ] = None

    def __post_init__(self) -> None:
        from backtest.document.report import report_format

        # Refuse a bad name before the work, not after it.
        for path in self.out or []:
            report_format(path)
            require_writable(path)

    def show(self, report: Report, full: Callable[[], Report] | None = None) -> None:
        """Print ``report`` and write the files, from the ``full`` report if there is one."""
        typer.echo(report.json() if self.json else report.text())
        if self.out:
            written = full() if full else report
            for path in self.out:
                typer.echo(f"Wrote {written.write(path)}", err=True)


@dataclass
class SavingFlags(OutputFlags):
    save: Annotated[Path | None, Option(help="Save a .parquet file for backtest.load.")] = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.save:
            require(
                self.save.suffix.lower() == ".parquet",
                f"--save writes Parquet, so name the file .parquet, not {self.save}. For a table, "
                "use --out.",
            )
            require_writable(self.save)

    def keep(self, found: Any, brief: Report, full: Callable[[], Report] | None = None) -> None:
        """``show`` a result or a comparison, and save it."""
        self.show(brief, full or found.to_report)
        if self.save:
            typer.echo(f"Saved {found.save(self.save)}", err=True)


def _keep_inputs(flags: Mapping[str, Any]) -> None:
    """Refuse to write over a file that the command reads."""

    def named(*names: str) -> list[Path]:
        given = (flags.get(name) or [] for name in names)
        paths = (one for some in given for one in (some if isinstance(some, list) else [some]))
        return [Path(one).expanduser() for one in paths]

    def files(*names: str) -> list[Path]:
        return [path for path in named(*names) if path.is_file()]

    for target in files("out", "save"):
        beside = any(one.is_dir() and target.parent.samefile(one) for one in named("data"))
        if (beside and target.suffix in (".csv", ".parquet", ".xlsx")) or any(
            map(target.samefile, files("data", "file", "factors", "forecasts"))
        ):
            raise SettingsError(f"{target} holds the data. Write to another file.")


def with_flags(command: Callable[..., None]) -> Callable[..., None]:
    """Spread each dataclass parameter of a command into one flag per field."""
    hints = get_type_hints(command, include_extras=True)
    groups = {name: hint for name, hint in hints.items() if is_dataclass(hint)}
    annotations: dict[str, Any] = {}
    parameters = []
    for name, own in inspect.signature(command).parameters.items():
        owner: Any = groups.get(name)
        types = get_type_hints(owner, include_extras=True) if owner else hints
        for one in inspect.signature(owner).parameters.values() if owner else [own]:
            annotations[one.name] = types[one.name]
            parameters.append(one.replace(kind=one.KEYWORD_ONLY, annotation=types[one.name]))

    @functools.wraps(command)
    def spread(**flags: Any) -> None:
        # Importing a package of plugins is what adds its scores, sections and sources.
        installed_packages()
        _keep_inputs(flags)
        if flags.get("checkpoint"):
            require_writable(flags["checkpoint"], folder=True)
        span = flags.get("start"), flags.get("end")
        for name, owner in groups.items():
            own = inspect.signature(owner).parameters  # type: ignore[arg-type]
            flags[name] = owner(**{field: flags.pop(field) for field in own})  # type: ignore[operator]
        if isinstance(data := flags.get("data"), DataFlags):
            data.span = span
            if isinstance(settings := flags.get("settings"), RunFlags):
                settings.data = data
        command(**flags)

    spread.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    spread.__annotations__ = annotations
    return spread
