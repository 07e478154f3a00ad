"""What only a reader can add to a dataset: its days, and what it has to say of the files."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace

from backtest.data.column import Column
from backtest.data.daily_column import DailyColumn
from backtest.data.dataset import Dataset
from backtest.data.provenance import OtherNames, Provenance
from backtest.data.watched import watched_column
from backtest.datasets.own.earnings import Earnings


def furnished(
    data: Dataset,
    earned: Earnings,
    watched: Mapping[str, Earnings],
    remarks: Sequence[str],
    names: OtherNames,
    bill_fund: str | None,
) -> Dataset:
    sentences = tuple(f"{remark[0].upper()}{remark[1:]}." for remark in remarks)
    named = dict(zip(earned.returns, data.assets, strict=True))
    pauses = [one._replace(asset=named[one.asset]) for one in earned.pauses]
    pauses += [one._replace(asset=name) for name, own in watched.items() for one in own.pauses]
    data = data._adding({name: _column(one) for name, one in watched.items()})
    return data._with(
        _earned=replace(data._earned, days=earned.days),
        watched=tuple(watched),
        provenance=Provenance(sentences, earned.cut_short, names, bill_fund, tuple(pauses)),
    )


def _column(watched: Earnings) -> Column:
    column, days = watched_column(watched.returns.iloc[:, 0], None), watched.days
    return DailyColumn.of(column, days.dates, days.returns[:, 0], returns=True) if days else column
