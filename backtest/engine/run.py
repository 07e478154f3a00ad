"""``run`` and ``compare``: from strategies and data to results."""

from __future__ import annotations

from collections.abc import Mapping

from backtest.data.calendar import Date
from backtest.data.dataset import Dataset
from backtest.engine.line_up import LineUp
from backtest.engine.settings import Benchmark, Cost, Settings, scoring_risk_aversion
from backtest.errors import require
from backtest.plugins.base import Signal, Strategy
from backtest.results.comparison import Comparison
from backtest.results.result import Result


def run(
    strategy: Strategy,
    data: Dataset,
    *,
    start: Date | None = None,
    end: Date | None = None,
    cost: Cost = 0.0,
    borrowing_spread: float = 0.0,
    risk_aversion: float | None = None,
    benchmark: Benchmark | None = None,
    against: Signal | None = None,
    days_late: int = 0,
    fee: float = 0.0,
    short_cost: float = 0.0,
) -> Result:
    """Backtest one strategy.

    ``start`` and ``end`` are the first and last month whose return is earned; by default the run
    covers every month it can. ``cost`` is one-way, as a decimal: one number or one per asset.
    ``borrowing_spread`` is what leverage pays a year on top of the bill rate.
    ``risk_aversion`` scores the certainty-equivalent return: by default the rule's own, else 3.
    ``benchmark`` is what to beat: weights, a strategy, an asset's name or a Series of returns.
    ``against`` is the rival signal, by default the historical mean.
    ``days_late`` trades each decision that many trading days after its close, on data with days.
    ``fee`` is charged a year on wealth, though not to the benchmark, and ``short_cost`` a year on
    short positions.

    >>> from backtest import Timing, datasets, run
    >>> from signals import Regression
    >>> from strategies import MeanVariance
    >>> strategy = Timing(Regression("dfy"), MeanVariance())
    >>> result = run(strategy, datasets.sample(), start="1960-01", cost=0.001)
    >>> result.summary()[["sharpe", "r2_oos"]].round(3).to_dict()
    {'sharpe': 0.396, 'r2_oos': 0.003}
    """
    aversion = scoring_risk_aversion([strategy], risk_aversion)
    settings = Settings(
        start, end, cost, borrowing_spread, aversion, benchmark, against, days_late, fee, short_cost
    )
    line_up = LineUp(data, settings)
    (decisions,) = line_up.decide([strategy])
    return line_up.result(strategy, decisions, settings)


def compare(
    strategies: Mapping[str, Strategy],
    data: Dataset,
    *,
    start: Date | None = None,
    end: Date | None = None,
    cost: Cost = 0.0,
    borrowing_spread: float = 0.0,
    risk_aversion: float | None = None,
    benchmark: Benchmark | None = None,
    against: Signal | None = None,
    days_late: int = 0,
    fee: float = 0.0,
    short_cost: float = 0.0,
) -> Comparison:
    """Backtest named ``strategies`` on the same months, scored with one risk aversion.

    That is the one their rules agree on, else 3. The settings are those of ``run``.

    >>> from backtest import compare, datasets
    >>> from strategies import BuyAndHold, TrendFollowing
    >>> line_up = {"Trend": TrendFollowing(), "Buy and hold": BuyAndHold()}
    >>> comparison = compare(line_up, datasets.sample(), start="1960-01", cost=0.001)
    >>> comparison.summary()["sharpe"].round(2).to_dict()
    {'Trend': 0.5, 'Buy and hold': 0.42}
    """
    require(
        isinstance(strategies, Mapping) and strategies,
        "compare takes a dict of named strategies, such as {'hold': BuyAndHold()}.",
    )
    settings = Settings(
        start, end, cost, borrowing_spread, risk_aversion, benchmark, against, days_late, fee,
        short_cost,
    )  # fmt: skip
    settings = settings.scoring(strategies.values())
    line_up = LineUp(data, settings)
    decided = line_up.decide(list(strategies.values()))
    return Comparison(
        {
            str(name): line_up.result(strategy, decisions, settings, str(name))
            for (name, strategy), decisions in zip(strategies.items(), decided, strict=True)
        }
    )
