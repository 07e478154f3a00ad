"""``run`` and ``compare``: from strategies and data to results."""

from __future__ import annotations

from collections.abc import Mapping

from backtest.data.calendar import Date
from backtest.data.dataset import Dataset
from backtest.engine.line_up import Backtest
from backtest.engine.settings import Cost, scoring_risk_aversion
from backtest.errors import require
from backtest.plugins.base import Signal, Strategy, Weights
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
    benchmark: Strategy | Weights | None = None,
    against: Signal | None = None,
) -> Result:
    """Backtest one strategy.

    ``start`` and ``end`` are the first and last month whose return is earned; by default the run
    covers every month it can. ``cost`` is one-way, as a decimal: one number or one per asset.
    ``borrowing_spread`` is what leverage pays a year on top of the bill rate.
    ``risk_aversion`` scores the certainty-equivalent return: by default the rule's own, else 3.
    ``benchmark`` is the passive holding, as weights or a strategy. ``against`` is the signal to
    beat, by default the historical mean.
    """
    backtest = Backtest(data, start=start, end=end, benchmark=benchmark, against=against)
    (decisions,) = backtest.decide([strategy])
    scoring = scoring_risk_aversion([strategy], risk_aversion)
    return backtest.result(
        strategy, decisions, cost=cost, borrowing_spread=borrowing_spread, risk_aversion=scoring
    )


def compare(
    strategies: Mapping[str, Strategy],
    data: Dataset,
    *,
    start: Date | None = None,
    end: Date | None = None,
    cost: Cost = 0.0,
    borrowing_spread: float = 0.0,
    risk_aversion: float | None = None,
    benchmark: Strategy | Weights | None = None,
    against: Signal | None = None,
) -> Comparison:
    """Backtest named strategies on the same months, scored with one risk aversion.

    That is the one their rules agree on, else 3. The settings are those of ``run``.
    """
    require(
        isinstance(strategies, Mapping) and strategies,
        "compare takes a dict of named strategies, such as {'hold': BuyAndHold()}.",
    )
    backtest = Backtest(data, start=start, end=end, benchmark=benchmark, against=against)
    decided = backtest.decide(list(strategies.values()))
    scoring = scoring_risk_aversion(strategies.values(), risk_aversion)
    return Comparison(
        {
            str(name): backtest.result(
                strategy,
                decisions,
                cost=cost,
                borrowing_spread=borrowing_spread,
                risk_aversion=scoring,
                name=str(name),
            )
            for (name, strategy), decisions in zip(strategies.items(), decided, strict=True)
        }
    )
