"""``hindsight_value``: a backtest in real time, and then with each usual leak added to the last."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from backtest.data.dataset import Dataset
from backtest.document.report import Report
from backtest.engine.run import compare
from backtest.errors import require
from backtest.hindsight import report
from backtest.hindsight.full_sample import Foresight
from backtest.hindsight.report import FULL_SAMPLE, REAL_TIME, REVISED, UNLAGGED
from backtest.plugins.base import Strategy, require_plugin
from backtest.results.comparison import Comparison
from backtest.results.result import Result


class HindsightValue(Comparison):
    """Four runs of one strategy. ``leaked`` names the columns or parts that each leak touches."""

    def __init__(self, results: Mapping[str, Result], leaked: Mapping[str, list[str]]) -> None:
        super().__init__(results)
        self.leaked = dict(leaked)

    def to_report(self) -> Report:
        return report.full(self, self.leaked)

    def plot(self) -> Any:
        """What each leak adds."""
        return report.chart(self).figure()

    def _headline(self) -> Report:
        return report.headline(self, self.leaked)


def hindsight_value(strategy: Strategy, data: Dataset, **settings: Any) -> HindsightValue:
    """How much better would the strategy have looked with the leaks that papers often allow?

    It runs in real time; then on ``data.revised()``; then also with each feature and regime fitted
    once, on all the data; then also with no publication lags. The forecasting regression itself
    always learns from the past alone. All four cover the same months, with the settings of ``run``.

    >>> from backtest import Timing, datasets, hindsight_value
    >>> from signals import Detrended, Regression
    >>> from strategies import MeanVariance
    >>> strategy = Timing(Regression(Detrended("dfy")), MeanVariance())
    >>> value = hindsight_value(strategy, datasets.sample(), start="2015-01")
    >>> value.report("hindsight.html").name
    'hindsight.html'
    """
    require_plugin(strategy, Strategy)
    require(isinstance(data, Dataset), f"The data must be a Dataset, not {type(data).__name__}.")
    revised = data.revised() if data.vintages else data
    unlagged = revised.with_columns(lambda column: column.unlagged())
    foresight = Foresight(revised)
    steps = {
        REAL_TIME: (strategy, data),
        REVISED: (strategy, revised),
        FULL_SAMPLE: (foresight.given_to(strategy), revised),
        UNLAGGED: (Foresight(unlagged).given_to(strategy), unlagged),
    }
    results: dict[str, Result] = {}

    def run(name: str) -> None:
        one, dataset = steps[name]
        for earlier, (other, same) in steps.items():
            if earlier == name:
                results[name] = compare({name: one}, dataset, **settings)[name]
                return
            # A leak with nothing to act on needs no run of its own.
            if other is one and same is dataset:
                record = results[earlier].record
                results[name] = Result(replace(record, setup=replace(record.setup, name=name)))
                return

    for name in steps:
        run(name)
    first = settings["start"] = max(result.index[0] for result in results.values())
    last = min(result.index[-1] for result in results.values())
    if any(result.index[-1] > last for result in results.values()):
        settings["end"] = last
    for name, result in list(results.items()):
        if (result.index[0], result.index[-1]) != (first, last):
            run(name)
    leaked = {
        REVISED: [name for name in _read(results, REAL_TIME) if name in data.vintages],
        FULL_SAMPLE: foresight.fitted,
        UNLAGGED: _sooner(_read(results, FULL_SAMPLE), revised, unlagged),
    }
    return HindsightValue(results, leaked)


def _read(results: Mapping[str, Result], name: str) -> tuple[str, ...]:
    return results[name].record.setup.read or ()


def _sooner(read: Iterable[str], lagged: Dataset, unlagged: Dataset) -> list[str]:
    before, after = lagged.published(), unlagged.published()
    return [name for name in read if not before[name].equals(after[name])]
