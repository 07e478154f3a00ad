"""``backtest orders``."""

from contextlib import suppress
from pathlib import Path
from typing import Annotated

from typer import Option

from backtest.cli.options import DataFlags, OutputFlags, with_flags
from backtest.cli.strategies import StrategyFlags
from backtest.errors import DataError, require

_JOURNAL = Path("orders-journal.json")


@with_flags
def orders(
    *,
    holdings: Annotated[
        Path, Option(metavar="FILE", help="Each ticker with its shares or value, and the cash.")
    ],
    prices: Annotated[
        list[Path] | None,
        Option(metavar="FILE", help="Unadjusted closes, if the data have no column Close."),
    ] = None,
    fractional: Annotated[bool, Option("--fractional", help="Trade parts of shares.")] = False,
    keep_cash: Annotated[
        bool, Option("--keep-cash", help="Leave the bills in cash: never buy the bill fund.")
    ] = False,
    opening: Annotated[
        bool, Option("--opening", help="Take the backtest's own position, whatever is held.")
    ] = False,
    allow_missing: Annotated[
        bool, Option("--allow-missing", help="Decide even if a predictor has no value yet.")
    ] = False,
    journal: Annotated[
        Path | None, Option(metavar="FILE", help=f"Where decisions are kept. Default: {_JOURNAL}.")
    ] = None,
    no_journal: Annotated[
        bool, Option("--no-journal", help="A trial: neither read nor write a journal.")
    ] = False,
    redo: Annotated[
        bool, Option("--redo", help="Decide this month again, on other holdings.")
    ] = False,
    today: Annotated[
        str | None, Option(metavar="DAY", help="The orders' date. Default: the clock's.")
    ] = None,
    start: Annotated[
        str | None, Option(metavar="MONTH", help="The backtest's first month, as 2008-01.")
    ] = None,
    cost: Annotated[float, Option(help="One-way trading cost, which is left in cash.")] = 0.0,
    named: StrategyFlags,
    data: DataFlags,
    output: OutputFlags,
) -> None:
    """Turn updated files and your holdings into this month's orders, and keep a journal."""
    import backtest
    from backtest.orders.prices import Quote, last_closes
    from backtest.orders.routine import day_of

    require(not (journal and no_journal), "Give --journal or --no-journal, not both.")
    kept = None if no_journal else journal or _JOURNAL
    for target in output.out or []:
        for own in filter(None, [holdings, kept, *(prices or [])]):
            same = target.expanduser().resolve() == own.expanduser().resolve()
            require(not same, f"--out would write over {own}. Name another file.")
    _, plugin = named.one(data)
    dataset, day = data.load(), day_of(today)
    quotes: dict[str, Quote] = {}
    for source in data.data or []:
        # Sources, vintages and the like hold no closes. The dataset has checked them already.
        with suppress(DataError):
            sheet = next(iter(data.sheet or []), None) if source == (data.data or [])[0] else None
            quotes |= last_closes([source], day, labelled=True, sheet=sheet, **data.marks)
    quotes |= last_closes(prices or [], day, **data.marks)
    found = backtest.monthly_orders(
        plugin, dataset, holdings, prices=quotes, fractional=fractional, keep_cash=keep_cash,
        opening=opening, allow_missing=allow_missing, journal=kept, redo=redo, start=start,
        cost=cost, decimal=data.marks["decimal"], today=today,
    )  # fmt: skip
    output.show(found.to_report())
