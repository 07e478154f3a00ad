"""The flags that commands share, the data they name, and where the answer goes."""

from __future__ import annotations

import functools
import inspect
import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, is_dataclass
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, get_type_hints

import typer
from typer import Option

from backtest.cli.loading import installed_packages, one_plugin
from backtest.errors import SettingsError, require

if TYPE_CHECKING:
    from backtest.data.dataset import Dataset
    from backtest.document.report import Report

Names = list[str] | None
_LIKE_PERCENT = 10
PLUGIN_HELP = "FILE.py[:Class], or built-ins as in 'Timing(Regression(dfy), MeanVariance)'."
SignalFlag = Annotated[
    Names,
    Option(metavar="PLUGIN", help="A signal: 'Regression(dfy, window=120)' or FILE.py[:Class]."),
]
RuleFlag = Annotated[
    Names,
    Option(metavar="PLUGIN", help="A rule for the signal: MeanVariance (default), MertonTiming..."),
]


class Kind(StrEnum):
    returns = "returns"
    prices = "prices"
    excess = "excess"
    log = "log"


class Units(StrEnum):
    decimal = "decimal"
    percent = "percent"


class Timing(StrEnum):
    published = "published"
    as_filed = "as-filed"


@dataclass
class DataFlags:
    """Which data to run on, and how to read them."""

    data: Annotated[
        Names,
        Option(
            metavar="FILE",
            help="A file of returns and predictors, or a source such as goyal-welch. Repeat it to "
            "add predictors or the bill from others. Default: sample.",
        ),
    ] = None
    returns: Annotated[
        Names, Option(metavar="COLUMN", help="The asset's column. Repeat for several.")
    ] = None
    risk_free: Annotated[
        str | None,
        Option(metavar="COLUMN", help="The bill's column, or its return per period as a number."),
    ] = None
    kind: Annotated[Kind, Option(help="What the asset columns hold.")] = Kind.returns
    units: Annotated[Units | None, Option(help="The units of returns and bill.")] = None
    bill_units: Annotated[Units | None, Option(help="The bill's units, if they differ.")] = None
    daily: Annotated[bool, Option("--daily", help="Turn daily rows into whole months.")] = False
    yearly_bill: Annotated[
        bool, Option("--yearly-bill", help="The bill column is a rate per year.")
    ] = False
    lag: Annotated[
        Names, Option(metavar="NAME=MONTHS", help="A predictor's publication lag. Repeatable.")
    ] = None
    hindsight: Annotated[
        Names, Option(metavar="COLUMN", help="A column made with later information.")
    ] = None
    release: Annotated[
        Names, Option(metavar="COLUMN", help="Let plugins read this hindsight column.")
    ] = None
    timing: Annotated[
        Timing | None,
        Option(help="Goyal and Welch's dividends and earnings: when published, or as in papers."),
    ] = None
    sheet: Annotated[
        Names, Option(metavar="NAME", help="The workbook's sheet. Repeat it to add predictors.")
    ] = None
    day_first: Annotated[
        bool | None, Option("--day-first/--month-first", help="The order in 01/02/2024.")
    ] = None
    decimal: Annotated[
        str | None, Option(metavar="MARK", help="The decimal mark, '.' or ',', if unclear.")
    ] = None
    time_zone: Annotated[
        str | None, Option(metavar="ZONE", help="The zone of dates written in UTC: Asia/Tokyo.")
    ] = None
    months: Annotated[int | None, Option(help="Resample to periods of this many months.")] = None

    @property
    def lags(self) -> dict[str, int] | None:
        stated = dict(assignment(text, "--lag") for text in self.lag or [])
        for name, months in stated.items():
            if not months.isdecimal():
                raise SettingsError(f"--lag {name}= takes whole months, not {months!r}.")
        return {name: int(months) for name, months in stated.items()} or None

    @property
    def marks(self) -> dict[str, Any]:
        """How dates and numbers are written."""
        return {"day_first": self.day_first, "decimal": self.decimal, "time_zone": self.time_zone}

    def allow_only(self, allowed: Collection[str], reason: str) -> None:
        """Refuse the flags that would be ignored."""
        for name, default in vars(DataFlags()).items():
            flag = name.replace("_", "-")
            require(name in allowed or getattr(self, name) == default, f"--{flag} {reason}.")

    def load(self) -> Dataset:
        from backtest.datasets import read_dataset, sample
        from backtest.datasets.own.dataset import with_files

        first, *more = self.data or ["sample"]
        timing: Any = self.timing and self.timing.name
        if first == "sample":
            of_more = ["lag", "hindsight", "timing", *self.marks] if more else []
            self.allow_only(["data", "release", "months", *of_more], "needs --data FILE")
            data = with_files(sample(), more, self.lags, self.hindsight or (), timing, **self.marks)
        else:
            reading: dict[str, Any] = {
                "returns": self.returns or None,
                "risk_free": self.risk_free,
                "kind": self.kind.value,
                "units": self.units and self.units.value,
                "bill_units": self.bill_units and self.bill_units.value,
                "daily": self.daily,
                "yearly_bill": self.yearly_bill,
                "lags": self.lags,
                "hindsight": self.hindsight or (),
                "timing": timing,
                "sheet": self.sheet,
            }
            data = read_dataset([first, *more], **reading, **self.marks)
        data = data.release(*self.release or [])
        return data if self.months is None else data.resample(self.months)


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
    risk_aversion: Annotated[
        float | None, Option(help="Scores the CER. Default: the rule's own, else 3.")
    ] = None
    benchmark: Annotated[
        str | None, Option(help="What to beat: weights such as 0.6,0.4, or a strategy.")
    ] = None
    against: Annotated[
        str | None, Option(help="The signal to beat. Default: the historical mean.")
    ] = None

    def settings(self) -> dict[str, Any]:
        from backtest.plugins.base import Signal, Strategy

        settings = dict(vars(self))
        if self.against is not None:
            settings["against"] = one_plugin(self.against, Signal)
        if self.benchmark is not None:
            try:
                weights = [float(weight) for weight in re.split("[,/]", self.benchmark)]
            except ValueError:
                settings["benchmark"] = one_plugin(self.benchmark, Strategy)
            else:
                require(
                    sum(map(abs, weights)) < _LIKE_PERCENT,
                    f"--benchmark takes a decimal weight for each asset, not {self.benchmark}: "
                    "0.6 holds 60%, and the rest in bills.",
                )
                settings["benchmark"] = weights
        return settings


