"""The description of a run that its reports give: what ran, on which data, and its caveats."""

from __future__ import annotations

from backtest.data.calendar import Calendar
from backtest.data.dataset import Dataset
from backtest.engine.endings import predictors_in
from backtest.engine.loop import Trace
from backtest.engine.whole_paths import CUTS
from backtest.plugins.base import describe
from backtest.scores.record import Setup


def setup_of(
    parts: list[object],
    data: Dataset,
    months: Calendar,
    trace: Trace,
    name: str | None,
    benchmark: str,
    rival: str,
    risk_aversion: float,
) -> Setup:
    """``parts`` are the strategy, and then the plugins inside it."""
    description, layout = describe(parts[0]), data.panel.layout
    read = tuple(sorted(column for column in trace.read if column in layout.columns))
    cautions = [*data.remarks, *_plugins_cautions(parts, months)]
    cautions += [
        f"{plugin} computed its whole path from all the data at once. The path was checked for "
        f"look-ahead at {CUTS} dates; backtest.audit checks it at every month."
        for plugin in sorted(trace.checked)
    ]
    unrevised = {*layout.revised, *data.watched}
    hindsight = tuple(column for column in data.released if column in data.hindsight)
    return Setup(
        name or description, description, benchmark, rival, risk_aversion, data.source,
        str(data.calendar), data.fingerprint, data.lags, hindsight, tuple(dict.fromkeys(cautions)),
        read=read, cleared=data.released,
        notes=_notes(data, read, months),
        real_time=tuple(column for column in read if column in layout.revised),
        revised=tuple(c for c in predictors_in(data.panel, read) if c not in unrevised),
    )  # fmt: skip


def _notes(data: Dataset, read: tuple[str, ...], months: Calendar) -> dict[str, str]:
    notes = {name: note for name, note in data.notes.items() if name in read}
    for name, pasts in data.panel.vintages.items():
        stop = data.calendar.last_row(months.period(months.length - 1))
        if name in read and (said := pasts.standstill(data.calendar, stop)):
            notes[name] = f"{notes.get(name, '')} {said}".strip()
    return notes


def _plugins_cautions(parts: list[object], months: Calendar) -> list[str]:
    """What plugins want a report to say: their ``cautions(first)``."""
    methods = (getattr(plugin, "cautions", None) for plugin in parts)
    return [said for method in methods if callable(method) for said in method(months.period(0))]
