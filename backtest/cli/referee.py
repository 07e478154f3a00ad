"""``backtest referee``."""

from __future__ import annotations

from dataclasses import dataclass, replace
from importlib.metadata import entry_points
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from backtest.cli.data_flags import listed
from backtest.cli.options import DataFlags, Names, OutputFlags, with_flags
from backtest.errors import DataError

if TYPE_CHECKING:
    from backtest.data.dataset import Dataset
    from backtest.data.predictors import Predictors


@dataclass
class ClaimFlags(DataFlags):
    """The claimed column's file is read with the same flags as a file of returns."""

    data: Annotated[
        Names,
        Option(
            metavar="FILE",
            help="The returns to predict: a file or a source. Default: those in FILE, or "
            "goyal-welch if FILE has no other column.",
        ),
    ] = None

    def with_claim(self, file: str, column: str) -> tuple[Dataset, str]:
        """The data, and the name that the claimed column has in them."""
        from backtest.datasets.own.files import first_table
        from backtest.datasets.publishers.recognise import predictors_in
        from backtest.datasets.reading.names import matching, spelt

        sheet = next(iter(self.sheet or []), None)
        table = first_table(file, sheet=sheet, select=self.selected, **self.marks)
        if flawed := spelt(column, list(table.flaws)):
            raise DataError(table.flaws[flawed])
        if self.data or table.frame.shape[1] == 1:
            known = predictors_in(table, file)
            column = matching("column", column, list(map(str, known.frame)))
            return self._joined(known, column, bool(table.members))
        try:
            data = self._loaded(replace(self, data=[file]))
        except DataError as error:
            raise DataError(
                f"{error} If {file} holds only predictors, add --data goyal-welch."
            ) from None
        return data, matching("predictor", column, list(data.lags))

    def _loaded(self, flags: DataFlags) -> Dataset:
        flags.span = self.span
        return flags.load()

    def _joined(self, known: Predictors, column: str, long: bool) -> tuple[Dataset, str]:
        from backtest.data.predictors import Predictors
        from backtest.datasets.reading.periods import by_month, is_daily
        from backtest.datasets.reading.tables import key

        def others(flags: Names) -> Names:
            return [flag for flag in flags or [] if key(flag.split("=")[0]) != key(column)] or None

        def has_claim(flags: Names) -> bool:
            return len(others(flags) or []) < len(flags or [])

        flags = DataFlags(
            data=self.data or ["goyal-welch"], returns=self.returns, risk_free=self.risk_free,
            kind=self.kind, units=self.units, bill_units=self.bill_units,
            yearly_bill=self.yearly_bill, timing=self.timing,
            daily=self.daily and "sample" not in (self.data or []), lag=others(self.lag),
            hindsight=others(self.hindsight), release=others(self.release),
            time_zone=None if self.data == ["sample"] else self.time_zone,
            select=None if long else self.select,
        )  # fmt: skip
        data = self._loaded(flags)
        name = f"{column} (claimed)" if column in (*data.published(), *data.lags) else column
        frame = known.frame[[column]].set_axis([name], axis=1)
        if self.daily and is_daily(frame.index):
            frame = by_month(frame, [])
        stated = [lag for own, lag in (self.lags or {}).items() if key(own) == key(column)]
        lags = {name: stated[0]} if stated else {}
        hindsight = [name] if has_claim(self.hindsight) else []
        data = data.join(Predictors(frame, lags, hindsight, source=f"{column} from {known.source}"))
        data = data.release(name) if has_claim(self.release) else data
        return data if self.months is None else data.resample(self.months), name


@with_flags
def referee(
    file: Annotated[str, Argument(help="Dates and the claimed column, with or without returns.")],
    *,
    column: Annotated[str, Option(help="The claimed predictor.")],
    sign: Annotated[int, Option(help="The slope claimed beforehand: 1, -1, or 0 for either.")] = 0,
    rival: Annotated[
        Names, Option(help="A known predictor to add to. Repeatable. Default: the classic ones.")
    ] = None,
    start: Annotated[
        str | None, Option(help="The first month forecast. Default: after 20 years or half.")
    ] = None,
    end: Annotated[str | None, Option(help="The last month of every test.")] = None,
    cost: Annotated[float, Option(help="One-way trading cost: 0.005 is 50 basis points.")] = 0.005,
    risk_aversion: Annotated[float, Option(help="Of the mean-variance investor.")] = 3.0,
    draws: Annotated[int, Option(help="Samples in each bootstrap.")] = 2000,
    seed: Annotated[int, Option(help="Seeds the bootstraps.")] = 0,
    data: ClaimFlags,
    output: OutputFlags,
) -> None:
    """Judge a claimed new predictor: in and out of sample, and beside the classic ones."""

    judge = entry_points(group="backtest.referee")["referee"].load()
    loaded, name = data.with_claim(file, column)
    report = judge(
        loaded, name, sign=sign, rivals=listed(rival, loaded.lags) or None, start=start, end=end,
        cost=cost, risk_aversion=risk_aversion, draws=draws, seed=seed,
    )  # fmt: skip
    output.show(report)
