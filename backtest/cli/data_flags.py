"""The flags that name the data, and say how to read them."""

from __future__ import annotations

from collections.abc import Callable, Collection
from dataclasses import dataclass, fields
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from backtest.errors import SettingsError, require

if TYPE_CHECKING:
    from backtest.data.dataset import Dataset

Names = list[str] | None


class Kind(StrEnum):
    returns = "returns"
    prices = "prices"
    excess = "excess"
    log = "log"


class Units(StrEnum):
    decimal = "decimal"
    percent = "percent"


class BillUnits(StrEnum):
    decimal = "decimal"
    percent = "percent"
    level = "level"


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
            help="A file, a folder with a file per ticker, or a source such as goyal-welch. Repeat "
            "it to add tickers, predictors, vintages or the bill. Default: sample.",
        ),
    ] = None
    returns: Annotated[
        Names, Option(metavar="COLUMN", help="The assets' columns or tickers: SPY,EFA.")
    ] = None
    watch: Annotated[
        Names, Option(metavar="COLUMN", help="Assets that plugins may read, but never hold.")
    ] = None
    risk_free: Annotated[
        str | None,
        Option(metavar="COLUMN", help="The bill's column or ticker, or its return per period."),
    ] = None
    kind: Annotated[Kind, Option(help="What the asset columns hold.")] = Kind.returns
    units: Annotated[Units | None, Option(help="The units of returns and bill.")] = None
    bill_units: Annotated[
        BillUnits | None, Option(help="The bill's own units; level is a price or index.")
    ] = None
    daily: Annotated[bool, Option("--daily", help="The rows are days, which are kept.")] = False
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
    newest_vintage: Annotated[
        bool, Option("--newest-vintage", help="Use it at every close, which is hindsight.")
    ] = False
    timing: Annotated[
        Timing | None,
        Option(help="Goyal and Welch's dividends and earnings: when published, or as in papers."),
    ] = None
    sheet: Annotated[
        Names, Option(metavar="NAME", help="The workbook's sheet. Repeat it to add predictors.")
    ] = None
    select: Annotated[
        Names, Option(metavar="NAME", help="The tickers or countries to keep of a long table.")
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

    def __post_init__(self) -> None:
        # The command's --start and --end, and the assets and other columns once they are loaded.
        self.span: tuple[str | None, str | None] = None, None
        self.assets: tuple[str, ...] = ()
        self.others: tuple[str, ...] = ()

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

    @property
    def selected(self) -> list[str]:
        return listed(self.select)

    def allow_only(self, allowed: Collection[str], reason: str) -> None:
        """Refuse the flags that would be ignored."""
        for field in fields(DataFlags):
            given = getattr(self, field.name) != field.default
            require(
                field.name in allowed or not given, f"--{field.name.replace('_', '-')} {reason}."
            )

    def load(self) -> Dataset:
        from backtest.datasets import read_dataset

        first, *more = self.data or ["sample"]
        start, end = self.span
        if first == "sample":
            of_more = ["lag", "hindsight", "timing", "select", *self.marks] if more else []
            self.allow_only(
                ["data", "release", "newest_vintage", "months", *of_more], "needs --data FILE"
            )
            start = end = None
        reading: dict[str, Any] = {
            "returns": self.returns or None,
            "watch": self.watch,
            "risk_free": self.risk_free,
            "kind": self.kind.value,
            "units": self.units and self.units.value,
            "bill_units": self.bill_units and self.bill_units.value,
            "daily": self.daily,
            "yearly_bill": self.yearly_bill,
            "lags": self.lags,
            "hindsight": self.hindsight or (),
            "timing": self.timing and self.timing.name,
            "sheet": self.sheet,
            "select": self.selected,
        }
        data = read_dataset([first, *more], start=start, end=end, **reading, **self.marks)
        self.assets, self.others = data.assets, tuple(data.lags)
        require(
            data.vintages or not self.newest_vintage, "--newest-vintage needs vintages in --data."
        )
        data = data.revised() if self.newest_vintage else data
        data = data.release(*self.release or [])
        return data if self.months is None else data.resample(self.months)


def listed(texts: Names, whole: Collection[str] = ()) -> list[str]:
    """The values of a flag that is repeated, or has commas outside brackets, or both.

    A text that is one of the names in ``whole`` is never split.
    """
    found: list[str] = []
    for text in texts or []:
        depth, parts = 0, [""]
        for letter in text:
            depth += (letter in "([{") - (letter in ")]}")
            if letter == "," and not depth and text not in whole:
                parts.append("")
            else:
                parts[-1] += letter
        found += map(str.strip, parts)
    return found


def numbers(texts: Names, flag: str, kind: Callable[[str], float] = float) -> list[float]:
    try:
        return [kind(number) for number in listed(texts)]
    except ValueError:
        wanted = "whole numbers" if kind is int else "numbers"
        typed = " ".join(texts or [])
        raise SettingsError(f"{flag} takes {wanted} between commas, not {typed!r}.") from None


def assignment(text: str, flag: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not equals:
        raise SettingsError(f"{flag} takes NAME=VALUE, not {text!r}.")
    return name.strip(), value.strip()
