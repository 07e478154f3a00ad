"""The base of the signals that are made of other signals."""

from collections.abc import Collection, Iterable

from backtest import History, Signal
from backtest.extending import (
    ForecastPath,
    PathSignal,
    forecasts_of,
    require,
    require_plugin,
    target_of,
)


class Composite(PathSignal):
    # It may judge its members by their errors at the closes at which it has been asked.
    keeps_record = True

    def adopt(self, members: Collection[Signal]) -> None:
        """Check the members, and take on the target and horizon that they must share."""
        for member in members:
            require_plugin(member, Signal)
        aims, name = set(map(target_of, members)), type(self).__name__
        require(len(aims) == 1, f"{name} needs signals with one target and one horizon.")
        target, horizon = aims.pop()
        self.store(target=target, horizon=horizon)


def once_all_ready(members: Iterable[Signal], history: History, first: int) -> list[ForecastPath]:
    """Each member's forecasts, from the first row at which all of them have one."""
    paths = [forecasts_of(member, history, first) for member in members]
    first = max(path.first for path in paths)
    return [path.rows(first) for path in paths]
