"""``signals_by_rules``: every signal under every rule, on the same months."""

from __future__ import annotations

import copy
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any, Literal, TypeVar

import pandas as pd

from backtest.data.calendar import Date
from backtest.data.dataset import Dataset
from backtest.document.report import Report
from backtest.document.reported import Reported
from backtest.engine.decisions import Decisions
from backtest.engine.line_up import LineUp
from backtest.engine.settings import (
    Benchmark,
    Cost,
    Settings,
    cost_per_asset,
    scoring_risk_aversion,
)
from backtest.errors import require
from backtest.plugins.authorship import plugins_in
from backtest.plugins.base import Allocation, Signal, Variance, describe
from backtest.plugins.pricing import asking
from backtest.plugins.timing import Timing
from backtest.progress import track
from backtest.results.comparison import Comparison
from backtest.scores.table import SCORES
from backtest.scores.tracks import Tracks
from backtest.sweeps import by_rules_report
from backtest.sweeps.by_rules_scores import PairScores
from backtest.sweeps.settings import changed, paths_in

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
    benchmark: Benchmark | None = None,
    against: Signal | None = None,
    days_late: int = 0,
    fee: float = 0.0,
    short_cost: float = 0.0,
) -> SignalsByRules:
    """Join each of ``signals`` with each of ``rules``, and trace each pair's CER gain.

    It is traced over ``costs``, and over investors with ``risk_aversions``. Each investor scores
    with their own, and gives it to the rule too if the rule has that setting. ``variance`` is that
    of ``Timing``. The other settings are those of ``compare``.

    >>> from backtest import datasets, signals_by_rules
    >>> from signals import Regression
    >>> from strategies import MeanVariance, MertonTiming
    >>> signals, rules = [Regression("tbl"), Regression("dfy")], [MeanVariance(), MertonTiming()]
    >>> pairs = signals_by_rules(signals, rules, datasets.sample(), start="1990-01")
    >>> pairs.to_report().write("pairs.md").name
    'pairs.md'
    """
    by_signal, by_rule = _named(signals, "signals"), _named(rules, "rules")
    index = pd.MultiIndex.from_product([list(by_signal), list(by_rule)], names=["signal", "rule"])
    names = [f"{signal} + {rule}" for signal, rule in index]
    require(len(set(names)) == len(names), "Two pairs of signal and rule would share a name.")
    strategies = [Timing(by_signal[signal], by_rule[rule], variance) for signal, rule in index]
    settings = Settings(
        start, end, cost, borrowing_spread, risk_aversion, benchmark, against, days_late, fee,
        short_cost,
    )  # fmt: skip
    settings = settings.scoring(strategies)
    line_up = LineUp(data, settings)
    levels = {float(cost_per_asset(one, data.assets[:1])[0]) for one in costs}
    aversions = {scoring_risk_aversion([], one) for one in risk_aversions}
    investors = {
        aversion: {name: _for_investor(rule, aversion) for name, rule in by_rule.items()}
        for aversion in sorted(aversions)
    }

    def gain(strategy: Timing, decisions: Decisions, on: LineUp = line_up, **other: Any) -> float:
        result = on.result(strategy, decisions, replace(settings, **other))
        return float(SCORES["cer_gain"].of(Tracks(result.record)))

    def gain_of_investor(strategy: Timing, own: Decisions, rule: str, aversion: float) -> float:
        theirs = copy.copy(line_up)
        theirs.settings = replace(settings, risk_aversion=aversion)
        follows = asking(plugins_in(strategy), "wants_aversion")
        if investors[aversion][rule] is not strategy.allocation or follows:
            strategy = Timing(strategy.signal, investors[aversion][rule], variance)
            first, own = own.first, theirs.engine.decide(theirs.priced(strategy), own.first)
            if own.first != first:
                return float("nan")
        return gain(strategy, own, theirs, risk_aversion=aversion)

    results, by_cost, by_aversion = {}, [], []
    pairs = list(zip(names, index, strategies, line_up.decide(strategies), strict=True))
    for name, (_, rule), strategy, own in track(pairs, "Scoring signals by rules"):
        results[name] = line_up.result(strategy, own, settings, name)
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


class SignalsByRules(Reported, PairScores):
    """The scores of every signal under every rule, and their report."""

    def to_report(self) -> Report:
        return by_rules_report.grid_report(self)

    def _headline(self) -> Report:
        return by_rules_report.headline(self)
