"""Rules that trade less than another rule would."""

from __future__ import annotations

import math
from abc import abstractmethod
from dataclasses import KW_ONLY
from typing import Any, Literal, NamedTuple

import numpy as np

from backtest import Allocation, History
from backtest.extending import (
    DEFAULT_RISK_AVERSION,
    Delay,
    Floats,
    ForecastPath,
    Identity,
    Mandate,
    cost_per_asset,
    delay_of,
    drift_as_traded,
    frozen,
    frozen_weights,
    is_plain,
    keep_band_within,
    lean_kernel,
    require,
    require_choice,
    require_count,
    require_positive,
    rows_until_ready,
    thawed_weights,
)
from strategies.rules.bands import Trials, banded, best_widths
from strategies.rules.batches import Batch, Swept, is_positive, is_whole, settings
from strategies.rules.inner import wanted_by
from strategies.rules.restraints import Restraints, restrained
from strategies.rules.wrapped import repeats_a_strategy
from strategies.rules.wrapper import Wrapper, covariances, memory_of
from strategies.schedule import is_due

_USUAL_COST = 0.005


class Restraint(NamedTuple):
    """An asset is traded only if it is more than ``width`` from its target, and then to within
    ``slack`` of it. The trades together come to at most ``budget``."""

    width: Floats | float = 0.0
    slack: Floats | float = 0.0
    budget: Floats | float = math.inf


class _Terms(NamedTuple):
    """Each limit's restraints and the covariances, by row, and room for one row of weights."""

    widths: Floats
    slacks: Floats
    budgets: Floats
    risks: Floats
    aim: Floats


@frozen
class TradingLimit(Wrapper):
    """Restrains the trade from the weights held, after drift, to those that ``rule`` wants.

    The opening position is taken in full. Limits inside each other all see the real holdings.
    """

    reads_holdings = True

    @abstractmethod
    def restraint(self, wanted: Floats, forecasts: ForecastPath, history: History) -> Restraint:
        """The restraint for each row, given the weights that the innermost rule wants."""

    def weight_path(self, forecasts: ForecastPath, history: History) -> Floats:
        require(
            forecasts.portfolio is None,
            "it cannot stand still on a forecast of a portfolio, whose mix changes every period. "
            "Forecast each asset instead, or wrap Blend([Timing(...)]), which has only weights.",
        )
        limits: list[TradingLimit] = [self]
        rule: Allocation = self.rule
        while isinstance(rule, TradingLimit) and is_plain(rule, TradingLimit):
            limits.insert(0, rule)
            rule = rule.rule
        wanted = wanted_by(rule, forecasts, history)
        widths, slacks = np.empty((2, len(limits), *wanted.shape))
        budgets = np.empty((len(limits), len(wanted)))
        for i, limit in enumerate(limits):
            widths[i], slacks[i], budgets[i] = limit.restraint(wanted, forecasts, history)
        weights, (held, aim) = np.array(wanted, order="C"), np.empty((2, wanted.shape[1]))
        mandate = self.mandate(history.assets, history)
        # Only a limit on tracking error reads the covariances.
        risks = (
            np.empty((len(wanted), 0, 0)) if mandate.budget == math.inf else covariances(forecasts)
        )
        terms = _Terms(widths, slacks, budgets, np.ascontiguousarray(risks), aim)
        opening = rows_until_ready(weights)
        if len(weights) > 1:
            returns = np.array(history.returns[forecasts.first :], order="C").reshape(-1, len(held))
            bills = history.risk_free[forecasts.first :].copy()
            delay = delay_of(history, forecasts.first)
            _trade(weights, held, returns, bills, delay, opening, terms, mandate)
        elif opening == 0:
            opened = history.state((TradingLimit, Identity(self)), lambda: forecasts.first)
            if forecasts.first > opened:
                held[:] = history.held
                _restrain(weights, held, 0, terms, mandate)
        return weights.reshape(forecasts.mean.shape)


@frozen
class NoTradeBand(TradingLimit):
    """Trades an asset only when it has left a band around the weight that ``rule`` wants.

    The band is as wide as the one-way ``cost`` (a number, or one per asset) makes worthwhile,
    unless ``width`` fixes the distance on each side. By default that cost is the run's, or 50 basis
    points in a run without costs. The risk aversion is that of ``rule``, else the run's.
    ``trade_to`` sends a trade to the band's ``"edge"``, as is best under proportional costs, or all
    the way to the ``"target"``. The band ends at the limits of ``rule``: a holding that would pass
    them is traded back. Around a strategy that is not a ``Timing``, it needs a ``width``.

    >>> from backtest import Timing, datasets, run
    >>> from signals import Regression
    >>> from strategies import MeanVariance, NoTradeBand
    >>> strategy = Timing(Regression("dfy"), NoTradeBand(MeanVariance()))
    >>> result = run(strategy, datasets.sample(), start="1990-01", cost=0.005)
    >>> print(f"{(result.turnover == 0).mean():.0%}")  # of months pass without a trade
    61%
    """

    _: KW_ONLY
    cost: Any = None
    width: float | None = None
    trade_to: Literal["edge", "target"] = "edge"

    def __post_init__(self) -> None:
        super().__post_init__()
        self.store(cost=frozen_weights(self.cost))
        require_choice("trade_to", self.trade_to, ("edge", "target"))
        if self.width is not None:
            require(self.cost is None, "Give a cost or a width, not both.")
            if self.width != 0:
                require_positive("width", self.width)
        require(
            self.width is not None or not repeats_a_strategy(self.rule),
            "Around this strategy, NoTradeBand needs a width, such as width=0.02 for 2% of wealth "
            "on each side. It can learn one only around a Timing or its rule, whose forecast says "
            "what it costs to be off target.",
        )

    @property
    def uses_variance(self) -> bool:  # type: ignore[override]
        return self.width is None or super().uses_variance

    @property
    def wants_cost(self) -> bool:
        return self.cost is None and self.width is None

    @property
    def wants_aversion(self) -> bool:
        return self.width is None and self.risk_aversion is None

    def restraint(self, wanted: Floats, forecasts: ForecastPath, history: History) -> Restraint:
        width = self._worthwhile(wanted, forecasts, history) if self.width is None else self.width
        return Restraint(width, width if self.trade_to == "edge" else 0.0)

    def batch_around(self, inner: Batch, swept: Swept) -> Batch | None:
        found = settings(self, swept, len(inner.valid), width=())
        if found is None or self.cost is not None or np.isnan(width := found[0]).all():
            return None
        inner = inner._replace(valid=inner.valid & (is_positive(width) | (width == 0)))
        return restrained(inner, Restraints(width, width if self.trade_to == "edge" else 0.0))

    def _worthwhile(self, wanted: Floats, forecasts: ForecastPath, history: History) -> Floats:
        trials = memory_of(self, forecasts, history, lambda: Trials.blank(wanted.shape[1]))
        cost = _USUAL_COST if self.cost is None else thawed_weights(self.cost)
        aversion = self.risk_aversion or vars(self).get("scoring_aversion", DEFAULT_RISK_AVERSION)
        require(aversion > 0, "no band can be sized for a risk aversion of 0. Give it a width.")
        return best_widths(
            trials, wanted, forecasts, history, aversion=aversion,
            cost=cost_per_asset(cost, history.assets),
            to_edge=self.trade_to == "edge", mandate=self.mandate(history.assets, history),
        )  # fmt: skip


