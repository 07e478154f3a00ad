"""``signals_by_rules``: every signal under every rule, on the same months."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, TypeVar

import pandas as pd

from backtest.data.calendar import Date
from backtest.data.dataset import Dataset
from backtest.document.reported import Reported
from backtest.engine.decisions import Decisions
from backtest.engine.line_up import Backtest
from backtest.engine.settings import Cost, cost_per_asset, scoring_risk_aversion
from backtest.errors import require, require_choice
from backtest.plugins.base import Allocation, Signal, Strategy, Variance, Weights, describe
from backtest.plugins.timing import Timing
from backtest.progress import track
from backtest.results.comparison import Comparison
from backtest.results.result import Result
from backtest.scores.table import SCORES
from backtest.sweeps.settings import changed, paths_in

if TYPE_CHECKING:
    from backtest.document.report import Report

Plugin = TypeVar("Plugin")
COSTS = (0.0, 0.001, 0.0025, 0.005, 0.01)
RISK_AVERSIONS = (1.0, 2.0, 3.0, 5.0, 7.0, 10.0)


def signals_by_rules(
    signals: Mapping[str, Signal] | Iterable[Signal],
    rules: Mapping[str, Allocation] | Iterable[Allocation],
    data: Dataset,
    *,
    variance: Variance | Literal["forecast"] = Timing.variance,
    costs: Iterable[float] = COSTS,
    risk_aversions: Iterable[float] = RISK_AVERSIONS,
    start: Date | None = None,
    end: Date | None = None,
    cost: Cost = 0.0,
    borrowing_spread: float = 0.0,
    risk_aversion: float | None = None,
    benchmark: Strategy | Weights | None = None,
    against: Signal | None = None,
) -> SignalsByRules:
    """Join every signal with every rule, and trace each pair's CER gain.

    It is traced over ``costs``, and over investors with ``risk_aversions``. Each investor scores
    with their own, and gives it to the rule too if the rule has that setting. The other settings
    are those of ``compare``.
    """
    by_signal, by_rule = _named(signals, "signals"), _named(rules, "rules")
    index = pd.MultiIndex.from_product([list(by_signal), list(by_rule)], names=["signal", "rule"])
    names = [f"{signal} + {rule}" for signal, rule in index]
    require(len(set(names)) == len(names), "Two pairs of signal and rule would share a name.")
    strategies = [Timing(by_signal[signal], by_rule[rule], variance) for signal, rule in index]
    backtest = Backtest(data, start=start, end=end, benchmark=benchmark, against=against)
    levels = {float(cost_per_asset(one, data.assets[:1])[0]) for one in costs}
    aversions = {scoring_risk_aversion([], one) for one in risk_aversions}
    investors = {
        aversion: {name: _for_investor(rule, aversion) for name, rule in by_rule.items()}
        for aversion in sorted(aversions)
    }
    terms: dict[str, Any] = {
        "cost": cost,
        "borrowing_spread": borrowing_spread,
        "risk_aversion": scoring_risk_aversion(strategies, risk_aversion),
    }

    def gain(strategy: Timing, decisions: Decisions, **other: Any) -> float:
        return backtest.result(strategy, decisions, **terms | other).summary()["cer_gain"]

    def gain_of_investor(strategy: Timing, own: Decisions, rule: str, aversion: float) -> float:
        if investors[aversion][rule] is not strategy.allocation:
            strategy = Timing(strategy.signal, investors[aversion][rule], variance)
            first, own = own.first, backtest.engine.decide(strategy, own.first)
            if own.first != first:
                return float("nan")
        return gain(strategy, own, risk_aversion=aversion)

    results, by_cost, by_aversion = {}, [], []
    pairs = list(zip(names, index, strategies, backtest.decide(strategies), strict=True))
    for name, (_, rule), strategy, own in track(pairs, "Scoring signals by rules"):
        results[name] = backtest.result(strategy, own, **terms, name=name)
        by_cost.append([gain(strategy, own, cost=level) for level in sorted(levels)])
        by_aversion.append([gain_of_investor(strategy, own, rule, one) for one in investors])
    return SignalsByRules(
        Comparison(results),
        pd.DataFrame(by_cost, index, pd.Index(sorted(levels), name="cost")),
        pd.DataFrame(by_aversion, index, pd.Index(list(investors), name="risk_aversion")),
    )


def _named(plugins: Mapping[str, Plugin] | Iterable[Plugin], what: str) -> dict[str, Plugin]:
    require(isinstance(plugins, Iterable), f"{what} takes a dict by name, or a list.")
    pairs = (
        [(str(name), plugin) for name, plugin in plugins.items()]
        if isinstance(plugins, Mapping)
        else [(describe(plugin), plugin) for plugin in plugins]
    )
    require(pairs, f"{what} is empty.")
    require(len(dict(pairs)) == len(pairs), f"Two {what} have the same name: name them in a dict.")
    return dict(pairs)


def _for_investor(rule: Allocation, aversion: float) -> Allocation:
    own = {path: aversion for path in paths_in(rule) if path[-1] == "risk_aversion"}
    other: Allocation = changed(rule, own)
    return other


@dataclass(frozen=True, eq=False, repr=False)
class SignalsByRules(Reported):
    """The gains have a row per pair, and a column per cost or per risk aversion."""

    comparison: Comparison
    gain_by_cost: pd.DataFrame
    gain_by_risk_aversion: pd.DataFrame

    def __getitem__(self, pair: tuple[str, str]) -> Result:
        return self.comparison[" + ".join(pair)]

    def summary(self) -> pd.DataFrame:
        """Every score, with a row per signal and rule."""
        return self.comparison.summary().set_axis(self.gain_by_cost.index)

    def table(self, score: str = "cer_gain") -> pd.DataFrame:
        """One score, with a row per signal and a column per rule."""
        require_choice("score", score, SCORES)
        signals, rules = (self.gain_by_cost.index.unique(level) for level in ("signal", "rule"))
        values = self.summary()[score].to_numpy().reshape(len(signals), len(rules))
        return pd.DataFrame(values, signals, rules)

    def to_report(self) -> Report:
        from backtest.sweeps.by_rules_report import grid_report

        return grid_report(self)

    def _headline(self) -> Report:
        from backtest.sweeps.by_rules_report import headline

        return headline(self)
