"""Every one-asset rule, on the same forecasts, months and costs."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

import backtest
from backtest import (
    Allocation,
    Chart,
    Dataset,
    History,
    Report,
    RollingVariance,
    Section,
    Signal,
    Suite,
    Table,
    Timing,
    Variance,
    datasets,
)
from backtest.extending import Request, beside, coefficients_of, track
from signals import HistoricalMean, Regression
from signals.features.technical import MovingAverageRule
from signals.sum_of_parts import SumOfParts
from strategies import MeanVariance, MertonTiming
from strategies.rules.constant import ConstantMix
from strategies.rules.lognormal import FractionalKelly, MertonShare
from strategies.rules.power_utility import PowerUtility
from strategies.rules.trading import ChangeLimit, NoTradeBand, RebalanceEvery
from strategies.rules.volatility import VolatilityManaged, VolatilityTarget
from strategies.suites.goyal_welch import classic_signals
from strategies.suites.shared import HOLD, dots_chart, judged_report, with_benchmark
from strategies.suites.technical_indicators import study
from strategies.suites.technical_indicators.figures import average_investor
from strategies.suites.technical_indicators.published import HISTORICAL_AVERAGE
from strategies.variances.ewma import EWMAVariance
from strategies.variances.garch import GARCHVariance

PLAIN, POOLED = "mean-variance", "combination"
# Moreira and Muir, Table 1 of the preprint: the managed market on the market, 1926 to 2015.
_MOREIRA_MUIR = {"Managed market: alpha (% a year)": 4.86, "Managed market: beta": 0.61}


def rules(risk_aversion: float, cost: float) -> dict[str, Allocation]:
    """Each rule has its default settings, apart from the investor's risk aversion and cost."""
    plain = MeanVariance(risk_aversion=risk_aversion)
    return {
        PLAIN: plain,
        "Merton share": MertonShare(risk_aversion=risk_aversion),
        "power utility": PowerUtility(risk_aversion=risk_aversion),
        "empirical power utility": PowerUtility(
            risk_aversion=risk_aversion, distribution="empirical"
        ),
        "half Kelly": FractionalKelly(),
        "in or out": MertonTiming(),
        "60% mix": ConstantMix(0.6),
        "volatility target": VolatilityTarget(plain),
        "volatility managed": VolatilityManaged(plain),
        "no-trade band": NoTradeBand(plain, cost=cost),
        "change limit": ChangeLimit(plain),
        "quarterly": RebalanceEvery(plain, months=3),
        "yearly": RebalanceEvery(plain),
    }


def signals() -> dict[str, Signal]:
    return {
        "historical mean": HistoricalMean(),
        POOLED: classic_signals()["combination"],
        "sum of the parts": SumOfParts(),
        "moving average": Regression(MovingAverageRule("price")),
    }


class _LastMonth(Variance):
    """The sum of last month's squared daily returns."""

    def estimate(self, history: History) -> float:
        return float(history["svar"][-1])


def build(request: Request) -> Report:
    data, terms = datasets.goyal_welch(request.data), dict(request.options)
    by_rule, by_signal = rules(terms["risk_aversion"], terms["cost"]), signals()
    line_up = {
        f"{signal} + {rule}": Timing(by_signal[signal], by_rule[rule])
        for rule in by_rule
        for signal in by_signal
    }
    comparison = request.compare(with_benchmark(line_up), data, **terms)
    summary, terms["start"] = comparison.summary(), comparison[HOLD].index[0]

    def grid(scores: pd.DataFrame, score: str) -> pd.DataFrame:
        values = scores[score].loc[list(line_up)].to_numpy().reshape(len(by_rule), -1)
        return pd.DataFrame(values, pd.Index(list(by_rule), name="rule"), list(by_signal))

    costless: dict[str, Any] = {**terms, "cost": 0.0}
    free = backtest.compare(line_up, data, **costless).summary()
    lead, free_lead = grid(summary, "cer_vs_benchmark"), grid(free, "cer_vs_benchmark")
    parts: list[Table | Chart] = [
        Table("CER over buy-and-hold, after costs", lead, default="+.2%"),
        dots_chart("CER over buy-and-hold, a year", free_lead, lead, "before costs", "after them"),
        Table("Turnover a year", grid(summary, "turnover"), default=".2f"),
    ]
    sections = [
        Section("Rules by forecasts", parts),
        Section("Estimates of risk", [_variances(by_signal[POOLED], by_rule, data, terms)]),
        Section("Beside published figures", _beside_published(data)),
    ]
    return judged_report(request, comparison, "Rules compared", [_by_rule(lead)], sections)