@frozen
class ChangeLimit(TradingLimit):
    """Moves toward the weights of ``rule`` by at most ``limit`` a period, summed over assets.

    >>> from backtest import Timing, datasets, run
    >>> from signals import Regression
    >>> from strategies import ChangeLimit, MeanVariance
    >>> strategy = Timing(Regression("dfy"), ChangeLimit(MeanVariance(), limit=0.05))
    >>> result = run(strategy, datasets.sample(), start="1990-01")
    >>> print(f"{result.turnover.max():.2f}")
    0.05
    """

    _: KW_ONLY
    limit: float = 0.1

    def __post_init__(self) -> None:
        super().__post_init__()
        require_positive("limit", self.limit)

    def restraint(self, wanted: Floats, forecasts: ForecastPath, history: History) -> Restraint:
        return Restraint(budget=self.limit)

    def batch_around(self, inner: Batch, swept: Swept) -> Batch | None:
        if (found := settings(self, swept, len(inner.valid), limit=())) is None:
            return None
        inner = inner._replace(valid=inner.valid & is_positive(found[0]))
        return restrained(inner, Restraints(budget=found[0]))


@frozen
class RebalanceEvery(TradingLimit):
    """Follows ``rule`` every ``months`` months and lets the weights drift in between.

    One of the trades is at the close of the calendar month ``ending``, whenever the run starts.

    >>> from backtest import datasets, run
    >>> from strategies import ConstantWeights, RebalanceEvery
    >>> result = run(RebalanceEvery(ConstantWeights(0.6), months=12), datasets.sample())
    >>> result.weights["2008-10":"2009-01"].round(2).tolist()
    [0.55, 0.5, 0.48, 0.6]
    """

    _: KW_ONLY
    months: int = 12
    ending: int = 12

    def __post_init__(self) -> None:
        super().__post_init__()
        require_count("months", self.months)
        require_choice("ending", self.ending, range(1, 13))

    def restraint(self, wanted: Floats, forecasts: ForecastPath, history: History) -> Restraint:
        rows = np.arange(forecasts.first, forecasts.stop)
        due = is_due(history.layout.calendar, rows, self.months, self.ending)
        return Restraint(budget=np.where(due, math.inf, 0.0))

    def batch_around(self, inner: Batch, swept: Swept) -> Batch | None:
        found = settings(self, swept, len(inner.valid), months=(), ending=())
        if found is None or not (is_whole(swept, "months") and is_whole(swept, "ending")):
            return None
        months, ending = found
        inner = inner._replace(valid=inner.valid & (months >= 1) & (ending >= 1) & (ending <= 12))
        return restrained(inner, Restraints(months=np.maximum(months, 1), ending=ending))


@lean_kernel
def _restrain(weights: Floats, held: Floats, row: int, terms: _Terms, mandate: Mandate) -> None:
    """Apply each limit in turn to one row. An asset that is not traded keeps its exact weight."""
    widths, slacks, budgets, risks, aim = terms
    for limit in range(len(budgets)):
        for asset in range(len(held)):
            width, slack = widths[limit, row, asset], slacks[limit, row, asset]
            aim[asset] = weights[row, asset]
            weights[row, asset] = banded(aim[asset], held[asset], width, slack)
        keep_band_within(weights[row], aim, held, mandate, risks[row])
        traded = 0.0
        for asset in range(len(held)):
            traded += abs(weights[row, asset] - held[asset])
        if traded > budgets[limit, row]:
            for asset in range(len(held)):
                gap = weights[row, asset] - held[asset]
                weights[row, asset] = held[asset] + gap * (budgets[limit, row] / traded)


@lean_kernel
def _trade(
    weights: Floats,
    held: Floats,
    returns: Floats,
    bills: Floats,
    delay: Delay | None,
    opening: int,
    terms: _Terms,
    mandate: Mandate,
) -> None:
    for row in range(opening + 1, len(weights)):
        drift_as_traded(weights, returns, bills, row - 1, held, delay)
        _restrain(weights, held, row, terms, mandate)
