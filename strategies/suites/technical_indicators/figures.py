"""Our scores in the paper's units: percent, with monthly Sharpe ratios and turnover."""

from __future__ import annotations

import math
from dataclasses import dataclass

import pandas as pd

import backtest
from backtest import Comparison, Dataset, Result, Timing, forecast_tests
from backtest.extending import Floats
from signals import HistoricalMean
from strategies.suites.shared import rival_scores
from strategies.suites.technical_indicators.published import (
    CLARK_WEST,
    GAIN,
    GAIN_AFTER_COSTS,
    HISTORICAL_AVERAGE,
    OTHERS,
    R2,
)
from strategies.suites.technical_indicators.study import COST, INVESTOR, START

P_VALUE = "Clark-West p (nominal)"


@dataclass(frozen=True)
class Runs:
    """Forecasts of log returns, and the investor's results before and after costs."""

    data: Dataset
    accuracy: Comparison
    free: Comparison
    costly: Comparison

    def overall(self) -> pd.DataFrame:
        scores, value = self.accuracy.summary(), self.free.summary()
        errors = pd.DataFrame({name: _errors(result) for name, result in self.accuracy.items()})
        squared, bias = (errors**2).mean(), errors.mean() ** 2
        columns = {
            "MSFE": squared,
            **_accuracy(scores),
            "forecast_p": rival_scores(self.accuracy)["forecast_p"],
            "Squared bias": bias,
            "Error variance": squared - bias,
            GAIN: 100 * value["cer_gain"],
            "Monthly Sharpe ratio": value["sharpe"] / math.sqrt(12),
            "Relative turnover": value["turnover"] / _average(self.data, 0.0)["turnover"],
            GAIN_AFTER_COSTS: 100 * self.costly.summary()["cer_gain"],
        }
        return pd.DataFrame(columns, scores.index).rename_axis("forecast")

    def by_cycle(self) -> pd.DataFrame:
        parts = {}
        for phase, flag in (("Expansion", 0), ("Recession", 1)):
            chosen = self.data.predictors["in_recession"] == flag
            scores, value = (runs.summary(where=chosen) for runs in (self.accuracy, self.free))
            columns = {**_accuracy(scores), GAIN: 100 * value["cer_gain"]}
            parts[phase] = pd.DataFrame(columns, scores.index)
        return pd.concat(parts, axis=1).rename_axis("forecast")

    def others(self) -> pd.Series[float]:
        """The rest of the table, under the names of the published figures."""
        economic, technical = self.accuracy["PC-ECON"], self.accuracy["PC-TECH"]
        predictions = economic.record.predictions
        assert predictions is not None
        errors = 100 * (predictions.actual - predictions.rival)
        gap = _errors(economic) - _errors(technical)
        figures = [
            (errors**2).mean(),
            errors.mean() ** 2,
            *average_investor(self.data),
            ((100 * predictions.actual - 6 / 12) ** 2).mean(),
            _errors(economic) @ gap / (gap @ gap),
            *forecast_tests(technical, economic).loc["clark_west"],
            *forecast_tests(economic, technical).loc["clark_west"],
            max(forecast_tests(one)["statistic"]["mse_f"] for one in self.accuracy.values()),
        ]
        return pd.Series(figures, [*HISTORICAL_AVERAGE, *OTHERS])


def average_investor(data: Dataset) -> list[float]:
    """With the historical average: the CER before and after costs, Sharpe ratio and turnover."""
    free, costly = _average(data, 0.0), _average(data, COST)
    sharpe, turnover = free["sharpe"] / math.sqrt(12), 100 * free["turnover"] / 12
    return [100 * free["cer"], 100 * costly["cer"], sharpe, turnover]


def _average(data: Dataset, cost: float) -> pd.Series[float]:
    return backtest.run(Timing(HistoricalMean(), INVESTOR), data, start=START, cost=cost).summary()


def _accuracy(scores: pd.DataFrame) -> dict[str, pd.Series[float]]:
    r2, statistic, p_value = (scores[name] for name in ("r2_oos", "clark_west", "clark_west_p"))
    return {R2: 100 * r2, CLARK_WEST: statistic, P_VALUE: p_value}


def _errors(result: Result) -> Floats:
    predictions = result.record.predictions
    assert predictions is not None
    return 100 * (predictions.actual - predictions.mean)
