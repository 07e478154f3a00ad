"""Holdings that did not come from the last answer: a late trade's, or a real account's."""

from __future__ import annotations

import numpy as np

from backtest.arrays import Floats
from backtest.errors import DataError
from backtest.ledger.late import Delay
from backtest.plugins.history import History


def delay_of(history: History, first: int) -> Delay | None:
    """For ``drift_as_traded`` on a whole path from row ``first``. None if trades are prompt."""
    days_late, opens = history._late
    if not days_late:
        return None
    days, room = history.days.rows(first, len(history)), np.zeros((4, len(history.assets)))
    return Delay(days_late, opens - first, days.returns, days.stops, room)


def show_held(history: History, held: Floats) -> None:
    """Make ``history.held`` give these weights, through those that would have drifted to them."""
    values = np.divide(held, 1 + history.returns[-1], out=np.zeros(len(held)), where=held != 0)
    total = values.sum() + (1 - held.sum()) / (1 + history.risk_free[-1])
    if total <= 0:
        raise DataError("its leverage is too high to be followed through a late trade.")
    history._chosen = values / total
