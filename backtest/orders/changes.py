"""Past decisions that would come out differently today, and why."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

from backtest.data.dataset import Dataset
from backtest.errors import DataError
from backtest.orders.journal import Entry

# Publishers round adjusted prices anew after each dividend, which moves weights by less.
SMALLEST_CHANGE = 0.001


@dataclass(frozen=True)
class Change:
    """``weights`` are today's for the close of ``entry``, or None if it has no decision there."""

    entry: Entry
    weights: Mapping[str, float] | None
    cause: str


def differing(one: Mapping[str, float], other: Mapping[str, float]) -> list[str]:
    """The assets whose weights are not the same."""
    gaps = {asset: one.get(asset, 0.0) - other.get(asset, 0.0) for asset in {**one, **other}}
    return [asset for asset, gap in gaps.items() if abs(gap) > SMALLEST_CHANGE]


def data_hash(data: Dataset, close: str) -> str:
    try:
        return data.between(None, close).fingerprint
    except DataError:
        return ""


def change_in(
    entry: Entry,
    weights: Mapping[str, float] | None,
    data: Dataset,
    code: str,
    *,
    other_holdings: bool = False,
) -> Change | None:
    if weights is not None and not differing(entry.weights, weights):
        return None
    changed = {
        "data": data_hash(data, entry.close) != entry.data,
        "code": code != entry.code,
        "holdings": other_holdings,
    }
    cause = " and ".join(name for name, differs in changed.items() if differs)
    return Change(entry, weights, cause or "unknown")
