"""A month's orders, and their report."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from backtest.document.parts import Section
from backtest.document.report import Report
from backtest.document.reported import Reported
from backtest.document.table import PlainTable
from backtest.orders.account import Account
from backtest.orders.changes import SMALLEST_CHANGE, Change, differing
from backtest.orders.journal import Entry
from backtest.reports import leaks
from backtest.reports.cautions import cautions
from backtest.results.result import Result

_MONEY = ",.2f"
_DAYS_IN_TIME = 7
_CAUSES = {
    "data": "the data have changed, and the code has not",
    "code": "the code or its settings have changed, and the data have not",
    "holdings": "the holdings have changed",
    "unknown": "neither the data nor the code have changed, so the strategy may draw random "
    "numbers or read something else",
}


@dataclass(frozen=True, eq=False, repr=False)
class Orders(Reported):
    """``table`` has a row for each ticker and one for cash; sales are negative.

    ``result`` is the backtest, and ``decision`` what the ``journal`` keeps. ``changes`` are those
    of its ``earlier`` decisions that would be different today. ``unpriced_bill`` names the bill,
    if it may be a fund but is neither listed in the holdings nor priced.
    """

    table: pd.DataFrame
    result: Result
    account: Account
    decision: Entry
    changes: Sequence[Change]
    journal: Path | None
    earlier: int
    added: bool
    unpriced_bill: str | None

    @property
    def date(self) -> pd.Period:
        """The period for which the orders are."""
        return self.result.next.date

    def to_report(self) -> Report:
        parts = [self._orders()] * bool(self.decision.orders) + [self._positions()]
        parts += [self._changes()] if self.changes else []
        title = f"Orders for {self.date}: {self.result.name}"
        return Report(title, list(self._answer()), [Section("", parts)], list(self._cautions()))

    def _answer(self) -> Iterator[str]:
        if self.result.suspects:
            yield "Do not place these orders before checking the dates of the data."
            yield from leaks.withheld(self.result)
        if missing := self.result.next.missing:
            yield f"These orders were decided without a value of {', '.join(missing)}."
        elif fallback := self.result.next.fallback:
            yield f"These orders rest on a fallback: {fallback.rstrip('.')}."
        trades, cash = self.table["trade"].iloc[:-1], self.table.iloc[-1]
        when = f"Decided on {self.decision.made}, at the close of {self.decision.close}"
        sides = {"sell": -trades[trades < 0].sum(), "buy": trades[trades > 0].sum()}
        todo = " and ".join(f"{side} for {total:,.2f}" for side, total in sides.items() if total)
        yield (
            f"{when}: {todo or 'there is nothing to trade'}. That leaves "
            f"{cash['held'] + cash['trade']:z,.2f} in cash, in an account of "
            f"{self.account.total:,.2f}."
        )
        for cause in dict.fromkeys(change.cause for change in self.changes):
            closes = [change.entry.close for change in self.changes if change.cause == cause]
            when = closes[0] if len(closes) == 1 else f"{len(closes)} months, up to {closes[-1]},"
            why = _CAUSES.get(cause, f"the {cause} have changed, and either may be the cause")
            yield f"The journal's decision at the close of {when} would be different today: {why}."
        if self.journal is not None:
            kept = "was added to" if self.added else "is already in"
            same = " Its earlier ones come out the same today." * bool(self.earlier)
            yield f"This decision {kept} the journal {self.journal}.{same * (not self.changes)}"

    def _cautions(self) -> Iterator[str]:
        table, upcoming = self.table, self.result.next
        if self.account.unknown:
            yield f"Sold, as the strategy does not know them: {', '.join(self.account.unknown)}."
        if (fund := self.account.bill_fund) and table["order"][fund] == "buy":
            yield (
                f"{fund} is bought because the backtest's bills earn its return. To leave them in "
                "cash, say keep_cash=True (--keep-cash)."
            )
        if self.unpriced_bill and table["weight"].iloc[-1] > SMALLEST_CHANGE:
            yield (
                f"The bills stay in cash, while the backtest's earn the return of "
                f"{self.unpriced_bill}. If that is a fund, list it in the holdings to buy it, "
                "with 0 shares if need be."
            )
        closed = pd.Period(self.decision.close).end_time.date()
        days = (pd.Timestamp(self.decision.made).date() - closed).days
        if days > _DAYS_IN_TIME and self.decision.orders:
            yield (
                f"These orders come {days} days after the close that decided them, so the "
                "backtest may not describe them. backtest run --days-late tests a delay."
            )
        if self.account.cash is None:
            yield "The holdings have no row for cash, so it is taken to be zero."
        unpriced = table.index[table["order"].isin(["buy", "sell"]) & table["price"].isna()]
        if len(unpriced):
            yield (
                f"There is no recent unadjusted close for {', '.join(unpriced)}, so those orders "
                "are in money alone. For shares, give a price in the holdings, or a file of closes "
                "with prices= (--prices)."
            )
        own = dict(zip(self.account.assets, np.atleast_1d(upcoming.weights).tolist(), strict=True))
        if apart := differing(own, self.decision.weights):
            yield (
                f"The strategy looks at what is held. On the backtest's own holdings it chooses "
                f"{_mix(own, apart)}. To open an account on that, say opening=True (--opening)."
            )
        yield from cautions(self.result)

    def _orders(self) -> PlainTable:
        placed = self.table[self.table["order"].isin(["buy", "sell"])].sort_values("trade")
        frame = placed[["order", "shares", "price", "trade", "cost", "source"]].assign(
            shares=placed["shares"].abs(), trade=placed["trade"].abs()
        )
        frame.loc[(placed["weight"] == 0) & (placed["order"] == "sell"), "order"] = "sell all"
        frame["date"] = self.decision.made
        return PlainTable(
            "Orders",
            frame.rename(columns={"source": "price from", "trade": "amount"}),
            formats={"shares": _counted(frame["shares"])},
            default=_MONEY,
            note="Sales come first, since they pay for the purchases. Prices will have moved by "
            "the time the orders are filled. Where the holdings give only a value, the shares held "
            "are an estimate.",
        )

    def _positions(self) -> PlainTable:
        names = {"shares_held": "shares", "held": "value", "weight_held": "weight now"}
        names |= {"weight": "target", "weight_after": "after the orders"}
        frame = self.table[list(names)].rename(columns=names)
        formats = {"shares": _counted(frame["shares"]), "value": _MONEY}
        return PlainTable("The account", frame, formats=formats, default=".2%")

    def _changes(self) -> PlainTable:
        rows = {}
        for change in self.changes:
            then, now = change.entry.weights, change.weights
            assets = differing(then, now or {})
            today = "no decision" if now is None else _mix(now, assets)
            rows[change.entry.close] = _mix(then, assets), today, change.cause
        frame = pd.DataFrame(rows.values(), list(rows), ["decided", "today", "what changed"])
        return PlainTable("Decisions that would be different", frame.rename_axis("close"))


def _mix(weights: Mapping[str, float], assets: Sequence[str]) -> str:
    return ", ".join(f"{asset} {weights.get(asset, 0.0):.1%}" for asset in assets)


def _counted(shares: pd.Series[float]) -> str:
    return ",.4f" if (shares.dropna().round(4) % 1).any() else ",d"