@dataclass
class OutputFlags:
    json: Annotated[bool, Option("--json", help="Print JSON in place of text.")] = False
    out: Annotated[
        list[Path] | None,
        Option(
            metavar="FILE", help="Write the report: .html, .csv, .md, .tex or .json. Repeatable."
        ),
    ] = None

    def __post_init__(self) -> None:
        from backtest.document.report import report_format

        # Refuse a bad name before the work, not after it.
        for path in self.out or []:
            report_format(path)

    def show(self, report: Report, full: Callable[[], Report] | None = None) -> None:
        """Print ``report`` and write the files, from the ``full`` report if there is one."""
        typer.echo(report.json() if self.json else report.text())
        if self.out:
            written = full() if full else report
            for path in self.out:
                typer.echo(f"Wrote {written.write(path)}", err=True)


def assignment(text: str, flag: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not equals:
        raise SettingsError(f"{flag} takes NAME=VALUE, not {text!r}.")
    return name.strip(), value.strip()


def _keep_inputs(flags: Mapping[str, Any]) -> None:
    """Refuse to write over a file that the command reads."""

    def files(*names: str) -> list[Path]:
        given = (flags.get(name) or [] for name in names)
        paths = (one for some in given for one in (some if isinstance(some, list) else [some]))
        return [path for one in paths if (path := Path(one).expanduser()).is_file()]

    for target in files("out", "save"):
        if any(map(target.samefile, files("data", "file"))):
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
        for name, owner in groups.items():
            fields = inspect.signature(owner).parameters  # type: ignore[arg-type]
            flags[name] = owner(**{field: flags.pop(field) for field in fields})  # type: ignore[operator]
        command(**flags)

    spread.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    spread.__annotations__ = annotations
    return spread
