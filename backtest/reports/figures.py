"""The charts of results."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from itertools import cycle
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from backtest.arrays import Floats
from backtest.document import style
from backtest.document.parts import Chart
from backtest.document.style import BLUE, GREY
from backtest.ledger import Ledger
from backtest.ledger.daily import Daily
from backtest.reports import holdings
from backtest.reports.labels import RECESSION_NAMES
from backtest.scores import over_time
from backtest.scores.run import Run
from backtest.statistics import performance
from backtest.statistics.accuracy import Losses
from backtest.statistics.break_even import utility_in_cost

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

MOST_LINES = 7
Line = tuple[Floats, Floats]


def overview(result: Run) -> Figure:
    many = len(result.record.market.assets) > MOST_LINES
    heights = (2.5, 2.5, holdings.height(result) if many else 2.5)

    def draw(axes: Any) -> None:
        axes[0].get_gridspec().set_height_ratios(heights)
        panels = (wealth, drawdown, holdings.draw if many else weights)
        for one, panel in zip(axes, panels, strict=True):
            panel(result, one)

    return Chart(style.short(result.name), draw, grid=(3, 1), height=sum(heights)).figure()


def wealth(result: Run, axes: Axes) -> None:
    _beside_benchmark(result, axes, _growth)
    style.log_axis(axes)
    _finish(result, axes, "Wealth from 1")


def drawdown(result: Run, axes: Axes) -> None:
    _beside_benchmark(result, axes, _below_peak)
    style.percent_axis(axes)
    _finish(result, axes, drawdown_title(result))


def drawdown_title(result: Run) -> str:
    return period_end_title(result) if result.record.market.days is None else "Drawdown by day"


def period_end_title(result: Run) -> str:
    return f"{'Month' if result.record.market.calendar.months == 1 else 'Period'}-end drawdown"


def _growth(result: Run, ledger: Ledger) -> Line:
    return style.years(result.index), performance.wealth(ledger.net)


def _below_peak(result: Run, ledger: Ledger) -> Line:
    """By day, if the ledger can be followed by day."""
    market = result.record.market
    time, value = _growth(result, ledger)
    if market.days is not None and (daily := Daily.of(ledger, market)) is not None:
        time, value = 1970 + (market.days.dates.astype(float) + 1) / 365.25, daily.wealth()
    return time, performance.drawdown(value)


def rolling(result: Run, returns: pd.DataFrame, axes: Axes) -> None:
    own, benchmark = returns.reindex(result.index).to_numpy().T
    time = style.years(result.index)
    _two_lines(result, axes, (time, own), (time, benchmark))
    axes.axhline(0, color=GREY, lw=0.5)
    style.percent_axis(axes)
    _finish(result, axes, "Return a year")


def _beside_benchmark(result: Run, axes: Axes, curve: Any) -> None:
    record = result.record
    _two_lines(result, axes, curve(result, record.ledger), curve(result, record.benchmark))


def _two_lines(result: Run, axes: Axes, own: Line, benchmark: Line) -> None:
    label = _capital(result.record.setup.benchmark)
    axes.plot(*own, color=BLUE, label="Strategy", zorder=3)
    axes.plot(*benchmark, color=GREY, ls="-", lw=0.8, label=label)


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
        for label, side, colour in (("Long", held > 0, BLUE), ("Short", held < 0, style.RED)):
            if side.any():
                total = held.sum(axis=1, where=side)
                axes.fill_between(time, total, step="pre", color=colour, lw=0, label=label)
    style.percent_axis(axes)
    _finish(result, axes, "Weight")


def calendar_years(result: Run, axes: Axes) -> None:
    found = over_time.calendar_years(result.record)
    own, benchmark = found["strategy"], found["benchmark"]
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
    """Draw the squared error that each signal has saved against its rival, summed over time."""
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
    _lines(results, axes, _growth, "Wealth from 1")
    style.log_axis(axes)


def drawdown_lines(results: Mapping[str, Run], axes: Axes) -> None:
    _lines(results, axes, _below_peak, "Below the peak")
    style.percent_axis(axes)


def _lines(results: Mapping[str, Run], axes: Axes, curve: Any, quantity: str) -> None:
    first = next(iter(results.values()))
    for name, result, look in _with_looks(results):
        axes.plot(*curve(result, result.record.ledger), label=name, lw=1.1, **look)
    label = _capital(first.record.setup.benchmark)
    broad: Any = {"color": GREY, "alpha": 0.5, "ls": "-", "lw": 3, "zorder": 1}
    axes.plot(*curve(first, first.record.benchmark), label=label, **broad)
    _finish(first, axes, quantity)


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