def _by_rule(lead: pd.DataFrame) -> str:
    means = lead.mean(axis=1)
    return (
        f"Averaged over the forecasts, the lead is highest for {means.idxmax()} "
        f"({means.max():+.2%}) and lowest for {means.idxmin()} ({means.min():+.2%}). Plain {PLAIN} "
        f"has {means[PLAIN]:+.2%}."
    )


def _variances(
    signal: Signal, by_rule: dict[str, Allocation], data: Dataset, terms: dict[str, Any]
) -> Table:
    estimators: dict[str, Any] = {
        "five years": RollingVariance(),
        "one year": RollingVariance(months=12),
        "all history": RollingVariance(months=None),
        "EWMA": EWMAVariance(),
        "GARCH": GARCHVariance(),
        "last month's daily returns": _LastMonth(),
        "the forecast's own": "forecast",
    }
    tried = [PLAIN, "no-trade band", "volatility target"]
    leads = {}
    for name, estimator in track(estimators.items(), "Estimating risk"):
        line_up = {rule: Timing(signal, by_rule[rule], estimator) for rule in tried}
        leads[name] = backtest.compare(line_up, data, **terms).summary()["cer_vs_benchmark"]
    return Table(
        "CER over buy-and-hold, by the estimate of variance",
        pd.DataFrame(leads).T.rename_axis(index="variance", columns=None),
        default="+.2%",
        note=f"The forecast is the {POOLED}. Costs are charged.",
    )


def _beside_published(data: Dataset) -> list[str | Table]:
    investor = dict(list(HISTORICAL_AVERAGE.items())[2:])
    sample = data.between(None, "2015-12")
    excess = sample.returns - sample.risk_free
    managed = (excess / sample.predictors["svar"].shift()).dropna()
    excess = excess[managed.index]
    hindsight = _alpha_and_beta(managed * excess.std() / managed.std(), excess)
    ours = [*average_investor(data.between(study.FIRST, study.END)), *hindsight]
    figures = investor | _MOREIRA_MUIR
    real_time = {}
    for limit in (1000.0, 1.5):
        timing = Timing(HistoricalMean(), VolatilityManaged(max_leverage=limit), _LastMonth())
        earned = (backtest.run(timing, sample).returns - sample.risk_free).dropna()
        real_time[limit] = _alpha_and_beta(earned, excess[earned.index])[0]
    return [
        beside("Published figures", pd.Series(ours, list(figures)), figures, default=".3f"),
        "The historical average is Neely, Rapach, Tu and Zhou's (2014) mean-variance investor, "
        "1966 to 2011. Other vintages of the data have revised returns and another bill return.",
        "The managed market is Moreira and Muir's (2017), to 2015 and before costs. We use the S&P "
        "500 where they use the whole market, and squared daily returns that are not demeaned. As "
        "in the paper, its constant comes from the full sample. With the constant set in real "
        f"time the alpha is {real_time[1000.0]:.2f}%, and {real_time[1.5]:.2f}% if leverage is "
        "also held to 1.5. With that limit and their constant, they report 3.10%.",
    ]


def _alpha_and_beta(managed: pd.Series[float], market: pd.Series[float]) -> tuple[float, float]:
    alpha, beta = coefficients_of(np.vander(market, 2, increasing=True), managed)
    return 1200 * alpha, beta


suite = Suite(
    "allocation-rules",
    "Thirteen rules on four forecasts, and seven estimates of risk, after costs.",
    build,
    {"start": "1947-01", "end": None, "cost": 0.005, "borrowing_spread": 0.0, "risk_aversion": 3.0},
)
