"""``closing_days``: a backtest for each day on which its months could end, and for all at once."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np

from backtest.arrays import Floats
from backtest.closing import report
from backtest.closing.report import TRANCHES, label
from backtest.data.dataset import Dataset
from backtest.data.days import no_days_error
from backtest.document.report import Report
from backtest.engine.day_effects import CLOSING_DAYS, closing_early
from backtest.engine.run import compare
from backtest.errors import BacktestError, require
from backtest.ledger.tranches import in_tranches
from backtest.plugins.base import Strategy, require_plugin
from backtest.progress import track
from backtest.results.comparison import Comparison
from backtest.results.result import Result
from backtest.scores.record import NO_DAY_EFFECTS, Record, Upcoming


class ClosingDays(Comparison):
    """A run for each closing day, and one for equal tranches of them."""

    def to_report(self) -> Report:
        return report.full(self)

    def plot(self) -> Any:
        """Growth by closing day."""
        return report.chart(self).figure()

    def _headline(self) -> Report:
        return report.headline(self)


def closing_days(strategy: Strategy, data: Dataset, **settings: Any) -> ClosingDays:
    """How much of a result is owed to the day of the month on which it trades?

    The strategy runs on months that end 0 to 20 trading days before their last, and as 21 equal
    tranches, one on each day. All cover the same months, with the settings of ``run``.

    >>> import numpy as np
    >>> import pandas as pd
    >>> from backtest import closing_days, datasets
    >>> from strategies import TrendFollowing
    >>> days = pd.bdate_range("2015-12-31", "2018-12-31", name="date")
    >>> steps = np.random.default_rng(0).normal(0.0003, 0.01, len(days))
    >>> pd.Series(100 * np.exp(steps.cumsum()), days, name="close").to_csv("fund.csv")
    >>> data = datasets.read_dataset("fund.csv", kind="prices", daily=True, risk_free=0.001)
    >>> len(closing_days(TrendFollowing(), data))
    22
    """
    require_plugin(strategy, Strategy)
    require(isinstance(data, Dataset), f"The data must be a Dataset, not {type(data).__name__}.")
    if data.days is None:
        raise no_days_error("closing_days")
    datasets = {label(days): closing_early(data, days) for days in CLOSING_DAYS}

    def run(name: str) -> Result:
        try:
            return compare({name: strategy}, datasets[name], **settings)[name]
        except BacktestError as error:
            if name != label(0):
                error.args = (f"Closing {name}: {error}",)
            raise

    results = {name: run(name) for name in track(datasets, "Closing on each day")}
    calendars = {result.record.market.calendar for result in results.values()}
    if len(calendars) > 1:
        first = max(one.period(0) for one in calendars)
        last = min(one.period(one.length - 1) for one in calendars)
        settings |= {"start": first, "end": last}
        for name, result in results.items():
            if (result.index[0], result.index[-1]) != (first, last):
                results[name] = run(name)
    records = [replace(one.record, day_effects=NO_DAY_EFFECTS) for one in results.values()]
    return ClosingDays({one.setup.name: Result(one) for one in (*records, _together(records))})


def _together(records: list[Record]) -> Record:
    """By calendar month, against the benchmark of the run that closes with the calendar."""
    whole = records[0]
    return replace(
        whole,
        setup=replace(whole.setup, name=TRANCHES, rival=""),
        ledger=in_tranches([(_weights(one), one.market) for one in records], whole.market),
        rival=None,
        predictions=None,
        upcoming="each tranche trades on its own day, and has a result of its own.",
    )


def _weights(record: Record) -> Floats:
    """With those for the days between its last close and the month's end."""
    upcoming, ledger = record.upcoming, record.ledger
    last = upcoming.weights if isinstance(upcoming, Upcoming) else ledger.last_held(record.market)
    return np.vstack([ledger.weights, last])
