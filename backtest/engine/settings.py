"""The settings of a run, which ``run``, ``compare``, sweeps and bootstraps all take."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from backtest.arrays import Floats
from backtest.data.calendar import Date
from backtest.data.days import no_days_error
from backtest.data.panel import Panel
from backtest.engine.endings import Ending
from backtest.errors import BacktestError, SettingsError, is_number, require_count
from backtest.plugins.answers import per_asset
from backtest.plugins.base import Signal, Strategy, Weights

Cost = float | Sequence[float] | Mapping[str, float]
Benchmark = Strategy | Weights | str
"""A pandas Series is weights if it is by asset, and returns if it is by date."""
DEFAULT_RISK_AVERSION = 3.0
_HIGHEST_COST = 0.2


@dataclass(frozen=True)
class Settings:
    """See ``run`` for their meanings."""

    start: Date | None = None
    end: Date | None = None
    cost: Cost = 0.0
    borrowing_spread: float = 0.0
    risk_aversion: float | None = None
    benchmark: Benchmark | None = None
    against: Signal | None = None
    days_late: int = 0
    fee: float = 0.0
    short_cost: float = 0.0
    ending: Ending | None = None
    """The end of a predictor, if it is known beforehand. It stands in for an ``end`` of None."""

    def scoring(self, strategies: Iterable[Strategy]) -> Settings:
        """With the risk aversion that scores these strategies filled in."""
        return replace(self, risk_aversion=scoring_risk_aversion(strategies, self.risk_aversion))


def scoring_risk_aversion(strategies: Iterable[Strategy], stated: float | None) -> float:
    """The ``stated`` risk aversion, else the one that the strategies agree on, else 3."""
    if stated is None:
        own = {getattr(strategy, "risk_aversion", None) for strategy in strategies} - {None}
        stated = own.pop() if len(own) == 1 else DEFAULT_RISK_AVERSION
    if not (is_number(stated) and 0 <= stated < math.inf):
        raise SettingsError(f"risk_aversion must be a number, zero or more, not {stated!r}.")
    return float(stated)


def cost_per_asset(cost: Cost, assets: tuple[str, ...]) -> Floats:
    """A run's ``cost``, checked, as one number for each asset."""
    costs = np.empty(len(assets))
    try:
        costs[:] = cost if is_number(cost) else per_asset(cost, assets, "cost")
    except BacktestError as error:
        raise SettingsError(f"cost: {error}") from None
    if not all(0 <= one <= _HIGHEST_COST for one in costs.tolist()):
        raise SettingsError(
            f"cost is a decimal between 0 and {_HIGHEST_COST} for every asset (50 basis points "
            f"is 0.005), not {cost!r}."
        )
    return costs


def yearly_rate(name: str, rate: float) -> float:
    if type(rate) is float and 0 <= rate <= _HIGHEST_COST:
        return rate
    if not (is_number(rate) and 0 <= rate <= _HIGHEST_COST):
        raise SettingsError(f"{name} is a yearly decimal up to {_HIGHEST_COST}, not {rate!r}.")
    return float(rate)


def checked_delay(days_late: int, panel: Panel) -> int:
    if type(days_late) is int and days_late == 0:
        return 0
    require_count("days_late", days_late, least=0)
    if days_late and panel.days is None:
        raise no_days_error("days_late")
    return int(days_late)
