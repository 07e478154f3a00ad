"""What a plugin is told that it holds, when its answers are traded some days late."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from backtest.arrays import Floats
from backtest.data.panel import Panel
from backtest.ledger.late import pass_period
from backtest.plugins.held import show_held
from backtest.plugins.history import History

Ask = Callable[[History], Any]


def trading_late(ask: Ask, panel: Panel, days_late: int, opens: int) -> Ask:
    """``ask``, with ``history.held`` following the late trades. Row ``opens`` has no wait."""
    days, count = panel.days, len(panel.layout.assets)
    assert days is not None
    returns, free = np.ascontiguousarray(panel.returns), np.zeros(count)
    wanted, earned, placed = np.empty((3, count))
    held: Floats | None = None
    answered = False

    def asked(history: History) -> Any:
        nonlocal held, answered
        if answered:
            row = len(history) - 1
            wanted[:] = history._chosen
            opening, held = wanted if held is None or row == opens else held, np.empty(count)
            bill = float(panel.risk_free[row])
            own = days.returns[days.before(row) : days.stops[row]]
            _, final, _, _ = pass_period(
                opening, wanted, returns[row], bill, own, days_late, free, earned, placed, held
            )
            # An asset with no return leaves the answer in place, for ``held`` to name it.
            if not np.isnan(final):
                show_held(history, held)
        answer = ask(history)
        answered = answer is not None
        return answer

    return asked
