"""Histories and forecasts outside a backtest, for tools that show what a plugin has learned."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from backtest.data.calendar import Date
from backtest.data.dataset import Dataset
from backtest.engine.decisions import Engine
from backtest.engine.loop import closes
from backtest.engine.span import Span
from backtest.engine.start import in_time
from backtest.plugins.base import Signal
from backtest.plugins.forecast import ForecastPath
from backtest.plugins.history import History


def histories(data: Dataset, first: int = 1) -> Iterator[History]:
    """The history at each close, as the event loop gives it, from that with ``first`` rows on."""
    return closes(data.panel, first)


def last_history(data: Dataset) -> History:
    """The history at the dataset's last close."""
    return next(closes(data.panel, len(data))) if data.panel.vintages else History.of(data.panel)


def forecasts_between(
    signal: Signal, data: Dataset, start: Date | None, end: Date | None
) -> ForecastPath:
    """A signal's forecasts of the periods from ``start`` to ``end``, with no trading."""
    span = Span.of(data, start, end)
    engine = Engine(data.panel.head(span.stop))
    path: ForecastPath = in_time(partial(engine.forecasts, signal), span.first).values
    span.require_ready(path.first, signal)
    return path.rows(span.first, span.stop)
