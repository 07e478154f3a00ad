"""The charts of results."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from itertools import cycle
from typing import TYPE_CHECKING, Any

import numpy as np

from backtest.arrays import Floats
from backtest.document import style
from backtest.document.parts import Chart
from backtest.document.style import BLUE, GREY
from backtest.ledger import Ledger
from backtest.reports.labels import RECESSION_NAMES
from backtest.scores.run import Run
from backtest.statistics import performance
from backtest.statistics.accuracy import Losses
from backtest.statistics.break_even import utility_in_cost

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

MOST_LINES = 7


def overview(result: Run) -> Figure:
    def draw(axes: Any) -> None:
        for one, panel in zip(axes, (wealth, drawdown, weights), strict=True):
            panel(result, one)

    return Chart(style.short(result.name), draw, grid=(3, 1), height=7.5).figure()


def wealth(result: Run, axes: Axes) -> None:
    _beside_benchmark(result, axes, performance.wealth)
    style.log_axis(axes)
    _finish(result, axes, "Wealth from 1")


def drawdown(result: Run, axes: Axes) -> None:
    _beside_benchmark(result, axes, lambda net: performance.drawdown(performance.wealth(net)))
    style.percent_axis(axes)
    _finish(result, axes, "Below the peak")


def _beside_benchmark(result: Run, axes: Axes, curve: Any) -> None:
    record, time = result.record, style.years(result.index)
    axes.plot(time, curve(record.ledger.net), color=BLUE, label="Strategy", zorder=3)
    label = _capital(record.setup.benchmark)
    axes.plot(time, curve(record.benchmark.net), color=GREY, ls="-", lw=0.8, label=label)


def weights(result: Run, axes: Axes) -> None:
    held, assets = result.record.ledger.weights, result.record.market.assets
    time = style.years(result.index)
    if len(assets) == 1:
        axes.fill_between(time, held[:, 0], step="pre", color=BLUE, alpha=0.7, linewidth=0)
    elif len(assets) <= MOST_LINES:
        # Long positions stack upward and short ones downward, in the order of the legend.
        for side, labels in ((held.clip(min=0), assets), (held.clip(max=0), ())):
            axes.stackplot(
                time, side.T, labels=labels, colors=style.COLOURS[: len(assets)], step="pre", lw=0
            )
    else:
        axes.plot(time, held.clip(min=0).sum(axis=1), label="Long", lw=1)
        axes.plot(time, held.clip(max=0).sum(axis=1), label="Short", lw=1)
    style.percent_axis(axes)
    _finish(result, axes, "Weight")


def calendar_years(result: Run, axes: Axes) -> None:
    year = result.index.asfreq("M", "END").year
    own = (1 + result.returns).groupby(year).prod(min_count=1) - 1
    benchmark = (1 + result.benchmark_returns).groupby(year).prod(min_count=1) - 1
    axes.bar(own.index, own, color=BLUE, label="Strategy")
    label = _capital(result.record.setup.benchmark)
    axes.plot(benchmark.index, benchmark, "o", color="black", markersize=2.8, label=label)
    style.percent_axis(axes)
    style.time_axis(axes)
    axes.set_ylabel("Return")
    style.legend(axes)


def forecasts(result: Run, axes: Axes) -> None:
    predictions, time = result.record.predictions, style.years(result.index)
    assert predictions is not None
    own, rival = predictions.mean, predictions.rival
    if own.ndim > 1:
        own, rival = (np.ma.masked_invalid(values).mean(axis=1) for values in (own, rival))
    axes.plot(time, own, color=BLUE, lw=1, label="Signal")
    axes.plot(time, rival, color="black", lw=1, ls="--", label=_capital(result.record.setup.rival))
    style.percent_axis(axes)
    _finish(result, axes, "Excess return")


def squared_errors(results: Mapping[str, Run], axes: Axes) -> None:
    drawn: set[bytes] = set()
    for name, result, look in _with_looks(results):
        predictions = result.record.predictions
        # Rules that share a signal share its line.
        if predictions is None or predictions.mean.tobytes() in drawn:
            continue
        drawn.add(predictions.mean.tobytes())
        losses = Losses.of(predictions.actual, predictions.mean, predictions.rival)
        time = style.years(result.index)[losses.scored]
        axes.plot(time, np.cumsum(losses.rival - losses.own), label=name, **look)
    axes.axhline(0, color=GREY, lw=0.8)
    _finish(next(iter(results.values())), axes, "Squared error saved")


def gain_against_cost(result: Run, axes: Axes) -> None:
    record = result.record
    costs = np.linspace(0, max(0.01, 1.5 * record.market.cost.max()), 41)

    def cer(ledger: Ledger) -> Floats:
        terms = utility_in_cost(ledger.gross, ledger.turnover, record.setup.risk_aversion)
        return np.asarray(record.market.calendar.periods_per_year * np.polyval(terms[::-1], costs))

    own = cer(record.ledger)
    axes.plot(1e4 * costs, own - cer(record.benchmark), label=f"Over {record.setup.benchmark}")
    if record.rival is not None:
        label = f"Over the rule fed {record.setup.rival}"
        axes.plot(1e4 * costs, own - cer(record.rival), ls="--", label=label)
    axes.axhline(0, color=GREY, lw=0.8)
    axes.set(xlabel="One-way cost, basis points", ylabel="CER gain a year")
    style.percent_axis(axes)
    style.legend(axes)


def wealth_lines(results: Mapping[str, Run], axes: Axes) -> None:
    first = next(iter(results.values()))
    time, benchmark = style.years(first.index), first.record.benchmark.net
    for name, result, look in _with_looks(results):
        axes.plot(time, result.wealth, label=name, lw=1.1, **look)
    label = _capital(first.record.setup.benchmark)
    broad: Any = {"color": GREY, "alpha": 0.5, "ls": "-", "lw": 3, "zorder": 1}
    axes.plot(time, performance.wealth(benchmark), label=label, **broad)
    style.log_axis(axes)
    _finish(first, axes, "Wealth from 1")


def _with_looks(results: Mapping[str, Run]) -> Iterator[tuple[str, Run, dict[str, Any]]]:
    """A line style for each result, the same in every chart. The benchmark has its own line."""
    active = {
        name: result
        for name, result in results.items()
        if result.record.predictions is not None
        or not np.array_equal(result.record.ledger.net, result.record.benchmark.net)
    }
    for (name, result), look in zip(active.items(), cycle(style.LOOKS)):
        yield name, result, look


def _capital(text: str) -> str:
    return text[:1].upper() + text[1:]


def _finish(result: Run, axes: Axes, quantity: str) -> None:
    """Label a chart over time, and shade recessions or else the signal's regime."""
    record = result.record
    bands = [("Recession", v) for k, v in record.labels.items() if k.lower() in RECESSION_NAMES]
    if not bands and record.predictions is not None and record.predictions.states is not None:
        bands = [("State 1", record.predictions.states)]
    for label, values in bands[:1]:
        style.shade(axes, style.years(result.index), values == 1, label)
    axes.set_ylabel(quantity)
    style.time_axis(axes)
    style.legend(axes)
